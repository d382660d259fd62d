"""Each pixel's tone: its grey level, colour or spectrum, without noise and without rims."""

from dataclasses import dataclass

import numpy as np

from gabor_legion.arrays.descent import plateaus
from gabor_legion.arrays.grids import blur
from gabor_legion.arrays.smoothing import Edges, smooth_within_edges
from gabor_legion.arrays.windows import within
from gabor_legion.features.blocks import Block

_REACH, _RESISTANCE = 10, 0.08
"""Of the smoothing: pixels, and the loss of log-weight over a step of the noise's size."""
_RELIEF_SIGMAS = 1.5, 8
"""Pixels. Relief is the difference of these two Gaussians of the lightness."""
_RELIEF_REACH, _RELIEF_RESISTANCE = 30, 0.2
"""Relief spreads from an edge over the whole area that the edge encloses."""
_SOFT_LIMIT = np.float32(10)
"""Values only approach this many times the contrast, or glare would outweigh all else."""
_DESCENTS = 3
"""A pixel on an edge moves 2 to this power steps towards flatter ground."""


@dataclass(frozen=True)
class Tone:
    """The tone of the pixels of a block."""

    values: np.ndarray
    """float32, shaped (channels + 2, pixels): the smooth channels, relief, and roughness.

    Relief is above 0 in an area that is brighter than what lies beyond its edges. Roughness is
    the logarithm of the local mean gradient, over the noise's.
    """
    plateau: np.ndarray
    """For each pixel, the column of `values` that stands for it: that of flat ground nearby."""
    gradient: np.ndarray
    """Each pixel's gradient, over the noise's."""
    mask: np.ndarray | None


class ToneBlock(Block[Tone]):
    side, margin = 768, 40

    @property
    def cell(self) -> int:
        return 8

    def _compute(self) -> Tone | None:
        channels, mask = self.channels(self.seen)
        mask = self.crop_mask(mask, self.seen)
        if mask is not None and not mask.any():
            return None
        channels = channels / np.sqrt(1 + np.square(channels / _SOFT_LIMIT))
        whitener = self.normalisation.noise_whitener() / np.float32(len(channels) ** 0.5)
        guide = np.tensordot(whitener, [blur(channel, 1) for channel in channels], 1)
        edges = Edges.of(guide)
        gradient = _gradient(edges)
        *smooth, roughness = smooth_within_edges(
            [*channels, np.log(gradient + np.float32(0.5))], edges, _REACH, _RESISTANCE
        )
        near, far = (blur(channels[0], sigma) for sigma in _RELIEF_SIGMAS)
        [relief] = smooth_within_edges([near - far], edges, _RELIEF_REACH, _RELIEF_RESISTANCE)

        blend = np.tensordot(whitener.sum(axis=0), smooth, 1)
        plateau = plateaus(blur(gradient, 0.7), blend, _DESCENTS)
        own = within(self.pixels(self.cells), self.pixels(self.seen))
        values = np.reshape([*smooth, relief, roughness], (len(smooth) + 2, -1))
        return Tone(values, plateau[own], gradient[own], mask)


def _gradient(edges: Edges) -> np.ndarray:
    """The root mean square of the steps to a pixel's four neighbours."""
    total = edges.down + edges.right
    total[1:] += edges.down[:-1]
    total[:, 1:] += edges.right[:, :-1]
    return np.sqrt(total * np.float32(0.25))
