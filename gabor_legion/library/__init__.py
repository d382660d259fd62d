"""The functions that take arrays. They call the same stages as the command does."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from gabor_legion import shared
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config, Settings, load_config
from gabor_legion.errors import UsageError
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.library.arguments import (
    class_names,
    image_source,
    image_sources,
    map_for,
    marks_source,
    tile_size,
)
from gabor_legion.library.segmentation import Segmentation
from gabor_legion.pipeline import segment_source


@one_blas_thread()
def segment(
    array: np.ndarray,
    config: Settings = None,
    *,
    mask: np.ndarray | None = None,
    model: ClassModel | None = None,
    marks: np.ndarray | None = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Segmentation:
    """Split an image, shaped (rows, columns) or (rows, columns, bands), into regions.

    `config` is what `load_config` takes. `mask` is True where there is data. The classes are those
    of `model`, or else are learnt from `marks`, or else are found in the image. `marks` holds class
    numbers, with 0 for unmarked, and a marked pixel keeps its class. `channel_axis` is the axis of
    the bands, if it is not the last. A large image is shared among `workers` threads, by default
    one for each core.
    """
    config, source = load_config(config), image_source(array, channel_axis, mask)
    painted = marks_source(marks, source.shape)
    if marks is not None and not model:
        model = _learn([source], [painted], config, None, None, workers)
    if painted and model and painted.pixels.max() > len(model.names):
        raise UsageError(
            f"class {painted.pixels.max()} is marked, but the model has {len(model.names)}. "
            "Add it with learn_marks(images, marks, model=model)."
        )
    tile = None if config.links.method == "angle" else tile_size(source)  # It has no tiles.
    with map_for(source, workers) as map:
        found = segment_source(source, config, model=model, marks=painted, tile_size=tile, map=map)
    return Segmentation(
        labels=found.labels(np.s_[0 : source.shape[0], 0 : source.shape[1]]),
        regions=found.regions,
        firing=found.firing,
        cell=found.cell,
        by=found.by,
        doubt=found.doubt,
        config=config,
        model=model,
        _source=source,
        _channel_axis=channel_axis,
    )


@one_blas_thread()
def find_classes(
    images: Iterable[np.ndarray],
    config: Settings = None,
    *,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> ClassModel:
    """The classes that the images have among them. Pass the model to `segment`."""
    config, sources = load_config(config), image_sources(images, channel_axis)
    common = _common(sources, config)
    surveys = []
    for source in sources:
        with map_for(source, workers) as map:
            surveys.append(shared.survey(source, config, common, images=len(sources), map=map))
    return shared.fit_model(surveys, config, common)


@one_blas_thread()
def learn_classes(
    examples: Mapping[str, Iterable[np.ndarray]],
    config: Settings = None,
    *,
    channel_axis: int | None = None,
) -> ClassModel:
    """A class for each name, from patches that show only that class."""
    sources = {name: image_sources(patches, channel_axis) for name, patches in examples.items()}
    return shared.model_from_examples(sources, load_config(config))


@one_blas_thread()
def learn_marks(
    images: Iterable[np.ndarray],
    marks: Iterable[np.ndarray | None],
    config: Settings = None,
    *,
    names: Sequence[str] | None = None,
    model: ClassModel | None = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> ClassModel:
    """Learn classes from marks on some of the images. Pass the model to `segment`.

    `marks` has for each image None, or class numbers with 0 for unmarked. Class k is called
    `names[k - 1]`. Of a `model`, the marked classes are corrected or added, and the rest are kept.
    """
    sources = image_sources(images, channel_axis)
    if isinstance(marks, np.ndarray) or len(marks := list(marks)) != len(sources):
        raise UsageError(f"give a list of {len(sources)} marks: an array or None for each image.")
    painted = [
        marks_source(each, source.shape) for each, source in zip(marks, sources, strict=True)
    ]
    return _learn(sources, painted, load_config(config), names, model, workers)


def _learn(
    sources: Sequence[ArraySource],
    marks: Sequence[ArraySource | None],
    config: Config,
    names: Sequence[str] | None,
    base: ClassModel | None,
    workers: int | None,
) -> ClassModel:
    highest = max((int(each.pixels.max()) for each in marks if each), default=0)
    names = class_names(highest, names, base.names if base else [])
    chosen = shared.sampled_images(len(sources), {k for k, each in enumerate(marks) if each})
    common = base.normalisation if base else _common([sources[k] for k in chosen], config)
    samples = []
    for k in chosen:
        with map_for(sources[k], workers) as map:
            sample = shared.sample_image(
                sources[k], config, common, marks[k], images=len(sources), base=base, map=map
            )
        samples.append(sample)
    return shared.model_from_marks(samples, names, config, common, base=base)


def _common(sources: Sequence[ArraySource], config: Config) -> Normalisation:
    return Normalisation.common([Normalisation.of(each, config.textons.scale) for each in sources])
