"""Decode a large picture once, so that its windows are cheap to read afterwards."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gabor_legion.arrays.sources import Pixels, Window
from gabor_legion.io.arrays import RawRaster
from gabor_legion.io.page import Page, Raster

_BAND_BYTES = 2**24


@dataclass(frozen=True, slots=True)
class _Unpacked:
    """A raster's values and its mask, in files of their own."""

    values: RawRaster
    file: Path
    mask_file: Path | None
    chunk: tuple[int, int] = (1, 1)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.values.shape

    @property
    def itemsize(self) -> int:
        return self.values.itemsize

    def read(self, path: Path, window: Window) -> Pixels:
        values = self.values.read(self.file, window)[0]
        if self.mask_file is None:
            return values, None
        mask = RawRaster.packed((*self.shape[:2], 1), np.dtype(bool), 0)
        return values, ~mask.read(self.mask_file, window)[0][..., 0]


def unpacked(page: Page, folder: Path, side: int) -> Page:
    """The same page, fit for windows of `side` pixels, with its values in `folder` if need be.

    A window of a PNG costs the whole picture, and one of a compressed strip costs the whole row.
    """
    if page.mask is not None:
        page = replace(page, mask=unpacked(page.mask, folder / "mask", side))
    if max(page.raster.chunk) > side:
        folder.mkdir(parents=True, exist_ok=True)
        page = replace(page, raster=_unpack(page, folder))
    if page.collar:
        page.collar(np.s_[0:1, 0:1])  # It is traced now, and not by every worker.
    return page


def _unpack(page: Page, folder: Path) -> Raster:
    rows, cols = page.raster.shape[:2]
    strip = page.raster.chunk[0]
    step = strip * max(1, _BAND_BYTES // (strip * cols * page.bytes_per_pixel))
    file, mask_file, has_gaps = folder / "values", folder / "gaps", False
    with file.open("wb") as values_out, mask_file.open("wb") as mask_out:
        for top in range(0, rows, step):
            values, valid = page.decode((slice(top, min(top + step, rows)), slice(0, cols)))
            values_out.writelines(np.ascontiguousarray(line).data for line in values)
            # Gaps are rare, so the mask is stored inverted and mostly left as a hole in its file.
            if valid is not None:
                has_gaps = True
                mask_out.seek(top * cols)
                mask_out.writelines((~line).data for line in valid)
        mask_out.truncate(rows * cols)
    stored = RawRaster.packed((rows, cols, values.shape[2]), values.dtype, 0)
    return _Unpacked(stored, file, mask_file if has_gaps else None)
