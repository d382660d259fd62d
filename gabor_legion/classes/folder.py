"""Classes for a whole folder with no labels. Each image is first read by itself.

In a folder of plain textures, the images' textures merge like those of one image's blocks. In any
other, the images' classes are matched, and then serve as marks from which one model is taught.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gabor_legion.arrays.sources import ArraySource, Map
from gabor_legion.classes import reading
from gabor_legion.classes.marks.fit import fit_marks
from gabor_legion.classes.marks.relevance import is_plain_tone
from gabor_legion.classes.marks.sample import Sample
from gabor_legion.classes.matching import OwnClasses, match_classes
from gabor_legion.classes.merging import Stop
from gabor_legion.classes.model import ClassModel
from gabor_legion.classes.numbering import largest_first
from gabor_legion.classes.patches import fullest
from gabor_legion.classes.predict import predict
from gabor_legion.classes.texture.fit import fit_textures, merge_many
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.config import Config
from gabor_legion.features.image import ImageFeatures
from gabor_legion.features.normalisation import Normalisation

_RARE = 0.0025
"""A class with less than this share of all images is a blemish, and is left out."""
_SIZEABLE = 0.025
"""A texture with this share of all images counts against the number that was asked for."""
_SAME_TONE = 0.25
"""Two flat phases are one if no channel differs by more than this share of its contrast."""
_FEWEST_CELLS = 240
"""A texture needs so many cells in all, unless it is sizeable."""
_TEXTURED = 0.75
"""A folder is one of plain textures if this share of its images are read by texture alone."""
_PER_CLASS, _FEWEST_PER_CLASS = 6000, 24
"""How many pixels of a class are kept: over the folder, and at least in each image."""


@dataclass(frozen=True)
class Survey:
    """One image, read by itself."""

    fingerprint: int
    is_blank: bool
    is_featureless: bool
    by: str
    areas: np.ndarray
    """The pixels of each of its classes."""
    sample: Sample
    """With its own classes as the marks."""
    textures: TextureStatistics | None
    """None if the reading by tone was asked for."""

    @classmethod
    def of(cls, features: ImageFeatures, images: int, map: Map) -> Self:
        """Of one of so many `images`."""
        found, by = _own_reading(features, images, map), features.config.links.by
        prediction = predict(features, found, map=map, by_area=False)
        marks = ArraySource(prediction.classes[..., None])
        per_class = max(_PER_CLASS // max(images, 4), _FEWEST_PER_CLASS)
        sample = Sample.of(features.context, marks, images, map, per_class=per_class)
        textures = found.textures if found.by == "texture" else None
        if not textures and by != "tone":
            textures = fit_textures(_asking_for(features, None).textons, map)
        statistics = textures.statistics.apart() if textures else None
        own, areas = features.own, prediction.areas()[1:]
        areas = np.pad(areas, (0, len(found) - len(areas)))
        return cls(
            own.fingerprint, own.is_blank, own.is_featureless, found.by, areas, sample, statistics
        )


def merge_surveys(surveys: Sequence[Survey], config: Config, common: Normalisation) -> ClassModel:
    """Blank frames have no say in the classes."""
    inputs = sorted({each.fingerprint for each in surveys})
    model = ClassModel([], common, config.bank, config.textons, inputs=inputs)
    telling = [each for each in surveys if not each.is_blank] or surveys
    telling = sorted(telling, key=lambda each: each.fingerprint)
    textured = np.mean([each.by == "texture" for each in telling]) >= _TEXTURED
    merged = _merged_textures(model, telling, config) if textured else None
    return merged or _taught_by_matches(model, telling, config)


def _own_reading(features: ImageFeatures, images: int, map: Map) -> reading.Reading:
    """A given count is the folder's, so an image finds its own, but at least its share of it."""
    count, free = features.config.links.classes, _asking_for(features, None)
    found = reading.fit(free, map)
    if count and len(found) < (least := -(-count // images)):
        return reading.fit(_asking_for(features, least), map)
    if count and count > len(found) == 1 and not features.config.links.by:
        two = reading.fit(_asking_for(features, 2), map)
        return reading.by_tone(free, map) if two.tones else found
    return found


def _asking_for(features: ImageFeatures, count: int | None) -> ImageFeatures:
    if features.config.links.classes == count:
        return features
    return replace(features, config=features.config.with_classes(count))


def _merged_textures(
    model: ClassModel, surveys: Sequence[Survey], config: Config
) -> ClassModel | None:
    """None if the textures are more than were asked for: then they differ from image to image."""
    parts, links = [each.textures for each in surveys if each.textures], config.links
    stop = Stop.of(links)._replace(most=np.inf)
    textures, became, _ = merge_many(TextureStatistics.stack(parts), stop)
    # A texture may have lost all its cells when its own image was labelled.
    areas = [e.areas if e.by == "texture" else e.textures.count for e in surveys if e.textures]
    seen = np.bincount(became, np.concatenate(areas)) > 0
    kept = _common_enough(textures.count * seen, config)
    if not links.min_area:  # A few cells where three textures meet are no texture.
        kept = kept[textures.count[kept] >= min(_FEWEST_CELLS, _SIZEABLE * textures.count.sum())]
    if links.classes:
        if np.sum(textures.count > _SIZEABLE * textures.count.sum()) > links.classes:
            return None
        textures, into, _ = merge_many(textures, Stop.of(links))
        became, kept = into[became], np.arange(len(textures))
    numbers = np.zeros(len(textures), int)
    numbers[kept] = largest_first(textures.count[kept]) + 1
    patches = [
        patch._replace(number=number)
        for each, own in zip(surveys, np.split(became, np.cumsum([*map(len, parts)])), strict=False)
        for patch in each.sample.patches
        if each.by == "texture" and (number := int(numbers[own[patch.number - 1]]))
    ]
    return replace(
        model,
        names=_names(len(kept)),
        by="texture",
        textures=textures[kept],
        numbers=numbers[kept].tolist(),
        patches=fullest(patches),
    )


def _taught_by_matches(model: ClassModel, surveys: Sequence[Survey], config: Config) -> ClassModel:
    surveys = _without_known_fields(surveys)
    present = [np.flatnonzero(each.areas) for each in surveys]
    matches = match_classes([*map(_own_classes, surveys, present)], config.links.classes)
    areas = np.concatenate([each.areas[own] for each, own in zip(surveys, present, strict=True)])
    areas = np.bincount(np.concatenate(matches), areas)
    kept, numbers = _common_enough(areas, config), np.zeros(len(areas), int)
    numbers[kept] = largest_first(areas[kept]) + 1
    samples = []
    for each, own, match in zip(surveys, present, matches, strict=True):
        table = np.zeros(len(each.areas) + 1, int)
        table[own + 1] = numbers[match]
        samples.append(each.sample.renumbered(table))
    kinds = {each.by for each in surveys}
    return replace(
        model,
        names=_names(len(kept)),
        by=kinds.pop() if len(kinds) == 1 else "tone and texture",
        taught=fit_marks(samples),
        patches=fullest(patch for each in samples for patch in each.patches),
    )


def _without_known_fields(surveys: Sequence[Survey]) -> list[Survey]:
    """A field of one flat phase has no edges, so it looks unlike that phase in other images.

    It is left out if they show its tone.
    """

    def tones(survey: Survey) -> np.ndarray:
        marked = survey.sample.marked
        values = marked.features[:, is_plain_tone(survey.sample.names)]
        return np.array(
            [np.median(values[marked.classes == k], axis=0) for k in np.unique(marked.classes)]
        )

    varied = [tones(each) for each in surveys if not each.is_featureless]
    if not varied:
        return list(surveys)
    known = np.concatenate(varied)
    return [
        each
        for each in surveys
        if not each.is_featureless or np.abs(known - tones(each)[0]).max(axis=1).min() > _SAME_TONE
    ]


def _own_classes(survey: Survey, present: np.ndarray) -> OwnClasses:
    marked, names = survey.sample.marked, survey.sample.names
    features = marked.features[:, ~np.char.startswith(names, "direction")].astype(float)
    rows = [features[marked.classes == k + 1] for k in present]
    means, variances = np.array([(own.mean(axis=0), own.var(axis=0)) for own in rows]).swapaxes(
        0, 1
    )
    return OwnClasses(means, variances, survey.areas[present] / survey.areas.sum())


def _common_enough(areas: np.ndarray, config: Config) -> np.ndarray:
    """The indices of the classes to keep."""
    rare = 0 if config.links.classes or config.links.min_area else _RARE
    return np.flatnonzero(areas >= min(rare * areas.sum(), areas.max()))


def _names(count: int) -> list[str]:
    return [f"class {number + 1}" for number in range(count)]
