"""PNG, JPEG, GIF, BMP, PBM and WebP, through Pillow and imagecodecs."""

import warnings
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageFile

from gabor_legion.arrays.sources import Pixels, Window
from gabor_legion.io.page import Page

_PNG_DEPTH_AT = 24
_PLAIN_MODES = {"1", "L", "LA", "I", "I;16", "F", "RGB", "RGBA"}


@dataclass(frozen=True, slots=True)
class _Picture:
    """One frame of a file that can only be decoded whole."""

    shape: tuple[int, int, int]
    itemsize: int
    plugin: str
    frame: int | None
    """None if the file is not an animation."""

    @property
    def chunk(self) -> tuple[int, int]:
        return self.shape[:2]

    def read(self, path: Path, window: Window) -> Pixels:
        values = np.atleast_3d(self._decode(path))[window]
        if values.shape[2] in (2, 4):
            return values[..., :-1], values[..., -1] > 0
        return values, None

    def _decode(self, path: Path) -> np.ndarray:
        if self.plugin == "Png" and self.frame is None:
            # Pillow cuts 16-bit colour to 8 bits.
            return imagecodecs.png_decode(path.read_bytes())
        with _open(path, self.plugin) as image:
            image.seek(self.frame or 0)
            if image.has_transparency_data:
                return np.asarray(image.convert("RGBA"))
            return np.asarray(image if image.mode in _PLAIN_MODES else image.convert("RGB"))


def open_picture(path: Path, plugin: str) -> list[Page]:
    """A page for each frame. `plugin` is Pillow's name for the format."""
    with _open(path, plugin) as image:
        bands = 3 if image.mode == "P" else len(image.getbands())
        shape = image.height, image.width, bands
        count = getattr(image, "n_frames", 1)
        orientation = _orientation(image)
    itemsize = 2 if plugin == "Png" and _png_depth(path) == 16 else 1
    return [
        Page.of(path, _Picture(shape, itemsize, plugin, frame if count > 1 else None), orientation)
        for frame in range(count)
    ]


def _open(path: Path, plugin: str) -> ImageFile.ImageFile:
    # `Image.open` would apply Pillow's size limit, which is global and lower than ours.
    return getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(path)


def _orientation(image: Image.Image) -> int | None:
    # `getexif` decodes a whole PNG in search of more.
    if "exif" not in image.info:
        return None
    with warnings.catch_warnings(action="ignore"):  # Cameras write all sorts of broken EXIF.
        return image.getexif().get(ExifTags.Base.Orientation)


def _png_depth(path: Path) -> int:
    with path.open("rb") as file:
        return file.read(_PNG_DEPTH_AT + 1)[_PNG_DEPTH_AT]
