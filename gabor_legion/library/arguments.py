"""Check the library's arguments, and turn them into what the core takes."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from weakref import WeakValueDictionary

import numpy as np

from gabor_legion.arrays.sources import ArraySource, Map, checked
from gabor_legion.arrays.threads import thread_map
from gabor_legion.errors import InputError, UsageError
from gabor_legion.library.bands import bands_last

_THREADED_PIXELS = 1024**2
"""From this size on, an image has enough blocks to share among the cores."""
_TILED_PIXELS = 4096**2
"""A larger image is taken in tiles, and its features are not kept from one pass to the next."""
_TILE = 2048

_from_files: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()
"""By their ids, the arrays that `read_image` gave. Their bands are last, whatever their shape."""


def read_image(path: str | os.PathLike[str], page: int = 0) -> np.ndarray:
    """The true values of an image, upright, shaped (rows, columns) or (rows, columns, bands).

    `page` counts a stack's pages from 0. Transparency is not a band: if some pixels are
    transparent or have no data, the result is a `numpy.ma.MaskedArray` that masks them.
    """
    from gabor_legion.io import images

    image = images.read_image(path, page)
    _from_files[id(image)] = image
    return image


def image_source(
    array: np.ndarray, channel_axis: int | None, mask: np.ndarray | None = None
) -> ArraySource:
    if channel_axis is not None or _from_files.get(id(array)) is not array:
        array = bands_last(np.asanyarray(array), channel_axis)
    return ArraySource(*checked(array, mask))


def image_sources(images: Iterable[np.ndarray], channel_axis: int | None) -> list[ArraySource]:
    if isinstance(images, np.ndarray) or not (images := list(images)):
        raise UsageError("give a list of one or more images.")
    return [image_source(image, channel_axis) for image in images]


def map_for(source: ArraySource, workers: int | None) -> AbstractContextManager[Map]:
    if workers is not None and workers < 1:
        raise UsageError(f"workers is {workers}. Give 1 or more, or None for every core.")
    alone = workers == 1 or math.prod(source.shape) < _THREADED_PIXELS
    return nullcontext(map) if alone else thread_map(workers)


def tile_size(source: ArraySource) -> int | None:
    return _TILE if math.prod(source.shape) > _TILED_PIXELS else None


def marks_source(marks: np.ndarray | None, shape: tuple[int, int]) -> ArraySource | None:
    """None if nothing is marked."""
    if marks is None:
        return None
    painted = np.ma.filled(marks, 0)
    if painted.shape != shape:
        raise InputError(
            f"the marks are shaped {painted.shape}, the image {shape}. "
            "Give a class number for each pixel, with 0 where it is unmarked."
        )
    with np.errstate(invalid="ignore"):
        numbers = painted.astype(np.uint16) if painted.dtype.kind in "buif" else None
    if numbers is None or not np.array_equal(numbers, painted):
        raise InputError("the marks must be whole numbers: 0 where unmarked, and classes from 1.")
    return ArraySource(numbers[..., None]) if numbers.any() else None


def class_names(highest: int, names: Sequence[str] | None, known: Sequence[str]) -> list[str]:
    """A name for each class up to the `highest` that is marked, and for those already `known`."""
    from gabor_legion.io.marks.numbering import Numbering

    numbering = Numbering(known)
    numbering.numbered(highest)
    if names is None:
        return numbering.names
    if isinstance(names, str) or not all(isinstance(name, str) for name in names):
        raise UsageError(f"names is {names!r}. Give a list with the name of each class.")
    if len(names) < len(numbering.names):
        raise UsageError(
            f"there are {len(names)} names for the classes 1 to {len(numbering.names)}. "
            "Give a name for each, and those of a model first."
        )
    return list(names)
