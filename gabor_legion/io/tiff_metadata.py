"""What instruments record in a TIFF file: the size of a pixel, and their information bar."""

import math
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import RESUNIT, TiffFile, TiffPage

from gabor_legion.io.calibration import METRES, MICROMETRE, PixelSize, unit_symbol
from gabor_legion.io.page import Page

SOFTWARE = "gabor-legion"

_GATAN_SIZES, _GATAN_UNITS = (65009, 65010), (65003, 65004)
_ZEISS_WIDTH = 1024
"""Zeiss states its "Pixel Size" for a picture of this width, whatever the width stored."""
_PRINTING_DPI = (72, 96, 150, 300)
_MALFORMED = (LookupError, TypeError, ValueError, ZeroDivisionError, ElementTree.ParseError)


def pixel_size(tiff: TiffFile, header: TiffPage) -> PixelSize | None:
    """The size of a pixel in micrometres.

    The resolution tags alone are never taken for it, since most programs fill them for a printer.
    """
    with suppress(*_MALFORMED):  # A garbled note is no reason to refuse the picture.
        size = _from_instrument(tiff, header)
        if size.is_valid and not _is_for_printing(size):
            return size.to(MICROMETRE)
    return None


def caption_row(tiff: TiffFile, page: Page) -> int | None:
    """The row at which an electron microscope's scan ends and its information bar starts."""
    if tiff.sem_metadata:
        return _drawn_bar(page)
    rows, cols = page.shape
    with suppress(*_MALFORMED):
        scan = (tiff.fei_metadata or {})["Image"]
        if scan.get("ResolutionX", cols) == cols and 0 < scan["ResolutionY"] < rows:
            return int(scan["ResolutionY"])
    return None


def _drawn_bar(page: Page) -> int | None:
    """Zeiss draws its bar over the scan and does not say where: it is a flat box at the bottom."""
    top = page.shape[0] * 3 // 4
    rows = np.atleast_3d(page.read(np.s_[top:, :])[0])[..., 0]
    usual = np.median(rows, axis=1)
    is_flat = (rows == usual[:, np.newaxis]).mean(axis=1) > 0.95
    for row in np.flatnonzero(is_flat[1:]) + 1 if is_flat[-3:].any() else ():
        is_edge = np.mean(rows[row - 1] == usual[row]) < 0.5
        if is_edge and np.mean(rows[row:] == np.median(rows[row:])) > 0.5:
            return top + int(row)
    return None


def _from_instrument(tiff: TiffFile, header: TiffPage) -> PixelSize:
    """Raises one of `_MALFORMED` if the file does not say."""
    if fei := tiff.fei_metadata:
        width = fei["Scan"]["PixelWidth"]
        return _size(width, "m", fei["Scan"].get("PixelHeight"))
    if zeiss := tiff.sem_metadata:
        if "ap_image_pixel_size" in zeiss:
            return _size(*zeiss["ap_image_pixel_size"][1:])
        _, width, unit = zeiss["ap_pixel_size"]
        return _size(width * _ZEISS_WIDTH / header.imagewidth, unit)
    if tiff.ome_metadata:
        ome = _ome_pixels(tiff.ome_metadata, tiff.filename)[header.index]
        x, y = "PhysicalSizeX", "PhysicalSizeY" if "PhysicalSizeY" in ome else "PhysicalSizeX"
        return _size(ome[x], ome.get(f"{x}Unit", "µm"), ome[y], ome.get(f"{y}Unit", "µm"))
    if tiff.is_svs:
        return _size(re.findall(r"\|MPP = ([\d.]+)", tiff.pages.first.description)[0], "µm")
    if _GATAN_SIZES[0] in header.tags:
        x, y, x_unit, y_unit = (header.tags[code].value for code in _GATAN_SIZES + _GATAN_UNITS)
        return _size(x, x_unit, y, y_unit)
    across, down = header.resolution
    if imagej := tiff.imagej_metadata:
        return _size(1 / across, imagej["unit"], 1 / down, imagej.get("yunit"))
    if header.software == SOFTWARE and header.resolutionunit == RESUNIT.CENTIMETER:
        return _size(1 / across, "cm", 1 / down)
    raise LookupError


@lru_cache(maxsize=1)
def _ome_pixels(xml: str, filename: str) -> dict[int, dict[str, str]]:
    """By page number. Each file of a data set describes the pictures of all its files."""
    root, found = ElementTree.fromstring(xml), {}
    for pixels in root.iterfind("{*}Image/{*}Pixels"):
        for data in pixels.iterfind("{*}TiffData"):
            file = data.find("{*}UUID")
            if file is None or file.text == root.get("UUID") or file.get("FileName") == filename:
                found[int(data.get("IFD", 0))] = pixels.attrib
    return found


def _size(x: Any, unit: str, y: Any = None, y_unit: str | None = None) -> PixelSize:
    across, down = (METRES[unit_symbol(str(each)) or ""] for each in (unit, y_unit or unit))
    return PixelSize(float(x) * across, float(y or x) * down, "m")


def _is_for_printing(size: PixelSize) -> bool:
    """Converters copy a printing resolution into their own metadata as if it were measured."""
    dpi = METRES["in"] / size.to("m").x
    return any(math.isclose(dpi, usual, rel_tol=1e-4) for usual in _PRINTING_DPI)
