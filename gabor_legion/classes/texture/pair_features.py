"""The features from which the merge classifier tells whether two textures differ."""

import numpy as np

from gabor_legion.classes.log_odds import Features, log
from gabor_legion.classes.texture.pairs import Pairs
from gabor_legion.features.histograms import Histograms

_FULL = 128 * 128
"""More cells than this make no difference to a model, or to what counts as a large share."""
_MANY_PARTS = 16
_STILL = 0.003
"""The variance of an entry that hardly moves."""


def pair_features(pairs: Pairs) -> Features:
    """Each feature's value for each pair. Those of the border are 0 for pairs that do not touch."""
    count = len(pairs.pairs)
    features = {"constant": np.ones(count)}
    for group in (_textons, _colours, _context, _kind, _sizes, _settings):
        features |= group(pairs)
    for name, values in _border(pairs).items():
        features[name] = np.concatenate([values, np.zeros(count - len(values))])
    return features


def _textons(pairs: Pairs) -> Features:
    """How the two Gaussians differ."""
    layout, gap, squares = pairs.textures.layout, pairs.gap, pairs.gap**2
    least_uneven = pairs.textures.unevenness[pairs.pairs].min(axis=1)
    gabor, spots = layout.by_filter(gap), gap[:, layout.spots]
    by_angle, fine = gabor.var(axis=2), layout.fine.stop // layout.angles
    lightness = squares[:, layout.lightness]
    return {
        "distance": log(pairs.between(pairs.distances), 0.1),
        "covariance gap": log(pairs.covariance_gap(), 0.04),
        "gap for the evener class": log(_mean(squares / (least_uneven + _STILL)), 0.05),
        "fine gap": log(_mean((squares / (pairs.unevenness + _STILL))[:, layout.fine]), 0.05),
        "energy gap": log(_mean(gap[:, layout.gabor]) ** 2, 0.01),
        "spectrum gap": log(gabor.mean(axis=2).var(axis=1), _STILL),
        "fine orientation gap": log(_mean(by_angle[:, :fine]), _STILL),
        "greatest orientation gap": log(by_angle.max(axis=1), 0.03),
        "clearest gap": log((squares / (pairs.variance + 0.02)).max(axis=1), 0.3),
        "speck gap": log(_mean((spots[:, ::2] - spots[:, 1::2]) ** 2), 0.002),
        "chroma contrast gap": log(_mean(squares[:, layout.chroma_contrast]), 0.02),
        "lightness gap": log(lightness, 0.1),
        "relative lightness gap": log(
            lightness / (pairs.variance[:, layout.lightness] + 0.02), 0.3
        ),
    }


def _colours(pairs: Pairs) -> Features:
    """How the histograms differ, and how much is usual in this image."""
    histograms, features = Histograms.of(pairs.textures.colours), {}
    for name, shares in histograms._asdict().items():
        roots = np.sqrt(shares)
        hellinger = np.clip(1 - roots @ roots.T, 0, 0.99)
        features[f"{name} distance"] = log(-np.log1p(-pairs.between(hellinger)), 0.02)
        if name != "colour":
            features[f"usual {name} distance"] = log(pairs.usual(hellinger), 0.02)
    surprise = pairs.difference(np.log(histograms.colour + np.float32(3e-4)))
    features["new colours"] = log(
        (histograms.colour[pairs.pairs[:, 0]] * surprise).sum(axis=1), 0.05
    )
    return features


def _context(pairs: Pairs) -> Features:
    """The pair's distance against those of the other classes, and how uneven the image is."""
    models, layout, distances = pairs.textures.models, pairs.textures.layout, pairs.distances
    furthest = distances.max(axis=1)[pairs.pairs].max(axis=1)
    shares = models.count[None] / models.count.sum()
    unevenness, variance = shares @ pairs.textures.unevenness, shares @ models.variance
    everywhere = np.ones(len(furthest))
    return {
        "usual distance": log(pairs.usual(np.sqrt(distances)), 1),
        "against the furthest": log(pairs.between(distances) / (furthest + 0.1), 0.02),
        "greatest distance": everywhere * log(np.sqrt(distances.max()), 1),
        "slow share": everywhere * _mean((unevenness / (variance + _STILL))[:, layout.fine]),
        "coarse unevenness": everywhere * log(_mean(unevenness[:, layout.coarse]), 0.005),
        "has chroma": everywhere * (layout.chroma_channels > 0),
        "parts": everywhere * np.log(min(pairs.textures.parts, _MANY_PARTS)),
    }


def _kind(pairs: Pairs) -> Features:
    """What sort of textures they are: smooth, striped or blotchy ones drift in their own ways."""
    models, layout, both = pairs.textures.models, pairs.textures.layout, pairs.pairs
    energy = _mean(models.mean[:, layout.gabor])[both]
    swing = models.scatter[:, layout.gabor, layout.gabor].mean(axis=(1, 2))[both].sum(axis=1)
    stripes = _mean(layout.by_filter(models.mean).std(axis=2))[both]
    return {
        "lesser energy": energy.min(axis=1),
        "greater energy": energy.max(axis=1),
        "energy's variance": log(swing / models.count[both].sum(axis=1), 0.01),
        "lesser anisotropy": log(stripes.min(axis=1), 0.03),
        "lightness's unevenness": log(pairs.unevenness[:, layout.lightness], 0.01),
    }


def _sizes(pairs: Pairs) -> Features:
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


def _settings(pairs: Pairs) -> Features:
    """Other filters and cells give other distances between the same textures."""
    layout = pairs.textures.layout
    values = pairs.textures.variant._asdict() | {
        "frequencies": np.log(layout.frequencies),
        "angles": np.log(max(layout.angles, 4)),
    }
    return {name: np.full(len(pairs.pairs), value) for name, value in values.items()}


def _border(pairs: Pairs) -> Features:
    """Does the texture change at the border, or drift across it?"""
    borders, layout, rows = pairs.textures.borders, pairs.textures.layout, pairs.touching
    close, deep = np.moveaxis(borders.sides / borders.length[:, None, None, None], 2, 0)
    step, jumps = close[:, 0] - close[:, 1], borders.jumps / borders.length[:, None]
    usual_jumps = 2 * np.maximum(pairs.variance - pairs.unevenness, 0)[rows]

    def jump(part: slice, floor: float) -> np.ndarray:
        found, usual = (log(each[:, part].sum(axis=1), floor) for each in (jumps, usual_jumps))
        return found - usual

    return {
        "touching": np.ones(len(step)),
        "border length": np.log(np.minimum(borders.length, 256)),
        "border share": borders.length / pairs.perimeter[pairs.pairs[rows, 0]],
        "step": log(np.square(step @ pairs.whitener.T).sum(axis=1), 0.05),
        "chroma step": log((step**2 / (usual_jumps + 3e-4))[:, layout.chroma].sum(axis=1), 0.1),
        "fine jump": jump(layout.fine, 0.01),
        "chroma jump": jump(layout.chroma, 0.001),
        "chroma contrast jump": jump(layout.chroma_contrast, 0.01),
        "chroma ridge": _mean((close - deep).mean(axis=1)[:, layout.chroma_contrast]),
    }


def _mean(rows: np.ndarray) -> np.ndarray:
    """0 for a row without entries, such as a grey image's chroma."""
    return rows.sum(axis=1) / max(rows.shape[1], 1)
