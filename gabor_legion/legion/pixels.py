"""From a class for each pixel to oscillators, and from their groups back to a label for each pixel.

An oscillator for each pixel would be slow and large. So the image is cut into square cells, and
one oscillator stands for each connected piece of one class within a cell. Two oscillators are
linked where their pixels touch and have the same class. The groups are then the connected
components of the class map, whatever the size of a cell.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.arrays.sources import Window
from gabor_legion.arrays.windows import within
from gabor_legion.config import Config
from gabor_legion.errors import UsageError
from gabor_legion.legion.components import pieces_in_cells
from gabor_legion.legion.firing import Firing
from gabor_legion.legion.network import Network

MOST_CELLS = 256
"""Along the longer side of an image. More would cost time and show in no picture."""

BAND_PIXELS = 1 << 20
"""The class map is read in bands of whole cells with about this many pixels, to bound memory."""


class PixelLinks(Network):
    """The network of a class map, which it keeps and does not copy. `link_pixels` builds it."""

    def __init__(
        self,
        links: np.ndarray,
        grid: np.ndarray,
        neighbours: int,
        class_map: np.ndarray,
        cell: int,
        first_pixels: np.ndarray,
        classes: np.ndarray,
    ) -> None:
        super().__init__(links, classes != 0, grid=grid, neighbours=neighbours)
        self.leaders = self.stimulated
        self.class_map, self.cell = class_map, cell
        self.first_pixels = first_pixels
        """The raster index of each oscillator's first pixel, ascending."""
        self.classes = classes
        """Each oscillator's class."""


def cell_size(shape: tuple[int, int], config: Config) -> int:
    """The side of a cell in pixels: `textons.cell`, or more in a large image with `event`."""
    if config.legion.engine == "ode":
        return config.textons.cell
    return max(config.textons.cell, math.ceil(max(shape) / MOST_CELLS))


def link_pixels(class_map: np.ndarray, cell: int = 4, neighbours: int = 4) -> PixelLinks:
    """Give each piece of a class in each cell an oscillator, and link those that touch.

    `class_map` holds whole numbers, shaped (rows, columns). Class 0 is not stimulated. Pixels
    touch at their sides if `neighbours` is 4, and also at their corners if it is 8. On the grid
    of cells, each cell shows the oscillator of its top left pixel.
    """
    class_map = np.asarray(class_map)
    if class_map.ndim != 2 or class_map.size == 0 or class_map.dtype.kind not in "biu":
        raise UsageError(
            f"the class map is {class_map.dtype} of shape {class_map.shape}. "
            "Give whole numbers shaped (rows, columns)."
        )
    if cell < 1 or neighbours not in (4, 8):
        raise UsageError(f"cell is {cell} and neighbours {neighbours}. Give 1 or more, and 4 or 8.")

    rows, columns = class_map.shape
    parts, count = [], 0
    for _, pieces, firsts in _bands(class_map, np.s_[0:rows, 0:columns], cell, neighbours):
        # Links cross the edges of cells, so only the pixels along those edges need to be kept.
        first, last = slice(0, None, cell), slice(cell - 1, None, cell)
        edges = pieces[first], pieces[last], pieces[:, first], pieces[:, last]
        parts.append((firsts, *(edge + count for edge in edges)))
        count += firsts.size
    firsts, top, bottom, left, right = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    classes = class_map.flat[firsts]
    diagonal, as_int32 = neighbours == 8, classes.astype(np.int32)
    links = [
        _touching(bottom, top[1:], as_int32, diagonal),
        _touching(right.T.copy(), left.T[1:].copy(), as_int32, diagonal),
    ]
    grid = top[:, ::cell].copy()
    return PixelLinks(np.concatenate(links), grid, neighbours, class_map, cell, firsts, classes)


@dataclass(frozen=True)
class LabelMap:
    """The regions of an image: each pixel has the label of the group that its oscillator fired in.

    Labels count from 1 in the raster order of their first pixels. 0 is no data, or silence.
    """

    links: PixelLinks
    firing: Firing

    @property
    def shape(self) -> tuple[int, int]:
        return self.links.class_map.shape[0], self.links.class_map.shape[1]

    @cached_property
    def classes(self) -> np.ndarray:
        """The class of each label, as int32. Entry 0 is 0."""
        return np.r_[0, self.links.classes[self.firing.firsts]].astype(np.int32)

    def labels(self, window: Window = np.s_[:, :]) -> np.ndarray:
        """The int32 labels in a window. The work is that of the cells which the window touches."""
        links = self.links
        rows, columns = (
            slice(*axis.indices(length)[:2])
            for axis, length in zip(window, self.shape, strict=True)
        )
        labels = np.empty((rows.stop - rows.start, columns.stop - columns.start), np.int32)
        for band, pieces, firsts in _bands(
            links.class_map, (rows, columns), links.cell, links.neighbours
        ):
            groups = self.firing.group_of[np.searchsorted(links.first_pixels, firsts)]
            shared = slice(max(rows.start, band[0].start), min(rows.stop, band[0].stop)), columns
            _look_up(groups, pieces[within(shared, band)], labels[within(shared, (rows, columns))])
        return labels


def _bands(
    class_map: np.ndarray, window: Window, cell: int, neighbours: int
) -> Iterator[tuple[Window, np.ndarray, np.ndarray]]:
    """Cover a window with bands of whole cells.

    Yields each band's window, its pieces, and the raster index in the image of their first pixels.
    """
    (top, bottom), (left, right) = (
        (axis.start - axis.start % cell, min(axis.stop + -axis.stop % cell, length))
        for axis, length in zip(window, class_map.shape, strict=True)
    )
    width = max(right - left, 1)
    height = cell * math.ceil(BAND_PIXELS / (cell * width))
    for start in range(top, bottom, height):
        band = slice(start, min(start + height, bottom)), slice(left, right)
        pieces, firsts = pieces_in_cells(class_map[band], cell, neighbours)
        row, column = np.divmod(firsts, width)
        yield band, pieces, (start + row) * class_map.shape[1] + left + column


@kernel
def _touching(
    before: np.ndarray, after: np.ndarray, classes: np.ndarray, diagonal: bool
) -> np.ndarray:
    """The pairs of one class that touch across seams. A pair may be listed more than once.

    Row k of `before` and of `after` holds the oscillators along the two sides of seam k.
    """
    length, reach = after.shape[1], int(diagonal)
    links, count = np.empty((after.size * (1 + 2 * reach), 2), np.int32), 0
    for seam in range(len(after)):
        for shift in range(-reach, reach + 1):
            ones, others = before[seam, max(-shift, 0) :], after[seam, max(shift, 0) :]
            one = other = -1
            for k in range(length - abs(shift)):
                if ones[k] != one or others[k] != other:
                    one, other = ones[k], others[k]
                    if classes[one] == classes[other]:
                        links[count, 0], links[count, 1] = one, other
                        count += 1
    return links[:count]


@kernel
def _look_up(table: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    """`values[:] = table[indices]`, without numpy's copy of the indices in 64 bits."""
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            values[row, column] = table[np.uint64(indices[row, column])]
