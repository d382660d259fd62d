"""The features that marks are learnt on: each pixel's tone, edges, texture and surroundings.

Wide features change slowly, so they are kept on grids of 2 and of 4 pixels. Nearly all stay the
same when the image is turned, because a few strokes cannot show a class at every angle.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gabor_legion.arrays.grids import blur, doubled, interleave, interpolate, local_range, pool
from gabor_legion.arrays.jit import kernel
from gabor_legion.arrays.smoothing import Edges, smooth_within_edges
from gabor_legion.features.blocks import Block
from gabor_legion.features.textons import bank_of, mirror_margins
from gabor_legion.gabor import GaborBank
from gabor_legion.gabor.pooled import sampled_magnitudes, spectrum_of

STRIDES = 1, 2, 4
_FLOOR = np.float32(0.02)
"""Added inside each logarithm, as a share of the contrast: anything fainter is just smooth."""
_MOST_CHANNELS = 6
_LEAST_CHROMA = 0.045
"""Chroma is stretched to the contrast of the lightness, but by no more than 1 over this."""
_POOLINGS = {"near": (7, 0.3), "far": (50, 0.08)}
"""The reach, in steps of 2 pixels, and the resistance of each smoothing within edges."""
FFT_HALO = 6
"""Cells of 4 pixels."""

Named = Iterator[tuple[str, int, np.ndarray]]
"""Each feature's name, the side in pixels of its grid's squares, and its plane."""


@dataclass(frozen=True)
class Context:
    """The features of the pixels that a block sees."""

    names: list[str]
    grids: list[np.ndarray]
    """For each of `STRIDES`, float32 shaped (features, rows, columns), in the order of `names`."""
    channels: np.ndarray
    edges: Edges
    """On the grid of 2 pixels, against those nearby."""
    magnitudes: np.ndarray
    """Each Gabor filter's, shaped (rows, columns, filters), on the grid of 4 pixels."""
    mask: np.ndarray | None
    """Which of the block's own pixels have data. None is all."""

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The features of some pixels, shaped (pixels, features)."""
        places = [((rows + 0.5) / s - 0.5, (columns + 0.5) / s - 0.5) for s in STRIDES]
        return np.hstack([interpolate(g, *at) for g, at in zip(self.grids, places, strict=True)])

    def plane(self, name: str) -> np.ndarray:
        """One feature, on its own grid."""
        return [plane for grid in self.grids for plane in grid][self.names.index(name)]


class ContextBlock(Block[Context]):
    side, margin = 800, 64

    @property
    def cell(self) -> int:
        return 16

    @property
    def step(self) -> int:
        """A found scale is not used, since marks may be on the finest detail."""
        return self.cell * max(round(self.config.textons.scale or 1), 1)

    @property
    def bank(self) -> GaborBank:
        """Every second frequency, which by default is one to an octave."""
        return bank_of(self.config.bank, every=2)

    def _compute(self) -> Context | None:
        channels, mask = self.channels(self.seen)
        mask = self.crop_mask(mask, self.seen)
        if mask is not None and not mask.any():
            return None
        levels = self.normalisation.levels
        mixture = levels.mixture()[:, :_MOST_CHANNELS]
        spreads = np.sqrt(((levels.covariance @ mixture) * mixture).sum(axis=0))
        stretch = (1 / np.hypot(spreads, _LEAST_CHROMA)).astype(np.float32)
        stretched = np.clip(channels[:_MOST_CHANNELS] * stretch[:, None, None], -8, 8)
        median, spread = self.normalisation.typical_lightness() * stretch[0]

        smooth = _Smoothed(stretched)
        magnitudes = _gabor_magnitudes(stretched[0], self.bank)
        edges = _local_edges(smooth.by_sigma[1.5])
        named = [
            *_tone(smooth, float(median), float(spread)),
            *_shapes(smooth),
            *_within_edges(smooth, edges, magnitudes),
            *_texture(smooth, magnitudes, self.bank),
        ]
        names = [name for stride in STRIDES for name, own, _ in named if own == stride]
        grids = [np.array([p for _, own, p in named if own == s], np.float32) for s in STRIDES]
        by_cell = interleave(magnitudes.reshape(-1, *magnitudes.shape[2:]))
        return Context(names, grids, channels, edges, by_cell, mask)


class _Smoothed:
    """The channels under Gaussians of several sigmas, each on a grid that suits it."""

    def __init__(self, channels: np.ndarray) -> None:
        self.lightness = channels[0]
        self.sharp = [blur(channel, 0.7) for channel in channels]
        self.soft = blur(self.sharp[0], 1.3)
        """The lightness at a sigma of 1.5, for every pixel."""
        by_two = [pool(self.soft, 2), *(blur(pool(each, 2), 0.65) for each in self.sharp[1:])]
        self.by_sigma = {1.5: by_two, 3: [blur(each, 1.25) for each in by_two]}
        self.by_sigma[6] = [blur(pool(each, 2), 1.25) for each in self.by_sigma[3]]
        self.by_sigma[12] = [blur(each, 2.6) for each in self.by_sigma[6]]
        self.grain = pool(np.abs(channels[0] - self.sharp[0]), 2)
        """The contrast of single pixels."""


def _tone(smooth: _Smoothed, median: float, spread: float) -> Named:
    """Plain, against the surroundings, and against the image's median, which undoes its light."""
    by_sigma = smooth.by_sigma
    yield "lightness 1.5", 1, smooth.soft
    for k, sharp in enumerate(smooth.sharp):
        yield f"tone {k} 0.7", 1, sharp
        yield f"tone {k} 3", 2, by_sigma[3][k]
        yield f"tone {k} 6", 4, by_sigma[6][k]
        yield f"surround {k} 1.5", 2, _soft(4 * (by_sigma[1.5][k] - doubled(by_sigma[6][k])))
        yield f"surround {k} 3", 2, _soft(4 * (by_sigma[3][k] - doubled(by_sigma[12][k])))
    yield "surround 0.7", 1, _soft(4 * (smooth.sharp[0] - doubled(by_sigma[3][0])))
    for sigma, stride in (1.5, 2), (6, 4):
        yield f"relative {sigma}", stride, by_sigma[sigma][0] - median
        yield f"relative standardised {sigma}", stride, (by_sigma[sigma][0] - median) / spread
    yield "surround 12", 4, _soft(4 * (by_sigma[12][0] - blur(by_sigma[12][0], 10)))


