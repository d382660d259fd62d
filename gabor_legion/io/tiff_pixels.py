"""The true values in a window of a TIFF page, from only the tiles or strips that it touches."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPage, imread

from gabor_legion.arrays.sources import NO_DATA, Pixels, Window
from gabor_legion.io.arrays import RawRaster
from gabor_legion.io.jpeg2000 import Codestream
from gabor_legion.io.maps import read_bands
from gabor_legion.io.page import damaged, in_all_bands, intersect

_DECODED_TO_RGB = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.APERIO_JP2000_YCBC)
_YCBCR_TO_RGB = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)


class Plane(NamedTuple):
    """Where some bands of a picture are stored."""

    header: int
    """The position of the page's header in the file; going by page number takes longer."""
    shift: int = 0
    """Bytes to add to the positions that the header gives."""
    depth: int = 0
    """The slice, if the page is a volume."""


@dataclass(frozen=True, slots=True)
class TiffRaster:
    """A picture whose bands are in one or more pages of the same layout."""

    shape: tuple[int, int, int]
    itemsize: int
    chunk: tuple[int, int]
    planes: tuple[Plane, ...]
    transparency: Plane | None = None
    alpha: int | None = None
    """The sample that holds transparency."""
    sample: int | None = None
    """The one sample to read, if the samples are really the pages of a stack."""
    is_raw: bool = False
    """Whether to give the samples as they are stored."""
    by_gdal: bool = False
    """Whether GDAL decodes it, and not tifffile."""

    @classmethod
    def of(cls, header: TiffPage, planes: tuple[Plane, ...]) -> "TiffRaster":
        shape = header.imagelength, header.imagewidth, header.samplesperpixel * len(planes)
        chunk = (1, 1) if header.is_final else _segment_shape(header)[1:]
        return cls(shape, np.dtype(header.dtype).itemsize, chunk, planes)

    def read(self, path: Path, window: Window) -> Pixels:
        bands: list[np.ndarray] = []
        masks: list[np.ndarray | None] = []
        with TiffFile(path) as tiff:
            # Channels are measurements, whatever colours display them.
            use_palette = len(self.planes) == 1
            for plane in self.planes:
                header = _header(tiff, plane)
                values = (
                    read_bands(path, window)
                    if self.by_gdal
                    else _stored(path, header, plane, window)
                )
                if self.sample is not None:
                    values = values[..., [self.sample]]
                if self.alpha is not None:
                    masks.append(values[..., self.alpha] != 0)
                    values = np.delete(values, self.alpha, axis=2)
                if not self.is_raw:
                    values = _true_values(header, values, use_palette)
                elif (
                    values.dtype == bool
                ):  # One bit means black and white, not the numbers 0 and 1.
                    values = _true_values(header, values, False) * np.uint8(255)
                bands.append(values)
                masks.append(_has_data(header, values))
            if plane_of_mask := self.transparency:
                mask = _stored(path, _header(tiff, plane_of_mask), plane_of_mask, window)
                masks.append(mask[..., 0] > 0)
        return bands[0] if len(bands) == 1 else np.concatenate(bands, axis=2), intersect(*masks)


@dataclass(frozen=True, slots=True)
class TiffCube:
    """A (rows, columns, bands) array that was saved with each row as a page."""

    shape: tuple[int, int, int]
    itemsize: int

    @property
    def chunk(self) -> tuple[int, int]:
        return self.shape[:2]

    def read(self, path: Path, window: Window) -> Pixels:
        return imread(path)[window], None


def _header(tiff: TiffFile, plane: Plane) -> TiffPage:
    if plane.header == tiff.pages.first.offset:
        return tiff.pages.first
    tiff.filehandle.seek(plane.header)
    return TiffPage(tiff, index=1)


def _segment_shape(header: TiffPage) -> tuple[int, int, int]:
    if header.is_tiled:
        return header.tiledepth, header.tilelength, header.tilewidth
    return 1, header.rowsperstrip, header.imagewidth


def _stored(path: Path, header: TiffPage, plane: Plane, window: Window) -> np.ndarray:
    """The window's samples as the file has them, shaped (rows, columns, samples)."""
    if not header.is_final:
        return _decoded(path, header, plane.depth, window)
    return uncompressed(path, header, plane).read(path, window)[0]


def uncompressed(path: Path, header: TiffPage, plane: Plane) -> RawRaster:
    """The samples of a plane whose header `is_final`."""
    separate, depth, rows, cols, together = header.shaped
    dtype = np.dtype(header.dtype).newbyteorder(header.parent.byteorder)
    pixel = together * dtype.itemsize
    start = header.dataoffsets[0] + plane.shift
    if start + header.nbytes > header.parent.filehandle.size:
        raise damaged(path, "the file ends before its pixels do")
    strides = cols * pixel, pixel, depth * rows * cols * pixel if separate > 1 else dtype.itemsize
    start += plane.depth * rows * cols * pixel
    return RawRaster((rows, cols, separate * together), dtype, start, strides)


