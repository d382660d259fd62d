"""The image tinted by class, with lines between the regions."""

from functools import cached_property

import imagecodecs
import numpy as np
from PIL import Image

from gabor_legion.arrays.sources import Window
from gabor_legion.measure.levels import stretched, usual_range, visible
from gabor_legion.report.palette import colours
from gabor_legion.result import Regions

LARGEST_SIDE = 4096
_TINT = 0.38
_BORDER = (255, 255, 255)
_STRIP = 128
"""Rows stretched at a time, so that no floating-point copy of the image is made."""


class Preview:
    """An image and its labels, gathered tile by tile at no more than `side` pixels a side."""

    def __init__(
        self, regions: Regions, shape: tuple[int, int], *, side: int = LARGEST_SIDE
    ) -> None:
        self.regions, self.shape = regions, shape
        self._step = -(-max(shape) // side)
        self.labels = np.zeros([-(-length // self._step) for length in shape], np.int32)
        self._has_data = np.zeros(self.labels.shape, bool)
        self._bands = np.empty((0, 0, 0))

    def add(
        self, window: Window, labels: np.ndarray, pixels: np.ndarray, mask: np.ndarray | None
    ) -> None:
        """Keep the tile's pixels that lie on the preview's grid."""
        step = self._step
        kept = tuple(slice(-axis.start % step, None, step) for axis in window)
        place = tuple(slice(-(-axis.start // step), -(-axis.stop // step)) for axis in window)
        bands, has_data = visible(pixels[kept], None if mask is None else mask[kept])
        if not self._bands.size:
            self._bands = np.zeros((*self.labels.shape, bands.shape[2]), bands.dtype)
        self._bands[place], self._has_data[place] = bands, has_data
        self.labels[place] = labels[kept]

    def png(self) -> bytes | bytearray:
        """The overlay as a file. Texture hardly repeats, so no repeats are looked for."""
        png = imagecodecs.PNG
        quick = {"level": 1, "strategy": png.STRATEGY.HUFFMAN_ONLY, "filter": png.FILTER.SUB}
        return imagecodecs.png_encode(np.asarray(self.overlay), **quick)

    @cached_property
    def overlay(self) -> Image.Image:
        """The picture in grey, so that a class has one hue wherever it is. Label 0 is darkened."""
        texture = self.regions.texture
        paint = Image.fromarray(colours(int(texture.max()))[texture].take(self.labels, axis=0))
        tinted = Image.blend(self.picture.convert("L").convert("RGB"), paint, _TINT)
        tinted.paste(_BORDER, mask=Image.fromarray(_borders(self.labels)))
        return tinted

    @cached_property
    def picture(self) -> Image.Image:
        """The image alone."""
        return self.stretch(self._bands, self._has_data)

    def stretch(self, bands: np.ndarray, has_data: np.ndarray) -> Image.Image:
        """Any part of the image in the whole picture's levels. No data is black."""
        shown: np.ndarray = np.empty(bands.shape, np.uint8)
        for top in range(0, len(bands), _STRIP):
            rows = slice(top, top + _STRIP)
            shown[rows] = 255 * stretched(bands[rows], has_data[rows, :, None], *self._range)
        return Image.fromarray(shown if shown.shape[2] == 3 else shown[..., 0]).convert("RGB")

    @cached_property
    def _range(self) -> tuple[float, float]:
        low, high = usual_range(self._bands, self._has_data)
        # A flat image is shown as grey, and any specks on it as black or white.
        leeway = 0 if high > low else (abs(low) or 1) / 1000
        return low - leeway, high + leeway


def _borders(labels: np.ndarray) -> np.ndarray:
    """Lines between regions, wide enough to survive when the picture is fitted to a screen."""
    width = 1 + (max(labels.shape) + 600) // 1000
    borders, labelled = np.zeros(labels.shape, bool), labels > 0
    for lines, values, inside in (borders, labels, labelled), (borders.T, labels.T, labelled.T):
        changes = (values[1:] != values[:-1]) & inside[1:] & inside[:-1]
        changes = np.pad(changes, [(width // 2, width), (0, 0)])
        for shift in range(width):
            lines |= changes[shift : shift + len(lines)]
    return borders & labelled
