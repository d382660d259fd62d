"""Fit an image's classes with no labels: by texture or by tone, whichever suits it."""

from dataclasses import dataclass

from gabor_legion.arrays.sources import Map
from gabor_legion.classes.merging import Stop
from gabor_legion.classes.texture.fit import Textures, fit_textures
from gabor_legion.classes.tone.fit import Tones, fit_tones
from gabor_legion.classes.tone.sample import ToneSample
from gabor_legion.features.image import ImageFeatures


@dataclass(frozen=True)
class Reading:
    textures: Textures | None = None
    tones: Tones | None = None

    @property
    def by(self) -> str:
        return "tone" if self.tones else "texture"


def fit(features: ImageFeatures, map: Map = map) -> Reading:
    if features.config.links.by == "tone":
        sample = ToneSample.of(features.tone, map)
        return Reading(
            tones=fit_tones(sample, features.normalisation, Stop.of(features.config.links))[0]
        )
    return Reading(fit_textures(features.textons, map))