def _decoded(path: Path, header: TiffPage, depth: int, window: Window) -> np.ndarray:
    rows, cols = window
    separate, *extent, together = header.shaped
    deep, high, wide = segment = _segment_shape(header)
    grid = separate, *(-(-size // step) for size, step in zip(extent, segment, strict=True))
    shape = rows.stop - rows.start, cols.stop - cols.start, separate * together
    samples = np.empty(shape, header.dtype)
    file = header.parent.filehandle
    for band, top, left in product(
        range(separate),
        range(rows.start // high * high, rows.stop, high),
        range(cols.start // wide * wide, cols.stop, wide),
    ):
        index = ((band * grid[1] + depth // deep) * grid[2] + top // high) * grid[3] + left // wide
        start, count = header.dataoffsets[index], header.databytecounts[index]
        if start + count > file.size:
            raise damaged(path, "the file ends before its pixels do")
        file.seek(start)
        data = file.read(count) if start and count else None
        values = header.decode(
            data, index, jpegtables=header.jpegtables, jpegheader=header.jpegheader
        )[0]
        # Aperio stores YCbCr and calls it RGB. The decoder notices only subsampled colour.
        is_aperio = header.compression == COMPRESSION.APERIO_JP2000_YCBC and together == 3
        if is_aperio and data and values is not None and not Codestream.of(data).is_subsampled:
            values = _from_ycbcr(values, 255)
        (from_rows, to_rows), (from_cols, to_cols) = (
            _overlap(top, high, rows),
            _overlap(left, wide, cols),
        )
        samples[to_rows, to_cols, band * together : (band + 1) * together] = (
            header.nodata if values is None else values[depth % deep, from_rows, from_cols]
        )
    return samples


def _overlap(start: int, length: int, wanted: slice) -> tuple[slice, slice]:
    """What a segment shares with the wanted range, counted from the start of each."""
    low, high = max(start, wanted.start), min(start + length, wanted.stop)
    return slice(low - start, high - start), slice(low - wanted.start, high - wanted.start)


def _has_data(header: TiffPage, values: np.ndarray) -> np.ndarray | None:
    text = header.tags.valueof("GDAL_NODATA")
    if not text or abs(marker := float(text.replace(",", "."))) >= float(NO_DATA):
        return None  # The page masks such huge values.
    # A level that one band can really have is a colour; a marker such as -9999 spoils the pixel.
    is_level = marker == 0 or values.dtype.kind == "u"
    return ~in_all_bands(values == marker) if is_level else in_all_bands(values != marker)


def _true_values(header: TiffPage, values: np.ndarray, use_palette: bool) -> np.ndarray:
    """Grey levels that rise with brightness, RGB, or bands."""
    white = 2**header.bitspersample - 1 if values.dtype.kind == "u" else 1
    match header.photometric:
        case PHOTOMETRIC.MINISWHITE if "PhotometricInterpretation" in header.tags:
            return ~values if values.dtype.kind in "bi" else white - values
        case PHOTOMETRIC.PALETTE if use_palette and header.colormap is not None:
            return _palette(header.colormap)[values[..., 0].astype(np.uint16)]
        case PHOTOMETRIC.SEPARATED if values.shape[2] == 4:
            light = white - values.astype(np.float32)
            return _like(values, light[..., :3] * light[..., 3:] / white, white)
        case PHOTOMETRIC.YCBCR if header.compression not in _DECODED_TO_RGB:
            return _from_ycbcr(values, white)
        case PHOTOMETRIC.CIELAB if values.dtype.kind == "u":
            # The two colour axes are signed numbers in unsigned storage.
            return values ^ np.array([0, 1, 1], values.dtype) * ((white + 1) // 2)
    return values


def _from_ycbcr(values: np.ndarray, white: int) -> np.ndarray:
    centred = values - np.array([0, 1, 1], np.float32) * ((white + 1) // 2)
    return _like(values, centred @ _YCBCR_TO_RGB, white)


def _like(stored: np.ndarray, converted: np.ndarray, white: int) -> np.ndarray:
    if stored.dtype.kind == "f":
        return converted
    return np.rint(converted).clip(0, white).astype(stored.dtype)


def _palette(colormap: np.ndarray) -> np.ndarray:
    """A colour per index: one band if all are grey, and 8 bits if that loses nothing."""
    palette = colormap.T
    if (palette == palette[:, :1]).all():
        palette = palette[:, :1]
    for step in (257, 256, 1):
        if not (palette % step).any() and palette.max() // step < 256:
            return (palette // step).astype(np.uint8)
    return palette
