"""From stored values to the planes that are filtered: lightness first, then tints."""

from typing import Self

import numpy as np
from msgspec import Struct

from gabor_legion.arrays.sources import full_scale

MAX_PLANES = 8
"""More bands than this are reduced to their principal components."""

_OPPONENTS = np.array([[0.3, 1, 0.5], [0.55, -1, 0.5], [0.15, 0, -1]])
"""From red, green and blue to lightness, red against green, and yellow against blue."""
_NO_TINT = 1e-4
"""A tint with less than this share of the variance is rounding, as in grey saved as colour."""
_TRUST = 0.03, 0.3
"""A band's weight follows its coherence within this range."""
_GLARE = 10
"""Values end this many times their usual range beyond it."""


class Levels(Struct, frozen=True):
    """The statistics of each band. A grey image counts as three equal bands."""

    mean: list[float]
    covariance: list[list[float]]
    low: list[float]
    high: list[float]
    coherence: list[float]
    """How far a pixel foretells its neighbour, 0 to 1. It is near 0 in a band of mere noise."""

    def __post_init__(self) -> None:
        count, rows = len(self.mean), [self.low, self.high, self.coherence, *self.covariance]
        if count < 2 or [len(row) for row in rows] != [count] * (count + 3):
            raise ValueError("the levels need one value for each of two or more bands")

    @property
    def magnitude(self) -> float:
        """The root mean square of the values."""
        return float(np.sqrt(np.mean(np.square(self.mean) + np.diag(self.covariance))))

    @property
    def is_colour(self) -> bool:
        return len(self.mean) == 3

    def times(self, factor: float) -> Self:
        """The levels of the same image with every value multiplied."""
        mean, low, high = (factor * np.array([self.mean, self.low, self.high])).tolist()
        covariance = (factor**2 * np.array(self.covariance)).tolist()
        return type(self)(mean, covariance, low, high, self.coherence)

    def mixture(self) -> np.ndarray:
        """The weights (bands, planes) that give planes with a total variance of 1."""
        covariance = np.array(self.covariance)
        weights = _OPPONENTS if self.is_colour else _components(covariance, self.coherence)
        variance = np.einsum("bp,bc,cp->p", weights, covariance, weights)
        if variance[1:].sum() <= _NO_TINT * variance.sum():
            weights, variance = weights[:, :1], variance[:1]
        return weights / np.sqrt(variance.sum() or 1)

    def planes(
        self, pixels: np.ndarray, mask: np.ndarray | None, *, count: int | None = None
    ) -> np.ndarray:
        """float32, shaped (planes, rows, columns), without hot pixels and with gaps filled."""
        weights = self.mixture()[:, :count]
        mean, low, high = (np.array(each) for each in (self.mean, self.low, self.high))
        if mask is not None:
            pixels = _mirror_into_gaps(pixels, mask)
        unit = full_scale(pixels.dtype)
        bands = np.moveaxis(pixels, 2, 0).astype("f4" if pixels.itemsize <= 2 else "f8", order="C")
        for band, bottom, top in zip(bands, low * unit, high * unit, strict=False):
            _tame(band, bottom, top)
        if len(bands) == 1:
            mean, weights = weights[:, 0] @ mean / weights[:, :1].sum(0), weights.sum(0)[None]
        bands -= (mean * unit).astype(bands.dtype)[:, None, None]
        weights = (weights.T / unit).astype(bands.dtype)
        return np.tensordot(weights, bands, 1).astype(np.float32, copy=False)


def _components(covariance: np.ndarray, coherence: list[float]) -> np.ndarray:
    """The mean of the standardised bands, then the principal components of what is left.

    Noisy bands count for less, or a dozen dead ones would drown the one that shows the texture.
    """
    spread, trust = np.sqrt(np.diag(covariance)), np.clip(coherence, *_TRUST)
    inverse = np.divide(trust, spread, out=np.zeros(len(spread)), where=spread > 0)
    even = trust * (spread > 0) + 1e-9
    even /= np.linalg.norm(even)
    rest = np.linalg.svd(even[None])[2][1:].T
    correlation = covariance * np.outer(inverse, inverse)
    tints = rest @ np.linalg.eigh(rest.T @ correlation @ rest)[1][:, ::-1][:, : MAX_PLANES - 1]
    tints *= np.sign(tints[np.abs(tints).argmax(axis=0), np.arange(tints.shape[1])])
    return np.column_stack([even, tints]) * inverse[:, None]


def _tame(band: np.ndarray, low: float, high: float) -> None:
    """Replace values far outside the usual range by the median of their neighbourhood."""
    span = high - low
    bottom, top = low - span / 2, high + span / 2
    if bottom <= float(band.min()) and float(band.max()) <= top:
        return
    where = np.nonzero((band < bottom) | (band > top))
    around = np.lib.stride_tricks.sliding_window_view(np.pad(band, 1, "reflect"), (3, 3))
    medians = np.sort(around[where].reshape(-1, 9))[:, 4]
    band[where] = np.clip(medians, low - _GLARE * span, high + _GLARE * span)


def _mirror_into_gaps(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Continue the texture into each gap, since a flat filling would leave a rim around it."""
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(~mask, return_distances=False, return_indices=True)
    gap = np.nonzero(~mask)
    mirrored = tuple(
        np.clip(2 * near[gap] - here, 0, length - 1)
        for near, here, length in zip(nearest, gap, mask.shape, strict=True)
    )
    filled = pixels.copy()
    filled[gap] = pixels[tuple(near[mirrored] for near in nearest)]
    return filled
