"""A class for every pixel, put together from the blocks, with sums that describe its regions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.arrays.grids import pad_to_multiple
from gabor_legion.arrays.sources import Window
from gabor_legion.classes.gaussians import add_rows
from gabor_legion.legion import connected_components

_WAVE_CELLS = 4
"""A piece of fewer cells is too small to have a wavelength."""


class Pieces(NamedTuple):
    """Sums over the connected pieces of each block's classes. A region is one or more pieces."""

    pixel: np.ndarray
    """The row and column of one pixel of each piece."""
    area: np.ndarray
    certainty: np.ndarray
    """How sure the class is, from 0 to 1."""
    with_wave: np.ndarray
    """The indices of the pieces that have `magnitudes`."""
    magnitudes: np.ndarray
    """For those, each Gabor filter's mean magnitude."""


class BlockPrediction(NamedTuple):
    window: Window
    classes: np.ndarray
    """int16: each pixel's class from 1, or 0 where it has no data."""
    pieces: Pieces

    @classmethod
    def of(
        cls,
        window: Window,
        classes: np.ndarray,
        mask: np.ndarray | None,
        step: int,
        certainty: np.ndarray | Callable[[np.ndarray, np.ndarray], np.ndarray],
        magnitudes: np.ndarray | None = None,
    ) -> Self:
        """From classes that count from 0, and the `magnitudes` of cells `step` pixels wide.

        `certainty` is that of each pixel, or a function that gives that of each piece from the
        piece of each cell and the class of each piece.
        """
        classes = np.add(classes, 1, dtype=np.int16)
        if mask is not None:
            classes *= mask
        # A magnified image has nothing to measure between the pixels of the filters' scale.
        stride = step // 4 if step % 4 == 0 and callable(certainty) else 1
        labels = connected_components(classes[::stride, ::stride])
        count = int(labels.max()) + 1
        area, pixel = np.bincount(labels.ravel(), minlength=count), np.zeros(count, np.intp)
        pixel[labels.ravel()] = np.arange(labels.size)
        place = stride * np.column_stack(np.unravel_index(pixel, labels.shape))
        cell = step // stride
        of_cell = pad_to_multiple(labels, cell)[cell // 2 :: cell, cell // 2 :: cell]
        if callable(certainty):
            sure = certainty(of_cell, classes[*place.T] - 1)
        else:
            sure = np.bincount(labels.ravel(), certainty.ravel(), count) / np.maximum(area, 1)
        waves, sums = np.zeros(0, np.intp), np.zeros((0, 0), np.float32)
        if magnitudes is not None:
            cells = np.bincount(of_cell.ravel(), minlength=count)
            waves = np.flatnonzero(cells[1:] >= _WAVE_CELLS)
            sums = add_rows(magnitudes.reshape(of_cell.size, -1), of_cell.ravel(), count)
            sums = (sums[waves + 1] / cells[waves + 1, None]).astype(np.float32)
        place += [axis.start for axis in window]
        return cls(window, classes, Pieces(place[1:], area[1:] * stride**2, sure[1:], waves, sums))


@dataclass(frozen=True)
class Prediction:
    classes: np.ndarray
    """Each pixel's class from 1, or 0 where it has no data."""
    pieces: Pieces

    @classmethod
    def assemble(
        cls, shape: tuple[int, int], count: int, blocks: Iterable[BlockPrediction | None]
    ) -> Self:
        """From the blocks of an image with `count` classes."""
        classes = np.zeros(shape, np.min_scalar_type(count))
        parts, first = [], 0
        for window, own, pieces in filter(None, blocks):
            classes[window] = own
            parts.append(pieces._replace(with_wave=pieces.with_wave + first))
            first += len(pieces.area)
        return cls(classes, Pieces(*map(np.concatenate, zip(*parts, strict=True))))

    def areas(self) -> np.ndarray:
        """The number of pixels of each class, from 0."""
        count, parts = int(self.classes.max()) + 1, self._bands(self.classes)
        return np.sum([np.bincount(part.ravel(), minlength=count) for part in parts], axis=0)

    def renumbered(self, numbers: np.ndarray, highest: int = 0) -> Self:
        """Class k becomes `numbers[k - 1]`, in a type that holds the `highest` too."""
        table = np.r_[0, numbers].astype(np.min_scalar_type(max(highest, int(numbers.max()))))
        new = (
            self.classes if table.dtype == self.classes.dtype else self.classes.astype(table.dtype)
        )
        for target, part in zip(self._bands(new), self._bands(self.classes), strict=True):
            target[:] = table.take(part)
        return type(self)(new, self.pieces)

    @staticmethod
    def _bands(classes: np.ndarray) -> list[np.ndarray]:
        """Numpy would copy a whole map into 64 bits to count or index by it."""
        return np.array_split(classes, classes.size // 2**22 + 1)
