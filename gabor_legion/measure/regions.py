"""The size, place and shape of each region, added up tile by tile.

Coordinates start at the outer corner of the first pixel, whose centre is (0.5, 0.5).
"""

from collections.abc import Iterator

import msgspec
import numpy as np

from gabor_legion.arrays.sources import Window
from gabor_legion.measure.margins import OUTSIDE, Margins
from gabor_legion.result import Regions

REGION_COLUMNS = (
    "label",
    "class",
    "pixels",
    "area",
    "centroid_x",
    "centroid_y",
    "box_x",
    "box_y",
    "box_width",
    "box_height",
    "perimeter",
    "orientation",
    "wavelength",
    "confidence",
)

# Test lines for Crofton's formula, as (down, right) steps in the order of their angles.
# With eight, a straight border at any angle is measured to within 1.5%.
_STEPS = np.array([(0, 1), (1, 2), (1, 1), (2, 1), (1, 0), (2, -1), (1, -1), (1, -2)])
_REACH = int(_STEPS.max())


class Measurements(msgspec.Struct, frozen=True):
    """Everything that the tables and the report say about one image."""

    name: str
    shape: tuple[int, int]
    pixel_size: tuple[float, float]
    """A pixel's width and height in `unit`."""
    unit: str
    shares: dict[int, float]
    """Each class's fraction of the labelled area, in the order of the classes."""
    summary: dict[str, float]
    regions: dict[str, list[int | float | None]]
    """A list for each of REGION_COLUMNS; None where a value is not known."""

    @property
    def region_count(self) -> int:
        return len(self.regions["label"])

    def rows(self) -> Iterator[tuple]:
        """A tuple of REGION_COLUMNS for each region."""
        return zip(*(self.regions[column] for column in REGION_COLUMNS), strict=True)


class Tally:
    """Integer sums over the tiles of one label map, so that any tiling gives the same result."""

    def __init__(
        self,
        regions: Regions,
        shape: tuple[int, int],
        *,
        pixel_size: tuple[float, float] | None = None,
        unit: str | None = None,
    ) -> None:
        self._regions, self._shape = regions, shape
        self._pixel_size = pixel_size or (1.0, 1.0)
        self._unit = unit if pixel_size and unit else "px"
        self._margins = Margins(shape, _REACH)
        count = len(regions.texture)
        self._pixels = np.zeros(count, np.int64)
        self._crossings = np.zeros((len(_STEPS), count), np.int64)
        # These hold x, then y.
        self._twice_moments = np.zeros((2, count), np.int64)
        self._starts = np.full((2, count), max(shape), np.int64)
        self._ends = np.zeros((2, count), np.int64)
        self._along_frame = np.zeros((2, count), np.int64)

    def add(self, window: Window, labels: np.ndarray) -> None:
        """Count one tile. Tiles come in row-major order."""
        self._add_runs(window, labels)
        self._add_crossings(self._margins.extend(window, labels))

    def result(self, name: str, summary: dict[str, float]) -> Measurements:
        """The measurements, once every tile has been added."""
        labels = np.flatnonzero(self._pixels[1:]) + 1
        size = np.array(self._pixel_size)[:, None]
        pixels, classes = self._pixels[labels], self._regions.texture[labels]
        starts, ends = self._starts[:, labels], self._ends[:, labels]
        columns = (
            labels,
            classes,
            pixels,
            pixels * size.prod(),
            *(self._twice_moments[:, labels] / (2 * pixels) * size),
            *(starts * size),
            *((ends - starts) * size),
            self._perimeters()[labels],
            *self._waves(labels),
            self._regions.confidence[labels].astype(float).round(3),
        )
        class_pixels = np.bincount(classes, pixels)
        return Measurements(
            name=name,
            shape=self._shape,
            pixel_size=self._pixel_size,
            unit=self._unit,
            shares={int(k): float(class_pixels[k] / pixels.sum()) for k in np.unique(classes)},
            summary=summary,
            regions={
                key: np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
                for key, values in zip(REGION_COLUMNS, columns, strict=True)
            },
        )

    def _add_runs(self, window: Window, labels: np.ndarray) -> None:
        """Area, moments and box, from the stretches of one label along each row."""
        begins = np.ones(labels.shape, bool)
        begins[:, 1:] = labels[:, 1:] != labels[:, :-1]
        first = np.flatnonzero(begins)
        length = np.diff(first, append=labels.size)
        row, column = np.divmod(first, labels.shape[1])
        label = labels[row, column]
        x, y = column + window[1].start, row + window[0].start
        np.add.at(self._pixels, label, length)
        for axis, (start, end) in enumerate([(x, x + length), (y, y + 1)]):
            np.add.at(self._twice_moments[axis], label, length * (start + end))
            np.minimum.at(self._starts[axis], label, start)
            np.maximum.at(self._ends[axis], label, end)
        height, width = self._shape
        np.add.at(self._along_frame[0], label, length * (y == 0) + length * (y + 1 == height))
        np.add.at(self._along_frame[1], label, 1 * (x == 0) + (x + length == width))

    def _add_crossings(self, block: np.ndarray) -> None:
        """Count the steps that change label, each in the tile that holds its far corner."""

        def shifted(up: int, left: int) -> np.ndarray:
            return block[_REACH - up : len(block) - up, _REACH - left : block.shape[1] - left]

        for crossings, (down, right) in zip(self._crossings, _STEPS, strict=True):
            here, there = shifted(down, max(right, 0)), shifted(0, max(-right, 0))
            differ = np.divmod(np.flatnonzero(here != there), here.shape[1])
            ends = np.stack([here[differ], there[differ]])
            np.add.at(crossings, ends[:, (ends != OUTSIDE).all(axis=0)].ravel(), 1)

    def _perimeters(self) -> np.ndarray:
        """Crofton: length = 1/2 of the sum of crossings * line spacing * angle covered.

        Counting pixel edges instead would make a circle 27% too long.
        """
        width, height = self._pixel_size
        dy, dx = _STEPS[:, 0] * height, _STEPS[:, 1] * width
        gaps = np.diff(np.arctan2(dy, dx), append=np.pi)
        angles = (gaps + np.roll(gaps, 1)) / 2
        spacings = width * height / np.hypot(dy, dx)
        return (angles * spacings / 2) @ self._crossings + self._pixel_size @ self._along_frame

    def _waves(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Orientation and wavelength on the specimen, where pixels need not be square."""
        width, height = self._pixel_size
        angle = np.radians(self._regions.orientation[labels].astype(float))
        across, up = np.cos(angle) / width, np.sin(angle) / height
        orientation = np.degrees(np.arctan2(up, across)).round(1) % 180
        wavelength = self._regions.wavelength[labels].astype(float).round(2)
        return orientation, wavelength / np.hypot(across, up)
