"""Write label maps and stacks of responses, whole or window by window."""

import io
import math
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, Self

import imagecodecs
import numpy as np
from PIL import Image
from tifffile import DATATYPE, TiffWriter, imwrite

from gabor_legion.arrays.sources import Source, Window
from gabor_legion.io import maps
from gabor_legion.io.calibration import METRES, MICROMETRE
from gabor_legion.io.disk_buffer import DiskBuffer
from gabor_legion.io.page import Page
from gabor_legion.io.tiff_metadata import SOFTWARE

MAX_PNG_LABEL = 2**16 - 1
MAX_PNG_PIXELS = 2**26

_TILE, _STRIP_ROWS = 256, 16
_WHOLE_STRIP_BYTES = 2**18
_COLOUR_MAP, _GDAL_METADATA, _GDAL_NODATA = 320, 42112, 42113
_LAST_COLOUR = 255
_CLASSIC_TIFF_BYTES = 2**31
_IMAGEJ_PIXELS = 2**31
"""ImageJ holds a plane in one Java array."""
_DEFLATE: dict[str, Any] = {"compression": "zlib", "compressionargs": {"level": 1}}
_IMAGEJ_UNITS = {MICROMETRE: "micron", "Å": "\\u00C5", "in": "inch"}


class _Canvas:
    """Planes that arrive in windows and are written to `path` when the `with` block ends.

    A plane that arrives whole is written as a plain file. Pieces and their overviews wait beside
    `path`, since TIFF's strips and tiles go in an order of their own.
    """

    def __init__(self, path: Path, page: Page, planes: int, dtype: np.dtype) -> None:
        self._path, self._page, self.dtype = path, page, dtype
        self._shape = (planes, *page.shape)
        self._whole: np.ndarray | None = None
        self._levels: list[DiskBuffer] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        with self._cleanup:
            if failure is None:
                self._write()

    def add(self, window: Window, values: np.ndarray) -> None:
        """Take a window's values, shaped (rows, columns) or (planes, rows, columns)."""
        planes = np.ascontiguousarray(values, self.dtype).reshape(-1, *values.shape[-2:])
        if planes.shape == self._shape:
            self._whole = planes
            return
        while len(self._levels) < 2 or max(self._levels[-1].shape) > _TILE:
            level = DiskBuffer(self._path.parent, self._shape, self.dtype, 2 ** len(self._levels))
            self._levels.append(self._cleanup.enter_context(closing(level)))
        for level in self._levels:
            level.add(window, planes)

    def _write(self) -> None:
        raise NotImplementedError

    def _write_pyramid(self, first: dict[str, Any], *, big: bool, ome: bool = False) -> None:
        """The image with the options `first`, and then its overviews."""
        if size := self._page.pixel_size:
            size = size.to("cm")
            first = {
                **first,
                "resolution": (1 / size.x, 1 / size.y),
                "resolutionunit": "centimeter",
            }
        with TiffWriter(self._path, bigtiff=big, ome=ome) as tiff:
            for number, level in enumerate(self._levels):
                options = {"subfiletype": 1} if number else {"software": SOFTWARE, **first}
                tiff.write(
                    dtype=self.dtype,
                    photometric="minisblack",
                    buffersize=2**24,
                    **{"metadata": None, **self._layout(level), **options},
                )

    def _layout(self, level: DiskBuffer) -> dict[str, Any]:
        """A level's values and how they are stored, as arguments for tifffile."""
        raise NotImplementedError

    def _geotags(self, nodata: str) -> list[Any]:
        if self._page.georeference is None:
            return []
        return [*maps.geotiff_tags(self._page.georeference), _text_tag(_GDAL_NODATA, nodata)]

    def _imagej_scale(self) -> tuple[dict[str, Any], dict[str, str]]:
        """The resolution tags, and the note that tells Fiji their unit."""
        size = self._page.pixel_size
        if size is None:
            return {}, {}
        tags = {"resolution": (1 / size.x, 1 / size.y), "resolutionunit": "none"}
        return tags, {"unit": _IMAGEJ_UNITS.get(size.unit, size.unit)}


