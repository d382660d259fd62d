"""What instruments and map programs record in a TIFF file about the size and place of a pixel."""

import math
from contextlib import suppress
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from tifffile import DATATYPE, RESUNIT, TiffFile, TiffPage

from gabor_legion.io.calibration import METRES, MICROMETRE, Georeference, PixelSize, unit_symbol

SOFTWARE = "gabor-legion"

_SCALE, _TIE_POINTS, _MATRIX = 33550, 33922, 34264
_GEO_TAGS = (_SCALE, _TIE_POINTS, _MATRIX, 34735, 34736, 34737, 50844)
_PROJECTED, _PIXEL_IS_POINT, _USER_DEFINED = 1, 2, 32767
_METRES_BY_EPSG_UNIT = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937, 9036: 1000.0}
_PRINTING_DPI = (72, 96, 150, 300)
_MALFORMED = (LookupError, TypeError, ValueError, ZeroDivisionError, ElementTree.ParseError)


def georeference(header: TiffPage) -> Georeference | None:
    """The page's place on the map, if it has one."""
    tags = {code: header.tags[code] for code in _GEO_TAGS if code in header.tags}
    if _TIE_POINTS not in tags and _MATRIX not in tags:
        return None
    keys = header.geotiff_tags or {}
    code = int(keys.get("ProjectedCSTypeGeoKey", keys.get("GeographicTypeGeoKey", 0)))
    copies = tuple(
        (tag.code, int(tag.dtype), tag.count, _writable(tag.value, tag.dtype), False)
        for tag in tags.values()
    )
    transform = _transform({code: tag.value for code, tag in tags.items()}, keys)
    return Georeference(transform, code if 0 < code < _USER_DEFINED else None, copies)


def _writable(value: Any, dtype: int) -> Any:
    # tifffile writes text only if it is ASCII, but any bytes.
    return value.encode() if dtype == DATATYPE.ASCII and isinstance(value, str) else value


def _transform(
    tags: dict[int, Any], keys: dict[str, Any]
) -> tuple[float, float, float, float, float, float] | None:
    if _MATRIX in tags:
        a, b, _, c, d, e, _, f = tags[_MATRIX][:8]
    elif _SCALE in tags:
        col, row, _, x, y = tags[_TIE_POINTS][:5]
        a, b, d, e = tags[_SCALE][0], 0.0, 0.0, -tags[_SCALE][1]
        c, f = x - a * col, y - e * row
    else:
        return None
    if keys.get("GTRasterTypeGeoKey") == _PIXEL_IS_POINT:
        c, f = c - (a + b) / 2, f - (d + e) / 2
    return a, b, c, d, e, f


def pixel_size(
    tiff: TiffFile, header: TiffPage, series: int, place: Georeference | None
) -> PixelSize | None:
    """The size of a pixel: in metres on a map, else in micrometres.

    The resolution tags alone are never taken for it, since most programs fill them for a printer.
    """
    if place is not None:
        return _on_the_map(header, place)
    with suppress(*_MALFORMED):  # A garbled note is no reason to refuse the picture.
        size = _from_instrument(tiff, header, series)
        if size is not None and size.is_valid and not _is_for_printing(size):
            return size.to(MICROMETRE)
    return None


def caption_row(tiff: TiffFile, header: TiffPage) -> int | None:
    """The row at which an FEI microscope says that its scan ends and its information bar starts."""
    with suppress(*_MALFORMED):
        scan = (tiff.fei_metadata or {})["Image"]
        same_width = scan.get("ResolutionX", header.imagewidth) == header.imagewidth
        if same_width and 0 < scan["ResolutionY"] < header.imagelength:
            return int(scan["ResolutionY"])
    return None


def _on_the_map(header: TiffPage, place: Georeference) -> PixelSize | None:
    keys = header.geotiff_tags or {}
    projected = keys.get("GTModelTypeGeoKey") == _PROJECTED or "ProjectedCSTypeGeoKey" in keys
    metres = _METRES_BY_EPSG_UNIT.get(keys.get("ProjLinearUnitsGeoKey", 9001))
    if place.transform is None or not projected or metres is None:
        return None
    a, b, _, d, e, _ = place.transform
    size = PixelSize(math.hypot(a, d) * metres, math.hypot(b, e) * metres, "m")
    return size if size.is_valid else None


def _from_instrument(tiff: TiffFile, header: TiffPage, series: int) -> PixelSize | None:
    if fei := tiff.fei_metadata:
        width = fei["Scan"]["PixelWidth"]
        return _size(width, fei["Scan"].get("PixelHeight", width), "m")
    if zeiss := tiff.sem_metadata:
        _, width, unit = zeiss.get("ap_image_pixel_size") or zeiss["ap_pixel_size"]
        return _size(width, width, unit)
    if tiff.ome_metadata:
        ome = _ome_pixels(tiff.ome_metadata)[series]
        height = _ome_metres(ome, "Y" if "PhysicalSizeY" in ome else "X")
        return PixelSize(_ome_metres(ome, "X"), height, "m")
    across, down = header.resolution
    if imagej := tiff.imagej_metadata:
        return _size(1 / across, 1 / down, imagej["unit"])
    if header.software == SOFTWARE and header.resolutionunit == RESUNIT.CENTIMETER:
        return _size(1 / across, 1 / down, "cm")
    return None


@lru_cache(maxsize=1)
def _ome_pixels(xml: str) -> list[dict[str, str]]:
    return [pixels.attrib for pixels in ElementTree.fromstring(xml).iterfind("{*}Image/{*}Pixels")]


def _ome_metres(pixels: dict[str, str], axis: str) -> float:
    unit = unit_symbol(pixels.get(f"PhysicalSize{axis}Unit", MICROMETRE))
    return float(pixels[f"PhysicalSize{axis}"]) * METRES[unit or ""]


def _size(x: Any, y: Any, unit: str) -> PixelSize | None:
    symbol = unit_symbol(unit)
    return PixelSize(float(x), float(y), symbol) if symbol else None


def _is_for_printing(size: PixelSize) -> bool:
    """Converters copy a printing resolution into their own metadata as if it were measured."""
    dpi = METRES["in"] / size.to("m").x
    return any(math.isclose(dpi, usual, rel_tol=1e-4) for usual in _PRINTING_DPI)
