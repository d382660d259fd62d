"""Which pictures a TIFF file holds: its pages and channels, without thumbnails and overviews."""

import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import TiffFile, TiffPage, TiffPageSeries

from gabor_legion.io.arrays import chosen_axes, has_bands_last, misfit
from gabor_legion.io.page import damaged
from gabor_legion.io.tiff_pixels import Plane

_BAND_AXES = "CES"  # tifffile's letters for channel, wavelength and sample
_SLIDE_EXTRA = re.compile(r"(thumbnail|label|macro|overview)( image)?", re.IGNORECASE)
_THUMBNAIL_SIDE = 256


@dataclass(frozen=True)
class Picture:
    """The planes that hold one picture's bands, and the header that they share."""

    header: TiffPage
    planes: tuple[Plane, ...]
    sample: int | None = None
    """Which sample of the planes it is, if their samples are the pages of a stack."""


def find_pictures(path: Path, tiff: TiffFile, axes: str | None) -> list[Picture]:
    """In the file's order. `axes` overrules the file's own."""
    is_described = axes or tiff.series[0].kind not in ("generic", "uniform")
    pictures = _described_pictures(path, tiff, axes) if is_described else _plain_pictures(tiff)
    return _without_previews(list(pictures))


def check_whole(path: Path, tiff: TiffFile) -> None:
    """Refuse a file that ends before its last page; tifffile would show the pages before it."""
    count, file = len(tiff.pages), tiff.filehandle
    if not count:
        raise damaged(path, "it holds no picture")
    file.seek(tiff.pages.next_page_offset or 0)
    (following,) = struct.unpack(tiff.tiff.offsetformat, file.read(tiff.tiff.offsetsize))
    if following >= file.size:
        raise damaged(path, f"it ends after page {count}")


def is_cube(series: TiffPageSeries, axes: str | None) -> bool:
    """Whether this is a (rows, columns, bands) array that was saved with each row as a page."""
    if axes:
        return axes == "YXC" and series.axes[1:] == "YX" and series.axes[0] != "S"
    unnamed = series.kind == "shaped" and series.axes == "QYX"
    return unnamed and series.shape[2] < series.shape[0] and has_bands_last(series.shape)


def slide_extras(tiff: TiffFile) -> tuple[str, ...]:
    """The photographs that are passed over, in words for the user."""
    names = (series.name.lower() for series in tiff.series if _is_slide_extra(tiff, series))
    return tuple(f"its {name.removesuffix(' image')} image" for name in names)


def _is_slide_extra(tiff: TiffFile, series: TiffPageSeries) -> bool:
    """Whether this is a scanner's photograph of the slide or of its label."""
    is_named = series.kind != "shaped" and _SLIDE_EXTRA.fullmatch(series.name)
    return bool(is_named) and series is not tiff.series[0]


def _plain_pictures(tiff: TiffFile) -> Iterator[Picture]:
    """The pages of a file that says nothing of how they belong together."""
    levels = (level.keyframe for series in tiff.series for level in series.levels[1:])
    overviews = {header.offset for header in levels if header.is_tiled}
    for page in tiff.pages:
        if page.offset not in overviews:
            yield from _split(page.aspage(), [[Plane(page.offset)]])


def _described_pictures(path: Path, tiff: TiffFile, asked: str | None) -> Iterator[Picture]:
    """The pages of a file with named axes, such as OME-TIFF or an ImageJ hyperstack."""
    for series in tiff.series:
        if _is_slide_extra(tiff, series):
            continue
        axes = chosen_axes(path, series.axes, series.shape, asked)
        if axes.find("YX") != series.axes.find("YX"):
            raise misfit(path, series.axes, series.shape, axes)
        planes = _planes(series)
        indices = np.arange(len(planes)).reshape(_outer_shape(series, len(planes)))
        band_axes = [axis for axis in range(indices.ndim) if axes[axis] in _BAND_AXES]
        bands = math.prod(indices.shape[axis] for axis in band_axes)
        grouped = np.moveaxis(indices, band_axes, range(-len(band_axes), 0)).reshape(-1, bands)
        groups = [[plane for index in group if (plane := planes[index])] for group in grouped]
        pictures = _split(series.keyframe, [group for group in groups if group])
        if "S" in series.axes and axes[series.axes.index("S")] not in _BAND_AXES:
            samples = range(series.keyframe.samplesperpixel)
            pictures = (replace(each, sample=sample) for each in pictures for sample in samples)
        yield from pictures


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


def _split(header: TiffPage, groups: list[list[Plane]]) -> Iterator[Picture]:
    """A picture for each group of planes, and for each slice if the page is a volume."""
    for group in groups:
        for depth in range(header.imagedepth):
            yield Picture(header, tuple(plane._replace(depth=depth) for plane in group))


def _without_previews(pictures: list[Picture]) -> list[Picture]:
    pictures = [picture for picture in pictures if not picture.header.is_mask]
    pictures = [picture for picture in pictures if not picture.header.is_reduced] or pictures
    largest = max((_size(picture.header) for picture in pictures), key=math.prod)
    return [picture for picture in pictures if not _is_thumbnail(_size(picture.header), largest)]


def _is_thumbnail(size: tuple[int, int], largest: tuple[int, int]) -> bool:
    """Many instruments do not flag theirs: a small copy of the same shape, a quarter or less."""
    shrink = largest[0] / size[0], largest[1] / size[1]
    return max(size) <= _THUMBNAIL_SIDE and min(shrink) > 3.9 and math.isclose(*shrink, rel_tol=0.1)


def internal_mask(tiff: TiffFile) -> Plane | None:
    """The mask that GDAL stores as a page of its own."""
    masks = (series.keyframe for series in tiff.series if series.keyframe.is_mask)
    full = (mask for mask in masks if _size(mask) == _size(tiff.pages.first))
    return next((Plane(mask.offset) for mask in full), None)


def _size(header: Any) -> tuple[int, int]:
    return header.imagelength, header.imagewidth
