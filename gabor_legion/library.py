"""The functions that take arrays, and their result. They check, and leave the work to the core.

Whatever a plain call of `segment` does not need is imported where it is used.
"""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np

from gabor_legion import pipeline, shared
from gabor_legion.arrays.bands import bands_last
from gabor_legion.arrays.sources import ArraySource, Map, Window, checked
from gabor_legion.arrays.threads import one_blas_thread, thread_map
from gabor_legion.arrays.windows import windows
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config, Settings, load_config
from gabor_legion.errors import InputError, UsageError
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.legion import Firing
from gabor_legion.result import Regions

if TYPE_CHECKING:
    from PIL.Image import Image

_THREADED_PIXELS = 1024**2
"""From this size on, an image has enough blocks to share among the cores."""
_TILED_PIXELS = 4096**2
"""A larger image is taken in tiles, and its features are not kept from one pass to the next."""
_TILE = 2048
_SHOWN_SIDE = 768
"""The longest side of the picture in a notebook, which is saved with it."""

_from_files: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()
"""By their ids, the arrays that `read_image` gave. Their bands are last, whatever their shape."""


@dataclass(frozen=True, repr=False, eq=False)
class Segmentation:
    """The regions of one image, and the run of the oscillators that found them."""

    labels: np.ndarray
    """Connected regions from 1, shaped (rows, columns); 0 is no data or silent background."""
    regions: Regions
    firing: Firing
    """Its group g is the region with label g."""
    cell: int
    """The side in pixels of a cell of `firing.groups`."""
    config: Config
    model: ClassModel | None
    """The model whose classes these are, if it was given or learnt from marks."""
    _source: ArraySource
    _channel_axis: int | None

    @property
    def shape(self) -> tuple[int, int]:
        return self._source.shape

    @cached_property
    def classes(self) -> np.ndarray:
        """The class of each pixel's region, from 1."""
        return self.regions.texture[self.labels]

    def tiles(self) -> Iterator[tuple[Window, np.ndarray]]:
        """Each window and its labels, in row-major order."""
        side = _tile_size(self._source) or max(self.shape)
        return ((window, self.labels[window]) for window in windows(self.shape, side))

    def table(
        self, name: str = "image", *, pixel_size: float | None = None, unit: str | None = None
    ) -> dict[str, np.ndarray]:
        """The columns of regions.csv, with a row for each region, as `pandas.DataFrame` takes them.

        Lengths are in pixels, unless `pixel_size` gives a pixel's side in `unit`.
        """
        from gabor_legion.measure.tally import Tally

        if (pixel_size is not None or unit) and not (unit and 0 < (pixel_size or 0) < math.inf):
            raise UsageError(
                f"pixel_size is {pixel_size} and unit is {unit!r}. "
                "Give a size above 0 together with its unit, such as pixel_size=0.25, unit='µm'."
            )
        sides = (pixel_size, pixel_size) if pixel_size else None
        tally = Tally(self.regions, self.shape, pixel_size=sides, unit=unit)
        for window, labels in self.tiles():
            tally.add(window, labels, *self._source.read(window))
        return tally.result(name, {}).table([*self.model.names, "unknown"] if self.model else None)

    def overlay(self, image: np.ndarray | None = None) -> np.ndarray:
        """The image tinted by class, with lines between the regions: uint8, (rows, columns, 3).

        By default it is the image that was segmented. Any other of the same size may be given.
        """
        source = self._source
        if image is not None:
            axis = -1 if np.shape(image)[:2] == self.shape else self._channel_axis
            source = _source(image, axis if np.ndim(image) == 3 else None)
        if source.shape != self.shape:
            raise InputError(f"the image is shaped {source.shape}, the result {self.shape}.")
        return np.array(self._overlay(source, max(self.shape)))

    def save(
        self,
        out: str | os.PathLike[str],
        name: str,
        *,
        save: Sequence[str] = "default",
        label_format: str = "tif",
        overwrite: bool = False,
    ) -> None:
        """Write the command's files into the folder `out`, as if for an image called `name`.

        The options are `--save`, `--format` and `--overwrite`. The folder's tables and report keep
        the results of other names, and one of the same name is replaced.
        """
        from gabor_legion.batch.saving import save_result

        save_result(
            self,
            self._source,
            os.fspath(out),
            name,
            config=self.config,
            model=self.model,
            save=save,
            label_format=label_format,
            overwrite=overwrite,
        )

    def __repr__(self) -> str:
        rows, columns = self.shape
        classes = np.count_nonzero(np.unique(self.regions.texture))
        return f"Segmentation({columns} x {rows} pixels, regions={self.firing.count}, {classes=})"

    def _repr_png_(self) -> bytes:
        """Jupyter shows this: the overlay, at no more than `_SHOWN_SIDE` pixels a side."""
        from gabor_legion.report.encoding import png

        return png(self._overlay(self._source, _SHOWN_SIDE))

    def _overlay(self, source: ArraySource, side: int) -> "Image":
        from gabor_legion.report.overlay import Preview

        preview = Preview(self.regions, self.shape, side=side)
        for window, labels in self.tiles():
            preview.add(window, labels, *source.read(window))
        return preview.overlay


