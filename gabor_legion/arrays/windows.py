"""Windows on an image."""

from gabor_legion.arrays.sources import Window

PART_SIDE = 2048
"""Work on a whole image is done in windows of this side, to bound memory."""


def windows(shape: tuple[int, int], size: int = PART_SIDE) -> list[Window]:
    """Squares of this side that cover the image, in row-major order."""
    rows, columns = (
        [slice(start, min(start + size, length)) for start in range(0, length, size)]
        for length in shape
    )
    return [(row, column) for row in rows for column in columns]


def grow(window: Window, halo: int, shape: tuple[int, int]) -> tuple[Window, Window]:
    """The window with a halo as far as the image goes, and the window's place inside that."""
    rows, columns = (
        slice(max(axis.start - halo, 0), min(axis.stop + halo, length))
        for axis, length in zip(window, shape, strict=True)
    )
    return (rows, columns), within(window, (rows, columns))


def within(window: Window, outer: Window) -> Window:
    """The same window, counted from the corner of `outer`."""
    rows, columns = (
        slice(axis.start - origin.start, axis.stop - origin.start)
        for axis, origin in zip(window, outer, strict=True)
    )
    return rows, columns


def magnified(window: Window, factor: int) -> Window:
    """The same window on a grid that is `factor` times as fine."""
    rows, columns = (slice(axis.start * factor, axis.stop * factor) for axis in window)
    return rows, columns


def overlap(one: Window, other: Window) -> Window | None:
    """What two windows have in common, if anything."""
    rows, columns = (
        slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one, other, strict=True)
    )
    return (rows, columns) if rows.start < rows.stop and columns.start < columns.stop else None
