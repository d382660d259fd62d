"""From stored values to the channels that are filtered: lightness first, then chroma."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct, structs

from gabor_legion.arrays.sources import full_scale

MAX_CHANNELS = 8
"""More bands than this are reduced to their principal components."""

_OPPONENTS = np.array([[0.3, 1, 0.5], [0.55, -1, 0.5], [0.15, 0, -1]])
"""From red, green and blue to lightness, red against green, and yellow against blue."""
_NO_CHROMA = 1e-4
"""Chroma with less than this share of the variance is rounding, as in grey saved as colour."""
_TINT_ROUNDING = 3e-4
"""A tinted grey image has at most this share of its variance in a second direction."""
_TRUST = 0.03, 0.3
"""A band's weight follows its coherence within this range."""
_TAIL = 0.002
"""The share of values at each end that may be hot or dead pixels."""
_BULK, _FENCE = 0.03, 3
"""Values are extreme if they lie so many ranges beyond the range without this share at each end."""
_SPECKLE = 0.12
"""In radar power, neighbours differ by at least this share of their sum, in dark and in bright."""
_POWER_RANGE = 25
"""And its bright values are this many times its dark ones."""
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
    log_floor: float | None = None
    """If it is given, the statistics are those of log(value + log_floor)."""
    cast: list[float] | None = None
    """The relative gain of each band, which the channels undo."""
    tinted: bool = False
    """Whether the bands are one grey image under a tint, so that chroma tells nothing new."""

    @classmethod
    def of(cls, values: np.ndarray, pairs: np.ndarray) -> Self:
        """From the parts of a `Subsample`."""
        log_floor = _log_floor(values, pairs)
        bands, pairs = _linear(np.ascontiguousarray(values.T), log_floor), _linear(pairs, log_floor)
        low, high = np.transpose([_usual_range(band) for band in np.sort(bands)])
        usual = np.clip(bands, low[:, None], high[:, None]) - low[:, None]
        covariance, jumps = np.cov(usual, bias=True), pairs[1:] - pairs[0]
        roughness = np.minimum(jumps**2, (high - low) ** 2).sum(axis=1) / max(jumps.shape[1], 1)
        coherence = np.abs(1 - roughness / (2 * np.diag(covariance) + np.finfo(float).tiny))
        coherence = np.where(high > low, coherence.max(axis=0), 0)
        parts = low + usual.mean(axis=1), covariance, low, high, coherence
        return cls(
            *(each.tolist() for each in parts), log_floor=log_floor, tinted=_is_tinted(covariance)
        )  # type: ignore[misc]

    @classmethod
    def pooled(cls, each: Sequence[Self]) -> Self:
        """The levels of several images together."""
        means = np.array([own.mean for own in each])
        offsets = means - means.mean(axis=0)
        within = np.mean([own.covariance for own in each], axis=0)
        covariance = within + offsets.T @ offsets / len(each)
        return cls(
            mean=means.mean(axis=0).tolist(),
            covariance=covariance.tolist(),
            low=np.min([own.low for own in each], axis=0).tolist(),
            high=np.max([own.high for own in each], axis=0).tolist(),
            coherence=np.mean([own.coherence for own in each], axis=0).tolist(),
            log_floor=each[0].log_floor,
            tinted=_is_tinted(covariance),
        )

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

    @property
    def count(self) -> int:
        """How many channels there are."""
        return self.mixture().shape[1]

    def exposed(self, gain: np.ndarray, offset: np.ndarray) -> Self:
        """Levels that give the same channels from `gain` times the values plus `offset`."""
        mean, low, high = (gain * [self.mean, self.low, self.high] + offset).tolist()
        covariance = (np.outer(gain, gain) * self.covariance).tolist()
        cast = (gain / gain.mean() * (self.cast or 1)).tolist() if np.ptp(gain) else self.cast
        return structs.replace(
            self, mean=mean, covariance=covariance, low=low, high=high, cast=cast
        )

    def mixture(self, *, every: bool = False) -> np.ndarray:
        """The weights (bands, channels) that give channels with a total variance of 1.

        A grey image has only one channel, unless `every` one is asked for.
        """
        cast = np.array(self.cast or np.ones(len(self.mean)))
        covariance = self.covariance / np.outer(cast, cast)
        weights = _OPPONENTS if self.is_colour else _components(covariance, self.coherence)
        variance = ((covariance @ weights) * weights).sum(axis=0)
        if not every and (self.tinted or variance[1:].sum() <= _NO_CHROMA * variance.sum()):
            weights, variance = weights[:, :1], variance[:1]
        return weights / cast[:, None] / np.sqrt(variance.sum() or 1)

    def usual(self, patches: np.ndarray) -> np.ndarray:
        """Fractions whose bands are last, with the bands first and within their usual range."""
        count = patches.shape[-1]
        bands = _linear(np.moveaxis(patches, -1, 0).copy(), self.log_floor)
        low, high = (np.reshape(each[:count], (-1, 1, 1, 1)) for each in (self.low, self.high))
        return np.clip(bands, low, high, out=bands)

    def channels(
        self, pixels: np.ndarray, mask: np.ndarray | None, *, count: int | None = None
    ) -> np.ndarray:
        """float32, shaped (channels, rows, columns), without hot pixels and with gaps filled."""
        weights = self.mixture()[:, :count]
        mean, low, high = (np.array(each) for each in (self.mean, self.low, self.high))
        if mask is not None:
            pixels = mirror_into_gaps(pixels, mask)
        unit = full_scale(pixels.dtype)
        bands = np.moveaxis(pixels, 2, 0).astype("f4" if pixels.itemsize <= 2 else "f8", order="C")
        if self.log_floor is not None:
            bands, unit = _linear(bands / unit, self.log_floor), 1
        for band, bottom, top in zip(bands, low * unit, high * unit, strict=False):
            _tame(band, bottom, top)
        if len(bands) == 1:
            mean, weights = weights[:, 0] @ mean / weights[:, :1].sum(0), weights.sum(0)[None]
        bands -= (mean * unit).astype(bands.dtype)[:, None, None]
        weights = (weights.T / unit).astype(bands.dtype)
        return np.tensordot(weights, bands, 1).astype(np.float32, copy=False)