def _shapes(smooth: _Smoothed) -> Named:
    """Edges, ridges and valleys, and where a pixel lies between the darkest and brightest near."""
    planes = [(1.5, 1, smooth.soft), (3, 2, smooth.by_sigma[3][0])]
    for sigma, stride, plane in [*planes, *((s, 4, smooth.by_sigma[s][0]) for s in (6, 12))]:
        parts = np.empty((3, *plane.shape), np.float32)
        _derivatives(np.pad(plane, 1, "edge"), np.float32(sigma / stride), parts)
        yield f"edge {sigma}", stride, np.log(parts[0] + _FLOOR)
        yield f"valley {sigma}", stride, _soft(10 * parts[1])
        yield f"ridge {sigma}", stride, _soft(10 * parts[2])
    lightness = darkest = brightest = smooth.by_sigma[1.5][0]
    for before, reach in (0, 2), (2, 5), (5, 12):
        darkest, brightest = local_range(darkest, brightest, reach - before)
        low, high = (blur(pool(each, 2), reach / 4) for each in (darkest, brightest))
        yield f"darkest {reach}", 4, low
        yield f"brightest {reach}", 4, high
        yield f"rank {reach}", 2, (lightness - doubled(low)) / doubled(high - low + 0.1)


def _within_edges(smooth: _Smoothed, edges: Edges, magnitudes: np.ndarray) -> Named:
    """Means over the area that edges enclose, which tell a particle from the matrix around it."""
    by_sigma = smooth.by_sigma
    lightness = by_sigma[1.5][0]
    planes = {
        "relief": _soft(4 * (lightness - doubled(by_sigma[6][0]))),
        "fine relief": _soft(8 * (lightness - by_sigma[3][0])),
        "grain": np.log(3 * blur(smooth.grain, 0.7) + _FLOOR),
        "fine energy": doubled(np.log(magnitudes[min(1, len(magnitudes) - 1)].mean(0) + _FLOOR)),
    }
    yield "grain", 2, planes["grain"]
    for name, (reach, resistance) in _POOLINGS.items():
        if name == "far":
            planes |= {f"tone {k}": each for k, each in enumerate(by_sigma[1.5])}
        pooled = smooth_within_edges([*planes.values()], edges, reach, resistance)
        yield from ((f"{name} {key}", 2, each) for key, each in zip(planes, pooled, strict=True))


