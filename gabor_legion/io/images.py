"""Open an image file of any supported format, by its content and within the limits of size."""

import os
import re
from pathlib import Path

import numpy as np

from gabor_legion.errors import InputError
from gabor_legion.io import jpeg2000, maps, pictures
from gabor_legion.io.arrays import open_mrc, open_npy, open_pnm
from gabor_legion.io.collar import NoData, with_nodata
from gabor_legion.io.page import Page, check_decodable, damaged
from gabor_legion.io.tiff import external_mask, open_tiff

SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".webp", ".npy"}
    | {".tif", ".tiff", ".btf", ".tf8", ".svs", ".pbm", ".pgm", ".ppm", ".pnm"}
    | {".jp2", ".j2k", ".jpf", ".mrc", ".mrcs"}
)
FORMATS = "TIFF, PNG, JPEG, JPEG 2000, GIF, BMP, PNM, WebP, MRC and .npy"
MAX_PIXELS = 2**32
MAX_BANDS = 1024

_SIGNATURES = {
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "NumPy": rb"\x93NUMPY",
    "PNM": rb"P[2356][\s#]",
    "PBM": rb"P[14][\s#]",
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}.\0\0\0",
    "WebP": rb"RIFF....WEBP",
    "MRC": rb".{208}MAP[ \0]",
}


def read_image(
    path: str | os.PathLike[str], page: int = 0, *, axes: str | None = None, nodata: NoData = None
) -> np.ndarray:
    """The true values of an image, upright, shaped (rows, columns) or (rows, columns, bands).

    `page` counts a stack's pages from 0. Transparency is not a band: if some pixels are
    transparent or have no data, the result is a `numpy.ma.MaskedArray` that masks them.
    `axes` and `nodata` are the commands' --axes and --nodata.
    """
    pages = open_image(path, axes=axes)
    if not -len(pages) <= page < len(pages):
        raise InputError(f"{path}: there is no page {page}; the pages are 0 to {len(pages) - 1}.")
    pixels, valid = with_nodata(pages[page], nodata).read()
    if valid is None:
        return pixels
    missing = ~valid if pixels.ndim == 2 else np.repeat(~valid[..., None], pixels.shape[2], axis=2)
    return np.ma.MaskedArray(pixels, missing)


def open_image(
    path: str | os.PathLike[str], *, axes: str | None = None, raw: bool = False
) -> list[Page]:
    """Every picture in a file, known by its header.

    `axes`, such as ZYX, overrules what a TIFF, MRC or .npy file says of its axes. `raw` is for
    labels: it keeps a palette's indices, white-is-zero values and the band of transparency.
    """
    path = Path(path)
    try:
        pages = _open(path, axes, raw)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each parser has its own errors for a damaged header.
        raise damaged(path, error) from error
    if not pages:
        raise damaged(path, "it holds no picture")
    for page in pages:
        _check_size(page)
    return pages


def _open(path: Path, axes: str | None, raw: bool) -> list[Page]:
    match kind := image_format(path):
        case None:
            cause = "not an image in a known format" if path.stat().st_size else "the file is empty"
            raise InputError(f"{path}: {cause}.")
        case "TIFF":
            return open_tiff(path, axes, raw)
        case "NumPy":
            return open_npy(path, axes)
        case "MRC":
            return open_mrc(path, axes)
        case "PNM":
            return open_pnm(path)
        case "JPEG 2000":
            pages = [jpeg2000.open_jpeg2000(path)]
        case "PNG":
            pages = pictures.open_png(path, raw)
        case _:
            pages = pictures.open_picture(path, raw)
    is_map = maps.side_files(path) or (kind == "JPEG 2000" and jpeg2000.is_map(path))
    if is_map and kind in maps.DRIVERS and not raw:
        return maps.placed(pages, kind, external_mask(path))
    return pages


def image_format(path: Path) -> str | None:
    """The format that a file's first bytes announce, whatever its name says."""
    with path.open("rb") as file:
        start = file.read(256)
    kinds = (kind for kind, mark in _SIGNATURES.items() if re.match(mark, start, re.S))
    # MRC files from before the year 2000's standard have no signature.
    return next(kinds, "MRC" if start and path.suffix.lower() == ".mrc" else None)


def _check_size(page: Page) -> None:
    rows, cols = page.shape
    if not rows or not cols:
        raise damaged(page.path, f"its size is {cols} x {rows}")
    if rows * cols > MAX_PIXELS:
        raise InputError(
            f"{page.path}: {cols} x {rows} pixels is above the limit of {MAX_PIXELS:,}."
            " Split the image."
        )
    if page.bands > MAX_BANDS:
        raise InputError(f"{page.path}: {page.bands} bands is above the limit of {MAX_BANDS}.")
    check_decodable(page, page.raster.chunk)
