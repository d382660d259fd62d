"""JPEG 2000, through imagecodecs. Pillow would rescale its values and refuse five bands."""

import mmap
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import imagecodecs
import numpy as np

from gabor_legion.arrays.sources import Pixels, Window
from gabor_legion.io.page import Page, is_transparency

_START = b"\xff\x4f\xff\x51"
_SIZE = struct.Struct(">8x4I16xH")
_MAP_BOXES = (bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03"), b"gml.root-instance")
"""The marks of GeoJP2 and of GMLJP2."""


@dataclass(frozen=True, slots=True)
class Codestream:
    """The raster that the header of a JPEG 2000 codestream describes."""

    shape: tuple[int, int, int]
    itemsize: int
    is_subsampled: bool

    @classmethod
    def of(cls, data: bytes | mmap.mmap) -> Self:
        start = data.find(_START)
        right, bottom, left, top, bands = _SIZE.unpack_from(data, start)
        components = data[start + _SIZE.size : start + _SIZE.size + 3 * bands]
        bits = max(depth & 0x7F for depth in components[::3]) + 1
        itemsize = np.min_scalar_type(2**bits - 1).itemsize
        return cls((bottom - top, right - left, bands), itemsize, max(components[1::3]) > 1)

    @property
    def chunk(self) -> tuple[int, int]:
        return self.shape[:2]

    def read(self, path: Path, window: Window) -> Pixels:
        values = np.atleast_3d(imagecodecs.jpeg2k_decode(path.read_bytes(), planar=False))
        if values.shape[2] in (2, 4) and is_transparency(values[::4, ::4, -1]):
            return values[window][..., :-1], values[window][..., -1] > 0
        return values[window], None


def open_jpeg2000(path: Path) -> Page:
    with _mapped(path) as data:
        return Page.of(path, Codestream.of(data))


def is_map(path: Path) -> bool:
    with _mapped(path) as data:
        return any(data.find(box, 0, data.find(_START)) >= 0 for box in _MAP_BOXES)


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data
