"""Maps, through rasterio: their place, their side files, and the tags that keep outputs in place.

GDAL opens a mask or overview file with whichever of its drivers fits, and some drivers follow a
file to others or to the network. So GDAL gets one named driver, and no occasion to look for those.
"""

import io
import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import DATATYPE, TiffFile

from gabor_legion.arrays.sources import NO_DATA, Pixels, Window
from gabor_legion.errors import InputError
from gabor_legion.io.georeference import Georeference
from gabor_legion.io.page import Page, Raster, in_all_bands, intersect

TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 50844)
"""The TIFF tags that place an image: GeoTIFF's, and a satellite's camera model."""

DRIVERS = {"TIFF": "GTiff", "JPEG 2000": "JP2OpenJPEG", "WebP": "WEBP"} | {
    kind: kind for kind in ("PNG", "JPEG", "GIF", "BMP")
}
"""GDAL's driver for each format that can be a map."""

_CACHE_BYTES = 2**26


@dataclass(frozen=True, slots=True)
class _Masked:
    """A raster with the mask that GDAL keeps in a TIFF file beside it."""

    raster: Raster
    mask: Page
    shape: tuple[int, int, int]
    itemsize: int
    chunk: tuple[int, int]

    def read(self, path: Path, window: Window) -> Pixels:
        values, valid = self.raster.read(path, window)
        return values, intersect(valid, ~in_all_bands(self.mask.decode(window)[0] == 0))


def side_files(path: Path) -> tuple[Path, ...]:
    """The world file, projection file, .aux.xml and .msk that lie beside an image."""
    # This is asked of every input, and plain strings take half the time of paths.
    name, kind = str(path), path.suffix[1:].lower()
    beside = [f"{kind[:1]}{kind[-1:]}w", f"{kind}w", "wld", "prj"]
    stems = [*product([name.removesuffix(path.suffix)], beside), (name, "aux.xml"), (name, "msk")]
    found: list[str] = []
    for stem, end in stems:
        found += islice(filter(os.path.isfile, [f"{stem}.{end}", f"{stem}.{end.upper()}"]), 1)
    return tuple(map(Path, found))


def placed(pages: list[Page], kind: str, mask: Page | None) -> list[Page]:
    """The pages of one file, with what GDAL finds in it and beside it. `mask` is its .msk file."""
    path = pages[0].path
    sides = side_files(path)
    with _opened(path, DRIVERS[kind], GDAL_DISABLE_READDIR_ON_OPEN="TRUE") as dataset:
        place, nodata, shape = _georeference(dataset, sides), dataset.nodata, dataset.shape
    if mask and mask.shape != shape:
        raise InputError(f"{path}: its mask {mask.path.name} is of another size.")
    changes: dict[str, Any] = {"side_files": sides}
    if place:
        size, is_even = place.pixel_size(shape)
        # Map programs ignore a picture's orientation tag.
        changes |= {"georeference": place, "orientation": 1, "shape": shape}
        changes |= {"pixel_size": size, "ground": None if is_even else place.steps} if size else {}
    pages = [replace(page, **changes) if page.raster.shape[:2] == shape else page for page in pages]
    # The TIFF reader knows a value that is in the file itself.
    if nodata is not None and abs(nodata) < float(NO_DATA) and _declares_nodata(sides):
        pages = [page.without(nodata) for page in pages]
    return [_masked(page, mask) for page in pages] if mask else pages


def read_bands(path: Path, window: Window) -> np.ndarray:
    """A GeoTIFF's samples, shaped (rows, columns, bands)."""
    alone = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO"}
    with _opened(path, "GTiff", **alone) as dataset:
        if dataset.tags(ns="OVERVIEWS"):
            raise InputError(f"{path}: it refers to another file for its overviews. Save it anew.")
        return np.moveaxis(
            dataset.read(window=tuple((axis.start, axis.stop) for axis in window)), 0, 2
        )


