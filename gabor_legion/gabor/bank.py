"""A bank of Gabor filters: every frequency at every orientation."""

import os
from collections.abc import Iterator, Sequence
from typing import Self

import msgspec
import numpy as np

from gabor_legion.arrays.sources import checked
from gabor_legion.config import BankConfig, load_config
from gabor_legion.gabor.filter import GaborFilter


class GaborBank:
    """Gabor filters in frequency-major order: all orientations of the first frequency come first.

    Args:
        frequencies: In cycles per pixel, up to 0.5.
        orientations: A count, spread over half a turn, or angles in degrees. 0 answers
            vertical stripes and 90 horizontal ones.
        bandwidth: The radial width at half height, in octaves.
        aspect: sigma_x / sigma_y. None makes neighbouring orientations meet at half height.
        phase: The carrier's phase in degrees.
        sigma_x: Pixels along the wave vector, for every filter, in place of `bandwidth`.
        sigma_y: Pixels along the stripes, for every filter, in place of `aspect`.
    """

    def __init__(
        self,
        frequencies: Sequence[float] | np.ndarray,
        orientations: int | Sequence[float] | np.ndarray,
        *,
        bandwidth: float = BankConfig().bandwidth,
        aspect: float | None = None,
        phase: float = BankConfig().phase,
        sigma_x: float | None = None,
        sigma_y: float | None = None,
    ) -> None:
        grid = {"frequencies": frequencies, "orientations": orientations, "phase": phase}
        widths = {"bandwidth": bandwidth, "aspect": aspect, "sigma_x": sigma_x, "sigma_y": sigma_y}
        config = load_config({"bank": grid | widths}).bank
        self.frequencies = config.frequencies
        self.angles = config.angles
        self.filters = [
            GaborFilter(frequency, angle, *config.sigmas(frequency), config.phase)
            for frequency in self.frequencies
            for angle in self.angles
        ]

    @classmethod
    def from_config(cls, config: BankConfig) -> Self:
        return cls(**msgspec.structs.asdict(config))

    def __len__(self) -> int:
        return len(self.filters)

    def __repr__(self) -> str:
        return f"<GaborBank: frequencies {self.frequencies}, angles {self.angles}>"

    @property
    def halo(self) -> int:
        """How many pixels around a pixel bear on its responses; beside missing data, twice that."""
        return max(gabor.radius for gabor in self.filters)

    def kernels(self) -> list[np.ndarray]:
        """Each filter's kernel: complex64, square, of odd side and zero mean."""
        return [gabor.kernel() for gabor in self.filters]

    def apply(
        self, array: np.ndarray, *, mask: np.ndarray | None = None, workers: int | None = None
    ) -> np.ndarray:
        """Convolve an image with every kernel: complex64, shaped (filters, rows, columns).

        The image is (rows, columns), or (rows, columns, bands), whose bands are averaged. Its
        edges are mirrored. `mask` is True where there is data. Other pixels, and those that are
        NaN or infinite, count as the mean of the data nearby, and their responses are NaN.
        `workers` counts threads; None uses every core.
        """
        [responses] = self.apply_in_groups(array, len(self), mask=mask, workers=workers)
        return responses

    def apply_in_groups(
        self,
        array: np.ndarray,
        size: int,
        *,
        mask: np.ndarray | None = None,
        workers: int | None = None,
    ) -> Iterator[np.ndarray]:
        """As `apply`, but `size` filters at a time, so that not all responses are held at once."""
        from gabor_legion.gabor.convolution import convolve  # loads numba

        pixels, has_data = checked(array, mask)
        grey = _centred(pixels, has_data)
        if has_data is not None:
            _fill(grey, has_data, self.halo)
        for first in range(0, len(self), size):
            group = self.filters[first : first + size]
            responses = convolve(grey, group, workers or os.cpu_count() or 1)
            if has_data is not None:
                responses[:, ~has_data] = complex(np.nan, np.nan)
            yield responses


def _centred(pixels: np.ndarray, has_data: np.ndarray | None) -> np.ndarray:
    """One float32 plane about its mean, so that a large offset costs no precision; gaps are 0."""
    if has_data is not None:
        pixels = np.where(has_data[..., None], pixels, 0)
    grey = pixels.mean(axis=2, dtype=float) if pixels.shape[2] > 1 else pixels[..., 0]
    count = grey.size if has_data is None else np.count_nonzero(has_data)
    centred = np.zeros(grey.shape, np.float32)
    mean = grey.sum(dtype=float) / max(count, 1)
    return np.subtract(grey, mean, out=centred, where=has_data is None or has_data)


def _fill(grey: np.ndarray, has_data: np.ndarray, reach: int) -> None:
    """Replace the zeros in the gaps by the mean of the data nearby, so that a gap has no edge."""
    from scipy.ndimage import uniform_filter

    data, weight = grey.copy(), has_data.astype(np.float32)
    for side in 2 * reach + 1, reach // 2 | 1:  # the nearer data has the last word
        share = uniform_filter(weight, side)
        reached = ~has_data & (share > 0.5 / side**2)
        np.divide(uniform_filter(data, side), share, out=grey, where=reached)
