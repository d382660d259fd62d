"""A class for each pixel of an image, from classes of any kind."""

import math
from dataclasses import replace

import numpy as np

from gabor_legion.arrays.sources import Map, Source
from gabor_legion.arrays.windows import windows
from gabor_legion.classes.marks.predict import predict_taught
from gabor_legion.classes.model import ClassModel, overrule
from gabor_legion.classes.numbering import largest_first, relabel
from gabor_legion.classes.prediction import Prediction
from gabor_legion.classes.reading import Reading
from gabor_legion.classes.small_regions import remove_small_regions
from gabor_legion.classes.texture.fit import fit_textures
from gabor_legion.classes.texture.predict import predict_textures
from gabor_legion.classes.texture.recognition import BLEMISH, recognise
from gabor_legion.classes.texture.settings import least_cells
from gabor_legion.classes.tone.predict import predict_tones
from gabor_legion.features.image import ImageFeatures

_LEAST_TONE_AREA = 7
"""Pixels. By tone, a region may be as small as a disc 3 pixels wide."""
_LEAST_TEXTURE_SHARE = 0.6
"""Border refinement may shrink a region to this share of the least number of cells."""


def predict(
    features: ImageFeatures,
    classes: Reading | ClassModel,
    marks: Source | None = None,
    map: Map = map,
    *,
    by_area: bool = True,
) -> Prediction:
    """By the image's own classes or by a model. A pixel with one of the `marks` keeps its class.

    An image's own classes are numbered `by_area`, the largest first.
    """
    config = features.config
    if isinstance(classes, ClassModel):
        prediction = _by_model(features, classes, map)
        fine = bool(classes.taught)
    else:
        prediction, fine = _by_reading(features, classes, map), bool(classes.tones)
    remove_small_regions(prediction.classes, least_area(features, fine), config.legion.neighbours)
    if isinstance(classes, Reading) and by_area:
        areas = prediction.areas()[1:]
        prediction = prediction.renumbered(largest_first(areas) + 1)
    if marks:
        for window in windows(features.source.shape):
            apply_marks(prediction.classes[window], marks.read(window)[0])
    return prediction


def least_area(features: ImageFeatures, fine: bool) -> float:
    """The fewest pixels of a region: of textures, or of `fine` classes such as tones."""
    if fine:
        return features.config.links.min_area or _LEAST_TONE_AREA
    block = features.textons[0]
    return _LEAST_TEXTURE_SHARE * least_cells(block) * block.step**2


def apply_marks(classes: np.ndarray, painted: np.ndarray) -> None:
    painted = painted.reshape(classes.shape)
    np.copyto(classes, painted, casting="unsafe", where=(painted > 0) & (classes > 0))


def predict_found(features: ImageFeatures, model: ClassModel, map: Map) -> Prediction:
    """By the model's textures alone."""
    blocks, unknown = features.textons, len(model.names) + 1
    found = fit_textures(blocks, map)
    assert model.textures and found
    least = math.inf if _familiar(features, model) else BLEMISH * least_cells(blocks[0])
    models, became = recognise(model.textures, found.statistics, least)
    parts = predict_textures(blocks, relabel(found.cells, became), models, map, saved=True)
    numbers = np.array([*model.numbers, *[unknown] * (len(models) - len(model.numbers))])
    return Prediction.assemble(features.source.shape, len(models), parts).renumbered(
        numbers, unknown
    )


def may_be_novel(features: ImageFeatures, model: ClassModel) -> bool:
    """Whether the taught classes say what is unknown. If the model has textures, they do."""
    return not (model.textures or _familiar(features, model))


def _familiar(features: ImageFeatures, model: ClassModel) -> bool:
    return features.own.fingerprint in model.inputs


def _by_model(features: ImageFeatures, model: ClassModel, map: Map) -> Prediction:
    if not model.taught:
        return predict_found(features, model, map)
    shape, unknown = features.source.shape, len(model.names) + 1
    blocks = predict_taught(
        features.context, model.taught, map, unknown=may_be_novel(features, model)
    )
    numbers = np.append(model.taught.numbers, unknown)
    taught = Prediction.assemble(shape, len(numbers), blocks).renumbered(numbers, unknown)
    if not model.numbers:
        return taught
    found = predict_found(features, model, map).classes
    for window in windows(shape):
        overrule(found[window], taught.classes[window], model.corrected)
    return replace(taught, classes=found)


def _by_reading(features: ImageFeatures, reading: Reading, map: Map) -> Prediction:
    if reading.tones:
        blocks = predict_tones(features.tone, reading.tones.tones, map)
    else:
        assert reading.textures and reading.blocks
        cells, statistics, _ = reading.textures
        blocks = predict_textures(reading.blocks, cells, statistics.models, map, saved=False)
    return Prediction.assemble(features.source.shape, len(reading), blocks)
