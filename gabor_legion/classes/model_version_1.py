"""Reading a model of version 1, which held only textures. Their textons have not changed."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct, structs

from gabor_legion.classes.gaussians import Gaussians
from gabor_legion.classes.model import ClassModel
from gabor_legion.classes.texture.borders import Borders
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.config import BankConfig, TextonsConfig
from gabor_legion.config.schema import MOST_CLASSES, Scale
from gabor_legion.features.exposure import Landmarks
from gabor_legion.features.histograms import BINS
from gabor_legion.features.layout import Layout
from gabor_legion.features.levels import Levels
from gabor_legion.features.normalisation import Normalisation

_Bin = Annotated[int, Meta(ge=0, lt=BINS)]
_Entry = Annotated[float, Meta(ge=-1e6, le=1e6)]
_Count = Annotated[float, Meta(gt=0, lt=1e15)]
_ROUNDING = 2e-5
"""Version 1 kept six decimals, which can leave a flat class's covariance this far below 0."""


class _Class(Struct, forbid_unknown_fields=True):
    name: str
    cells: _Count
    mean: list[_Entry]
    unevenness: list[_Entry]
    covariance: list[list[_Entry]]
    colours: Annotated[dict[_Bin, _Count], Meta(min_length=1)]


class _Gauge(Struct):
    levels: Levels
    scale: Scale


class _File(Struct):
    bank: BankConfig
    textons: TextonsConfig
    gauge: _Gauge
    classes: Annotated[list[_Class], Meta(min_length=1, max_length=MOST_CLASSES)]


def migrate(encoded: bytes | str) -> ClassModel:
    file = msgspec.json.decode(encoded, type=_File)
    levels, bands = file.gauge.levels, len(file.gauge.levels.mean)
    # Without landmarks, an image is taken to be lit like those that the classes came from.
    landmarks = Landmarks(np.zeros((0, bands)), np.zeros((0, 5)))
    typical = np.array([levels.mean, np.abs(np.diag(levels.covariance)) ** 0.5])
    normalisation = Normalisation(
        levels, file.gauge.scale, np.zeros((bands, bands)), landmarks, typical, file.textons.pooling
    )

    layout = Layout.of(file.bank, file.textons, channels=levels.count)
    columns = zip(*(structs.astuple(each)[1:-1] for each in file.classes), strict=True)
    count, mean, unevenness, covariance = (np.array(each, np.float32) for each in columns)
    covariance += _ROUNDING * np.eye(layout.size, dtype=np.float32)
    models = Gaussians(count, mean, count[:, None, None] * covariance)
    colours = np.zeros((len(count), BINS), np.float32)
    for row, each in zip(colours, file.classes, strict=True):
        row[list(each.colours)] = list(each.colours.values())
    return ClassModel(
        [each.name for each in file.classes],
        normalisation,
        file.bank,
        file.textons,
        by="texture",
        textures=TextureStatistics(layout, models, unevenness, colours, Borders.none(layout.size)),
        numbers=list(range(1, len(count) + 1)),
    )
