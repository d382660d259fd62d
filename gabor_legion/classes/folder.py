"""Classes for a whole folder with no labels: each image is surveyed, and the surveys are merged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gabor_legion.arrays.grids import enlarge
from gabor_legion.arrays.sources import Map
from gabor_legion.arrays.windows import within
from gabor_legion.classes import reading_features
from gabor_legion.classes.log_odds import log_odds
from gabor_legion.classes.merging import Stop
from gabor_legion.classes.model import ClassModel
from gabor_legion.classes.numbering import largest_first
from gabor_legion.classes.patches import Patch, cut_patches, fullest
from gabor_legion.classes.reading import CLEAR
from gabor_legion.classes.texture.fit import find_flat_phases, fit_textures, merge_many
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.classes.tone.fit import fit_tones
from gabor_legion.classes.tone.sample import PIXELS, ToneSample
from gabor_legion.config import Config
from gabor_legion.features.flat_phases import FlatPhases
from gabor_legion.features.image import ImageFeatures
from gabor_legion.features.normalisation import Normalisation

_RARE = 0.0025
"""A texture with less than this share of all images is a blemish, and gets no class."""
_FOLDER_PIXELS, _FEWEST_PIXELS = 3 * PIXELS, 100
"""How many pixels the tones of a folder are fitted to: in all, and at least from each image."""


@dataclass(frozen=True)
class Survey:
    """One image by texture and by tone, or by the one of them that was asked for."""

    fingerprint: int
    is_blank: bool
    odds: float = 0
    """The log-odds that tone suits the image better."""
    textures: TextureStatistics | None = None
    flats: FlatPhases | None = None
    texture_patches: Sequence[Patch] = ()
    """Numbered by the image's own textures."""
    sample: ToneSample | None = None
    tone_patches: Sequence[tuple[np.ndarray, Patch]] = ()
    """Each with the mean tone of its class."""

    @classmethod
    def of(cls, features: ImageFeatures, images: int, map: Map) -> Self:
        """Of one of so many `images`."""
        links, survey = features.config.links, cls(features.fingerprint, features.is_blank)
        if links.by != "tone":
            survey, textures = survey._by_texture(features, map)
        if links.by != "texture":
            sample = ToneSample.of(features.tone, map)
            tones, statistics, _ = fit_tones(sample, features.normalisation, Stop.of(links))
            survey = survey._by_tone(features, sample, tones.classes(sample.values), images)
        if links.by:
            return survey
        both = reading_features.of_readings(statistics, textures)
        odds = log_odds("reading", reading_features.of_image(features) | both)
        return replace(survey, odds=float(odds))

    def _by_texture(self, features: ImageFeatures, map: Map) -> tuple[Self, TextureStatistics]:
        blocks, links = features.textons, features.config.links
        # A given count is that of the whole folder, so one image cannot tell if there is room.
        flats = None if links.by or links.classes else find_flat_phases(blocks, map)
        blocks = [replace(block, flats=flats) for block in blocks] if flats else blocks
        textures = fit_textures(blocks, map, whole=False)
        assert textures  # Flat phases are only found beside a texture.
        cells, statistics, _ = textures
        block = max(blocks, key=lambda each: np.count_nonzero(cells[each.cells] >= 0))
        own = enlarge(cells[block.cells] + 1, block.cell)
        patches = cut_patches(block.channels(block.cells)[0], own)
        survey = replace(self, textures=statistics.apart(), flats=flats, texture_patches=patches)
        return survey, statistics

    def _by_tone(
        self, features: ImageFeatures, sample: ToneSample, classes: np.ndarray, images: int
    ) -> Self:
        corners = [[axis.start for axis in each.pixels(each.cells)] for each in features.tone]
        block = features.tone[np.flatnonzero(np.all(corners <= sample.place[0], axis=1))[-1]]
        window = block.pixels(block.cells)
        sparse = np.zeros([axis.stop for axis in within(window, window)], np.int32)
        place = sample.place - [axis.start for axis in window]
        inside = np.all((place >= 0) & (place < sparse.shape), axis=1)
        sparse[*place[inside].T] = classes[inside] + 1
        patches = [
            (sample.values[classes == patch.number - 1].mean(axis=0), patch)
            for patch in cut_patches(block.channels(block.cells)[0], sparse)
        ]
        kept = sample.some(max(_FOLDER_PIXELS // images, _FEWEST_PIXELS))
        return replace(self, sample=kept, tone_patches=patches)


def merge_surveys(surveys: Sequence[Survey], config: Config, common: Normalisation) -> ClassModel:
    """The images vote on the reading. Blank frames have no say in the classes."""
    inputs = sorted({each.fingerprint for each in surveys})
    model = ClassModel([], common, config.bank, config.textons, inputs=inputs)
    telling = [each for each in surveys if not each.is_blank] or surveys
    telling = sorted(telling, key=lambda each: each.fingerprint)
    vote = np.mean([np.clip(each.odds, -CLEAR, CLEAR) for each in telling])
    by = config.links.by or ("tone" if vote > 0 else "texture")
    model = (_shared_tones if by == "tone" else _shared_textures)(model, telling, config)
    names = [f"class {number + 1}" for number in range(len(model.numbers))]
    return replace(model, names=names, patches=fullest(model.patches))


def _shared_tones(model: ClassModel, surveys: Sequence[Survey], config: Config) -> ClassModel:
    sample = ToneSample.stack([each.sample for each in surveys if each.sample]).some(_FOLDER_PIXELS)
    tones, statistics, _ = fit_tones(sample, model.normalisation, Stop.of(config.links))
    numbers = largest_first(statistics.count) + 1
    patches = [
        patch._replace(number=int(numbers[tones.classes(tone)]))
        for each in surveys
        for tone, patch in each.tone_patches
    ]
    return replace(model, tones=tones, numbers=numbers.tolist(), patches=patches)


def _shared_textures(model: ClassModel, surveys: Sequence[Survey], config: Config) -> ClassModel:
    parts = [each.textures for each in surveys if each.textures]
    textures, became, _ = merge_many(TextureStatistics.stack(parts), Stop.of(config.links))
    count = textures.count
    rare = 0 if config.links.classes or config.links.min_area else _RARE
    kept = np.flatnonzero(count >= min(rare * count.sum(), count.max()))
    numbers = np.zeros(len(count), int)
    numbers[kept] = largest_first(count[kept]) + 1
    firsts = np.cumsum([0, *map(len, parts)])
    patches = [
        patch._replace(number=number)
        for each, first in zip(surveys, firsts, strict=False)
        for patch in each.texture_patches
        if (number := int(numbers[became[first + patch.number - 1]]))
    ]
    found = [each.flats for each in surveys if each.flats]
    flats = FlatPhases.union(found) if found else None
    flat_numbers = range(len(kept) + 1, len(kept) + 1 + len(flats or ()))
    return replace(
        model,
        textures=textures[kept],
        flats=flats,
        numbers=[*numbers[kept].tolist(), *flat_numbers],
        patches=patches,
    )
