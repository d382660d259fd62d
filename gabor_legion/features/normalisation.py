"""The levels and the texture size of an image, which make the result independent of both."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np
from msgspec import Struct, structs

from gabor_legion.arrays.grids import blur, pool
from gabor_legion.arrays.sources import Pixels, Source, as_fractions, checked
from gabor_legion.arrays.windows import windows
from gabor_legion.config.schema import Scale
from gabor_legion.errors import InputError, UsageError
from gabor_legion.features.channels import Levels

_PARTS, _PART_SIDE = 24, 1024
"""A large image is judged by this many squares."""
_GOLDEN_RATIO = 1.618034
_SAMPLE, _FEWEST = 16_384, 512
"""How many pixels give the levels: in all, and at least from each square."""
_GLANCE = 7
"""One in so many of those pixels gives levels that are good enough to find the scale."""
_TAIL = 0.002
"""The share of values at each end that may be hot or dead pixels."""
_OTHER_UNITS = 8
"""Images whose levels differ by this factor were not stored in the same units."""

_OCTAVES = 6
_SHARP = 0.75
"""An octave with this share of the next one's contrast is the finest that holds detail."""
_EMPTY = 0.62
"""An octave with less than this share holds none, so anything finer is noise."""
_LEAST_SIDE = 256
"""A found scale leaves this many pixels a side: in a smaller picture, coarse things are regions."""


