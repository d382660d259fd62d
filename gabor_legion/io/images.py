"""Open an image file of any supported format, by its content and within the limits of size."""

import os
import re
from pathlib import Path

import numpy as np

from gabor_legion.errors import InputError
from gabor_legion.io.arrays import open_npy, open_pnm
from gabor_legion.io.page import Page, check_decodable, damaged
from gabor_legion.io.pictures import open_picture
from gabor_legion.io.tiff import open_tiff

SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".webp", ".npy"}
    | {".tif", ".tiff", ".btf", ".tf8", ".svs", ".pbm", ".pgm", ".ppm", ".pnm"}
)
MAX_PIXELS = 2**32
MAX_BANDS = 1024

_SIGNATURES = {
    "Tiff": rb"II[*+]\0|MM\0[*+]",
    "Npy": rb"\x93NUMPY",
    "Pnm": rb"P[2356][\s#]",
    # The rest are the names of Pillow's plugins.
    "Png": rb"\x89PNG",
    "Jpeg": rb"\xff\xd8\xff",
    "Gif": rb"GIF8[79]a",
    "Bmp": rb"BM.{12}.\0\0\0",
    "Ppm": rb"P[14][\s#]",
    "WebP": rb"RIFF....WEBP",
}
_OPENERS = {"Tiff": open_tiff, "Npy": open_npy, "Pnm": open_pnm}


def read_image(path: str | os.PathLike[str], page: int = 0) -> np.ndarray:
    """The true values of an image, upright, shaped (rows, columns) or (rows, columns, bands).

    `page` counts a stack's pages from 0. Transparency is not a band: if some pixels are
    transparent or have no data, the result is a `numpy.ma.MaskedArray` that masks them.
    """
    pages = open_image(path)
    if not -len(pages) <= page < len(pages):
        raise InputError(f"{path}: there is no page {page}; the pages are 0 to {len(pages) - 1}.")
    pixels, valid = pages[page].read()
    if valid is None:
        return pixels
    missing = ~valid if pixels.ndim == 2 else np.repeat(~valid[..., None], pixels.shape[2], axis=2)
    return np.ma.MaskedArray(pixels, missing)


def open_image(path: str | os.PathLike[str]) -> list[Page]:
    """Every picture in a file, from its header alone."""
    path = Path(path)
    try:
        kind = image_format(path)
        if kind is None:
            cause = "not an image in a known format" if path.stat().st_size else "the file is empty"
            raise InputError(f"{path}: {cause}.")
        pages = _OPENERS[kind](path) if kind in _OPENERS else open_picture(path, kind)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each parser has its own errors for a damaged header.
        raise damaged(path, error) from error
    if not pages:
        raise damaged(path, "it holds no picture")
    for page in pages:
        _check_size(page)
    return pages


def image_format(path: Path) -> str | None:
    """The format that a file's first bytes announce, whatever its name says."""
    with path.open("rb") as file:
        start = file.read(32)
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start, re.S)), None)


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
