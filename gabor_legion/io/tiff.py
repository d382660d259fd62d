"""The pages of a TIFF file: how each is decoded, and what the file says of it."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffFileError, TiffPage

from gabor_legion.errors import InputError
from gabor_legion.io import maps, tiff_layout, tiff_metadata
from gabor_legion.io.page import Page, Raster, count_of, damaged, is_transparency, patches
from gabor_legion.io.tiff_layout import Picture
from gabor_legion.io.tiff_pixels import TiffCube, TiffRaster, uncompressed

_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_CONVERTED_BY_GDAL = (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB)


def open_tiff(path: Path, axes: str | None, raw: bool) -> list[Page]:
    """A page for each picture, with its channels as bands."""
    # The other files of an OME data set are inputs in their own right.
    with TiffFile(path, _multifile=False) as tiff:
        tiff_layout.check_whole(path, tiff)
        series = tiff.series[0]
        if tiff_layout.is_cube(series, axes):
            rows, cols, bands = series.shape
            return [Page.of(path, TiffCube((rows, cols, bands), series.dtype.itemsize))]
        pictures = tiff_layout.find_pictures(path, tiff, axes)
        is_map = any(tag in series.keyframe.tags for tag in maps.TAGS) or bool(
            maps.side_files(path)
        )
        extras = tiff_layout.slide_extras(tiff)
        # A stack's pages share one header, which is worth parsing once.
        models: dict[int, tuple[Page, TiffRaster]] = {}
        for picture in {picture.header.offset: picture for picture in pictures}.values():
            header, raster = picture.header, _raster(path, picture, raw)
            if len(pictures) == 1:
                by_gdal = len(picture.planes) == 1 and _suits_gdal(header, is_map)
                raster = replace(
                    raster, transparency=tiff_layout.internal_mask(tiff), by_gdal=by_gdal
                )
            if not raw and "C" not in (axes or "") and picture.sample is None:
                raster = replace(raster, alpha=_alpha(path, header, raster))
            page = Page.of(path, raster, header.tags.valueof("Orientation"))
            models[header.offset] = _annotated(page, raster, header), raster
        pages = [
            replace(
                page, raster=_own_raster(path, picture, raster), left_out=extras + page.left_out
            )
            for picture in pictures
            for page, raster in [models[picture.header.offset]]
        ]
    return maps.placed(pages, "TIFF", external_mask(path)) if is_map and not raw else pages


def external_mask(path: Path) -> Page | None:
    """The mask that GDAL keeps beside an image, in a TIFF file called .msk."""
    files = [file for file in maps.side_files(path) if file.suffix.lower() == ".msk"]
    try:
        return open_tiff(files[0], None, raw=True)[0] if files else None
    except TiffFileError as error:
        raise InputError(f"{path}: its mask {files[0].name} is not a TIFF file.") from error


def _raster(path: Path, picture: Picture, raw: bool) -> TiffRaster:
    header = picture.header
    if header.dtype is None or header.dtype.kind not in "buif":
        raise InputError(f"{path}: values of type {header.dtype} are not supported.")
    if len(header.dataoffsets) < math.prod(header.chunked):
        raise damaged(path, "the header promises more pixels than the file holds")
    raster = replace(TiffRaster.of(header, picture.planes), is_raw=raw)
    if picture.sample is None:
        return raster
    return replace(raster, shape=(*raster.shape[:2], len(picture.planes)))


def _own_raster(path: Path, picture: Picture, model: TiffRaster) -> Raster:
    """Plain uncompressed values are read in place, which saves parsing the file again."""
    header, planes = picture.header, picture.planes
    raster = replace(model, planes=planes, sample=picture.sample)
    is_plain = (
        header.is_final
        and header.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
        and "GDAL_NODATA" not in header.tags
        and raster == TiffRaster.of(header, planes[:1])
    )
    return uncompressed(path, header, planes[0]) if is_plain else raster


def _suits_gdal(header: TiffPage, is_map: bool) -> bool:
    """Maps go to GDAL, as do the encodings of its own that tifffile reads wrongly or not at all."""
    is_own = (
        header.compression == COMPRESSION.LERC
        or (header.compression == COMPRESSION.JPEG and header.shaped[0] > 1)
        or ("GDAL_NODATA" in header.tags and 0 in header.databytecounts)
    )
    is_first = header.offset == header.parent.pages.first.offset
    return (is_map or is_own) and is_first and header.photometric not in _CONVERTED_BY_GDAL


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


def _annotated(page: Page, raster: TiffRaster, header: TiffPage) -> Page:
    """The page with its pixel size, its information bar and its description."""
    tiff = header.parent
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
    left_out = tuple(filter(gaps.get, gaps))
    return replace(page, pixel_size=size, caption_row=caption, contents=contents, left_out=left_out)
