"""One picture of a file, as a viewer shows it, read whole or window by window."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from gabor_legion.arrays.sources import NO_DATA, Pixels, Window
from gabor_legion.errors import InputError
from gabor_legion.io.calibration import PixelSize
from gabor_legion.io.georeference import Georeference

MAX_DECODED_PIXELS = 500_000_000
MAX_DECODED_BYTES = 4 * 2**30

# For each EXIF orientation, the steps from stored to upright: (flip rows, flip columns, transpose).
_TURNS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (True, True, False),
    4: (True, False, False),
    5: (False, False, True),
    6: (True, False, True),
    7: (True, True, True),
    8: (False, True, True),
}


class Raster(Protocol):
    """Pixels as a format stores them."""

    @property
    def shape(self) -> tuple[int, int, int]:
        """Rows, columns and stored bands."""

    @property
    def itemsize(self) -> int:
        """Bytes in one value."""

    @property
    def chunk(self) -> tuple[int, int]:
        """The rows and columns that must be decoded to get at one pixel."""

    def read(self, path: Path, window: Window) -> Pixels:
        """The window's true values, shaped (rows, columns, bands)."""


@dataclass(frozen=True, slots=True)
class Page:
    """A picture known by its header. It holds no pixels and no open file, so it can be pickled."""

    path: Path
    raster: Raster
    shape: tuple[int, int]
    """Rows and columns, upright."""
    orientation: int = 1
    pixel_size: PixelSize | None = None
    georeference: Georeference | None = None
    ground: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    """`Georeference.steps`, if `pixel_size` does not hold all over the map."""
    corner: tuple[int, int] = (0, 0)
    """The first row and column that have data."""
    caption_row: int | None = None
    """Where the file says that the instrument's information bar starts, which is no data."""
    mask: "Page | None" = None
    """A picture that is zero where this one has no data."""
    invert_mask: bool = False
    nodata: tuple[float, ...] = ()
    """Values that mean no data where one of them fills every band."""
    collar: Callable[[Window], np.ndarray] | None = None
    """Finds the pixels of a window that belong to a map's blank border."""
    side_files: tuple[Path, ...] = ()
    """Other files that say where the picture lies or where it has data."""
    palette: tuple[tuple[int, int, int], ...] = ()
    """The colour of each value, if the page was opened raw and its values are indices."""
    contents: str = ""
    """What the bands are, in words for the user."""
    left_out: tuple[str, ...] = ()
    """What else the file holds, and what counts as no data, in words for the user."""

    @classmethod
    def of(cls, path: Path, raster: Raster, orientation: int | None = None, **more: Any) -> Self:
        """The whole of a raster, turned upright by its EXIF or TIFF orientation."""
        orientation = orientation if orientation in _TURNS else 1
        rows, cols = raster.shape[:2]
        shape = (cols, rows) if _TURNS[orientation][2] else (rows, cols)
        return cls(path, raster, shape, orientation, **more)

    @property
    def uncropped_shape(self) -> tuple[int, int]:
        return self.of(self.path, self.raster, self.orientation).shape

    @property
    def bands(self) -> int:
        """Stored bands: an upper bound on those read, but for a palette's three."""
        return self.raster.shape[2]

    @property
    def bytes_per_pixel(self) -> int:
        return self.bands * self.raster.itemsize

    def read(self, window: Window | None = None) -> Pixels:
        """True values shaped (rows, columns) or (rows, columns, bands), and where there is data."""
        rows, cols = window or (slice(None), slice(None))
        window = slice(*rows.indices(self.shape[0])[:2]), slice(*cols.indices(self.shape[1])[:2])
        check_decodable(self, (window[0].stop - window[0].start, window[1].stop - window[1].start))
        pixels, valid = self.decode(self._stored(window))
        pixels = self._upright(pixels)
        masks: list[Any] = [
            None if valid is None else self._upright(valid),
            in_all_bands(abs(pixels) < NO_DATA) if pixels.dtype.kind == "f" else None,
            *(~in_all_bands(pixels == value) for value in self.nodata),
            None if self.collar is None else ~self.collar(window),
            self._inside_margins(window),
            self._user_mask(window),
        ]
        pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels
        dtype = np.dtype(np.uint8) if pixels.dtype == bool else pixels.dtype.newbyteorder("=")
        return np.require(pixels, dtype, ["C", "W"]), intersect(*masks)

    def decode(self, stored: Window) -> Pixels:
        """A window of the raster, neither turned nor masked."""
        try:
            return self.raster.read(self.path, stored)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Each decoder has its own errors for damaged data.
            raise damaged(self.path, error) from error

    def without(self, value: float) -> Self:
        """With no data where every band has this value."""
        left_out = dict.fromkeys([*self.left_out, f"the no-data value {value:g}"])
        return replace(self, nodata=(*self.nodata, value), left_out=tuple(left_out))

    def cropped(self, *, top: int = 0, bottom: int = 0, left: int = 0, right: int = 0) -> Self:
        """Cut the bottom and right; blank the top and left, so that no pixel changes its place."""
        rows, cols = self.shape[0] - bottom, self.shape[1] - right
        if rows <= top or cols <= left:
            size = f"{self.shape[1]} x {self.shape[0]}"
            raise InputError(f"{self.path}: the crop leaves nothing of its {size} pixels.")
        return replace(self, shape=(rows, cols), corner=(top, left))

    def _stored(self, window: Window) -> Window:
        flip_rows, flip_cols, transpose = _TURNS[self.orientation]
        rows, cols = window[::-1] if transpose else window
        height, width = self.raster.shape[:2]
        return (
            slice(height - rows.stop, height - rows.start) if flip_rows else rows,
            slice(width - cols.stop, width - cols.start) if flip_cols else cols,
        )

    def _upright(self, stored: np.ndarray) -> np.ndarray:
        flip_rows, flip_cols, transpose = _TURNS[self.orientation]
        flipped = stored[:: -1 if flip_rows else 1, :: -1 if flip_cols else 1]
        return flipped.swapaxes(0, 1) if transpose else flipped

    def _inside_margins(self, window: Window) -> np.ndarray | None:
        if not any(self.corner) and self.caption_row is None:
            return None
        rows, cols = np.ogrid[window]
        end = self.caption_row or self.shape[0]
        return (rows >= self.corner[0]) & (rows < end) & (cols >= self.corner[1])

    def _user_mask(self, window: Window) -> np.ndarray | None:
        if self.mask is None:
            return None
        values, opaque = self.mask.read(window)
        marked = ~in_all_bands(np.atleast_3d(values) == 0)
        return (marked if opaque is None else marked & opaque) != self.invert_mask


