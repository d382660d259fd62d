"""How much of a result is expected to be wrong, by a fitted regression for each kind of class."""

import numpy as np

from gabor_legion.classes import reading_features
from gabor_legion.classes.log_odds import log, log_odds, probability
from gabor_legion.classes.model import ClassModel
from gabor_legion.classes.prediction import Prediction
from gabor_legion.classes.reading import Reading
from gabor_legion.classes.reading_features import Scalars
from gabor_legion.features.image import ImageFeatures

_LOOKED_AT = 512
"""About so many rows and columns of a class map give the density of its borders."""


def estimate_doubt(
    features: ImageFeatures, classes: Reading | ClassModel, prediction: Prediction
) -> float:
    """The expected share of wrong pixels. An unknown pixel counts as wrong."""
    doubt = float(probability(log_odds(*doubt_features(features, classes, prediction))))
    if isinstance(classes, Reading):
        return doubt
    areas = prediction.areas()[1:]
    return doubt + (1 - doubt) * float(areas[len(classes.names) :].sum() / areas.sum())


def doubt_features(
    features: ImageFeatures, classes: Reading | ClassModel, prediction: Prediction
) -> tuple[str, Scalars]:
    """The name of the weights, and the features."""
    pieces, shape = prediction.pieces, prediction.classes.shape
    rows = prediction.classes[:: shape[0] // _LOOKED_AT + 1]
    columns = prediction.classes[:, :: shape[1] // _LOOKED_AT + 1]
    changes = [rows[:, 1:] != rows[:, :-1], columns[1:] != columns[:-1]]
    density = sum(np.count_nonzero(each) / max(each.size, 1) for each in changes)
    values = {
        "constant": 1.0,
        "uncertainty": float(log(1 - np.average(pieces.certainty, weights=pieces.area), 0.005)),
        "borders": float(log(density, 0.002)),
    }
    if isinstance(classes, ClassModel):
        return "doubt-model", values
    values |= reading_features.of_image(features)
    if classes.tones:
        values["risk"] = float(log(classes.tones.risk, 0.01))
        return "doubt-tone", values | reading_features.of_tones(classes.tones.statistics)
    assert classes.textures
    values["risk"] = float(log(classes.textures.risk, 0.002))
    return "doubt-texture", values | reading_features.of_textures(classes.textures.statistics)