def _texture(smooth: _Smoothed, magnitudes: np.ndarray, bank: GaborBank) -> Named:
    """Gabor energy, how far it favours one angle, that angle, and bright and dark specks."""
    turns = np.radians(2 * np.array(bank.angles))
    weights = np.array([np.ones(len(turns)), np.cos(turns), np.sin(turns)], "f4") / len(turns)
    for k, by_angle in enumerate(magnitudes):
        mean, cosine, sine = np.tensordot(weights, by_angle, 1)
        energy = blur(mean, 2) + _FLOOR
        yield f"close energy {k}", 4, np.log(blur(mean, 0.5) + _FLOOR)
        yield f"energy {k}", 4, np.log(energy)
        yield f"wide energy {k}", 4, blur(np.log(mean + _FLOOR), 6)
        yield f"anisotropy {k}", 4, blur(np.sqrt(cosine**2 + sine**2), 1.5) / energy
        cosine, sine = blur(cosine, 2) / energy, blur(sine, 2) / energy
        yield f"coherence {k}", 4, np.sqrt(cosine**2 + sine**2)
        yield f"direction {k} cosine", 4, cosine
        yield f"direction {k} sine", 4, sine
        if k == min(1, len(magnitudes) - 1):
            yield "farthest energy", 4, _very_wide(np.log(mean + _FLOOR))
    yield "farthest tone", 4, _very_wide(smooth.by_sigma[12][0])
    band = smooth.by_sigma[1.5][0] - smooth.by_sigma[3][0]
    for name, sign in ("bright", 1), ("dark", -1):
        specks = pool(np.maximum(sign * band - np.float32(0.05), 0), 2)
        yield f"{name} specks", 4, np.log(blur(specks, 2.5) + _FLOOR)


def _gabor_magnitudes(lightness: np.ndarray, bank: GaborBank) -> np.ndarray:
    """Shaped (frequencies, angles, rows, columns), on the grid of 4 pixels."""
    whole = np.s_[0 : lightness.shape[0] // 4, 0 : lightness.shape[1] // 4]
    (padded,), cells = mirror_margins(lightness[None], whole, 4, FFT_HALO)
    spectrum = spectrum_of(padded)
    sampled = (sampled_magnitudes(spectrum, gabor, 4) for gabor in bank.filters)
    magnitudes = np.array([pool(each, 4 * len(each) // len(padded))[cells] for each in sampled])
    return magnitudes.reshape(len(bank.frequencies), -1, *magnitudes.shape[1:])


def _local_edges(channels: list[np.ndarray]) -> Edges:
    """Each step against the mean of those within some 30 pixels. Chroma counts half."""
    down, right = Edges.of([channels[0], *(each * np.float32(0.5) for each in channels[1:])])
    usual = doubled(doubled(blur(pool(np.sqrt(down) + np.sqrt(right), 4), 4))) / 2 + 0.01
    return Edges(down / usual**2, right / usual**2)


def _very_wide(plane: np.ndarray) -> np.ndarray:
    """A sigma of about 50 pixels, for a plane on the grid of 4."""
    return doubled(doubled(blur(pool(plane, 4), math.pi)))


def _soft(values: np.ndarray) -> np.ndarray:
    """Linear near 0 and a square root far from it, so that strong edges do not drown faint ones."""
    return values / np.sqrt(1 + np.abs(values) * np.float32(0.7))


@kernel
def _derivatives(padded: np.ndarray, sigma: np.float32, out: np.ndarray) -> None:
    """The gradient's length and the Hessian's two eigenvalues, scaled to be free of `sigma`."""
    half, quarter, two = np.float32(0.5), np.float32(0.25), np.float32(2)
    for y in range(out.shape[1]):
        above, here, below = padded[y], padded[y + 1], padded[y + 2]
        gradient, greater, lesser = out[0, y], out[1, y], out[2, y]
        for x in range(out.shape[2]):
            dy, dx = below[x + 1] - above[x + 1], here[x + 2] - here[x]
            yy = below[x + 1] + above[x + 1] - two * here[x + 1]
            xx = here[x + 2] + here[x] - two * here[x + 1]
            xy = quarter * (below[x + 2] - below[x] - above[x + 2] + above[x])
            mean, gap = half * (xx + yy), np.sqrt(quarter * (xx - yy) * (xx - yy) + xy * xy)
            gradient[x] = half * sigma * np.sqrt(dy * dy + dx * dx)
            greater[x], lesser[x] = sigma * sigma * (mean + gap), sigma * sigma * (mean - gap)
