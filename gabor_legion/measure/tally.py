"""The size, place, shape and mean value of each region, added up tile by tile.

Coordinates start at the outer corner of the first pixel, whose centre is (0.5, 0.5).
"""

from functools import lru_cache

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.arrays.sources import Window
from gabor_legion.measure.ground import Ground, PixelAreas
from gabor_legion.measure.margins import OUTSIDE, Margins
from gabor_legion.measure.measurements import (
    Columns,
    Measurements,
    band_headings,
    equivalent_diameter,
)
from gabor_legion.result import Regions

# Test lines for Crofton's formula, as (down, right) steps in the order of their angles.
# With eight, a straight border at any angle is measured to within 1.5%.
_STEPS = np.array([(0, 1), (1, 2), (1, 1), (2, 1), (1, 0), (2, -1), (1, -1), (1, -2)])
_REACH = int(_STEPS.max())
_NO_DATA = OUTSIDE - 1

# The places in a region's row of sums. Each but the first holds x, and the next place y.
_PIXELS, _TWICE_MOMENT, _START, _END, _ALONG_FRAME, _SUMS = 0, 1, 3, 5, 7, 9


class Tally:
    """Sums over the tiles of one label map, so that any tiling gives the same result."""

    def __init__(
        self,
        regions: Regions,
        shape: tuple[int, int],
        *,
        pixel_size: tuple[float, float] | None = None,
        unit: str | None = None,
        ground: Ground | None = None,
    ) -> None:
        """`ground` is given for a map on which `pixel_size` holds only at the centre."""
        self._ground, self._areas = ground, PixelAreas(ground, shape) if ground else None
        self._regions, self._shape = regions, shape
        self._pixel_size = pixel_size or (1.0, 1.0)
        self._unit = unit if pixel_size and unit else "px"
        self._margins = Margins(shape, _REACH)
        count = len(regions.texture)
        self._sums = np.zeros((count, _SUMS), np.int64)
        self._sums[:, _START:_END] = max(shape)
        self._crossings = np.zeros((count, len(_STEPS)), np.int64)
        self._beside_no_data = np.zeros(count, bool)
        # A column for each band, and on such a map one more for the area.
        self._value_sums = np.zeros((count, 0))

    def add(
        self, window: Window, labels: np.ndarray, pixels: np.ndarray, mask: np.ndarray | None = None
    ) -> None:
        """Count one tile, with what `Source.read` gives for it. Tiles come in row-major order."""
        if labels.max() >= len(self._sums) or labels.shape != pixels.shape[:2]:
            raise ValueError("the labels do not belong to these regions and pixels.")
        values = np.dstack([pixels, self._areas.read(window)]) if self._areas else pixels
        values = np.require(np.atleast_3d(values), np.result_type(values, np.float32), ["C", "W"])
        if not self._value_sums.size:
            self._value_sums = np.zeros((len(self._sums), values.shape[2]))
        if mask is not None:
            labels = np.where(mask, labels, np.int32(_NO_DATA))
        block = self._margins.extend(window, labels)
        corner = window[0].start, window[1].start
        _add_runs(block, values, *corner, *self._shape, self._sums, self._value_sums)
        _add_crossings(block, self._crossings, self._beside_no_data)

    def result(
        self,
        name: str,
        summary: dict[str, float],
        *,
        by: str | None = None,
        doubt: float | None = None,
    ) -> Measurements:
        """The measurements, once every tile has been added."""
        regions = self._columns(np.flatnonzero(self._sums[:, _PIXELS]))
        sizes = np.bincount(regions["class"], regions["area" if self._ground else "pixels"])
        shares = sizes / (sizes.sum() or 1)
        return Measurements(
            name=name,
            shape=self._shape,
            pixel_size=self._pixel_size,
            unit=self._unit,
            pixels=int(regions["pixels"].sum()),
            area=float(regions["area"].sum()),
            region_count=len(regions["label"]),
            shares={k: float(shares[k]) for k in np.unique(regions["class"]).tolist()},
            summary=summary,
            bands=self._value_sums.shape[1] - bool(self._ground),
            by=by,
            doubt=None if doubt is None else round(float(doubt), 4),
            regions=regions,
        )

    def _columns(self, labels: np.ndarray) -> Columns:
        sums, size = self._sums[labels].T, np.array(self._pixel_size)[:, None]
        moments, starts, ends, along_frame = sums[_TWICE_MOMENT:].reshape(4, 2, -1)
        pixels, values = sums[_PIXELS].copy(), self._value_sums[labels].T
        centres = moments / (2 * pixels)
        with np.errstate(divide="ignore", invalid="ignore"):  # Off the globe the scale is zero.
            if self._ground:
                area, values = values[-1], values[:-1]
                sides, weights = _lengths(self._ground(*centres))
            else:
                area, (sides, weights) = pixels * size.prod(), _even_lengths(*self._pixel_size)
            borders = np.einsum("...k,...k", self._crossings[labels], weights)
            orientation, wavelength = self._waves(labels, *sides)
        centroid, box, extent = centres * size, starts * size, (ends - starts) * sides
        return {
            "label": labels,
            "class": self._regions.texture[labels].astype(np.int64),
            "pixels": pixels,
            "area": area,
            "centroid_x": centroid[0],
            "centroid_y": centroid[1],
            "box_x": box[0],
            "box_y": box[1],
            "box_width": extent[0],
            "box_height": extent[1],
            "perimeter": borders + (sides * along_frame).sum(axis=0),
            "orientation": orientation,
            "wavelength": wavelength,
            "confidence": self._regions.confidence[labels].astype(float).round(3),
            "equivalent_diameter": equivalent_diameter(area),
            "touches_edge": 1 * (along_frame.any(axis=0) | self._beside_no_data[labels]),
            **dict(zip(band_headings(len(values)), values / pixels, strict=True)),
        }

    def _waves(
        self, labels: np.ndarray, width: np.ndarray, height: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Orientation and wavelength on the specimen, where pixels need not be square."""
        angle = np.radians(self._regions.orientation[labels].astype(float))
        across, up = np.cos(angle) / width, np.sin(angle) / height
        orientation = np.degrees(np.arctan2(up, across)).round(1) % 180
        wavelength = self._regions.wavelength[labels].astype(float).round(2)
        return orientation, wavelength / np.hypot(across, up)


def _lengths(scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The width and height of a pixel at each region, and the length that each crossing adds."""
    return np.linalg.norm(scale, axis=1).T, _crofton_weights(scale)


@lru_cache(maxsize=1)
def _even_lengths(width: float, height: float) -> tuple[np.ndarray, np.ndarray]:
    return _lengths(np.diag([width, height])[None])


def _crofton_weights(scale: np.ndarray) -> np.ndarray:
    """Crofton: length = 1/2 of the sum of crossings * line spacing * angle covered.

    Counting pixel edges instead would make a circle 27% too long. `scale` is shaped
    (regions, 2, 2), and takes a step in pixels to a step on the specimen.
    """
    east, north = np.moveaxis(scale @ _STEPS[:, ::-1].T, 1, 0)
    steps = east + 1j * north
    gaps = np.abs(np.angle(np.c_[steps[:, 1:], -steps[:, :1]] / steps))
    angles = (gaps + np.roll(gaps, 1, axis=1)) / 2
    spacings = np.abs(np.linalg.det(scale))[:, None] / np.abs(steps)
    return angles * spacings / 2


@kernel
def _add_runs(
    block: np.ndarray,
    values: np.ndarray,
    top: int,
    left: int,
    height: int,
    width: int,
    sums: np.ndarray,
    value_sums: np.ndarray,
) -> None:
    """Area, moments, box and values, from the stretches of one label along each row."""
    rows, columns, bands = values.shape
    for row in range(rows):
        line, y, first = block[row + _REACH, _REACH:], top + row, 0
        for stop in range(1, columns + 1):
            label = line[first]
            if stop < columns and line[stop] == label:
                continue
            if label > 0:
                own, x, length = sums[label], left + first, stop - first
                own[_PIXELS] += length
                for axis, (start, end) in enumerate(((x, x + length), (y, y + 1))):
                    own[_TWICE_MOMENT + axis] += length * (start + end)
                    own[_START + axis] = min(own[_START + axis], start)
                    own[_END + axis] = max(own[_END + axis], end)
                own[_ALONG_FRAME] += length * ((y == 0) + (y + 1 == height))
                own[_ALONG_FRAME + 1] += (x == 0) + (x + length == width)
                for band in range(bands):
                    total = 0.0
                    for column in range(first, stop):
                        total += values[row, column, band]
                    value_sums[label, band] += total
            first = stop


@kernel
def _add_crossings(block: np.ndarray, crossings: np.ndarray, beside_no_data: np.ndarray) -> None:
    """Count the steps that change label, each in the tile that holds its far corner."""
    columns = block.shape[1] - _REACH
    is_mixed = np.empty(columns, np.bool_)
    for top in range(len(block) - _REACH):
        # All steps with one far corner lie in one square, and most squares hold a single label.
        is_mixed[:] = False
        for down in range(_REACH + 1):
            line = block[top + down]
            for left in range(columns):
                for right in range(_REACH + 1):
                    is_mixed[left] |= line[left + right] != block[top, left]
        for left in range(columns):
            for step in range(len(_STEPS) if is_mixed[left] else 0):
                down, right = _STEPS[step, 0], _STEPS[step, 1]
                one = block[top + _REACH - down, left + _REACH - max(right, 0)]
                other = block[top + _REACH, left + _REACH - max(-right, 0)]
                if one == other or OUTSIDE in (one, other):
                    continue
                crossings[max(one, 0), step] += 1
                crossings[max(other, 0), step] += 1
                if min(one, other) == _NO_DATA and down + abs(right) == 1:
                    beside_no_data[max(one, other)] = True
