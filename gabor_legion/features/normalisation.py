"""An image's levels, noise and magnification, which make the result independent of them."""

import zlib
from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct, structs

from gabor_legion.arrays.sources import Source
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.config.schema import Scale
from gabor_legion.errors import InputError, UsageError
from gabor_legion.features import scale as scales
from gabor_legion.features.exposure import Exposure, Landmarks, Matcher
from gabor_legion.features.levels import Levels
from gabor_legion.features.subsample import Subsample, parts_with_data, scattered

_SCALE_STRIDE = 7
"""One in so many of the subsample's pixels gives levels that are good enough to find the scale."""
_OTHER_UNITS = 8
"""Images whose levels differ by this factor were not stored in the same units."""
_NOISE_FLOOR = 0.004
"""No image counts as having less noise than this share of its contrast."""
_QUIET_SHARE = 0.7
"""The share of the steps between pixels that are taken as noise. The larger ones are edges."""
_TRIMMED_VARIANCE = 2.5
"""Makes up, roughly, for the variance that Gaussian noise loses with its larger steps."""
_VARIED = 0.2
"""An image with under this share of its folder's usual spread takes the folder's median."""
_ROUNDING = 0.1
"""The least noise of the smoothed steps, as a share of the gap between two stored levels."""
_REFERENCE_IMAGES, _REFERENCE_PATCHES = 24, 640
"""How many images of a folder, and patches of those, its exposures are matched to."""


