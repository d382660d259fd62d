"""Which pictures a TIFF file holds: its pages and channels, without thumbnails and overviews."""

import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffFileError, TiffPage, TiffPageSeries

from gabor_legion.errors import InputError
from gabor_legion.io import maps, tiff_metadata
from gabor_legion.io.arrays import chosen_axes, has_bands_last, misfit
from gabor_legion.io.page import Page, count_of, damaged, is_transparency, patches
from gabor_legion.io.tiff_pixels import Plane, TiffCube, TiffRaster

_BAND_AXES = "CES"  # tifffile's letters for channel, wavelength and sample
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_CONVERTED_BY_GDAL = (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB)
_SLIDE_EXTRA = re.compile(r"(thumbnail|label|macro|overview)( image)?", re.IGNORECASE)
_THUMBNAIL_SIDE = 256


@dataclass(frozen=True)
class _Picture:
    header: TiffPage
    planes: tuple[Plane, ...]
    sample: int | None = None


def open_tiff(path: Path, axes: str | None, raw: bool) -> list[Page]:
    """A page for each picture, with its channels as bands."""
    # The other files of an OME data set are inputs in their own right.
    with TiffFile(path, _multifile=False) as tiff:
        _check_whole(path, tiff)
        series = tiff.series[0]
        if _is_cube(series, axes):
            rows, cols, bands = series.shape
            return [Page.of(path, TiffCube((rows, cols, bands), series.dtype.itemsize))]
        is_described = axes or series.kind not in ("generic", "uniform")
        pictures = _described_pictures(path, tiff, axes) if is_described else _plain_pictures(tiff)
        is_map = bool(maps.side_files(path)) or any(
            tag in series.keyframe.tags for tag in maps.TAGS
        )
        pages = _pages(path, tiff, _without_previews(list(pictures)), is_map, raw, bool(axes))
        return maps.placed(pages, "TIFF", external_mask(path)) if is_map and not raw else pages


def external_mask(path: Path) -> Page | None:
    """The mask that GDAL keeps beside an image, in a TIFF file called .msk."""
    files = [file for file in maps.side_files(path) if file.suffix.lower() == ".msk"]
    try:
        return open_tiff(files[0], None, raw=True)[0] if files else None
    except TiffFileError as error:
        raise InputError(f"{path}: its mask {files[0].name} is not a TIFF file.") from error


def _pages(
    path: Path, tiff: TiffFile, pictures: list[_Picture], is_map: bool, raw: bool, has_axes: bool
) -> list[Page]:
    is_alone = len(pictures) == 1
    transparency = _transparency(tiff) if is_alone else None
    extras = [
        f"its {series.name.lower().removesuffix(' image')} image"
        for series in tiff.series
        if _is_slide_extra(tiff, series)
    ]
    # A stack's pages share one header, which is worth parsing once.
    models: dict[int, tuple[Page, TiffRaster]] = {}
    for picture in {picture.header.offset: picture for picture in pictures}.values():
        header = picture.header
        raster = replace(_raster(path, picture), transparency=transparency, is_raw=raw)
        is_plain = (
            is_alone and len(picture.planes) == 1 and header.offset == tiff.pages.first.offset
        )
        if is_map and is_plain and header.photometric not in _CONVERTED_BY_GDAL:
            raster = replace(raster, is_map=True)
        if not raw and not has_axes:
            raster = replace(raster, alpha=_alpha(path, header, raster))
        # Map programs ignore the orientation tag.
        page = Page.of(path, raster, None if is_map else header.tags.valueof("Orientation"))
        models[header.offset] = _annotated(page, raster, tiff, header, extras), raster
    return [
        replace(page, raster=replace(raster, planes=picture.planes, sample=picture.sample))
        for picture in pictures
        for page, raster in [models[picture.header.offset]]
    ]


def _raster(path: Path, picture: _Picture) -> TiffRaster:
    header = picture.header
    if header.dtype is None or header.dtype.kind not in "buif":
        raise InputError(f"{path}: values of type {header.dtype} are not supported.")
    if len(header.dataoffsets) < math.prod(header.chunked):
        raise damaged(path, "the header promises more pixels than the file holds")
    # GDAL leaves out the blocks that are cut off, as it does those of a sparse file.
    ends = map(sum, zip(header.dataoffsets, header.databytecounts, strict=False))
    if header.is_geotiff and max(ends) > header.parent.filehandle.size:
        raise damaged(path, "the file ends before its pixels do")
    raster = TiffRaster.of(header, picture.planes)
    if picture.sample is None:
        return raster
    return replace(raster, shape=(*raster.shape[:2], len(picture.planes)))


