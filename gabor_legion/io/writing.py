"""Write label maps and stacks of responses, whole or window by window."""

import math
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image
from tifffile import DATATYPE, TiffWriter, imwrite

from gabor_legion.arrays.sources import Window
from gabor_legion.io.calibration import METRES, MICROMETRE
from gabor_legion.io.page import Page
from gabor_legion.io.spool import Spool
from gabor_legion.io.tiff_metadata import SOFTWARE

MAX_PNG_LABEL = 2**16 - 1
MAX_PNG_PIXELS = 2**26

_TILE = 256
_COLOUR_MAP, _GDAL_NODATA = 320, 42113
_LAST_COLOUR = 255
_CLASSIC_TIFF_BYTES = 2**31
_DEFLATE: dict[str, Any] = {"compression": "zlib", "compressionargs": {"level": 1}}
_IMAGEJ_UNITS = {MICROMETRE: "micron", "Å": "\\u00C5", "in": "inch"}


class _Canvas:
    """Planes that arrive in windows and are written to `path` when the `with` block ends.

    A plane that arrives whole is written as a plain file. Pieces and their overviews wait beside
    `path`, since TIFF's tiles go in an order of their own.
    """

    def __init__(self, path: Path, page: Page, planes: int, dtype: np.dtype) -> None:
        self._path, self._page, self._dtype = path, page, dtype
        self._shape = (planes, *page.shape)
        self._whole: np.ndarray | None = None
        self._levels: list[Spool] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        with self._cleanup:
            if failure is None:
                self._write()

    def add(self, window: Window, values: np.ndarray) -> None:
        """Take a window's values, shaped (rows, columns) or (planes, rows, columns)."""
        planes = np.ascontiguousarray(values, self._dtype).reshape(-1, *values.shape[-2:])
        if planes.shape == self._shape:
            self._whole = planes
            return
        while len(self._levels) < 2 or max(self._levels[-1].shape) > _TILE:
            level = Spool(self._path.parent, self._shape, self._dtype, 2 ** len(self._levels))
            self._levels.append(self._cleanup.enter_context(closing(level)))
        for level in self._levels:
            level.add(window, planes)

    def _write(self) -> None:
        raise NotImplementedError

    def _write_pyramid(self, extratags: list[Any], ome: dict[str, Any] | None = None) -> None:
        """Overviews follow the image, as GDAL expects, or lie below each plane in OME-TIFF."""
        big = math.prod(self._shape) * self._dtype.itemsize > _CLASSIC_TIFF_BYTES
        first: dict[str, Any] = {"metadata": ome, "extratags": extratags, "software": SOFTWARE}
        if ome:
            first["subifds"] = len(self._levels) - 1
        if size := self._page.pixel_size:
            size = size.to("cm")
            first |= {"resolution": (1 / size.x, 1 / size.y), "resolutionunit": "centimeter"}
        with TiffWriter(self._path, bigtiff=big, ome=ome is not None) as tiff:
            for number, level in enumerate(self._levels):
                tiff.write(
                    level.tiles(_TILE),
                    shape=(self._shape[0], *level.shape) if ome else level.shape,
                    dtype=self._dtype,
                    tile=(_TILE, _TILE),
                    photometric="minisblack",
                    buffersize=2**24,
                    **(_DEFLATE if self._dtype.kind == "u" else {}),
                    **({"metadata": None, "subfiletype": 1} if number else first),
                )

    def _geotags(self, nodata: str) -> list[Any]:
        if self._page.georeference is None:
            return []
        return [*self._page.georeference.tags, (_GDAL_NODATA, DATATYPE.ASCII, 0, nodata, False)]

    def _imagej_scale(self) -> tuple[dict[str, Any], dict[str, str]]:
        """The resolution tags, and the note that tells Fiji their unit."""
        size = self._page.pixel_size
        if size is None:
            return {}, {}
        tags = {"resolution": (1 / size.x, 1 / size.y), "resolutionunit": "none"}
        return tags, {"unit": _IMAGEJ_UNITS.get(size.unit, size.unit)}


class LabelWriter(_Canvas):
    """A map of numbers from 0 to `highest`, as TIFF or PNG by the suffix of `path`.

    It keeps the pixel size and georeferencing of `page`; a PNG's goes in a world file (.pgw).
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
        self._tags = self._geotags("0")
        if colours and highest <= _LAST_COLOUR:
            # The file stays grey in kind, so that programs read its numbers and not their colours.
            table = colours(_LAST_COLOUR).T.ravel().astype(np.uint16) * 257
            self._tags.append((_COLOUR_MAP, DATATYPE.SHORT, table.size, table, False))

    def _write(self) -> None:
        if self._path.suffix == ".png":
            whole, rows = self._whole, self._shape[1]
            self._write_png(self._levels[0].rows(0, 0, rows) if whole is None else whole[0])
        elif self._whole is None:
            self._write_pyramid(self._tags)
        else:
            tags, note = self._imagej_scale()
            # Written out here because tifffile's ImageJ mode refuses 32-bit labels.
            description = f"ImageJ=1.11a\nunit={note['unit']}\n" if note else None
            imwrite(
                self._path,
                self._whole[0],
                description=description,
                metadata=None,
                software=SOFTWARE,
                extratags=self._tags,
                maxworkers=1,
                **tags,
                **_DEFLATE,
            )

    def _write_png(self, labels: np.ndarray) -> None:
        size = self._page.pixel_size and self._page.pixel_size.to("m")
        # PNG counts whole pixels per metre in 31 bits, which is exact enough only in this range.
        storable = size and all(1e-9 <= side <= 1e-3 for side in (size.x, size.y))
        dpi = (METRES["in"] / size.x, METRES["in"] / size.y) if size and storable else None
        Image.fromarray(labels).save(self._path, compress_level=1, dpi=dpi)
        if self._page.georeference and self._page.georeference.transform:
            a, b, c, d, e, f = self._page.georeference.transform
            world = a, d, b, e, c + (a + b) / 2, f + (d + e) / 2
            self._path.with_suffix(".pgw").write_text("".join(f"{term}\n" for term in world))


class StackWriter(_Canvas):
    """A float32 plane for each name: an ImageJ hyperstack, or OME-TIFF if it comes in windows."""

    def __init__(self, path: Path, page: Page, names: Sequence[str]) -> None:
        super().__init__(path, page, len(names), np.dtype(np.float32))
        self._names = list(names)

    def _write(self) -> None:
        if self._whole is None:
            # tifffile's own UUID would hold the time and this machine's network address.
            name = str(uuid.uuid5(uuid.NAMESPACE_URL, self._page.path.absolute().as_uri()))
            ome: dict[str, Any] = {"axes": "CYX", "Channel": {"Name": self._names}, "UUID": name}
            if size := self._page.pixel_size:
                size = size.to(MICROMETRE)
                ome |= {"PhysicalSizeX": size.x, "PhysicalSizeY": size.y}
            self._write_pyramid(self._geotags("nan"), ome)
            return
        tags, note = self._imagej_scale()
        imwrite(
            self._path,
            self._whole,
            imagej=True,
            metadata={"axes": "CYX", "mode": "grayscale", "Labels": self._names, **note},
            software=SOFTWARE,
            extratags=self._geotags("nan"),
            **tags,
        )


def fits_png(page: Page, highest: int) -> bool:
    """Whether a label map can be a PNG, which has 16 bits and is encoded in one piece."""
    return highest <= MAX_PNG_LABEL and math.prod(page.shape) <= MAX_PNG_PIXELS
