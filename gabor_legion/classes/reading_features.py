"""The features from which classifiers tell whether tone or texture suits an image better."""

from functools import lru_cache

import numpy as np

from gabor_legion.classes.log_odds import log, log_odds, probability
from gabor_legion.classes.merging import Mergeable
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.classes.tone.statistics import ToneStatistics
from gabor_legion.features.image import ImageFeatures
from gabor_legion.features.normalisation import Normalisation

Scalars = dict[str, float]


def of_image(features: ImageFeatures) -> Scalars:
    """A first look, from the patches that normalising has measured."""
    return _of_patches(features.own) | {"count given": float(bool(features.config.links.classes))}


@lru_cache(maxsize=1)  # The choice of a reading asks, and then the doubt.
def _of_patches(normalisation: Normalisation) -> Scalars:
    mixture = normalisation.levels.mixture()
    tone, contrast = normalisation.landmarks
    contrast = contrast * abs(mixture[:, 0].sum())
    steps, diagonal, spread = contrast[:, :2].mean(1), contrast[:, 2:4].mean(1), contrast[:, 4]
    quiet, usual, busy = log(np.quantile(steps, [0.1, 0.5, 0.9]), 0.01)
    return _floats(
        {
            "constant": 1,
            "quiet steps": quiet,
            "usual steps": usual,
            "busy steps": busy,
            "usual spread": log(np.median(spread), 0.02),
            "spread's unevenness": log(spread, 0.02).std(),
            "whiteness": np.median(steps / (diagonal + 0.005)),
            "direction's unevenness": np.std(log(contrast[:, 0], 0.01) - log(contrast[:, 1], 0.01)),
            "variance between patches": log((tone @ mixture).var(axis=0).sum(), 0.01),
            "noise": -np.log(normalisation.noise_whitener()[0, 0]),
            "many bands": not normalisation.levels.is_colour,
        }
    )


def of_tones(tones: ToneStatistics) -> Scalars:
    """Flat phases explain nearly all the variance, are compact, and meet along sharp edges."""
    models, shares = tones.models, tones.count / tones.count.sum()
    within = np.trace(models.pooled)
    between = shares @ np.square(models.mean - shares @ models.mean).sum(axis=1)
    crossings = 1 - np.trace(tones.contacts, axis1=1, axis2=2) / tones.contacts.sum(axis=(1, 2))
    impurity = 1 - shares @ shares
    border = (tones.contacts[0].sum() - np.trace(tones.contacts[0])) + 1
    gradient = tones.gradient / tones.count
    return _floats(
        {
            "tones": np.log(len(tones)),
            "tones' impurity": impurity,
            "explained": log(between / (within + 0.5), 0.1),
            "within": log(within, 0.5),
            "near crossings": log(crossings[0] / (impurity + 0.01), 0.02),
            "middle crossings": log(crossings[1] / (impurity + 0.01), 0.05),
            "far crossings": log(crossings[2] / (impurity + 0.01), 0.05),
            "edge": (tones.edges.sum() - np.trace(tones.edges)) / border - shares @ gradient,
            "valley": log(1 - np.trace(tones.midway) / (tones.midway.sum() + 1), 0.01),
            "roughness within": log(models.pooled[-1, -1], 0.05),
            "roughness between": log(shares @ (gradient - shares @ gradient) ** 2, 0.01),
            "tones' overlap": log(overlap(tones), 0.01),
        }
    )


def of_textures(textures: TextureStatistics) -> Scalars:
    """Textures are even within, and plainly apart."""
    models, layout = textures.models, textures.layout
    shares = textures.count / textures.count.sum()
    unevenness = shares @ textures.unevenness
    return _floats(
        {
            "textures": np.log(len(textures)),
            "textures' impurity": 1 - shares @ shares,
            "fine unevenness": log(unevenness[layout.fine].mean(), 0.005),
            "lightness's unevenness": log(unevenness[layout.lightness], 0.01),
            "slow share": np.mean(unevenness / (shares @ models.variance + 0.003)),
            "border density": log(textures.borders.length.sum() / textures.count.sum(), 0.005),
            "textures' overlap": log(overlap(textures), 0.01),
            "shortfall": shortfall(textures),
        }
    )


def overlap(classes: Mergeable) -> float:
    """The expected share of the image that lies in a class which should have been merged."""
    if len(classes) == 1:
        return 0
    pairs, features = classes.candidates
    alike = np.zeros(len(classes))
    np.maximum.at(alike, pairs[:, 0], probability(-log_odds(classes.decision, features)))
    return float(alike @ classes.count / classes.count.sum())


def shortfall(textures: TextureStatistics) -> bool:
    """Whether only a given count has kept some of the textures apart."""
    return len(textures) > 1 and log_odds(textures.decision, textures.candidates.features).min() < 0


def _floats(values: dict) -> Scalars:
    return {name: float(value) for name, value in values.items()}
