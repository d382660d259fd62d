"""Images that can be read in parts, and which of their pixels are data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from gabor_legion.errors import InputError

NO_DATA = np.float32(1e38)
"""Values from here on stand for no data, like NaN: GDAL fills gaps with the largest float32."""

Window = tuple[slice, slice]
Pixels = tuple[np.ndarray, np.ndarray | None]
"""Values, and where they are data; None is everywhere."""
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like the built-in `map`, but free to work on other cores or machines."""


class Source(Protocol):
    """An image that can be read in parts."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def read(self, window: Window) -> Pixels: ...


@dataclass(frozen=True)
class ArraySource:
    """An image that is all in memory."""

    pixels: np.ndarray
    mask: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def read(self, window: Window) -> Pixels:
        return self.pixels[window], None if self.mask is None else self.mask[window]


def checked(array: np.ndarray, mask: np.ndarray | None) -> Pixels:
    """Any array as (rows, columns, bands), and where it has data; None is everywhere."""
    pixels = np.asarray(array)
    if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise InputError(
            f"the image is {pixels.dtype} of shape {pixels.shape}. "
            "Give real numbers shaped (rows, columns) or (rows, columns, bands)."
        )
    if mask is not None and np.shape(mask) != pixels.shape[:2]:
        raise InputError(f"the mask is shaped {np.shape(mask)}, the image {pixels.shape[:2]}.")
    pixels = np.atleast_3d(pixels)
    has_data = np.ones(pixels.shape[:2], bool) if mask is None else np.array(mask, bool)
    if np.ma.is_masked(array):
        has_data &= ~np.atleast_3d(np.ma.getmaskarray(array)).any(axis=2)
    if pixels.dtype.kind == "f" and not (finite := np.abs(pixels) < NO_DATA).all():
        has_data &= finite.all(axis=2)
    return pixels, None if has_data.all() else has_data


def as_fractions(values: np.ndarray) -> np.ndarray:
    """float64, in which an 8-bit image and its 16-bit copy are equal."""
    return values.astype(float) / full_scale(values.dtype)


def full_scale(dtype: np.dtype) -> int:
    return np.iinfo(dtype).max if dtype.kind == "u" and dtype.itemsize <= 2 else 1