class Normalisation(Struct, frozen=True):
    """How to bring an image to the standard contrast and texture size."""

    levels: Levels
    scale: Scale
    """How many pixels of the image make one pixel for the filters."""

    @classmethod
    def of(cls, source: Source, scale: float | None) -> Self:
        """Measure an image. A `scale` of None is found."""
        values, jumps, contrast = [], [], np.zeros(_OCTAVES)
        limit = math.sqrt(math.prod(source.shape)) / _LEAST_SIDE
        step = min(math.prod(source.shape), _PARTS * _PART_SIDE**2) // _SAMPLE + 1
        for pixels, mask in islice(_parts_with_data(source), _PARTS):
            values.append(_some_values(pixels, mask, step))
            jumps.append(_some_jumps(pixels, mask, step))
            if scale is None and limit >= 2:
                own = _levels(values[-1][::_GLANCE], jumps[-1][:, ::_GLANCE])
                contrast += len(values[-1]) * _contrast_by_octave(pixels, mask, own)
        if not values:
            raise InputError("no pixel has data: all are transparent, masked or not a number.")
        return cls(_levels(np.vstack(values), np.hstack(jumps)), scale or _scale(contrast, limit))

    @classmethod
    def common(cls, gauges: Sequence[Self]) -> Self:
        """One gauge for many images, whatever their order."""
        counts = sorted({len(gauge.levels.mean) for gauge in gauges})
        if len(counts) > 1:
            raise UsageError(
                "shared classes need images with the same bands, but some have "
                + " and some ".join("1 or 3" if count == 3 else str(count) for count in counts)
                + ". Segment each kind in a run of its own."
            )
        ordered = sorted((gauge.levels for gauge in gauges), key=lambda each: each.magnitude)
        alike = [each for each in ordered if _same_units(each, ordered[len(ordered) // 2])]
        means = np.array([each.mean for each in alike])
        offsets = means - means.mean(axis=0)
        within = np.mean([each.covariance for each in alike], axis=0)
        levels = Levels(
            mean=means.mean(axis=0).tolist(),
            covariance=(within + offsets.T @ offsets / len(alike)).tolist(),
            low=np.min([each.low for each in alike], axis=0).tolist(),
            high=np.max([each.high for each in alike], axis=0).tolist(),
            coherence=np.mean([each.coherence for each in alike], axis=0).tolist(),
        )
        return cls(levels, sorted(gauge.scale for gauge in gauges)[(len(gauges) - 1) // 2])

    def for_image(self, own: Self) -> Self:
        """This common gauge, converted if the image is stored in other units."""
        bands, expected = len(own.levels.mean), len(self.levels.mean)
        if bands != expected:
            found, wanted = ("1 or 3" if count == 3 else count for count in (bands, expected))
            raise InputError(f"it has {found} bands, but the classes are for {wanted}.")
        if _same_units(self.levels, own.levels) or not own.levels.magnitude:
            return self
        factor = own.levels.magnitude / self.levels.magnitude
        return structs.replace(self, levels=self.levels.times(factor))


def _parts_with_data(source: Source) -> Iterator[Pixels]:
    """In an order that scatters the first few over the image."""
    parts = windows(source.shape, _PART_SIDE)
    for index in np.argsort(np.arange(len(parts)) * _GOLDEN_RATIO % 1):
        pixels, mask = checked(*source.read(parts[index]))
        if mask is None or mask.any():
            yield pixels, mask


def _same_units(one: Levels, other: Levels) -> bool:
    least, most = sorted([one.magnitude, other.magnitude])
    return most <= _OTHER_UNITS * least or least == 0


def _some_values(pixels: np.ndarray, mask: np.ndarray | None, step: int) -> np.ndarray:
    """About every `step`th pixel with data, shaped (pixels, bands). Grey fills three bands."""
    _, columns, bands = pixels.shape
    # A step that is coprime to the width cannot fall in line with vertical stripes.
    while math.gcd(step, columns) > 1:
        step += 1
    values = pixels.reshape(-1, bands) if mask is None else pixels[mask]
    values = values[:: min(step, len(values) // _FEWEST + 1)]
    return np.repeat(as_fractions(values), 3 if bands == 1 else 1, axis=1)


def _some_jumps(pixels: np.ndarray, mask: np.ndarray | None, step: int) -> np.ndarray:
    """From some pixels to the next below and beside, shaped (2, pixels, bands)."""
    has_data = np.ones(pixels.shape[:2], bool) if mask is None else mask
    usable = has_data[:-1, :-1] & has_data[1:, :-1] & has_data[:-1, 1:]
    rows, columns = np.unravel_index(np.flatnonzero(usable)[:: 4 * step + 1], usable.shape)
    ahead = pixels[[rows + 1, rows], [columns, columns + 1]]
    return as_fractions(ahead) - as_fractions(pixels[rows, columns])


def _levels(values: np.ndarray, jumps: np.ndarray) -> Levels:
    bands = np.ascontiguousarray(values.T)
    ordered = np.sort(bands)
    strays = int(_TAIL * len(values))
    low, high = ordered[:, strays], ordered[:, -1 - strays]
    if np.all(low == high):  # What little there is on a flat ground is the picture.
        low, high = ordered[:, 0], ordered[:, -1]
    usual = np.clip(bands, low[:, None], high[:, None]) - low[:, None]
    covariance = np.cov(usual, bias=True)
    roughness = np.minimum(jumps**2, (high - low) ** 2).sum(axis=1) / max(jumps.shape[1], 1)
    coherence = np.abs(1 - roughness / (2 * np.diag(covariance) + np.finfo(float).tiny))
    coherence = np.where(high > low, coherence.max(axis=0), 0)
    parts = low + usual.mean(axis=1), covariance, low, high, coherence
    return Levels(*(each.tolist() for each in parts))


def _contrast_by_octave(pixels: np.ndarray, mask: np.ndarray | None, levels: Levels) -> np.ndarray:
    """The mean absolute value of each level of the lightness's Laplacian pyramid."""
    plane = levels.planes(pixels, mask, count=1)[0]
    contrast = np.zeros(_OCTAVES)
    for octave in range(min(_OCTAVES, int(math.log2(min(plane.shape))))):
        plane = plane[: plane.shape[0] // 2 * 2, : plane.shape[1] // 2 * 2]
        smooth = blur(plane, 1)
        contrast[octave] = np.abs(plane - smooth).mean()
        plane = pool(smooth, 2)
    return contrast


def _scale(contrast: np.ndarray, limit: float) -> float:
    """By how much the image is magnified beyond its finest detail."""
    ratios = np.divide(
        contrast[:-1], contrast[1:], out=np.ones(_OCTAVES - 1), where=contrast[1:] > 0
    )
    octave = max(np.flatnonzero(ratios[:3] < _EMPTY).tolist(), default=0)
    if ratios[octave] >= _SHARP:
        return 1.0
    while octave + 2 < len(ratios) and ratios[octave + 1] < _SHARP:
        octave += 1
    crossing = np.interp(_SHARP, np.sort(ratios[octave : octave + 2]), [octave, octave + 1])
    return float(max(min(round(2**crossing), int(limit)), 1))
