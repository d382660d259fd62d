"""PNG, JPEG, GIF, BMP, PBM and WebP, through imageio and imagecodecs."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from gabor_legion.arrays.sources import Pixels, Window
from gabor_legion.io.page import Page, count_of

_PNG_DEPTH_AT = 24
_PLAIN_MODES = {"1", "L", "LA", "I", "I;16", "F", "RGB", "RGBA"}
_PILLOW_LIMIT = threading.Lock()


@dataclass(frozen=True, slots=True)
class _Picture:
    """One frame of a file that can only be decoded whole."""

    shape: tuple[int, int, int]
    itemsize: int
    frame: int
    mode: str | None
    """Pillow's name for the bands to decode. None is for a PNG that libpng decodes."""
    is_raw: bool

    @property
    def chunk(self) -> tuple[int, int]:
        return self.shape[:2]

    def read(self, path: Path, window: Window) -> Pixels:
        values = np.atleast_3d(self._decode(path))[window]
        if values.shape[2] in (2, 4) and not self.is_raw:
            return values[..., :-1], values[..., -1] > 0
        return values, None

    def _decode(self, path: Path) -> np.ndarray:
        if self.mode is None:
            # Through Pillow, imageio would cut 16-bit colour to 8 bits.
            return imagecodecs.png_decode(path.read_bytes())
        with _opened(path) as file:
            return file.read(index=self.frame, mode=self.mode, writeable_output=False)


def open_picture(path: Path, raw: bool) -> list[Page]:
    """A page for each frame."""
    with _opened(path) as file:
        about = file.metadata(index=0, exclude_applied=False)
        frames, rows, cols = file.properties(index=...).shape[:3]
    mode = "P" if raw and frames == 1 and _is_indexed(about) else _true_mode(about)
    # A camera's further JPEG frames are previews, depth maps and gain maps.
    count = 1 if "mp" in about or "mpoffset" in about else frames
    shape = rows, cols, Image.getmodebands(mode)
    rasters = [_Picture(shape, 1, frame, mode, raw) for frame in range(count)]
    return [Page.of(path, each, about.get("Orientation"), **_words(mode)) for each in rasters]


def open_png(path: Path, raw: bool) -> list[Page]:
    """A page for each frame. imageio would decode the whole file in search of its metadata."""
    with path.open("rb") as file:
        itemsize = 2 if file.read(_PNG_DEPTH_AT + 1)[_PNG_DEPTH_AT] == 16 else 1
        file.seek(0)
        image = PngImagePlugin.PngImageFile(file)
        with warnings.catch_warnings(action="ignore"):  # Cameras write all sorts of broken EXIF.
            turn = image.getexif().get(ExifTags.Base.Orientation) if "exif" in image.info else None
    about = {**image.info, "mode": image.mode}
    if image.palette and image.palette.mode == "RGBA":  # Pillow keeps partial transparency here.
        about["transparency"] = image.palette
    mode, is_animated = _true_mode(about), image.n_frames > 1
    palette: tuple[tuple[int, int, int], ...] = ()
    if raw and image.palette and not is_animated and _is_indexed(about):
        table = bytes(image.palette.palette).ljust(3 * 256, b"\0")
        mode, palette = "P", tuple(zip(table[::3], table[1::3], table[2::3], strict=True))
    shape = image.height, image.width, Image.getmodebands(mode)
    decoded = mode if is_animated or palette else None
    rasters = [_Picture(shape, itemsize, frame, decoded, raw) for frame in range(image.n_frames)]
    return [Page.of(path, each, turn, palette=palette, **_words(mode)) for each in rasters]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import imageio.v3 as iio

    # imageio gets an open file, since it takes some names for archives or addresses.
    with path.open("rb") as stream, _PILLOW_LIMIT, warnings.catch_warnings(action="ignore"):
        # Pillow's limit of size is global, and lower than ours.
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            with iio.imopen(stream, "r", plugin="pillow") as file:
                yield file
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _true_mode(about: dict[Any, Any]) -> str:
    """By default, imageio drops a palette's transparency and passes CMYK on as if it were RGBA."""
    if "transparency" in about:
        return "RGBA"
    return about["mode"] if about["mode"] in _PLAIN_MODES else "RGB"


def _is_indexed(about: dict[Any, Any]) -> bool:
    """A palette that is transparent anywhere but at index 0 holds strokes, not class numbers."""
    return about["mode"] == "P" and about.get("transparency", 0) == 0


def _words(mode: str) -> dict[str, Any]:
    has_alpha = mode.endswith("A")
    return {
        "contents": count_of(Image.getmodebands(mode) - has_alpha, "band"),
        "left_out": ("transparent pixels",) * has_alpha,
    }
