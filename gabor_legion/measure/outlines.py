"""Regions as polygons along the edges of their pixels, collected tile by tile.

Only the corners of the outlines are kept. Sorted along rows they pair up into the horizontal
edges, and sorted along columns into the vertical ones, so no tile is needed twice.
"""

from collections.abc import Iterator

import numpy as np

from gabor_legion.arrays.sources import Window
from gabor_legion.measure.margins import OUTSIDE, Margins

Ring = np.ndarray
"""Corners shaped (n, 2) as x and y, the first repeated at the end."""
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

    def polygons(self) -> Iterator[tuple[int, list[Polygon]]]:
        """Each label with its polygons, valid by the OGC's rules. Shells have positive area."""
        corners = np.concatenate(self._corners, axis=1)
        if not corners.size:
            return
        corners = corners[:, np.argsort(corners[0])]
        for own in np.split(corners, np.flatnonzero(np.diff(corners[0])) + 1, axis=1):
            yield int(own[0, 0]), _nest(list(_rings(*own[1:])))


def _rings(
    x: np.ndarray, y: np.ndarray, right: np.ndarray, down: np.ndarray, convex: np.ndarray
) -> Iterator[Ring]:
    """Follow the edges of one region, which lies to the right as the image is displayed."""
    along_row, along_column = _partners(right, x, y), _partners(down, y, x)
    leaves_along_row = (right == down) == convex
    following = np.where(leaves_along_row, along_row, along_column).tolist()
    points = list(zip(x.tolist(), y.tolist(), strict=True))
    for start in np.lexsort((right, x, y)).tolist():
        path: dict[tuple[int, int], None] = {}
        corner = start
        while following[start] is not None or path:
            point = points[corner]
            if point in path:
                # Back at the start, or at a pinch: a valid ring may not touch itself.
                ring = [path.popitem()[0]]
                while ring[-1] != point:
                    ring.append(path.popitem()[0])
                yield np.array([*ring[::-1], point])
            if following[corner] is not None:
                path[point] = None
                following[corner], corner = None, following[corner]


def _partners(*keys: np.ndarray) -> np.ndarray:
    """For each corner, the one that it is paired with when sorted by the keys, last key first."""
    order = np.lexsort(keys)
    partners = np.empty_like(order)
    partners[order] = order.reshape(-1, 2)[:, ::-1].ravel()
    return partners


def _nest(rings: list[Ring]) -> list[Polygon]:
    """Give each hole to the smallest shell around it."""
    areas = [_area(ring) for ring in rings]
    polygons = [[rings[i]] for i in np.argsort(areas, kind="stable") if areas[i] > 0]
    for hole in (ring for ring, area in zip(rings, areas, strict=True) if area < 0):
        around = (polygon for polygon in polygons[:-1] if _encloses(polygon[0], hole))
        next(around, polygons[-1]).append(hole)
    return polygons


def _area(ring: Ring) -> int:
    return int(ring[:-1, 0] @ np.diff(ring[:, 1]))


def _encloses(shell: Ring, hole: Ring) -> bool:
    """Whether a ray from the hole's first pixel crosses the shell an odd number of times."""
    y, x = min(hole[:, ::-1].tolist())
    above = shell[:, 1] <= y
    return bool(np.count_nonzero((above[1:] != above[:-1]) & (shell[1:, 0] <= x)) % 2)
