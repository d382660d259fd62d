"""The cues to whether two classes are different textures. `rule.json` holds their weights.

Most are logarithms, so that weighing them compares ratios. The small constant inside each is the
level below which a difference means nothing.
"""

import numpy as np

from gabor_legion.models.colours import Histograms
from gabor_legion.models.comparison import Comparison

Cues = dict[str, np.ndarray]

_FULL = 128 * 128
"""More cells than this make no difference to a model, or to what counts as a large share."""
_STILL = 0.003
"""The variance of an entry that hardly moves."""


def class_cues(pairs: Comparison) -> Cues:
    """The cues that every pair has."""
    return _models(pairs) | _colours(pairs) | _context(pairs) | _kind(pairs) | _sizes(pairs)


def border_cues(pairs: Comparison) -> Cues:
    """For the pairs that touch: does the texture change at the border, or drift across it?"""
    borders, layout, rows = pairs.textures.borders, pairs.textures.layout, pairs.touching
    sides = borders.sides / borders.length[:, None, None, None]
    steps = pairs.whitened(sides[:, 0] - sides[:, 1])
    jumps = borders.jumps / borders.length[:, None]
    usual_jumps = 2 * np.maximum(pairs.variance - pairs.unevenness, 0)[rows]
    ridge = (sides[:, :, 0] - sides[:, :, 2]).mean(axis=1)

    def jump(part: slice) -> np.ndarray:
        return _log(jumps[:, part].sum(axis=1), 0.01) - _log(usual_jumps[:, part].sum(axis=1), 0.01)

    return {
        "step": _log(_squared(steps[:, 0]), 0.05),
        "abruptness": (steps[:, 1] * steps[:, 2]).sum(axis=1) / (_squared(steps[:, 2]) + 0.1),
        "fine jump": jump(layout.fine),
        "tint jump": jump(layout.tint_contrast),
        "tint ridge": _mean(ridge[:, layout.tint_contrast]),
        "border share": borders.length / pairs.perimeter[pairs.pairs[rows, 0]],
    }


