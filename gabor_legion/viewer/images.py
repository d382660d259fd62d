"""What the page shows of one finished result: its pixels, its classes and its regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from gabor_legion.arrays.sources import Pixels, Source, Window
from gabor_legion.arrays.windows import grow
from gabor_legion.batch.results import Result
from gabor_legion.errors import UsageError
from gabor_legion.io.images import open_image
from gabor_legion.io.marks.blocks import bounded
from gabor_legion.measure.levels import visible
from gabor_legion.measure.measurements import Measurements
from gabor_legion.report.display import Display
from gabor_legion.viewer.pyramid import Pyramid, around

_SAMPLES, _SAMPLE_SIDE = 6, 64
"""The contrast of an image that is not held in memory is set from 6 x 6 squares of this side."""


class OpenImage:
    """Each file is opened when it is first needed, and stays open."""

    def __init__(self, result: Result) -> None:
        self.result, self.name = result, result.name
        self._displays: dict[int | None, Display] = {}

    @cached_property
    def original(self) -> Pyramid:
        return Pyramid(self.result.page())

    @property
    def shape(self) -> tuple[int, int]:
        return self.original.shape

    @property
    def bands(self) -> int:
        return np.atleast_3d(self._sample[0]).shape[2]

    @cached_property
    def measured(self) -> Measurements | None:
        return self.result.measurements() if "measurements" in self.result.files else None

    def picture(
        self,
        window: Window,
        step: int,
        bands: Sequence[int] = (),
        black: float = 0,
        white: float = 1,
    ) -> Image.Image:
        """As the report shows it, or else these `bands`, each stretched by itself.

        `black` and `white` are places in the usual range of the values, which runs from 0 to 1.
        """
        if len(bands) not in (0, 1, 3) or any(band >= self.bands for band in bands):
            raise UsageError(f"{self.name} has {self.bands} bands. Choose one or three of them.")
        read = self.original.read(window, step)
        chosen: Sequence[int | None] = bands or [None]
        layers = [
            self._display(band).between(black, white).picture(*_chosen(read, band))
            for band in chosen
        ]
        return Image.merge("RGB", layers) if len(layers) == 3 else layers[0]

    def surround(
        self, row: int, column: int, reach: int, bands: Sequence[int], black: float, white: float
    ) -> Image.Image:
        """The pixels within `reach` of one that lies in the very centre. Outside is black."""
        window, inner = grow(self.pixel(row, column), reach, self.shape)
        left, top = inner[1].start - reach, inner[0].start - reach
        side = 2 * reach + 1
        return self.picture(window, 1, bands, black, white).crop(
            (left, top, left + side, top + side)
        )

    def classes(self, window: Window, step: int) -> np.ndarray:
        """The saved class map."""
        if classes := self._class_map:
            return classes.read(window, step)[0]
        if self._label_map and self.measured:
            regions = self.measured.regions
            class_of = np.zeros(regions["label"].max(initial=0) + 1, np.uint16)
            class_of[regions["label"]] = regions["class"]
            return class_of[self._label_map.read(window, step)[0]]
        raise UsageError(f"The classes of {self.name} were not saved. Add classes to --save.")

    def class_source(self) -> Source:
        """The saved class map, as marks on every pixel."""
        return _ClassSource(self.shape, self)

    @cached_property
    def class_count(self) -> int:
        if findings := self.result.entry.findings:
            return len(findings.pixels)
        return max(self.measured.shares, default=0) if self.measured else 0

    def label(self, row: int, column: int) -> int:
        """The number of the pixel's region; 0 if it has none, or if no labels were saved."""
        return self._label_map.read(self.pixel(row, column))[0].item() if self._label_map else 0

    def region(self, row: int, column: int) -> dict[str, float]:
        """The numbers in regions.csv of the pixel's region, if they were saved."""
        regions = self.measured.regions if self.measured else {"label": np.empty(0)}
        found = np.flatnonzero(regions["label"] == self.label(row, column))
        return {key: values[found[0]].item() for key, values in regions.items() if found.size}

    def pixel(self, row: int, column: int) -> Window:
        return self.window(row, column, row + 1, column + 1)

    def window(self, top: int, left: int, bottom: int, right: int) -> Window:
        if not (0 <= top < bottom <= self.shape[0] and 0 <= left < right <= self.shape[1]):
            raise UsageError(f"That place is outside {self.name}.")
        return np.s_[top:bottom, left:right]

    @cached_property
    def _class_map(self) -> Pyramid | None:
        return self._saved_map("classes")

    @cached_property
    def _label_map(self) -> Pyramid | None:
        return self._saved_map("labels")

    def _saved_map(self, kind: str) -> Pyramid | None:
        if kind not in self.result.files:
            return None
        [page] = open_image(self.result.files[kind], raw=True)
        if page.shape != self.shape:
            raise UsageError(f"{self.name} has changed its size since the run. Segment it again.")
        return Pyramid(page)

    def _display(self, band: int | None) -> Display:
        if band not in self._displays:
            self._displays[band] = Display.of(*_chosen(self._sample, band))
        return self._displays[band]

    @cached_property
    def _sample(self) -> Pixels:
        if self.original.is_held:
            return self.original.source.read(np.s_[:, :])
        rows, columns = ((np.arange(_SAMPLES) + 0.5) * side // _SAMPLES for side in self.shape)
        squares = [around(int(y), int(x), _SAMPLE_SIDE, self.shape) for y in rows for x in columns]
        pixels, masks = zip(*map(self.original.read, squares), strict=True)
        return np.concatenate(pixels), np.concatenate(masks)


@dataclass(frozen=True)
class _ClassSource:
    shape: tuple[int, int]
    image: OpenImage

    def read(self, window: Window) -> Pixels:
        return self.image.classes(bounded(window, self.shape), 1)[..., np.newaxis], None


def _chosen(read: Pixels, band: int | None) -> tuple[np.ndarray, np.ndarray]:
    pixels, mask = read
    return visible(pixels if band is None else np.atleast_3d(pixels)[..., band], mask)