class LabelWriter(_Canvas):
    """A map of numbers from 0 to `highest`, as TIFF or PNG by the suffix of `path`.

    It keeps the pixel size and georeferencing of `page`; a PNG's place goes in side files.
    `colours(n)` gives the RGB of 0 to n, which a TIFF of few numbers keeps for viewers.
    """

    def __init__(
        self,
        path: Path,
        page: Page,
        highest: int,
        colours: Callable[[int], np.ndarray] | None = None,
    ) -> None:
        if path.suffix == ".png" and not fits_png(page, highest):
            raise ValueError(f"PNG cannot hold {highest} labels in {page.shape} pixels")
        narrowest = np.uint8 if colours or path.suffix == ".png" else np.uint16
        super().__init__(path, page, 1, np.promote_types(np.min_scalar_type(highest), narrowest))
        self._colours = colours if highest <= _LAST_COLOUR else None
        self._fits_imagej = math.prod(page.shape) < _IMAGEJ_PIXELS

    def _write(self) -> None:
        if self._path.suffix == ".png":
            whole, rows = self._whole, self._shape[1]
            self._write_png(self._levels[0].rows(0, 0, rows) if whole is None else whole[0])
            return
        options: dict[str, Any] = {"extratags": self._geotags("0")}
        if self._colours:
            # The file stays grey in kind, so that programs read its numbers and not their colours.
            options["extratags"].append(_colour_tag(self._colours))
        if self._whole is None:
            self._write_pyramid(options, big=not self._fits_imagej)
            return
        tags, note = self._imagej_scale()
        # Written out here because tifffile's ImageJ mode refuses 32-bit labels.
        options["description"] = f"ImageJ=1.11a\nunit={note['unit']}\n" if note else None
        options |= {"dtype": self.dtype, "metadata": None, "software": SOFTWARE, **tags}
        plane = self._whole[0]
        rows = _WHOLE_STRIP_BYTES // plane[0].nbytes + 1
        strips = _in_strips(lambda top, bottom: plane[top:bottom], plane.shape, rows)
        # In memory, because tifffile seeks and writes many times for even the smallest file.
        encoded = io.BytesIO()
        imwrite(encoded, **options, **strips)
        self._path.write_bytes(encoded.getbuffer())

    def _layout(self, level: DiskBuffer) -> dict[str, Any]:
        # ImageJ refuses a file that has tiles anywhere, even in its overviews.
        if self._fits_imagej:
            return _in_strips(lambda top, bottom: level.rows(0, top, bottom), level.shape)
        return {
            "data": level.tiles(_TILE),
            "shape": level.shape,
            "tile": (_TILE, _TILE),
            **_DEFLATE,
        }

    def _write_png(self, labels: np.ndarray) -> None:
        size = self._page.pixel_size and self._page.pixel_size.to("m")
        # PNG counts whole pixels per metre in 31 bits, which is exact enough only in this range.
        storable = size and all(1e-9 <= side <= 1e-3 for side in (size.x, size.y))
        dpi = (METRES["in"] / size.x, METRES["in"] / size.y) if size and storable else None
        Image.fromarray(labels).save(self._path, compress_level=1, dpi=dpi)
        if self._page.georeference:
            maps.write_side_files(self._path, self._page.georeference, nodata=0)


