"""Formats that store a bare array after a short header: NumPy's .npy, PGM and PPM."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gabor_legion.arrays.sources import Pixels, Window
from gabor_legion.errors import InputError
from gabor_legion.io.page import Page, damaged

_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_PNM_HEADER = re.compile(rb"P([2356])" + (_GAP + rb"(\d+)") * 3 + rb"\s")
_PNM_HEADER_BYTES = 2**16


@dataclass(frozen=True, slots=True)
class RawRaster:
    """Uncompressed values at regular steps in a file."""

    shape: tuple[int, int, int]
    dtype: np.dtype
    offset: int
    strides: tuple[int, ...]
    """Bytes from one row, column and band to the next."""

    @classmethod
    def packed(cls, shape: tuple[int, int, int], dtype: np.dtype, offset: int) -> "RawRaster":
        pixel = shape[2] * dtype.itemsize
        return cls(shape, dtype, offset, (shape[1] * pixel, pixel, dtype.itemsize))

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def chunk(self) -> tuple[int, int]:
        return 1, 1

    def read(self, path: Path, window: Window) -> Pixels:
        rows, cols = window
        shape = rows.stop - rows.start, cols.stop - cols.start, self.shape[2]
        first = self.offset + rows.start * self.strides[0] + cols.start * self.strides[1]
        span = sum((count - 1) * step for count, step in zip(shape, self.strides, strict=True))
        mapped = np.memmap(path, mode="r", offset=first, shape=span + self.itemsize)
        return np.ndarray(shape, self.dtype, mapped, strides=self.strides).copy(), None


@dataclass(frozen=True, slots=True)
class _TextRaster:
    """Values written as decimal numbers."""

    shape: tuple[int, int, int]
    itemsize: int
    offset: int

    @property
    def chunk(self) -> tuple[int, int]:
        return self.shape[:2]

    def read(self, path: Path, window: Window) -> Pixels:
        numbers = re.sub(rb"#[^\r\n]*", b"", path.read_bytes()[self.offset :])
        values = np.fromstring(numbers, f"u{self.itemsize}", sep=" ")
        return values.reshape(self.shape)[window], None


def has_bands_last(shape: tuple[int, ...]) -> bool:
    """Whether three unnamed axes are (rows, columns, bands) and not (pages, rows, columns).

    Up to four last values are colours. Otherwise the picture is the pair of axes nearer a square.
    """
    first, middle, last = shape
    return last <= 4 or abs(math.log(first / middle)) < abs(math.log(last / middle))


def open_npy(path: Path) -> list[Page]:
    """The pages of an array with two to four axes."""
    array = np.load(path, mmap_mode="r")
    if array.dtype.kind not in "buif" or not 2 <= array.ndim <= 4 or not array.size:
        raise InputError(
            f"{path}: an array of {array.dtype} shaped {array.shape} is not an image."
            " Save real numbers shaped (rows, columns) or (rows, columns, bands)."
        )
    offset = array.offset
    if array.ndim == 2 or (array.ndim == 3 and not has_bands_last(array.shape)):
        array = array[..., np.newaxis]
    if array.ndim == 3:
        array = array[np.newaxis]
    step, *strides = array.strides
    return [
        Page.of(path, RawRaster(array.shape[1:], array.dtype, start, tuple(strides)))
        for start in (offset + index * step for index in range(len(array)))
    ]


def open_pnm(path: Path) -> list[Page]:
    """A PGM or PPM file. Pillow would rescale its values and cut 16-bit colour to 8 bits."""
    with path.open("rb") as file:
        header = _PNM_HEADER.match(file.read(_PNM_HEADER_BYTES))
    if header is None:
        raise damaged(path, "no size in the header")
    kind, cols, rows, brightest = map(int, header.groups())
    shape = rows, cols, 3 if kind in (3, 6) else 1
    dtype = np.dtype(">u2" if brightest > 255 else "u1")
    if kind in (2, 3):
        return [Page.of(path, _TextRaster(shape, dtype.itemsize, header.end()))]
    return [Page.of(path, RawRaster.packed(shape, dtype, header.end()))]
