"""The gain, offset and colour cast that make an image look like the others of its folder.

Matching whole images' means would turn a field of only the dark phase grey. So small patches are
matched instead, each to the likest patch of the other images, as in iterative closest points.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

_TONE_TOLERANCE = 0.2
"""How far the means of two patches of one class differ, in units of the images' contrast."""
_CONTRAST_TOLERANCE = 0.15
"""The same for the logarithms of their contrasts."""
_CONTRAST_FLOOR = 0.01
_OUTLIER = 12
"""A squared distance, in tolerances, beyond which a patch has no match."""
_PRICE = 0.35
"""Each further free parameter must lower the mean squared distance by this much."""
_GOOD_FIT = 3.5
"""No exposure is accepted that leaves a mean squared distance above this, or above 60% of
the usual exposure's."""
_ITERATIONS = 6


class Exposure(NamedTuple):
    """An image's values are `gain` times the common values, plus `offset`, in each band."""

    gain: np.ndarray
    offset: np.ndarray

    @classmethod
    def usual(cls, bands: int) -> Self:
        return cls(np.ones(bands), np.zeros(bands))

    def inverse(self) -> Self:
        return type(self)(1 / self.gain, -self.offset / self.gain)


class Landmarks(NamedTuple):
    """A row for each of some small patches of an image."""

    tone: np.ndarray
    """The mean of each band."""
    contrast: np.ndarray
    """Of the mean band: its steps down, across and along both diagonals, and its spread."""

    @classmethod
    def of(cls, patches: np.ndarray) -> Self:
        """From values shaped (bands, patches, rows, columns)."""
        grey = patches.mean(axis=0)
        differences = [
            grey[:, 1:] - grey[:, :-1],
            grey[:, :, 1:] - grey[:, :, :-1],
            grey[:, 2:, 2:] - grey[:, :-2, :-2],
            grey[:, 2:, :-2] - grey[:, :-2, 2:],
            grey - grey.mean(axis=(1, 2), keepdims=True),
        ]
        contrast = [np.abs(d).sum(axis=(1, 2)) / max(d[0].size, 1) for d in differences]
        return cls(patches.mean(axis=(2, 3)).T.astype(float), np.transpose(contrast).astype(float))

    def without(self, exposure: Exposure) -> Self:
        """The same patches in the common values."""
        tone = (self.tone - exposure.offset) / exposure.gain
        return type(self)(tone, self.contrast / exposure.gain.mean())

    def some(self, most: int) -> Self:
        rows = np.linspace(0, len(self.tone) - 1, min(most, len(self.tone))).astype(int)
        return type(self)(self.tone[rows], self.contrast[rows])


class Matcher:
    """Matches patches to the `common` ones. `mixture` turns their bands into channels."""

    def __init__(self, common: Landmarks, mixture: np.ndarray) -> None:
        self._common, self._mixture = common, mixture
        self._unit = 1 / max(abs(mixture[:, 0].sum()), 1e-300)
        self._centre = common.tone.mean(axis=0)
        # Where the images have hardly any colour, the faintest cast would make new classes.
        spread = (common.tone @ mixture).std(axis=0)
        self._tolerance = np.minimum(spread / 2 + _CONTRAST_FLOOR, _TONE_TOLERANCE)
        self._tolerance[0] = _TONE_TOLERANCE
        self._points = self._place(common)

    def exposure(self, own: Landmarks) -> Exposure:
        """The simplest exposure under which the patches match, or else the usual one."""
        best = Exposure.usual(own.tone.shape[1])
        usual = self._match(own, best)[1].mean()
        least = min(usual, max(_GOOD_FIT + _PRICE, 0.6 * usual))
        for start, cast, offset in self._starts(own):
            price = _PRICE * (1 + 0.5 * cast + offset)
            if least > price:
                found = self.refine(own, start, cast=cast, offset=offset)
                if (cost := self._match(own, found)[1].mean() + price) < least:
                    best, least = found, cost
        return best

    def refine(self, own: Landmarks, exposure: Exposure, *, cast: bool, offset: bool) -> Exposure:
        """The nearest exposure that fits, with a gain for each band if there may be a `cast`."""
        for _ in range(_ITERATIONS):
            nearest, distance = self._match(own, exposure)
            weights = 1 / (1 + distance) ** 2
            weights /= weights.sum()
            tone, contrast = (each[nearest] for each in self._common)
            here, there = weights @ own.tone, weights @ tone
            if offset:
                # The gain is told both by the contrast in the patches and by that between them.
                floor = _CONTRAST_FLOOR * self._unit
                spreads = [
                    weights @ (c.mean(axis=1) + np.abs(t - centre).mean(axis=1))
                    for t, c, centre in [(*own, here), (tone, contrast, there)]
                ]
                gain = np.full(
                    len(here), (spreads[0] + floor * exposure.gain) / (spreads[1] + floor)
                )
                exposure = Exposure(gain, here - gain * there)
            elif min(here.min(), there.min()) > 0:
                gain = here / there if cast else np.full(len(here), here.sum() / there.sum())
                exposure = Exposure(gain, 0 * gain)
        return exposure

    def _starts(self, own: Landmarks) -> Iterator[tuple[Exposure, bool, bool]]:
        """First guesses, each with whether it may have a cast and an offset."""
        here, there = own.tone.mean(axis=0), self._centre
        ones = np.ones(len(here))
        by_contrast = ones * (own.contrast.mean() or 1) / (self._common.contrast.mean() or 1)
        if min(here.min(), there.min()) > 0:
            yield Exposure(ones * here.sum() / there.sum(), 0 * ones), False, False
            yield Exposure(by_contrast, 0 * ones), False, False
            if np.ptp(here / there) > 0:
                yield Exposure(here / there, 0 * ones), True, False
        for gain in by_contrast, ones:
            yield Exposure(gain, here - gain * there), False, True

    def _match(self, own: Landmarks, exposure: Exposure) -> tuple[np.ndarray, np.ndarray]:
        points = self._place(own.without(exposure))
        distances = np.square(self._points).sum(axis=1) - 2 * points @ self._points.T
        least = distances.min(axis=1) + np.square(points).sum(axis=1)
        return distances.argmin(axis=1), np.clip(least, 0, _OUTLIER)

    def _place(self, landmarks: Landmarks) -> np.ndarray:
        tone = (landmarks.tone - self._centre) @ self._mixture / self._tolerance
        contrast = np.log(landmarks.contrast / self._unit + _CONTRAST_FLOOR) / _CONTRAST_TOLERANCE
        return np.hstack([tone, contrast / np.sqrt(contrast.shape[1] / 2)])
