"""The image tinted by class, with lines between the regions."""

from functools import cache, cached_property

import numpy as np
from PIL import Image

from gabor_legion.arrays.sources import Window
from gabor_legion.measure.levels import visible
from gabor_legion.measure.run_lengths import RunLengths
from gabor_legion.report import encoding
from gabor_legion.report.display import Display
from gabor_legion.report.palette import colours
from gabor_legion.result import Regions

LARGEST_SIDE = 4096
_TINT, _STRONG_TINT = 0.38, 0.5
_FEW_CLASSES = 12
"""More classes than this have colours that lie closer together, and get the strong tint."""
_WHITE = 255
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
        texture, runs = self.regions.texture, RunLengths(self.labels)
        highest = int(texture.max())
        strength = _TINT if highest <= _FEW_CLASSES else _STRONG_TINT
        # Grey and tint are rounded apart. Neighbours then differ by the same amount in all three
        # channels, which halves the file and the time to compress it.
        grey = np.asarray(self.picture.convert("L").point(_dimmed(1 - strength)))
        borders = _borders(self.labels, runs)
        channels = []
        for tints in (strength * colours(highest).T).astype(np.uint8):
            channel = runs.painted(tints[texture])
            channel += grey
            channel.put(borders, _WHITE)
            channels.append(Image.fromarray(channel))
        return Image.merge("RGB", channels)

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


@cache
def _dimmed(share: float) -> list[int]:
    return [round(share * level) for level in range(256)]


def _borders(labels: np.ndarray, runs: RunLengths) -> np.ndarray:
    """The raster indices of lines between regions, wide enough to survive on a screen."""
    width = 1 + (max(labels.shape) + 600) // 1000
    flat, (rows, columns) = labels.ravel(), labels.shape
    beside = runs.starts[runs.starts % columns > 0] - 1
    (above,) = (flat[columns:] != flat[:-columns]).nonzero()

    # A strip of thickness t and length l has the area t * l, and 2 * l edges.
    area = np.bincount(runs.labels, runs.lengths)
    sides = flat[np.concatenate([beside, beside + 1, above, above + columns])]
    outlined = 2 * area >= _THINNEST_OUTLINED * width * np.bincount(sides, minlength=area.size)
    outlined[0] = False

    lines, shifts = [], np.arange(-((width - 1) // 2), width // 2 + 1)[:, None]
    for edges, stride, length in (above, columns, rows), (beside, 1, columns):
        first = edges[outlined[flat[edges]] & outlined[flat[edges + stride]]]
        shifted = first // stride % length + shifts
        lines.append((first + shifts * stride)[(shifted >= 0) & (shifted < length)])
    borders = np.concatenate(lines)
    return borders[flat[borders] > 0]
