"""Regions as polygons along the edges of their pixels, collected tile by tile.

Only the corners of the outlines are kept. Sorted along rows they pair up into the horizontal
edges, and sorted along columns into the vertical ones, so no tile is needed twice.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.arrays.sources import Window
from gabor_legion.measure.margins import OUTSIDE, Margins

Ring = list[list[float]]
"""Corners as x and y, the first repeated at the end."""
Polygon = list[Ring]
"""A shell, then its holes."""


class Outlines:
    """The outlines of one label map, whose tiles come in row-major order."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._shape = shape
        self._margins = Margins(shape, 1)
        self._corners: list[np.ndarray] = []

    def add(self, window: Window, labels: np.ndarray) -> None:
        """Note each corner as label, x, y, and whether its edges lead right and down."""
        rows, columns = window
        closing = (0, int(rows.stop >= self._shape[0])), (0, int(columns.stop >= self._shape[1]))
        block = np.pad(self._margins.extend(window, labels), closing, constant_values=OUTSIDE)
        across, down = block[:, 1:] != block[:, :-1], block[1:] != block[:-1]
        y, x = np.nonzero((across[1:] | across[:-1]) & (down[:, 1:] | down[:, :-1]))
        for below, right in (0, 0), (0, 1), (1, 0), (1, 1):
            label = block[y + below, x + right]
            beside = block[y + below, x + 1 - right] == label
            over = block[y + 1 - below, x + right] == label
            opposite = block[y + 1 - below, x + 1 - right] == label
            convex, concave = ~beside & ~over, beside & over & ~opposite
            corners = [label, x + columns.start, y + rows.start, convex == right, convex == below]
            found = (convex | concave) & (label > 0)
            self._corners.append(np.stack([*corners, convex])[:, found].astype(np.int32))

    def polygons(
        self, to_map: Callable[[np.ndarray], np.ndarray] = np.asarray
    ) -> Iterator[list[Polygon]]:
        """The polygons of each label in turn, valid by the OGC's rules.

        `to_map` moves points shaped (n, 2). Wherever they go, shells run anticlockwise.
        """
        corners = np.concatenate(self._corners, axis=1)
        if not corners.size:
            return
        label, x, y, right = corners[:4]
        corners = corners[:, np.lexsort((right, x, y, label))]
        path, starts = _rings(*corners)
        points, labels = corners[1:3, path].T, corners[0, path[starts[:-1]]]
        areas = _areas(points.astype(np.int64), starts)
        placed = to_map(points)
        # A north-up map mirrors the image's rows.
        mirrored = _areas(placed[: starts[1]] - placed[0], starts[:2])[0] * areas[0] < 0
        way = -1 if mirrored else 1

        def in_pixels(ring: int) -> np.ndarray:
            return points[starts[ring] : starts[ring + 1]]

        bounds, sizes = starts.tolist(), areas.tolist()
        for first, stop in pairwise([0, *(np.flatnonzero(np.diff(labels)) + 1), len(labels)]):
            polygons = (
                _nest(range(first, stop), sizes, in_pixels) if stop > first + 1 else [[first]]
            )
            yield [[placed[bounds[i] : bounds[i + 1]][::way].tolist() for i in p] for p in polygons]


def _rings(
    label: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    right: np.ndarray,
    down: np.ndarray,
    convex: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The corners of all rings one after another, and where each ring starts and the last ends.

    The corners come sorted by label, row and column. A region lies to the right of its edges, as
    the image is displayed.
    """
    along_row, along_column = np.arange(len(label)) ^ 1, _partners(down, y, x, label)
    following = np.where((right == down) == convex, along_row, along_column)
    # Two corners of a region share a point where it touches itself diagonally.
    point = np.cumsum(np.diff([label, x, y], prepend=-1).any(axis=0)) - 1
    path, starts = np.empty(len(label) * 5 // 4, np.int64), np.zeros(len(label) // 4 + 1, np.int64)
    count = _follow(following, point, np.empty_like(point), np.full_like(point, -1), path, starts)
    return path[: starts[count]], starts[: count + 1]


@kernel
def _follow(
    following: np.ndarray,
    point: np.ndarray,
    trail: np.ndarray,
    place_on_trail: np.ndarray,
    path: np.ndarray,
    starts: np.ndarray,
) -> int:
    """Fills `path` and `starts`, and returns the number of rings."""
    count = length = 0
    for start in range(len(following)):
        corner = start
        while following[corner] >= 0 or length:
            loop = place_on_trail[point[corner]]
            if loop >= 0:
                # Back at the start, or at a pinch: a valid ring may not touch itself.
                end = starts[count] + length - loop
                for place in range(loop, length):
                    path[starts[count] + place - loop] = trail[place]
                    place_on_trail[point[trail[place]]] = -1
                path[end] = corner
                count, length = count + 1, loop
                starts[count] = end + 1
            if following[corner] >= 0:
                trail[length], place_on_trail[point[corner]] = corner, length
                length += 1
                following[corner], corner = -1, following[corner]
    return count


def _partners(*keys: np.ndarray) -> np.ndarray:
    """For each corner, the one that it is paired with when sorted by the keys, last key first."""
    order = np.lexsort(keys)
    partners = np.empty_like(order)
    partners[order] = order.reshape(-1, 2)[:, ::-1].ravel()
    return partners


def _areas(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Twice the signed area of each ring, by the shoelace formula."""
    x, y = points.T
    terms = np.append(x[:-1] * y[1:] - x[1:] * y[:-1], 0)
    terms[starts[1:] - 1] = 0
    return np.add.reduceat(terms, starts[:-1])


def _nest(rings: range, areas: list[int], corners: Callable[[int], np.ndarray]) -> list[list[int]]:
    """Give each hole to the smallest shell around it."""
    polygons = [[ring] for ring in sorted(rings, key=areas.__getitem__) if areas[ring] > 0]
    for hole in (ring for ring in rings if areas[ring] < 0):
        around = (each for each in polygons[:-1] if _encloses(corners(each[0]), corners(hole)))
        next(around, polygons[-1]).append(hole)
    return polygons


def _encloses(shell: np.ndarray, hole: np.ndarray) -> bool:
    """Whether a ray from the hole's first pixel crosses the shell an odd number of times."""
    y, x = min(hole[:, ::-1].tolist())
    above = shell[:, 1] <= y
    return bool(np.count_nonzero((above[1:] != above[:-1]) & (shell[1:, 0] <= x)) % 2)
