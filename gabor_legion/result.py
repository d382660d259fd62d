"""What a segmentation gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from gabor_legion.arrays.sources import Window
from gabor_legion.arrays.windows import windows

if TYPE_CHECKING:
    from gabor_legion.legion import Firing


@dataclass(frozen=True)
class Regions:
    """One entry per label. Entry 0 stands for no data and is all zeros."""

    texture: np.ndarray
    """The region's class, from 1."""
    confidence: np.ndarray
    """How sure the class is, 0 to 1; NaN where the link method has no classes."""
    orientation: np.ndarray
    """The dominant wave vector's angle in degrees, 0 to 180; 0 is vertical stripes."""
    wavelength: np.ndarray
    """The dominant wavelength in pixels. Like the angle, it is NaN in a flat or tiny region."""


class Result(Protocol):
    """All that the writers need of a segmentation."""

    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def regions(self) -> Regions: ...
    @property
    def firing(self) -> Firing: ...
    @property
    def by(self) -> str: ...
    @property
    def doubt(self) -> float: ...
    def tiles(self) -> Iterator[tuple[Window, np.ndarray]]: ...


@dataclass(frozen=True)
class TiledResult:
    """The regions of one image. Its labels are made when they are asked for, window by window."""

    shape: tuple[int, int]
    labels: Callable[[Window], np.ndarray]
    """Connected regions from 1; 0 is no data or silent background."""
    regions: Regions
    firing: Firing
    """Its group g is the region with label g."""
    cell: int
    """The side in pixels of a cell of `firing.groups`."""
    by: str = "texture"
    """What the classes go by: "tone", "texture", "tone and texture" or "marks"."""
    doubt: float = float("nan")
    """The share of the pixels that is expected to be wrong."""
    tile_size: int | None = None

    def tiles(self) -> Iterator[tuple[Window, np.ndarray]]:
        """Each window and its labels, in row-major order."""
        side = self.tile_size or max(self.shape)
        return ((window, self.labels(window)) for window in windows(self.shape, side))
