"""The user's classes and marks at one moment, and the changes that can be made to them.

A change gives a new `Marking` and leaves the old one as it was. Undo is then a list of them, and
the classes can be learnt from one while the user paints on.
"""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np

from gabor_legion.arrays.sources import Window
from gabor_legion.errors import UsageError
from gabor_legion.io.marks import MarkMap
from gabor_legion.io.marks.numbering import Numbering, number_in
from gabor_legion.viewer.pyramid import sampled_shape

_SPOT_RADIUS = 1.5
"""A named spot marks 3 x 3 pixels."""

RenameModel = Callable[[bytes, Sequence[str]], bytes]
"""Gives the classes in a model's file the first of these names."""

_PIECE = 256
"""A stroke is drawn in pieces of at most this length, so that a long one needs no large array."""


@dataclass(frozen=True, eq=False)
class Marking:
    names: tuple[str, ...] = ()
    """Class k is `names[k - 1]`. There are none while each image has classes of its own."""
    colours: Mapping[int, str] = field(default_factory=dict)
    """Those that the user chose, by class."""
    maps: Mapping[str, MarkMap] = field(default_factory=dict)
    """The marks of each image that has any."""
    base: bytes | None = None
    """The file of the model that the marks correct. Its classes are the first of `names`."""

    def number(self, name: str | None) -> int:
        """None stands for no mark."""
        if name is not None and name not in self.names:
            raise UsageError(f"There is no class called {name} any more.")
        return 0 if name is None else self.names.index(name) + 1

    def name_at(self, image: str, row: int, column: int) -> str:
        """The class that a pixel is marked with, or the empty name."""
        k = self.read(image, np.s_[row : row + 1, column : column + 1], 1).item()
        return self.names[k - 1] if k else ""

    def has_two_classes(self) -> bool:
        """Whether the marks alone are enough to learn from."""
        found: set[int] = set()
        for marks in self.maps.values():
            for block in marks.filled():
                numbers = marks.read(block)[0]
                found.update(np.unique(numbers[numbers > 0]).tolist())
                if len(found) > 1:
                    return True
        return False

    def stroked(
        self,
        image: str,
        shape: tuple[int, int],
        path: Sequence[Sequence[float]],
        radius: float,
        k: int,
    ) -> Self:
        """With class k on the pixels within `radius` of the path, whose points are (x, y)."""
        marks, points = self._copy_of(image, shape), np.array(path, float)
        for start, end in pairwise([*points, points[-1]]):
            stops = np.linspace(start, end, 2 + math.floor(math.dist(start, end) / _PIECE))
            for piece in pairwise(stops):
                _paint(marks, *_near_segment(*piece, radius, shape), k)
        return self._with_map(image, marks)

    def spotted(self, image: str, shape: tuple[int, int], row: int, column: int, k: int) -> Self:
        return self.stroked(image, shape, [(column + 0.5, row + 0.5)], _SPOT_RADIUS, k)

    def filled(
        self, image: str, shape: tuple[int, int], window: Window, inside: np.ndarray, k: int
    ) -> Self:
        marks = self._copy_of(image, shape)
        _paint(marks, window, inside, k)
        return self._with_map(image, marks)

    def added(self) -> Self:
        numbering = Numbering(self.names)
        numbering.numbered(len(self.names) + 1)
        return replace(self, names=tuple(numbering.names))

    def recoloured(self, k: int, colour: str) -> Self:
        return replace(self, colours={**self.colours, k: colour})

    def renamed(self, k: int, name: str, rename_model: RenameModel) -> Self:
        """A name that another class has merges class k into that one."""
        name = " ".join(name.split())
        other = Numbering(self.names).named(name) if name and name.isprintable() else 0
        if other != k and 0 < other <= len(self.names):
            return self._merged(k, other, rename_model)
        if not other or number_in(name) not in (None, k):
            raise UsageError(f"A class cannot be called {name!r}. Choose another name.")
        names = (*self.names[: k - 1], name, *self.names[k:])
        return replace(self, names=names, base=self.base and rename_model(self.base, names))

    def read(self, image: str, window: Window, step: int) -> np.ndarray:
        """The marks on a coarser grid, where any marked pixel shows, so that thin strokes stay."""
        shown = np.zeros(sampled_shape(window, step), np.uint8)
        for block in self.maps[image].filled() if image in self.maps else ():
            rows, columns = (
                slice(max(own.start, axis.start), min(own.stop, axis.stop))
                for own, axis in zip(block, window, strict=True)
            )
            if rows.start < rows.stop and columns.start < columns.stop:
                numbers = self.maps[image].read((rows, columns))[0][..., 0]
                y, x = np.nonzero(numbers)
                top, left = rows.start - window[0].start, columns.start - window[1].start
                shown[(y + top) // step, (x + left) // step] = numbers[y, x]
        return shown

    def _merged(self, k: int, into: int, rename_model: RenameModel) -> Self:
        """The two take the lower of their numbers, and the classes after the higher move down."""
        kept, dropped = sorted((k, into))
        becomes = np.arange(len(self.names) + 1, dtype=np.uint8)
        becomes[dropped + 1 :] -= 1
        becomes[dropped] = kept
        origins = [into if old == kept else old for old in range(1, len(becomes)) if old != dropped]
        names = tuple(
            f"class {new}" if number_in(self.names[old - 1]) else self.names[old - 1]
            for new, old in enumerate(origins, 1)
        )
        colours = {
            new: self.colours[old] for new, old in enumerate(origins, 1) if old in self.colours
        }
        maps = {image: _renumbered(marks, becomes) for image, marks in self.maps.items()}
        base = self.base and rename_model(self.base, [names[new - 1] for new in becomes[1:]])
        return replace(self, names=names, colours=colours, maps=maps, base=base)

    def _copy_of(self, image: str, shape: tuple[int, int]) -> MarkMap:
        return copy.deepcopy(self.maps.get(image)) or MarkMap(shape)

    def _with_map(self, image: str, marks: MarkMap) -> Self:
        maps = {name: each for name, each in {**self.maps, image: marks}.items() if each}
        return replace(self, maps=maps)


def _near_segment(
    start: np.ndarray, end: np.ndarray, radius: float, shape: tuple[int, int]
) -> tuple[Window, np.ndarray]:
    """A window around a segment, and the pixels in it whose centres lie within the radius."""
    corners = np.floor(np.minimum(start, end) - radius), np.ceil(np.maximum(start, end) + radius)
    (left, top), (right, bottom) = np.clip(corners, 0, shape[::-1]).astype(int).tolist()
    y, x = np.ogrid[top:bottom, left:right]
    across, down, direction = x + 0.5 - start[0], y + 0.5 - start[1], end - start
    along = (across * direction[0] + down * direction[1]) / (direction @ direction or 1)
    along = along.clip(0, 1)
    distance = np.hypot(across - along * direction[0], down - along * direction[1])
    return np.s_[top:bottom, left:right], distance <= radius


def _paint(marks: MarkMap, window: Window, inside: np.ndarray, k: int) -> None:
    marks.write(window, np.where(inside, np.uint8(k), marks.read(window)[0][..., 0]))


def _renumbered(marks: MarkMap, becomes: np.ndarray) -> MarkMap:
    renumbered = MarkMap(marks.shape)
    for window in marks.filled():
        renumbered.write(window, becomes[marks.read(window)[0][..., 0]])
    return renumbered
