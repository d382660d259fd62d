"""Fit an image's classes with no labels: by texture or by tone, whichever suits it."""

from dataclasses import dataclass, replace

import numpy as np

from gabor_legion.arrays.sources import Map
from gabor_legion.classes import reading_features
from gabor_legion.classes.log_odds import log_odds
from gabor_legion.classes.merging import Stop
from gabor_legion.classes.reading_features import Scalars
from gabor_legion.classes.texture.fit import Fitted, Textures, find_flat_phases, fit_textures
from gabor_legion.classes.tone.fit import FoundTones, fit_tones
from gabor_legion.classes.tone.sample import ToneSample
from gabor_legion.features.image import ImageFeatures
from gabor_legion.features.subsample import scattered
from gabor_legion.features.textons import TextonBlock

CLEAR = 2.5
"""Log-odds. If the looks so far are this sure of one reading, the other is not tried."""
_MANY_BLOCKS, _TRIAL_BLOCKS = 16, 6


@dataclass(frozen=True)
class Reading:
    """An image's own classes: its textures, with any flat phases among them, or its tones."""

    textures: Textures | None = None
    blocks: list[TextonBlock] | None = None
    """Those that the textures were fitted on, which leave out the flat phases."""
    tones: FoundTones | None = None

    def __len__(self) -> int:
        if self.tones:
            return len(self.tones.tones)
        assert self.textures and self.blocks
        return len(self.textures.statistics) + len(self.blocks[0].flats or ())

    @property
    def by(self) -> str:
        if self.tones:
            return "tone"
        return "tone and texture" if self.blocks and self.blocks[0].flats else "texture"


def fit(features: ImageFeatures, map: Map = map) -> Reading:
    """By what `links.by` says, or else by what fitted classifiers expect to be better.

    They look at the image, then at its textures, then at its tones, and stop when they are sure.
    Their log-odds are added, which is steadier on a new kind of image than the last one alone.
    """
    links = features.config.links
    if links.by:
        return by_tone(features, map) if links.by == "tone" else by_texture(features, map)
    look = reading_features.of_image(features)
    if (odds := log_odds("first-look", look)) > CLEAR:
        return by_tone(features, map)
    blocks, fitted = features.textons, Fitted()
    if len(blocks) > _MANY_BLOCKS:
        # The textures of a few blocks are enough to choose by, and those of all take long.
        some = [blocks[index] for index in sorted(scattered(len(blocks))[:_TRIAL_BLOCKS])]
        if trial := fit_textures(some, map, fitted):
            toned = _tone_if_better(features, look, odds, trial, map)
            return toned or by_texture(features, map, flats=True, fitted=fitted)
    textured = by_texture(features, map, flats=True)
    assert textured.textures
    return _tone_if_better(features, look, odds, textured.textures, map) or textured


def _tone_if_better(
    features: ImageFeatures, look: Scalars, first: np.ndarray, textures: Textures, map: Map
) -> Reading | None:
    known = look | reading_features.of_textures(textures.statistics)
    odds = first + log_odds("second-look", known)
    if odds < -CLEAR:
        return None
    toned = by_tone(features, map)
    assert toned.tones
    known |= reading_features.of_tones(toned.tones.statistics)
    return toned if odds + log_odds("reading", known) > 0 else None


def by_tone(features: ImageFeatures, map: Map = map) -> Reading:
    sample = ToneSample.of(features.tone, map, features.config.links.classes or 1)
    return Reading(tones=fit_tones(sample, features.normalisation, Stop.of(features.config.links)))


def by_texture(
    features: ImageFeatures, map: Map = map, *, flats: bool = False, fitted: Fitted | None = None
) -> Reading:
    """With `flats`, flat phases are classes too, if the count of classes leaves room for them."""
    config, blocks = features.config, features.textons
    if flats and (phases := find_flat_phases(blocks, map)):
        free = config.with_classes(None)
        apart = [replace(block, config=free, flats=phases) for block in blocks]
        textures = fit_textures(apart, map)
        if textures and config.links.classes in (None, len(textures.statistics) + len(phases)):
            return Reading(textures, apart)
    return Reading(fit_textures(blocks, map, fitted), blocks)