def read_image(path: str | os.PathLike[str], page: int = 0) -> np.ndarray:
    """The true values of an image, upright, shaped (rows, columns) or (rows, columns, bands).

    `page` counts a stack's pages from 0. Transparency is not a band: if some pixels are
    transparent or have no data, the result is a `numpy.ma.MaskedArray` that masks them.
    """
    from gabor_legion.io import images

    image = images.read_image(path, page)
    _from_files[id(image)] = image
    return image


@one_blas_thread()
def segment(
    array: np.ndarray,
    config: Settings = None,
    *,
    mask: np.ndarray | None = None,
    model: ClassModel | None = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Segmentation:
    """Split an image, shaped (rows, columns) or (rows, columns, bands), into regions.

    `config` is what `load_config` takes. `mask` is True where there is data. With a `model`, the
    classes are those of the model. `channel_axis` is the axis of the bands, if it is not the last.
    A large image is shared among `workers` threads, by default one for each core.
    """
    config, source = load_config(config), _source(array, channel_axis, mask)
    with _map_for(source, workers) as map:
        found = pipeline.segment_source(
            source, config, model=model, tile_size=_tile_size(source), map=map
        )
        labels = np.empty(source.shape, np.int32)
        for window, part in found.tiles():
            labels[window] = part
    return Segmentation(
        labels, found.regions, found.firing, found.cell, config, model, source, channel_axis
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
    config, sources = load_config(config), _sources(images, channel_axis)
    common = Normalisation.common(
        [Normalisation.of(each, config.textons.scale) for each in sources]
    )
    surveys = []
    for source in sources:
        with _map_for(source, workers) as map:
            surveys.append(shared.survey(source, config, common, map=map))
    return _as_saved(shared.fit_model(surveys, config, common))


@one_blas_thread()
def learn_classes(
    examples: Mapping[str, Iterable[np.ndarray]],
    config: Settings = None,
    *,
    channel_axis: int | None = None,
) -> ClassModel:
    """A class for each name, from patches that show only that class."""
    sources = {name: _sources(patches, channel_axis) for name, patches in examples.items()}
    return _as_saved(shared.model_from_examples(sources, load_config(config)))


def _source(
    array: np.ndarray, channel_axis: int | None, mask: np.ndarray | None = None
) -> ArraySource:
    if channel_axis is not None or _from_files.get(id(array)) is not array:
        array = bands_last(np.asanyarray(array), channel_axis)
    return ArraySource(*checked(array, mask))


def _sources(images: Iterable[np.ndarray], channel_axis: int | None) -> list[ArraySource]:
    if isinstance(images, np.ndarray) or not (images := list(images)):
        raise UsageError("give a list of one or more images.")
    return [_source(image, channel_axis) for image in images]


def _map_for(source: ArraySource, workers: int | None) -> AbstractContextManager[Map]:
    if workers is not None and workers < 1:
        raise UsageError(f"workers is {workers}. Give 1 or more, or None for every core.")
    alone = workers == 1 or math.prod(source.shape) < _THREADED_PIXELS
    return nullcontext(map) if alone else thread_map(workers)


def _tile_size(source: ArraySource) -> int | None:
    return _TILE if math.prod(source.shape) > _TILED_PIXELS else None


def _as_saved(model: ClassModel) -> ClassModel:
    """Saving rounds a model's numbers, and the command always works with the saved ones."""
    return ClassModel.from_json(model.to_json())
