"""Polygons, lines and points in pixel coordinates, drawn into whichever window is read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from gabor_legion.arrays.sources import Pixels, Window
from gabor_legion.io.marks.blocks import bounded

_RADIUS = 1.5
"""Lines and points are drawn three pixels wide."""


@dataclass(frozen=True, eq=False)
class Shape:
    """A polygon's rings, or one line; a point is a line of one vertex."""

    label: str | int
    """The name or the number of its class."""
    paths: Sequence[np.ndarray]
    """Vertices as rows of (x, y), from the outer corner of the first pixel."""
    is_filled: bool

    @cached_property
    def box(self) -> np.ndarray:
        """The least and the greatest (x, y) that it can mark."""
        vertices = np.concatenate(self.paths)
        margin = 0 if self.is_filled else _RADIUS
        return np.array([vertices.min(axis=0) - margin, vertices.max(axis=0) + margin])

    def touches(self, shape: tuple[int, int]) -> bool:
        """Whether its box overlaps an image of this shape."""
        low, high = self.box
        return bool(np.isfinite(self.box).all() and (high > 0).all() and (low < shape[::-1]).all())


class Drawing:
    """A `Source` of class numbers. Small shapes lie on top, so one inside another is not lost."""

    def __init__(self, shape: tuple[int, int], numbered: Sequence[tuple[Shape, int]]) -> None:
        self.shape = shape
        self._numbered = sorted(numbered, key=lambda pair: -_area(pair[0]))
        self._boxes = np.reshape([each.box for each, _ in self._numbered], (-1, 2, 2))

    def read(self, window: Window) -> Pixels:
        rows, cols = bounded(window, self.shape)
        canvas = np.zeros((rows.stop - rows.start, cols.stop - cols.start), np.uint8)
        corner, end = np.array([cols.start, rows.start]), (cols.stop, rows.stop)
        near = ((self._boxes[:, 1] > corner) & (self._boxes[:, 0] < end)).all(axis=1)
        for each, number in (self._numbered[index] for index in np.flatnonzero(near)):
            if each.is_filled:
                part, x, y = _covered(canvas, corner, each.box)
                part[_inside(each.paths, x, y)] = number
            else:
                _stroke(canvas, corner, each.paths[0], number)
        return canvas[..., np.newaxis], None

    def content(self) -> Iterator[bytes]:
        """What to hash in order to notice a change."""
        for each, number in self._numbered:
            yield bytes([number, each.is_filled])
            yield from (path.round(3).tobytes() for path in each.paths)


def _area(shape: Shape) -> float:
    x, y = shape.paths[0].T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 if shape.is_filled else 0.0


def _covered(
    canvas: np.ndarray, corner: np.ndarray, box: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A view of the canvas under a box, and the x and y of its pixels' centres."""
    ends = np.clip([np.floor(box[0]), np.ceil(box[1])] - corner, 0, canvas.shape[::-1])
    (left, top), (right, bottom) = ends.astype(int)
    x, y = np.arange(left, right) + corner[0] + 0.5, np.arange(top, bottom) + corner[1] + 0.5
    return canvas[top:bottom, left:right], x, y


def _inside(rings: Sequence[np.ndarray], x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The even-odd rule: a centre is inside if an odd number of edges cross its row before it."""
    x0, y0 = np.concatenate(rings).T
    x1, y1 = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]).T
    first, last = np.searchsorted(y, np.sort([y0, y1], axis=0))
    edge = np.repeat(np.arange(len(x0)), last - first)
    row = np.arange(len(edge)) - (np.cumsum(last - first) - last)[edge]
    crossing = x0[edge] + (y[row] - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    flips = np.zeros((len(y), len(x) + 1), bool)
    np.logical_xor.at(flips, (row, np.searchsorted(x, crossing)), True)
    return np.logical_xor.accumulate(flips, axis=1)[:, :-1]


def _stroke(canvas: np.ndarray, corner: np.ndarray, line: np.ndarray, number: int) -> None:
    for start, end in pairwise([*line, line[-1]]):
        box = np.array([np.minimum(start, end) - _RADIUS, np.maximum(start, end) + _RADIUS])
        part, x, y = _covered(canvas, corner, box)
        across, down, step = x - start[0], y[:, np.newaxis] - start[1], end - start
        along = np.clip((across * step[0] + down * step[1]) / (step @ step or 1), 0, 1)
        part[np.hypot(across - along * step[0], down - along * step[1]) < _RADIUS] = number
