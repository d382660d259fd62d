"""What a segmentation takes and gives back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gabor_legion.arrays.sources import Window

if TYPE_CHECKING:
    from gabor_legion.legion import Firing


@dataclass(frozen=True)
class Regions:
    """One entry per label. Entry 0 stands for no data and is all zeros."""

    texture: np.ndarray
    """The region's class, from 1."""
    confidence: np.ndarray
    """How sure the class is, 0 to 1; NaN where the link method has no texture models."""
    orientation: np.ndarray
    """The dominant wave vector's angle in degrees, 0 to 180; 0 is vertical stripes."""
    wavelength: np.ndarray
    """The dominant wavelength in pixels. Like the angle, it is NaN in a flat region."""


@dataclass(frozen=True)
class Segmentation:
    """The regions of one image, and the run of the oscillators that found them."""

    labels: np.ndarray
    """Connected regions from 1, shaped (rows, columns); 0 is no data or silent background."""
    regions: Regions
    firing: Firing
    """Its group g is the region with label g."""
    cell: int
    """The side in pixels of the square that one oscillator stands for."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.labels.shape[0], self.labels.shape[1]

    @cached_property
    def classes(self) -> np.ndarray:
        """The texture of each pixel's region, from 1."""
        return self.regions.texture[self.labels]

    def tiles(self) -> Iterator[tuple[Window, np.ndarray]]:
        """The labels piece by piece, as a large image gives them."""
        yield (slice(0, self.shape[0]), slice(0, self.shape[1])), self.labels