def _models(pairs: Comparison) -> Cues:
    """How the two Gaussians differ."""
    textures, layout, gap = pairs.textures, pairs.textures.layout, pairs.gap
    of_mean, of_covariance = pairs.misfits()
    squares, least_uneven = gap**2, textures.unevenness[pairs.pairs].min(axis=1)
    gabor = layout.by_filter(gap)
    turned = pairs.difference(np.sort(layout.by_filter(textures.models.mean), axis=2))
    lightness = squares[:, layout.lightness] / (pairs.variance[:, layout.lightness] + 0.02)
    return {
        "lesser divergence": _log((of_mean + of_covariance).min(axis=1), 0.04),
        "greater divergence": _log((of_mean + of_covariance).max(axis=1), 0.04),
        "lesser covariance gap": _log(of_covariance.min(axis=1), 0.04),
        "lesser mean gap": _log(of_mean.min(axis=1), 0.05),
        "gap for the evener class": _log(_mean(squares / (least_uneven + _STILL)), 0.05),
        "fine gap": _log(_mean((squares / (pairs.unevenness + _STILL))[:, layout.fine]), 0.05),
        "spectrum gap": _log(gabor.mean(axis=2).var(axis=1), _STILL),
        "orientation gap": _log(
            _mean(gabor[:, : layout.fine.stop // layout.angles].var(axis=2)), _STILL
        ),
        "gap at any angle": _log(np.square(turned).mean(axis=(1, 2)), 0.01),
        "lightness gap": _log(lightness, 0.3),
    }


def _colours(pairs: Comparison) -> Cues:
    """How the histograms differ, and how much is usual in this image."""
    histograms, cues = Histograms.of(pairs.textures.colours), {}
    for name, shares in histograms._asdict().items():
        roots = np.sqrt(shares)
        hellinger = np.clip(1 - roots @ roots.T, 0, 0.99)
        cues[f"{name} distance"] = _log(-np.log1p(-pairs.between(hellinger)), 0.02)
        cues[f"usual {name} distance"] = _log(pairs.usual(hellinger), 0.02)
    surprise = pairs.difference(np.log(histograms.colour + np.float32(3e-4)))
    cues["new colours"] = _log((histograms.colour[pairs.pairs[:, 0]] * surprise).sum(axis=1), 0.05)
    return cues


def _context(pairs: Comparison) -> Cues:
    """The pair's distance against those of the other classes, and how uneven the image is."""
    models, layout, distances = pairs.textures.models, pairs.textures.layout, pairs.distances
    distance, usual = pairs.between(distances), pairs.usual(np.sqrt(distances))
    nearest = np.partition(distances, 1, axis=1)[pairs.pairs[:, 0], 1]
    furthest = distances.max(axis=1)[pairs.pairs].max(axis=1)
    shares = models.count[None] / models.count.sum()
    unevenness, variance = shares @ pairs.textures.unevenness, shares @ models.variance
    everywhere = np.ones(len(distance))
    return {
        "usual distance": _log(usual, 1),
        "against the usual": _log(np.sqrt(distance) / (usual + 0.1), 0.1),
        "against the nearest": _log(distance, 0.5) - _log(nearest, 0.5),
        "against the furthest": _log(distance / (furthest + 0.1), 0.02),
        "greatest distance": everywhere * _log(np.sqrt(distances.max()), 1),
        "image's slow share": everywhere
        * _mean((unevenness / (variance + _STILL))[:, layout.fine]),
        "image's coarse unevenness": everywhere * _log(_mean(unevenness[:, layout.coarse]), 0.005),
        "image's tint unevenness": everywhere * _log(_mean(unevenness[:, layout.tint]), 0.005),
    }


def _kind(pairs: Comparison) -> Cues:
    """What sort of textures they are: smooth, striped or blotchy ones drift in their own ways."""
    models, layout, both = pairs.textures.models, pairs.textures.layout, pairs.pairs
    energy = _mean(models.mean[:, layout.gabor])[both]
    swing = models.scatter[:, layout.gabor, layout.gabor].mean(axis=(1, 2))[both].sum(axis=1)
    stripes = _mean(layout.by_filter(models.mean).std(axis=2))[both]
    unevenness = _mean(pairs.textures.unevenness[:, layout.fine])[both]
    return {
        "lesser energy": energy.min(axis=1),
        "greater energy": energy.max(axis=1),
        "energy's variance": _log(swing / models.count[both].sum(axis=1), 0.01),
        "lesser anisotropy": _log(stripes.min(axis=1), 0.03),
        "greater unevenness": _log(unevenness.max(axis=1), _STILL),
        "slow share": _mean((pairs.unevenness / (pairs.variance + _STILL))[:, layout.fine]),
    }


def _sizes(pairs: Comparison) -> Cues:
    """Small and thin classes differ by chance, or are a border's own look."""
    count = pairs.textures.models.count
    smaller, larger = np.minimum(count[pairs.pairs], [_FULL / 2, _FULL]).T
    whole = min(count.sum(), _FULL)
    thickness = np.log(np.minimum(count / pairs.perimeter, 32))[pairs.pairs]
    return {
        "smaller size": np.log(smaller / 1000),
        "larger size": np.log(larger / 1000),
        "smaller share": np.log(smaller / whole),
        "joint share": np.minimum((smaller + larger) / whole, 1),
        "lesser thickness": thickness.min(axis=1),
        "greater thickness": thickness.max(axis=1),
    }


def _log(values: np.ndarray, floor: float) -> np.ndarray:
    return np.log(np.maximum(values, 0) + floor)


def _squared(vectors: np.ndarray) -> np.ndarray:
    return np.square(vectors).sum(axis=-1)


def _mean(rows: np.ndarray) -> np.ndarray:
    """0 for a row without entries, such as a grey image's tints."""
    return rows.sum(axis=1) / max(rows.shape[1], 1)
