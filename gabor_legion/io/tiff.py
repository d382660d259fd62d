"""Which pictures a TIFF file holds: its pages and channels, without thumbnails and overviews."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import TiffFile, TiffPage, TiffPageSeries

from gabor_legion.errors import InputError
from gabor_legion.io import tiff_metadata
from gabor_legion.io.arrays import has_bands_last
from gabor_legion.io.page import Page, damaged
from gabor_legion.io.tiff_pixels import Plane, TiffCube, TiffRaster

_BAND_AXES = "CE"  # tifffile's letters for channel and wavelength
_SLIDE_EXTRAS = {"thumbnail", "label", "macro"}
_THUMBNAIL_SIDE = 256


@dataclass(frozen=True)
class _Picture:
    header: TiffPage
    planes: tuple[Plane, ...]
    series: int = 0


def open_tiff(path: Path) -> list[Page]:
    """A page for each picture, with its channels as bands."""
    # The other files of an OME data set are inputs in their own right.
    with TiffFile(path, _multifile=False) as tiff:
        _check_whole(path, tiff)
        if _is_cube(tiff.series[0]):
            rows, cols, bands = tiff.series[0].shape
            return [Page.of(path, TiffCube((rows, cols, bands), tiff.series[0].dtype.itemsize))]
        described = tiff.series[0].kind not in ("generic", "uniform")
        pictures = list(_described_pictures(tiff) if described else _plain_pictures(tiff))
        pictures = _without_previews(pictures)
        transparency = _transparency(tiff) if len(pictures) == 1 else None
        # A stack's pages share one header, which is worth parsing once.
        firsts = {picture.header.offset: picture for picture in pictures}
        models = {offset: _page(path, tiff, picture) for offset, picture in firsts.items()}
        return [
            replace(page, raster=replace(raster, planes=picture.planes, transparency=transparency))
            for picture in pictures
            for page, raster in [models[picture.header.offset]]
        ]


def _page(path: Path, tiff: TiffFile, picture: _Picture) -> tuple[Page, TiffRaster]:
    header = picture.header
    if header.dtype is None or header.dtype.kind not in "buif":
        raise InputError(f"{path}: values of type {header.dtype} are not supported.")
    if len(header.dataoffsets) < math.prod(header.chunked):
        raise damaged(path, "the header promises more pixels than the file holds")
    raster = TiffRaster.of(header, picture.planes)
    georeference = tiff_metadata.georeference(header)
    # Map programs ignore the orientation tag.
    page = Page.of(path, raster, None if georeference else header.tags.valueof("Orientation"))
    size = tiff_metadata.pixel_size(tiff, header, picture.series, georeference)
    if size and page.orientation > 4:
        size = replace(size, x=size.y, y=size.x)
    caption = tiff_metadata.caption_row(tiff, header)
    return replace(page, pixel_size=size, georeference=georeference, caption_row=caption), raster


def _check_whole(path: Path, tiff: TiffFile) -> None:
    """Refuse a file that ends before its last page; tifffile would show the pages before it."""
    count, file = len(tiff.pages), tiff.filehandle
    if not count:
        raise damaged(path, "it holds no picture")
    file.seek(tiff.pages.next_page_offset or 0)
    (following,) = struct.unpack(tiff.tiff.offsetformat, file.read(tiff.tiff.offsetsize))
    if following >= file.size:
        raise damaged(path, f"it ends after page {count}")


def _is_cube(series: TiffPageSeries) -> bool:
    """Whether this is a (rows, columns, bands) array that was saved with each row as a page."""
    unnamed = series.kind == "shaped" and series.axes == "QYX"
    return unnamed and series.shape[2] < series.shape[0] and has_bands_last(series.shape)


def _plain_pictures(tiff: TiffFile) -> Iterator[_Picture]:
    """The pages of a file that says nothing of how they belong together."""
    levels = (level.keyframe for series in tiff.series for level in series.levels[1:])
    overviews = {header.offset for header in levels if header.is_tiled}
    for page in tiff.pages:
        if page.offset not in overviews:
            yield from _split(page.aspage(), [[Plane(page.offset)]])


def _described_pictures(tiff: TiffFile) -> Iterator[_Picture]:
    """The pages of a file with named axes, such as OME-TIFF or an ImageJ hyperstack."""
    for number, series in enumerate(tiff.series):
        if series.kind != "shaped" and series.name.lower() in _SLIDE_EXTRAS and number:
            continue
        planes = _planes(series)
        indices = np.arange(len(planes)).reshape(_outer_shape(series, len(planes)))
        band_axes = [axis for axis in range(indices.ndim) if series.axes[axis] in _BAND_AXES]
        bands = math.prod(indices.shape[axis] for axis in band_axes)
        grouped = np.moveaxis(indices, band_axes, range(-len(band_axes), 0)).reshape(-1, bands)
        groups = [[plane for index in group if (plane := planes[index])] for group in grouped]
        yield from _split(series.keyframe, [group for group in groups if group], number)


def _planes(series: TiffPageSeries) -> list[Plane | None]:
    header = series.keyframe
    if series.dataoffset is None:
        return [None if page is None else Plane(page.offset) for page in series]
    # Past 4 GB, ImageJ writes one header and then every page's values.
    count = series.size // header.size
    return [Plane(header.offset, shift=index * header.nbytes) for index in range(count)]


def _outer_shape(series: TiffPageSeries, planes: int) -> tuple[int, ...]:
    """The leading axes of a series, which run across its planes and not within one."""
    leading = (series.shape[:count] for count in range(series.ndim + 1))
    return next(shape for shape in leading if math.prod(shape) == planes)


def _split(header: TiffPage, groups: list[list[Plane]], series: int = 0) -> Iterator[_Picture]:
    """A picture for each group of planes, and for each slice if the page is a volume."""
    for group in groups:
        for depth in range(header.imagedepth):
            yield _Picture(header, tuple(plane._replace(depth=depth) for plane in group), series)


def _without_previews(pictures: list[_Picture]) -> list[_Picture]:
    pictures = [picture for picture in pictures if not picture.header.is_mask]
    pictures = [picture for picture in pictures if not picture.header.is_reduced] or pictures
    largest = max((_size(picture.header) for picture in pictures), key=math.prod)
    return [picture for picture in pictures if not _is_thumbnail(_size(picture.header), largest)]


def _is_thumbnail(size: tuple[int, int], largest: tuple[int, int]) -> bool:
    """Many instruments do not flag theirs: a small copy of the same shape, a quarter or less."""
    shrink = largest[0] / size[0], largest[1] / size[1]
    return max(size) <= _THUMBNAIL_SIDE and min(shrink) > 3.9 and math.isclose(*shrink, rel_tol=0.1)


def _transparency(tiff: TiffFile) -> Plane | None:
    """The mask that GDAL stores as a page of its own."""
    masks = (series.keyframe for series in tiff.series if series.keyframe.is_mask)
    full = (mask for mask in masks if _size(mask) == _size(tiff.pages.first))
    return next((Plane(mask.offset) for mask in full), None)


def _size(header: Any) -> tuple[int, int]:
    return header.imagelength, header.imagewidth