def _alpha(path: Path, header: TiffPage, raster: TiffRaster) -> int | None:
    """The sample that holds transparency. GDAL tags any fourth band so, even infrared."""
    kinds = enumerate(header.extrasamples, header.samplesperpixel - len(header.extrasamples))
    band = next((band for band, kind in kinds if kind in _ALPHAS), None)
    if band is None:
        return None
    stored = Page.of(path, replace(raster, is_raw=True))
    for count in 4, 16:  # Look closer if the first patches all miss the data.
        values = np.array([patch[..., band] for patch in patches(stored, count, 64)])
        if values.any():
            break
    return band if is_transparency(values) else None


def _annotated(
    page: Page, raster: TiffRaster, tiff: TiffFile, header: TiffPage, extras: list[str]
) -> Page:
    """The page with its pixel size, its information bar and its description."""
    size = tiff_metadata.pixel_size(tiff, header)
    if size and page.orientation > 4:
        size = replace(size, x=size.y, y=size.x)
    caption = None if raster.is_raw else tiff_metadata.caption_row(tiff, page)
    marker = header.tags.valueof("GDAL_NODATA")
    gaps = {
        "the information bar": caption,
        "transparent pixels": raster.alpha is not None or raster.transparency,
        f"the no-data value {marker}": marker,
    }
    if len(raster.planes) > 1:
        contents = f"{page.bands} channels of one picture (if they are a stack, give --axes ZYX)"
    elif header.photometric == PHOTOMETRIC.PALETTE:
        contents = "a palette's colours"
    else:
        contents = count_of(page.bands - (raster.alpha is not None), "band")
    left_out = (*extras, *filter(gaps.get, gaps))
    return replace(page, pixel_size=size, caption_row=caption, contents=contents, left_out=left_out)


def _check_whole(path: Path, tiff: TiffFile) -> None:
    """Refuse a file that ends before its last page; tifffile would show the pages before it."""
    count, file = len(tiff.pages), tiff.filehandle
    if not count:
        raise damaged(path, "it holds no picture")
    file.seek(tiff.pages.next_page_offset or 0)
    (following,) = struct.unpack(tiff.tiff.offsetformat, file.read(tiff.tiff.offsetsize))
    if following >= file.size:
        raise damaged(path, f"it ends after page {count}")


def _is_cube(series: TiffPageSeries, axes: str | None) -> bool:
    """Whether this is a (rows, columns, bands) array that was saved with each row as a page."""
    if axes:
        return axes == "YXC" and series.axes[1:] == "YX" and series.axes[0] != "S"
    unnamed = series.kind == "shaped" and series.axes == "QYX"
    return unnamed and series.shape[2] < series.shape[0] and has_bands_last(series.shape)


def _is_slide_extra(tiff: TiffFile, series: TiffPageSeries) -> bool:
    """Whether this is a scanner's photograph of the slide or of its label."""
    is_named = series.kind != "shaped" and _SLIDE_EXTRA.fullmatch(series.name)
    return bool(is_named) and series is not tiff.series[0]


def _plain_pictures(tiff: TiffFile) -> Iterator[_Picture]:
    """The pages of a file that says nothing of how they belong together."""
    levels = (level.keyframe for series in tiff.series for level in series.levels[1:])
    overviews = {header.offset for header in levels if header.is_tiled}
    for page in tiff.pages:
        if page.offset not in overviews:
            yield from _split(page.aspage(), [[Plane(page.offset)]])


def _described_pictures(path: Path, tiff: TiffFile, asked: str | None) -> Iterator[_Picture]:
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


def _split(header: TiffPage, groups: list[list[Plane]]) -> Iterator[_Picture]:
    """A picture for each group of planes, and for each slice if the page is a volume."""
    for group in groups:
        for depth in range(header.imagedepth):
            yield _Picture(header, tuple(plane._replace(depth=depth) for plane in group))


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