def geotiff_tags(place: Georeference) -> list[tuple[Any, ...]]:
    """The tags that GDAL writes for a place, in the form that tifffile takes."""
    with TiffFile(io.BytesIO(_blank(place, "GTiff")[""])) as tiff:
        tags = [tag for tag in tiff.pages.first.tags if tag.code in TAGS]
        # tifffile writes text only if it is ASCII, but any bytes.
        return [
            (tag.code, tag.dtype, tag.count, tag.value.encode() if is_text else tag.value, False)
            for tag in tags
            for is_text in [tag.dtype == DATATYPE.ASCII]
        ]


def write_side_files(png: Path, place: Georeference, nodata: int | None = None) -> None:
    """A PNG cannot hold its place: that goes in a world file, and in GDAL's .aux.xml."""
    notes = ElementTree.fromstring(_blank(place, "PNG")[".aux.xml"])
    if nodata is not None:
        band = ElementTree.SubElement(notes, "PAMRasterBand", band="1")
        ElementTree.SubElement(band, "NoDataValue").text = str(nodata)
    Path(f"{png}.aux.xml").write_bytes(ElementTree.tostring(notes, "utf-8"))
    if place.transform:
        a, b, c, d, e, f = place.transform
        world = a, d, b, e, c + (a + b) / 2, f + (d + e) / 2
        png.with_suffix(".pgw").write_text("".join(f"{term}\n" for term in world))


@contextmanager
def _opened(path: Path, driver: str, **settings: str) -> Iterator[Any]:
    import rasterio

    with (
        rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, **settings),
        warnings.catch_warnings(action="ignore"),
        rasterio.open(path.absolute(), driver=driver) as dataset,
    ):
        yield dataset


def _georeference(dataset: Any, sides: tuple[Path, ...]) -> Georeference | None:
    from rasterio.crs import CRS

    points, points_crs = dataset.gcps
    crs = dataset.crs or points_crs
    # ArcGIS names the system of a world file in a .prj, which GDAL does not read for pictures.
    for file in sides:
        if not crs and not dataset.transform.is_identity and file.suffix.lower() == ".prj":
            crs = CRS.from_wkt(file.read_text("latin-1"))
    wkt = crs.to_wkt(version="WKT2_2019") if crs else None
    if not dataset.transform.is_identity and not dataset.transform.is_degenerate:
        return Georeference(wkt, tuple(dataset.transform)[:6], rpcs=dataset.rpcs)
    if len(points) >= 3:
        listed = tuple((each.row, each.col, each.x, each.y, each.z or 0.0) for each in points)
        return Georeference(wkt, control_points=listed, rpcs=dataset.rpcs)
    if dataset.rpcs:
        return Georeference(CRS.from_epsg(4326).to_wkt(), rpcs=dataset.rpcs)
    return None


def _declares_nodata(sides: tuple[Path, ...]) -> bool:
    return any(
        file.suffix.lower() == ".xml" and b"NoDataValue" in file.read_bytes() for file in sides
    )


def _masked(page: Page, mask: Page) -> Page:
    raster = page.raster
    masked = _Masked(raster, mask, raster.shape, raster.itemsize, raster.chunk)
    return replace(page, raster=masked, left_out=(*page.left_out, "what its .msk file masks"))


def _blank(place: Georeference, driver: str) -> dict[str, bytes]:
    """The files that GDAL writes for one pixel at this place, by what each adds to the name."""
    import rasterio
    from rasterio.control import GroundControlPoint

    where = {
        "crs": place.crs if place.transform or place.control_points else None,
        "transform": place.transform and rasterio.Affine(*place.transform),
        "gcps": [
            GroundControlPoint(*point, id=str(n)) for n, point in enumerate(place.control_points)
        ],
        "rpcs": place.rpcs,
    }
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        with rasterio.Env(GDAL_PAM_ENABLED="YES"):
            file = Path(folder, "pixel")
            rasterio.open(file, "w", driver, 1, 1, 1, dtype="uint8", **where).close()
        return {
            each.name.removeprefix(file.name): each.read_bytes() for each in file.parent.iterdir()
        }
