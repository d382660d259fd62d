"""Where an image lies on the map, and how large its pixels are on the ground.

rasterio and pyproj take a while to import, so only the methods that need them do it.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from gabor_legion.errors import InputError
from gabor_legion.io.calibration import PixelSize

LONGITUDE_LATITUDE = "OGC:CRS84"

_TOLERANCE = 0.003
"""A pixel size that is this near the truth everywhere is kept, so UTM's 10 m stay 10 m."""


@dataclass(frozen=True, slots=True)
class Georeference:
    """Points are rows of (x, y). Those of pixels count from the outer corner of the first."""

    crs: str | None
    """The coordinate system as WKT, if the file names one."""
    transform: tuple[float, ...] | None = None
    """(a, b, c, d, e, f), with x = a column + b row + c and y = d column + e row + f."""
    control_points: tuple[tuple[float, ...], ...] = ()
    """(row, column, x, y, z) of each, for an image without a transform."""
    rpcs: Any = None
    """A satellite's camera model, as rasterio's rational polynomial coefficients."""

    @property
    def authority(self) -> tuple[str, str] | None:
        """The code of the coordinate system, such as ("EPSG", "32633"), if it has one."""
        return _authority(self.crs) if self.crs else None

    @property
    def is_on_earth(self) -> bool:
        """False for a site's own grid, for another planet, and if no system is named."""
        with suppress(InputError):
            return self.crs is not None and bool(_transformer(self.crs, LONGITUDE_LATITUDE))
        return False

    def to_map(self, pixels: np.ndarray, crs: str | None = None) -> np.ndarray:
        """The points in the image's own coordinate system, or in `crs`."""
        if self.transform:
            matrix = np.reshape(self.transform, (2, 3))
            points = pixels @ matrix[:, :2].T + matrix[:, 2]
        else:
            with self._fitted() as fitted:
                at = fitted.xy(pixels[:, 1], pixels[:, 0], self._height(), offset="ul")
            points = np.column_stack(at)
        return _reprojected(points, self.crs, crs)

    def to_pixels(self, points: np.ndarray, crs: str | None = None) -> np.ndarray:
        """The inverse of `to_map`. Points that have no place in the system become NaN."""
        points = _reprojected(points, crs, self.crs)
        if self.transform:
            matrix = np.reshape(self.transform, (2, 3))
            return (points - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T
        with self._fitted() as fitted:
            rows, cols = fitted.rowcol(*points.T, self._height(), op=np.positive)
        return np.column_stack([cols, rows])

    def reduced(self, shape: tuple[int, int], step: float) -> Self:
        """The place of a copy whose pixels are `step` times as wide."""
        if step == 1:
            return self
        if self.transform:
            a, b, c, d, e, f = self.transform
            return replace(
                self, transform=(a * step, b * step, c, d * step, e * step, f), rpcs=None
            )
        grid = _grid(shape)
        points = np.column_stack([grid[:, ::-1] / step, self.to_map(grid), np.zeros(len(grid))])
        return replace(self, control_points=tuple(map(tuple, points.tolist())), rpcs=None)

    def steps(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Metres on the ground at these pixels: [east, north] by [per column, per row].

        The determinant of each matrix is the pixel's area. Off the globe, all are zero.
        """
        system = _system(self.crs)
        globe, ellipsoid = system.geodetic_crs, system.get_geod()
        degrees = math.degrees(globe.axis_info[0].unit_conversion_factor)
        pixels = np.column_stack([np.ravel(x), np.ravel(y)])
        here, *ahead = (
            self.to_map(pixels + step, globe.to_wkt()).T * degrees
            for step in ((0, 0), (0.5, 0), (0, 0.5))
        )
        lines = [ellipsoid.inv(*here, *there) for there in ahead]
        bearings, _, lengths = np.moveaxis(np.reshape(lines, (2, 3, -1)), 0, -1)
        turns = np.radians(bearings)
        steps = 2 * lengths[:, np.newaxis] * np.stack([np.sin(turns), np.cos(turns)], axis=1)
        steps[~np.isfinite(steps).all(axis=(1, 2))] = 0
        return steps.reshape(*np.shape(x), 2, 2)

    def pixel_size(self, shape: tuple[int, int]) -> tuple[PixelSize | None, bool]:
        """A pixel on the ground at the centre, and whether it is the same all over the image."""
        if self.crs is None:
            return None, True
        nominal = self._nominal_size()
        if _system(self.crs).geodetic_crs is None:  # A site's own grid has no globe to lie on.
            return nominal, True
        steps = self.steps(*_grid(shape).T)
        areas = abs(np.linalg.det(steps))
        if not areas.any():
            return nominal, True
        middle = len(areas) // 2 if areas[len(areas) // 2] else areas.argmax()
        width = math.hypot(*steps[middle, :, 0])
        central = PixelSize(width, float(areas[middle]) / width, "m").to("m")
        found = np.column_stack([np.linalg.norm(steps, axis=1), areas])
        for size in filter(None, [nominal, central]):
            if np.allclose(found, (size.x, size.y, size.x * size.y), rtol=_TOLERANCE, atol=0):
                return size, True
        return central, False

    def _nominal_size(self) -> PixelSize | None:
        system = _system(self.crs)
        if self.transform is None or system.is_geographic or not system.axis_info:
            return None
        a, b, _, d, e, _ = self.transform
        metres = system.axis_info[0].unit_conversion_factor
        size = PixelSize(math.hypot(a, d) * metres, math.hypot(b, e) * metres, "m")
        return size.to("m") if size.is_valid else None

    def _fitted(self) -> Any:
        from rasterio.control import GroundControlPoint
        from rasterio.transform import GCPTransformer, RPCTransformer

        if self.control_points:
            return GCPTransformer([GroundControlPoint(*point) for point in self.control_points])
        return RPCTransformer(self.rpcs)

    def _height(self) -> float:
        return 0.0 if self.control_points else self.rpcs.height_off


def _grid(shape: tuple[int, int]) -> np.ndarray:
    """Five by five pixels' centres from corner to corner, with the image's centre in the middle."""
    y, x = np.meshgrid(*(np.linspace(0.5, side - 0.5, 5) for side in shape))
    return np.column_stack([x.ravel(), y.ravel()])


@lru_cache
def _system(crs: str) -> Any:
    from pyproj import CRS

    return CRS(crs).to_2d()


@lru_cache
def _authority(crs: str) -> tuple[str, str] | None:
    return _system(crs).to_authority()


@lru_cache
def _transformer(source: str, target: str) -> Any:
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(_system(source), _system(target), always_xy=True)
    except ProjError as error:
        raise InputError(f"its coordinates cannot be converted ({error}).") from error


def _reprojected(points: np.ndarray, source: str | None, target: str | None) -> np.ndarray:
    if source is None or target is None:
        return points
    # pyproj takes an array of one value for a scalar, at which older numpy warns.
    coordinates = points.T.tolist() if len(points) == 1 else points.T
    moved = np.column_stack(_transformer(source, target).transform(*coordinates))
    return np.where(np.isfinite(moved), moved, np.nan)