class StackWriter(_Canvas):
    """A float32 plane for each name.

    A map's planes are the bands of a GeoTIFF. Others make an ImageJ hyperstack, or OME-TIFF if
    they come in windows.
    """

    def __init__(self, path: Path, page: Page, names: Sequence[str]) -> None:
        super().__init__(path, page, len(names), np.dtype(np.float32))
        self._names = list(names)
        self._as_bands: dict[str, Any] = (
            {"planarconfig": "separate"} if page.georeference and len(names) > 1 else {}
        )

    def _write(self) -> None:
        big = math.prod(self._shape) * self.dtype.itemsize > _CLASSIC_TIFF_BYTES
        if self._page.georeference:
            self._write_bands(big)
        elif self._whole is None:
            self._write_ome(big)
        else:
            tags, note = self._imagej_scale()
            about = {"axes": "CYX", "mode": "grayscale", "Labels": self._names, **note}
            imwrite(self._path, self._whole, imagej=True, metadata=about, software=SOFTWARE, **tags)

    def _write_bands(self, big: bool) -> None:
        # GDAL unescapes these names twice.
        items = "".join(
            f'<Item name="DESCRIPTION" sample="{band}" role="description">{name}</Item>'
            for band, name in enumerate(escape(escape(name, False), False) for name in self._names)
        )
        names = _text_tag(_GDAL_METADATA, f"<GDALMetadata>{items}</GDALMetadata>")
        options: dict[str, Any] = {"extratags": [*self._geotags("nan"), names]}
        if self._whole is None:
            self._write_pyramid(options, big=big)
        else:
            options |= {"photometric": "minisblack", "metadata": None, "software": SOFTWARE}
            imwrite(self._path, self._whole, **options, **self._as_bands)

    def _write_ome(self, big: bool) -> None:
        # tifffile's own UUID would hold the time and this machine's network address.
        name = str(uuid.uuid5(uuid.NAMESPACE_URL, self._page.path.absolute().as_uri()))
        ome: dict[str, Any] = {"axes": "CYX", "Channel": {"Name": self._names}, "UUID": name}
        if size := self._page.pixel_size:
            size = size.to(MICROMETRE)
            ome |= {"PhysicalSizeX": size.x, "PhysicalSizeY": size.y}
        self._write_pyramid({"metadata": ome, "subifds": len(self._levels) - 1}, big=big, ome=True)

    def _layout(self, level: DiskBuffer) -> dict[str, Any]:
        shape = self._shape[0], *level.shape
        return {
            "data": level.tiles(_TILE),
            "shape": shape,
            "tile": (_TILE, _TILE),
            **self._as_bands,
        }


def write_numbers(path: Path, source: Source) -> None:
    """A plain 8-bit label image, from a source that is cheap to read in rows."""
    strips = _in_strips(
        lambda top, bottom: source.read(np.s_[top:bottom, 0 : source.shape[1]])[0].astype(np.uint8),
        source.shape,
        rows=_TILE,
    )
    imwrite(path, dtype=np.uint8, bigtiff=False, metadata=None, software=SOFTWARE, **strips)


def place_picture(png: Path, page: Page, step: int = 1) -> None:
    """Give a picture of `page`, with pixels `step` times as wide, its place on the map if any."""
    if page.georeference:
        maps.write_side_files(png, page.georeference.reduced(page.shape, step))


def fits_png(page: Page, highest: int) -> bool:
    """Whether a label map can be a PNG, which has 16 bits and is encoded in one piece."""
    return highest <= MAX_PNG_LABEL and math.prod(page.shape) <= MAX_PNG_PIXELS


def _in_strips(
    read: Callable[[int, int], np.ndarray], shape: tuple[int, int], rows: int = _STRIP_ROWS
) -> dict[str, Any]:
    """Arguments for tifffile, which takes strips one by one only if they are already compressed."""

    def strips() -> Iterator[bytes]:
        for top in range(0, shape[0], rows):
            values = read(top, min(top + rows, shape[0])).tobytes()
            # On flat areas, zlib-ng is five times as fast as zlib and libdeflate.
            yield bytes(imagecodecs.zlibng_encode(values, level=2))

    return {"data": strips(), "shape": shape, "rowsperstrip": rows, "compression": "zlib"}


@cache
def _colour_tag(colours: Callable[[int], np.ndarray]) -> tuple[Any, ...]:
    table = colours(_LAST_COLOUR).T.astype(np.uint16) * 257
    return _COLOUR_MAP, DATATYPE.SHORT, table.size, table.tobytes(), False


def _text_tag(code: int, text: str) -> tuple[Any, ...]:
    return code, DATATYPE.ASCII, 0, text.encode(), False
