"""Classes for a whole folder with no labels: each image is surveyed, and the surveys are merged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gabor_legion.arrays.sources import Map
from gabor_legion.classes.merging import Stop
from gabor_legion.classes.model import ClassModel
from gabor_legion.classes.numbering import largest_first
from gabor_legion.classes.texture.fit import fit_textures, merge_many
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.config import Config
from gabor_legion.features.image import ImageFeatures
from gabor_legion.features.normalisation import Normalisation

_RARE = 0.0025
"""A texture with less than this share of all images is a blemish, and gets no class."""


@dataclass(frozen=True)
class Survey:
    fingerprint: int
    textures: TextureStatistics

    @classmethod
    def of(cls, features: ImageFeatures, images: int, map: Map) -> Self:
        return cls(
            features.fingerprint,
            fit_textures(features.textons, map, whole=False).statistics.apart(),
        )


def merge_surveys(surveys: Sequence[Survey], config: Config, common: Normalisation) -> ClassModel:
    ordered = sorted(
        (each.textures for each in surveys), key=lambda each: each.models.mean.tobytes()
    )
    textures = merge_many(TextureStatistics.stack(ordered), Stop.of(config.links))[0]
    if not (config.links.classes or config.links.min_area):
        count = textures.count
        textures = textures[np.flatnonzero(count >= min(_RARE * count.sum(), count.max()))]
    names = [f"class {number + 1}" for number in range(len(textures))]
    return ClassModel(
        names,
        common,
        config.bank,
        config.textons,
        textures=textures,
        numbers=(largest_first(textures.count) + 1).tolist(),
        inputs=sorted({each.fingerprint for each in surveys}),
    )
