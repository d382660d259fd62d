"""The stages in order. An image in memory and one larger than memory take the same way."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gabor_legion import legion
from gabor_legion.arrays.sources import ArraySource, Map, Source, Window, checked
from gabor_legion.arrays.windows import windows
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config, Settings, load_config
from gabor_legion.description import describe
from gabor_legion.errors import InputError, UsageError
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.fields.assignment import assign
from gabor_legion.fields.field import Field
from gabor_legion.fields.survey import survey
from gabor_legion.links.pieces import class_links, dissolve, largest_first, relabel
from gabor_legion.placement import Placement
from gabor_legion.result import Regions, Segmentation


def segment(
    array: np.ndarray,
    config: Settings = None,
    *,
    mask: np.ndarray | None = None,
    model: ClassModel | None = None,
) -> Segmentation:
    """Split an image, shaped (rows, columns) or (rows, columns, bands), into regions of texture.

    `config` is what `load_config` takes. `mask` is True where there is data.
    With a `model`, the classes are those of the model.
    """
    config = load_config(config)
    source = ArraySource(*checked(array, mask))
    if config.links.method == "angle":
        from gabor_legion.legion.paper import segment_by_angle

        if model:
            raise UsageError("a model needs links.method adaptive: the angle link has no classes.")
        return segment_by_angle(source.pixels.mean(axis=2), source.mask, config)
    found = _adapt_and_fire(source, config, model, map, tile_size=None)
    [(_, labels)] = found.tiles()
    return Segmentation(np.ascontiguousarray(labels), found.regions, found.firing, found.cell)


@dataclass(frozen=True)
class TiledSegmentation:
    """Like a `Segmentation`, but its labels are made when they are asked for."""

    placement: Placement
    regions: Regions
    firing: legion.Firing
    tile_size: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.placement.source.shape

    @property
    def cell(self) -> int:
        return self.placement.step

    def tiles(self) -> Iterator[tuple[Window, np.ndarray]]:
        """Each window and its labels, in row-major order."""
        return ((each, self.placement.labels(each)) for each in windows(self.shape, self.tile_size))


def segment_tiles(
    source: Source,
    config: Config,
    *,
    model: ClassModel | None = None,
    tile_size: int,
    map: Map = map,
) -> TiledSegmentation:
    """As `segment`, but the image is read in parts, which `map` may hand to other processes."""
    if config.links.method == "angle":
        raise InputError(
            "the angle link cannot work in tiles. Crop the image, or use the default preset."
        )
    return _adapt_and_fire(source, config, model, map, tile_size)


def _adapt_and_fire(
    source: Source, config: Config, model: ClassModel | None, map: Map, tile_size: int | None
) -> TiledSegmentation:
    config = model.adjust(config) if model else config
    gauge = Normalisation.of(source, model.gauge.scale if model else config.textons.scale)
    gauge = model.gauge.for_image(gauge) if model else gauge
    fields = Field.cover(source, gauge, config, keep=tile_size is None)

    # Which textures are there?
    classes, textures = survey(fields, map)
    models = textures.models
    if model:
        models, became = model.recognise(textures, fields[0].least)
        classes = relabel(classes, became)

    # Which cell has which? Neighbours that agree are linked.
    classes, squares, pieces = assign(fields, classes, models, map, saved=bool(model))
    classes = dissolve(classes, fields[0].fewest_kept)
    links = class_links(classes, config.legion.neighbours)

    # Oscillators that fire together are a region.
    firing = legion.run(links, config.legion, leaders=links.stimulated)
    class_of = np.zeros(firing.count + 1, np.int16)
    class_of[firing.groups] = classes

    if model:
        numbers = np.minimum(np.arange(len(models)), len(model.names))
    else:
        numbers = largest_first(np.bincount(classes.ravel() + 1)[1:])
    texture = np.r_[0, numbers[class_of[1:]] + 1].astype(np.int32)
    bank, step = fields[0].bank, fields[0].step
    regions = describe(
        firing.groups, texture, class_of, pieces, models, bank, step / config.textons.cell
    )
    placement = Placement(source, firing.groups, step, class_of, squares)
    return TiledSegmentation(placement, regions, firing, tile_size or max(source.shape))
