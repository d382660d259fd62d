"""Formats that store a bare array after a short header: NumPy's .npy, MRC, PGM and PPM."""

import math
import re
import warnings
from dataclasses import dataclass, replace
from operator import mul
from pathlib import Path

import numpy as np

from gabor_legion.arrays.sources import Pixels, Window
from gabor_legion.errors import InputError
from gabor_legion.io.calibration import MICROMETRE, PixelSize
from gabor_legion.io.page import Page, damaged

_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_PNM_HEADER = re.compile(rb"P([2356])" + (_GAP + rb"(\d+)") * 3 + rb"\s")
_PNM_HEADER_BYTES = 2**16
_IMOD_STAMP, _IMOD_STAMP_AT, _IMOD_SIGNED_BYTES = 1146047817, 152, 1
"""IMOD and SerialEM store unsigned bytes where the standard has signed ones, unless flagged."""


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
        if span + self.itemsize == math.prod(shape) * self.itemsize:  # Nothing lies between them.
            stored = np.fromfile(path, np.uint8, span + self.itemsize, offset=first)
            return np.ndarray(shape, self.dtype, stored, strides=self.strides), None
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


def open_npy(path: Path, axes: str | None) -> list[Page]:
    """The pages of an array with two to four axes, or with as many as `axes` names."""
    array = np.load(path, mmap_mode="r")
    if (
        array.dtype.kind not in "buif"
        or not array.size
        or not 2 <= array.ndim <= len(axes or "ZYXC")
    ):
        raise InputError(
            f"{path}: an array of {array.dtype} shaped {array.shape} is not an image."
            " Save real numbers shaped (rows, columns) or (rows, columns, bands)."
        )
    is_one_picture = array.ndim == 3 and has_bands_last(array.shape)
    own = "YXC" if is_one_picture else {2: "YX", 3: "ZYX"}.get(array.ndim, "ZYXC")
    return _pages(path, array, array.offset, chosen_axes(path, own, array.shape, axes))


def open_mrc(path: Path, axes: str | None) -> list[Page]:
    """The sections of an MRC file, with their rows in the order in which they are stored."""
    import mrcfile

    # Microscopes write all sorts of headers that the standard forbids.
    with warnings.catch_warnings(action="ignore"), mrcfile.mmap(path, permissive=True) as mrc:
        if mrc.data is None or mrc.data.dtype.kind == "c":
            raise InputError(f"{path}: damaged or cut short, or its values are not real numbers.")
        array, header, voxel = mrc.data, mrc.header, mrc.voxel_size
        stamp, flags = np.frombuffer(header.tobytes(), header.nx.dtype, 2, _IMOD_STAMP_AT)
        if array.dtype == np.int8 and stamp == _IMOD_STAMP and not flags & _IMOD_SIGNED_BYTES:
            array = array.view(np.uint8)
        offset = header.nbytes + int(header.nsymbt)
        pages = _pages(
            path, array, offset, chosen_axes(path, "TZYX"[-array.ndim :], array.shape, axes)
        )
    size = PixelSize(float(f"{voxel.x:.7g}"), float(f"{voxel.y:.7g}"), "Å")
    # Programs write 1 when they do not know the size.
    known = size.to(MICROMETRE) if size.is_valid and size.x != 1 else None
    return [replace(page, pixel_size=known) for page in pages]


def chosen_axes(path: Path, own: str, shape: tuple[int, ...], asked: str | None) -> str:
    """The user's letters for the axes in place of the file's. A plain picture needs none."""
    if asked is None or own == "YX":
        return own
    if len(asked) != len(own) or not set("YX") <= set(asked):
        raise misfit(path, own, shape, asked)
    return asked


def misfit(path: Path, own: str, shape: tuple[int, ...], asked: str) -> InputError:
    return InputError(f"{path}: --axes {asked} does not fit its axes, {own} of sizes {shape}.")


def _pages(path: Path, array: np.ndarray, offset: int, axes: str) -> list[Page]:
    """A page for each place along the axes other than Y, X and C."""
    if "C" not in axes:
        array, axes = array[..., np.newaxis], axes + "C"
    array = np.moveaxis(array, [axes.index(axis) for axis in "YXC"], [-3, -2, -1])
    rows, cols, bands = array.shape[-3:]
    starts = (offset + sum(map(mul, at, array.strides)) for at in np.ndindex(array.shape[:-3]))
    return [
        Page.of(path, RawRaster((rows, cols, bands), array.dtype, start, array.strides[-3:]))
        for start in starts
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
