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
_PART = 2048
"""A class map is changed in windows of this side, to bound memory."""


def predict(
    features: ImageFeatures,
    classes: Reading | ClassModel,
    marks: Source | None = None,
    map: Map = map,
) -> Prediction:
    """By the image's own classes or by a model. A pixel with one of the `marks` keeps its class."""
    config = features.config
    if isinstance(classes, ClassModel):
        prediction = _by_model(features, classes, map)
        fine = bool(classes.tones or classes.taught)
    else:
        prediction, fine = _by_reading(features, classes, map), bool(classes.tones)
    remove_small_regions(prediction.classes, least_area(features, fine), config.legion.neighbours)
    if isinstance(classes, Reading):
        areas = prediction.areas()[1:]
        prediction = prediction.renumbered(largest_first(areas) + 1)
    if marks:
        for window in windows(features.source.shape, _PART):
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
    """By the model's textures or tones alone."""
    shape, unknown = features.source.shape, len(model.names) + 1
    familiar = features.fingerprint in model.inputs
    if model.tones:
        tones = replace(model.tones, reach=None) if familiar else model.tones
        blocks, numbers = predict_tones(features.tone, tones, map), [*model.numbers, unknown]
    else:
        assert model.textures
        textons = features.textons
        textons = [replace(each, flats=model.flats) for each in textons] if model.flats else textons
        models, cells = model.textures.models, np.full(textons[0].grid, -1)
        if found := fit_textures(textons, map):
            least = math.inf if familiar else BLEMISH * least_cells(textons[0])
            models, became = recognise(model.textures, found.statistics, least)
            cells = relabel(found.cells, became)
        blocks = predict_textures(textons, cells, models, map, saved=True)
        known, numbers = len(model.textures), list(model.numbers)
        numbers[known:known] = [unknown] * (len(models) - known)
    return Prediction.assemble(shape, len(numbers), blocks).renumbered(np.array(numbers), unknown)


def _by_model(features: ImageFeatures, model: ClassModel, map: Map) -> Prediction:
    if not model.taught:
        return predict_found(features, model, map)
    shape, unknown = features.source.shape, len(model.names) + 1
    blocks = predict_taught(features.context, model.taught, map, unknown=not model.numbers)
    numbers = np.append(model.taught.numbers, unknown)
    taught = Prediction.assemble(shape, len(numbers), blocks).renumbered(numbers, unknown)
    if not model.numbers:
        return taught
    found = predict_found(features, model, map).classes
    for window in windows(shape, _PART):
        overrule(found[window], taught.classes[window], model.corrected)
    return replace(taught, classes=found)


def _by_reading(features: ImageFeatures, reading: Reading, map: Map) -> Prediction:
    shape = features.source.shape
    if reading.tones:
        tones = replace(reading.tones.tones, reach=None)
        return Prediction.assemble(shape, len(tones), predict_tones(features.tone, tones, map))
    assert reading.textures and reading.blocks
    cells, statistics, _ = reading.textures
    blocks = predict_textures(reading.blocks, cells, statistics.models, map, saved=False)
    return Prediction.assemble(shape, len(statistics) + len(reading.blocks[0].flats or ()), blocks)
