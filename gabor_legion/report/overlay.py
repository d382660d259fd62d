"""The image tinted by class, with lines between the regions."""

from functools import cached_property

import numpy as np
from PIL import Image

from gabor_legion.arrays.sources import Window
from gabor_legion.measure.levels import visible
from gabor_legion.report import encoding
from gabor_legion.report.display import Display
from gabor_legion.report.palette import colours
from gabor_legion.result import Regions

LARGEST_SIDE = 4096
_TINT, _STRONG_TINT = 0.38, 0.5
_FEW_CLASSES = 12
"""More classes than this have colours that lie closer together, and get the strong tint."""
_BORDER = (255, 255, 255)
_THINNEST_OUTLINED = 6
"""A region that is on average thinner than this many lines is not outlined: they would hide it."""


class Preview:
    """An image and its labels, gathered tile by tile at no more than `side` pixels a side."""

    def __init__(
        self, regions: Regions, shape: tuple[int, int], *, side: int = LARGEST_SIDE
    ) -> None:
        self.regions, self.shape = regions, shape
        self.step = -(-max(shape) // side)
        self.labels = np.zeros([-(-length // self.step) for length in shape], np.int32)
        self._has_data = np.zeros(self.labels.shape, bool)
        self._bands = np.empty((0, 0, 0))

    def add(
        self, window: Window, labels: np.ndarray, pixels: np.ndarray, mask: np.ndarray | None
    ) -> None:
        """Keep the tile's pixels that lie on the preview's grid."""
        kept, place = sampled(window, self.step)
        bands, has_data = visible(pixels[kept], None if mask is None else mask[kept])
        if not self._bands.size:
            self._bands = np.zeros((*self.labels.shape, bands.shape[2]), bands.dtype)
        self._bands[place], self._has_data[place] = bands, has_data
        self.labels[place] = labels[kept]

    def png(self) -> bytes:
        """The overlay as a file."""
        return encoding.png(self.overlay)

    def jpeg(self) -> bytes:
        """The image alone as a file that any browser shows."""
        return encoding.jpeg(self.picture, fine=True)

    @cached_property
    def overlay(self) -> Image.Image:
        """The picture in grey, so that a class has one hue wherever it is. Label 0 is darkened."""
        highest = int(self.regions.texture.max())
        palette = np.zeros((highest + 1, 4), np.uint8)
        palette[:, :3] = colours(highest)
        # One number of 32 bits for each pixel is looked up much faster than three of 8.
        packed = palette.view(np.uint32)[self.regions.texture, 0].take(self.labels)
        paint = Image.frombytes("RGB", self.picture.size, packed.data, "raw", "RGBX")
        tint = _TINT if highest <= _FEW_CLASSES else _STRONG_TINT
        tinted = Image.blend(self.picture.convert("L").convert("RGB"), paint, tint)
        tinted.paste(_BORDER, mask=Image.fromarray(_borders(self.labels)))
        return tinted

    @cached_property
    def picture(self) -> Image.Image:
        """The image alone."""
        return self.display.picture(self._bands, self._has_data)

    @cached_property
    def display(self) -> Display:
        return Display.of(self._bands, self._has_data)


def sampled(window: Window, step: int) -> tuple[Window, Window]:
    """Which of a window's pixels lie on a grid of this step, and their place in that grid."""
    rows, columns = (slice(-axis.start % step, None, step) for axis in window)
    down, across = (slice(-(-axis.start // step), -(-axis.stop // step)) for axis in window)
    return (rows, columns), (down, across)


def _borders(labels: np.ndarray) -> np.ndarray:
    """Lines between regions, wide enough to survive when the picture is fitted to a screen."""
    width = 1 + (max(labels.shape) + 600) // 1000
    flat, columns = labels.ravel(), labels.shape[1]
    beside = np.flatnonzero(flat[1:] != flat[:-1])
    beside = beside[(beside + 1) % columns > 0]
    above = np.flatnonzero(flat[columns:] != flat[:-columns])

    # A strip of thickness t and length l has the area t * l, and 2 * l edges.
    area = np.bincount(flat)
    sides = flat[np.concatenate([beside, beside + 1, above, above + columns])]
    outlined = 2 * area >= _THINNEST_OUTLINED * width * np.bincount(sides, minlength=area.size)
    outlined[0] = False

    borders = np.zeros(labels.shape, bool)
    for lines, first, stride in (borders, above, columns), (borders.T, beside, 1):
        places = np.divmod(first[outlined[flat[first]] & outlined[flat[first + stride]]], columns)
        across, along = places if lines is borders else places[::-1]
        for shift in range(-((width - 1) // 2), width // 2 + 1):
            lines[(across + shift).clip(0, len(lines) - 1), along] = True
    return borders & (labels > 0)