def in_all_bands(flags: np.ndarray) -> np.ndarray:
    """`flags.all(axis=2)`, which takes ten times as long for a few bands."""
    return reduce(np.logical_and, np.moveaxis(flags, 2, 0))


def intersect(*masks: np.ndarray | None) -> np.ndarray | None:
    """Where all the masks have data, or None if that is everywhere."""
    partial = [mask for mask in masks if mask is not None and not mask.all()]
    return np.ascontiguousarray(np.logical_and.reduce(partial)) if partial else None


def patches(page: Page, count: int, side: int) -> Iterator[np.ndarray]:
    """A grid of `count` x `count` small windows from corner to corner, in row-major order."""
    tops, lefts = (
        np.linspace(0, max(length - side, 0), count, dtype=int).tolist() for length in page.shape
    )
    # One read serves them all if the file would be decoded whole for each.
    is_one_piece = 4 * math.prod(page.raster.chunk) >= math.prod(page.shape)
    whole = page.read()[0] if is_one_piece or math.prod(page.shape) <= 2**20 else None
    for top, left in product(tops, lefts):
        window = np.s_[top : top + side, left : left + side]
        yield np.atleast_3d(page.read(window)[0] if whole is None else whole[window])


def is_transparency(values: np.ndarray) -> bool:
    """Whether a band is mostly opaque where it is not clear, unlike a measurement."""
    visible = values[values != 0]
    return not visible.size or bool(np.mean(visible == visible.max()) > 0.5)


def count_of(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def check_decodable(page: Page, shape: tuple[int, int]) -> None:
    """Refuse to decode more of a page at once than the limits allow."""
    pixels = shape[0] * shape[1]
    if pixels > MAX_DECODED_PIXELS or pixels * page.bytes_per_pixel > MAX_DECODED_BYTES:
        raise InputError(
            f"{page.path}: {shape[1]} x {shape[0]} pixels would be decoded in one piece, above the"
            f" limit of {MAX_DECODED_PIXELS:,} pixels or {MAX_DECODED_BYTES >> 30} GiB."
            " The commands read larger images from tiled TIFF."
        )


def damaged(path: Path, cause: Exception | str) -> InputError:
    """The error for a file that cannot be opened or decoded."""
    if isinstance(cause, OSError) and cause.strerror:
        return InputError(f"{path}: {cause.strerror}.")
    return InputError(f"{path}: damaged or cut short ({cause}).")
