"""Random points on class maps, stratified by class."""

from itertools import product

import numpy as np

from gabor_legion.arrays.sources import Source, Window
from gabor_legion.errors import InputError
from gabor_legion.measure.ground import PixelAreas

FEWEST_POINTS = 2
"""For each class: with one, its variance could not be estimated."""
_POWER = 0.75
"""A class gets points by this power of its area. At 1 the large classes have the narrowest
intervals; 0.75 costs them next to nothing, and gives a class of 1% three times the points."""
MAX_CLASSES = 256
_TILE = 1024


def allocate(areas: np.ndarray, drawn: np.ndarray, room: np.ndarray, count: int) -> np.ndarray:
    """How many of `count` new points each class gets, which has `drawn` and can take `room`."""
    claims, total = areas**_POWER, drawn.copy()
    for _ in range(count):
        # Sainte-Laguë's rule for seats: the next goes to the largest claim for each one held.
        priority = np.where(total < FEWEST_POINTS, np.inf, claims / (total + 0.5))
        if (open_ := (total < room) & (areas > 0)).any():
            total[np.where(open_, priority, -1).argmax()] += 1
    return total - drawn


def spread(
    areas: np.ndarray, counts: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's image and class, and how far it lies through that class's area in the image.

    `areas` is shaped (images, classes). A class's area is cut into equal parts, image after image,
    and each part gets one point. So all spots are equally likely, and the images are met evenly.
    """
    classes = np.repeat(np.arange(len(counts)), counts)
    images, fractions = np.empty(len(classes), int), np.empty(len(classes))
    for k in np.flatnonzero(counts):
        along = (np.arange(counts[k]) + random.random(counts[k])) / counts[k]
        images[classes == k], fractions[classes == k] = _divide(areas[:, k], along)
    return images, classes, fractions


class ClassMap:
    """A map of classes, with 0 for no data, that is read tile by tile."""

    def __init__(
        self,
        source: Source,
        name: str = "the map",
        pixel_areas: PixelAreas | None = None,
        *,
        strip: int = 0,
    ) -> None:
        """`strip` is the width that the source decodes in one go, however little is read."""
        self._source, self._name, self._pixel_areas = source, name, pixel_areas
        width = max(strip, _TILE)
        rows, columns = (
            [slice(start, min(start + step, side)) for start in range(0, side, step)]
            for side, step in zip(source.shape, (max(_TILE**2 // width, 64), width), strict=True)
        )
        self._tiles = list(product(rows, columns))

    def sizes(self, *, weighted: bool = True) -> np.ndarray:
        """Each class's pixels, or its area where pixels differ in that, shaped (tiles, classes)."""
        sizes = []
        for tile in self._tiles:
            areas = self._pixel_areas.read(tile).ravel() if weighted and self._pixel_areas else None
            sizes.append(np.bincount(self._read(tile).ravel().astype(int), areas))
        most = max(map(len, sizes))
        return np.array([np.pad(each, (0, most - len(each))) for each in sizes])

    def locate(self, classes: np.ndarray, fractions: np.ndarray) -> np.ndarray:
        """The rows and columns of the points that `spread` gave for this image."""
        sizes, tiles, within = self.sizes(), np.empty(len(classes), int), np.empty(len(classes))
        for k in np.unique(classes):
            tiles[classes == k], within[classes == k] = _divide(
                sizes[:, k], fractions[classes == k]
            )
        points = np.empty((len(classes), 2), int)
        for index in np.unique(tiles):
            tile = self._tiles[index]
            values = self._read(tile)
            areas = self._pixel_areas.read(tile) if self._pixel_areas else np.ones(values.shape)
            for k in np.unique(classes[tiles == index]):
                chosen, own = (tiles == index) & (classes == k), np.flatnonzero(values == k)
                pixels = own[_divide(areas.ravel()[own], within[chosen])[0]]
                rows, columns = np.unravel_index(pixels, values.shape)
                points[chosen] = np.c_[rows + tile[0].start, columns + tile[1].start]
        return points

    def at(self, row: int, column: int) -> int:
        return int(self._read((slice(row, row + 1), slice(column, column + 1)))[0, 0])

    def _read(self, window: Window) -> np.ndarray:
        values = self._source.read(window)[0]
        if (
            values.ndim != 2
            or values.dtype.kind not in "ui"
            or values.min() < 0
            or values.max() > MAX_CLASSES
        ):
            raise InputError(
                f"{self._name} holds other values than classes from 0 to {MAX_CLASSES}."
            )
        return values


def _divide(sizes: np.ndarray, fractions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With parts of these sizes laid end to end: the part at each fraction, and how far into it."""
    ends = np.cumsum(sizes, dtype=float)
    places = np.clip(fractions * ends[-1], 0, np.nextafter(ends[-1], 0))
    parts = np.searchsorted(ends, places, side="right")
    return parts, 1 - (ends[parts] - places) / sizes[parts]