class Normalisation(Struct, frozen=True, eq=False):
    """How to bring an image to the standard contrast and texture size."""

    levels: Levels
    scale: Scale
    """How many pixels of the image make one pixel for the Gabor filters."""
    noise: np.ndarray
    """The covariance over the bands of the steps between slightly smoothed pixels."""
    landmarks: Landmarks
    typical: np.ndarray
    """The median of each band in an image, and below it the standard deviation."""
    pooling: float = 0.0
    """The sigma in pixels over which the textons are averaged, as in some models of version 1."""

    @classmethod
    @one_blas_thread()
    def of(cls, source: Source, scale: float | None) -> Self:
        """Measure an image. A `scale` of None is found."""
        parts, contrast = [], np.zeros(scales.OCTAVES)
        largest = scales.largest_scale(source.shape)
        for pixels, mask in parts_with_data(source):
            parts.append(Subsample.of(pixels, mask, source.shape))
            if scale is None and largest > 1:
                values, pairs, _ = parts[-1]
                rough = Levels.of(values[::_SCALE_STRIDE], pairs[:, ::_SCALE_STRIDE])
                lightness = rough.channels(pixels, mask, count=1)[0]
                contrast += len(values) * scales.contrast_by_octave(lightness)
        if not parts:
            raise InputError("no pixel has data: all are transparent, masked or not a number.")
        values, pairs, patches = Subsample.stack(parts)
        levels = Levels.of(values, pairs)
        patches = levels.usual(patches if len(patches) else values[:1, None, None])
        noise, (tone, contrasts) = _noise(patches) + _rounding(patches), Landmarks.of(patches)
        if len(patches) == 1:
            noise, tone = np.full((3, 3), noise), tone.repeat(3, axis=1)
        scale = scale or scales.found_scale(contrast, largest)
        usual = levels.usual(values[:, None, None])[..., 0, 0]
        typical = np.array([np.median(usual, axis=1), usual.std(axis=1)])
        return cls(levels, scale, noise, Landmarks(tone, contrasts), typical)

    @classmethod
    @one_blas_thread()
    def common(cls, each: Sequence[Self], *, matched: bool = True) -> Self:
        """One normalisation for many images, whatever their order.

        Unless they are to be `matched`, only images in other units are converted.
        """
        counts = sorted({len(own.levels.mean) for own in each})
        if len(counts) > 1:
            raise UsageError(
                "shared classes need images with the same bands, but some have "
                + " and some ".join("1 or 3" if count == 3 else str(count) for count in counts)
                + ". Segment each kind in a run of its own."
            )
        telling = [own for own in each if not own.is_blank] or each
        ordered = sorted(telling, key=lambda own: (own.levels.magnitude, own.fingerprint))
        middle = ordered[len(ordered) // 2]
        logarithmic = middle.levels.log_floor is not None
        ordered = [own for own in ordered if (own.levels.log_floor is not None) == logarithmic]
        # The reference grows from the middle image outwards, so each step in exposure is small.
        picks = sorted(scattered(len(ordered))[:_REFERENCE_IMAGES])
        picks.sort(key=lambda index: abs(index - ordered.index(middle)))
        alike: list[Self] = []
        for own in (ordered[index] for index in picks):
            reference = cls._mean(alike or [middle])
            exposure = reference.exposure(own) if matched else reference._units(own)
            alike.append(own._without(exposure))
        scale = sorted(own.scale for own in each)[(len(each) - 1) // 2]
        return structs.replace(cls._mean(alike), scale=scale)

    def for_image(self, own: Self) -> Self:
        """This common normalisation, for an image with its `own` exposure and noise."""
        bands, expected = len(own.levels.mean), len(self.levels.mean)
        if bands != expected:
            found, wanted = ("1 or 3" if count == 3 else count for count in (bands, expected))
            raise InputError(f"it has {found} bands, but the classes are for {wanted}.")
        if (own.levels.log_floor is None) != (self.levels.log_floor is None):
            return self
        exposure = self.exposure(own)
        exposed = self._without(exposure.inverse())
        # The median of a field with little in it says which phase it shows, not how it is lit.
        trust = np.clip(own.typical[1].sum() / (exposed.typical[1].sum() or 1) / _VARIED - 1, 0, 1)
        typical = exposed.typical + trust * (own.typical - exposed.typical)
        return type(self)(
            exposed.levels, self.scale, own.noise, own.landmarks, typical, self.pooling
        )

    def exposure(self, own: Self) -> Exposure:
        """That of an image, against this common normalisation."""
        if len(self.landmarks.tone) and not own.is_featureless:
            found = Matcher(self.landmarks, self.levels.mixture(every=True)).exposure(own.landmarks)
            if np.any(found.gain != 1) or np.any(found.offset):
                return found
        return self._units(own)

    def noise_whitener(self) -> np.ndarray:
        """The matrix that turns channels into ones whose noise has a variance of 1."""
        mixture = self.levels.mixture()
        covariance = mixture.T @ self.noise @ mixture + _NOISE_FLOOR**2 * np.eye(len(mixture.T))
        return np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)

    def typical_lightness(self) -> np.ndarray:
        """The median and the standard deviation of the first channel."""
        weights = self.levels.mixture()[:, 0]
        median, spread = self.typical
        return np.array([(median - self.levels.mean) @ weights, spread @ np.abs(weights) + 0.02])

    @property
    def is_blank(self) -> bool:
        return self.levels.low == self.levels.high

    @property
    def is_featureless(self) -> bool:
        """Whether the image is one flat phase, whose level could be any phase under any light."""
        tone, contrast = self.landmarks
        # The steps of white noise are 1.4 times its spread, and those of a texture are less.
        steps, spread = contrast[:, :2].mean(axis=1), contrast[:, -1]
        is_noise = np.mean(steps > spread) > 0.9
        return self.is_blank or bool(is_noise and spread.mean() > 3 * tone.mean(axis=1).std())

    @property
    def fingerprint(self) -> int:
        """A checksum by which an image is known again."""
        levels = self.levels
        return zlib.crc32(np.array([levels.low, levels.high, levels.mean], np.float32).data)

    def _units(self, own: Self) -> Exposure:
        """The usual exposure, unless the image is stored in other units."""
        usual = Exposure.usual(len(self.levels.mean))
        least, most = sorted([self.levels.magnitude, own.levels.magnitude])
        if least == 0 or most <= _OTHER_UNITS * least or self.levels.log_floor is not None:
            return usual
        low, high = (np.mean(each) for each in (self.levels.low, self.levels.high))
        if own.is_featureless and low - (high - low) / 10 <= np.mean(own.levels.mean) <= high:
            return usual
        return usual._replace(gain=usual.gain * own.levels.magnitude / self.levels.magnitude)

    def _without(self, exposure: Exposure) -> Self:
        gain, offset = exposure
        levels = self.levels.exposed(*exposure.inverse())
        noise = self.noise / np.outer(gain, gain)
        typical = (self.typical - [offset, 0 * offset]) / gain
        return type(self)(levels, self.scale, noise, self.landmarks.without(exposure), typical)

    @classmethod
    def _mean(cls, each: Sequence[Self]) -> Self:
        landmarks = Landmarks(*map(np.vstack, zip(*(own.landmarks for own in each), strict=True)))
        return cls(
            Levels.pooled([own.levels for own in each]),
            each[0].scale,
            np.mean([own.noise for own in each], axis=0),
            landmarks.some(_REFERENCE_PATCHES),
            np.median([own.typical for own in each], axis=0),
        )


def _rounding(patches: np.ndarray) -> np.ndarray:
    """Smooth shading in few levels is a staircase, whose steps must count as noise."""
    values = np.sort(patches.reshape(len(patches), -1)[:, ::7])
    gaps = np.diff(values, append=values[:, -1:])
    level = np.minimum(np.where(gaps > 0, gaps, np.inf).min(axis=1), np.ptp(values, axis=1) / 16)
    return np.diag((_ROUNDING * level) ** 2)


def _noise(patches: np.ndarray) -> np.ndarray:
    """From values shaped (bands, patches, rows, columns)."""
    if min(patches.shape[2:]) < 6:
        return np.zeros((len(patches),) * 2)
    for _ in range(2):  # A binomial filter with a sigma of 1, along each axis in turn.
        taps = [patches[..., k : patches.shape[3] - 4 + k] for k in range(5)]
        patches = ((taps[0] + taps[4] + 4 * (taps[1] + taps[3]) + 6 * taps[2]) / 16).mT
    corner = patches[..., :-1:3, :-1:3]
    steps = np.hstack(
        [
            (ahead - corner).reshape(len(patches), -1)
            for ahead in (patches[..., 1::3, :-1:3], patches[..., :-1:3, 1::3])
        ]
    )
    sizes = np.abs(steps / (np.abs(steps).mean(axis=1, keepdims=True) + 1e-300)).sum(axis=0)
    quartile, limit = np.quantile(sizes, [0.25, _QUIET_SHARE])
    # In Gaussian noise the two limits agree. Where edges are everywhere, the second is lower.
    quiet = steps[:, sizes <= min(limit, 3.3 * quartile if quartile > 1e-3 else limit)]
    return _TRIMMED_VARIANCE * quiet @ quiet.T / quiet.shape[1]
