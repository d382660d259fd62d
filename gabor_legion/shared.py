"""Classes that many images share: found in all of them together, or shown by examples."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from gabor_legion.arrays.sources import ArraySource, Map, Source, checked
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config, Settings, load_config
from gabor_legion.config.schema import MOST_CLASSES
from gabor_legion.errors import UsageError
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.fields import survey as surveys
from gabor_legion.fields.field import Field
from gabor_legion.links.pieces import largest_first
from gabor_legion.models.joining import Goal, join_many
from gabor_legion.models.textures import Textures

_RARE = 0.0025
"""A texture with less than this share of all images is a blemish, and gets no class."""


def find_classes(images: Iterable[np.ndarray], config: Settings = None) -> ClassModel:
    """The textures that the images have among them. Pass the model to `segment`."""
    config, sources = load_config(config), _sources(images)
    common = Normalisation.common(
        [Normalisation.of(source, config.textons.scale) for source in sources]
    )
    return fit_model([survey(source, config, common) for source in sources], config, common)


def learn_classes(
    examples: Mapping[str, Iterable[np.ndarray]], config: Settings = None
) -> ClassModel:
    """A class for each name, from patches that show only its texture."""
    sources = {name: _sources(patches) for name, patches in examples.items()}
    return model_from_examples(sources, load_config(config))


def survey(source: Source, config: Config, common: Normalisation, *, map: Map = map) -> Textures:
    """The classes of one image, measured by the gauge of all."""
    fields = Field.cover(
        source, common.for_image(Normalisation.of(source, config.textons.scale)), config
    )
    return surveys.survey(fields, map, whole=False).textures.apart()


def fit_model(found: Sequence[Textures], config: Config, common: Normalisation) -> ClassModel:
    """Join the images' classes, whatever their order. The commonest class comes first."""
    ordered = sorted(found, key=lambda each: each.models.mean.tobytes())
    textures = join_many(Textures.stack(ordered), Goal.of(config.links))[0]
    if not (config.links.classes or config.links.min_area):
        count = textures.models.count
        textures = textures[np.flatnonzero(count >= min(_RARE * count.sum(), count.max()))]
    names = [f"class {number + 1}" for number in range(len(textures))]
    textures = textures.joined(largest_first(textures.models.count))
    return ClassModel(names, textures, common, config.bank, config.textons)


def model_from_examples(examples: Mapping[str, Sequence[Source]], config: Config) -> ClassModel:
    """Each name's patches, of one texture each, make a class."""
    if not 0 < len(examples) <= MOST_CLASSES:
        raise UsageError(
            f"there are examples of {len(examples)} classes. Give 1 to {MOST_CLASSES}."
        )
    patches = [(k, patch) for k, each in enumerate(examples.values()) for patch in each]
    gauges = [Normalisation.of(patch, config.textons.scale) for _, patch in patches]
    common = Normalisation.common(gauges)
    parts, owners = [], []
    for (owner, patch), own in zip(patches, gauges, strict=True):
        for field in Field.cover(patch, common.for_image(own), config):
            if textons := field.textons():
                parts.append(textons.textures(textons.has_data - 1))
                owners.append(owner)
    textures = Textures.stack(parts).joined(np.array(owners))
    return ClassModel(list(examples), textures, common, config.bank, config.textons)


def _sources(images: Iterable[np.ndarray]) -> list[Source]:
    if isinstance(images, np.ndarray) or not (images := list(images)):
        raise UsageError("give a list of one or more images.")
    return [ArraySource(*checked(image, None)) for image in images]