def _is_tinted(covariance: np.ndarray) -> bool:
    variances, axes = np.linalg.eigh(covariance)
    same_way = abs(axes[:, -1].sum()) > 1  # All three bands rise together.
    return bool(len(covariance) == 3 and same_way and variances[1] <= _TINT_ROUNDING * variances[2])


def _usual_range(ordered: np.ndarray) -> tuple[float, float]:
    """The least and greatest of a band's sorted values, without stray and extreme ones."""
    # A fill value or a saturated area may be large, but it is exactly constant and far off.
    first = np.searchsorted(ordered, ordered[0], "right")
    rest = ordered[first : np.searchsorted(ordered, ordered[-1])]
    if len(rest) > _BULK * len(ordered) and (span := rest[-1] - rest[0]):
        near = rest[0] - _FENCE * span <= ordered, ordered <= rest[-1] + _FENCE * span
        ordered = ordered[near[0] & near[1]]
    outer = int(_BULK * len(ordered))
    low, high = ordered[outer], ordered[-1 - outer]
    if span := high - low:
        ordered = ordered[(low - _FENCE * span <= ordered) & (ordered <= high + _FENCE * span)]
    strays = int(_TAIL * len(ordered))
    if ordered[strays] == ordered[-1 - strays]:  # What little lies on a flat ground is the picture.
        strays = 0
    return ordered[strays], ordered[-1 - strays]


def _log_floor(values: np.ndarray, pairs: np.ndarray) -> float | None:
    """A floor for the logarithm if the values are radar power, whose noise grows with its level."""
    here, below = pairs[:2].mean(axis=2)
    if len(here) < 100 or values.min() < 0:
        return None
    level = here + below
    dark, lower, upper, bright = np.quantile(level, [0.1, 0.3, 0.7, 0.99])
    if not 0 < _POWER_RANGE * dark < bright:
        return None
    speckle = [
        np.median(np.abs(here - below)[part] / level[part])
        for part in ((level > 0) & (level <= lower), level >= upper)
    ]
    return float(dark / 20) if min(speckle) > max(_SPECKLE, max(speckle) / 2) else None


def _linear(values: np.ndarray, log_floor: float | None) -> np.ndarray:
    """The values on the scale on which the noise is the same at every level."""
    return values if log_floor is None else np.log(np.maximum(values, 0) + log_floor)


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
    chroma = rest @ np.linalg.eigh(rest.T @ correlation @ rest)[1][:, ::-1][:, : MAX_CHANNELS - 1]
    chroma *= np.sign(chroma[np.abs(chroma).argmax(axis=0), np.arange(chroma.shape[1])])
    return np.column_stack([even, chroma]) * inverse[:, None]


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


def mirror_into_gaps(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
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
