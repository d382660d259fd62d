"""The result of `segment`. What only its tables, pictures and files need is imported on use."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gabor_legion.arrays.sources import ArraySource, Window
from gabor_legion.arrays.windows import windows
from gabor_legion.classes.model import UNKNOWN, ClassModel
from gabor_legion.config import Config
from gabor_legion.errors import InputError, UsageError
from gabor_legion.legion import Firing
from gabor_legion.library.arguments import image_source, tile_size
from gabor_legion.result import Regions

if TYPE_CHECKING:
    from PIL.Image import Image

_SHOWN_SIDE = 768
"""The longest side of the picture in a notebook, which is saved with it."""


@dataclass(frozen=True, repr=False, eq=False)
class Segmentation:
    """The regions of one image, and the run of the oscillators that found them."""

    labels: np.ndarray
    """Connected regions from 1, shaped (rows, columns); 0 is no data or silent background."""
    regions: Regions
    firing: Firing
    """Its group g is the region with label g."""
    cell: int
    """The side in pixels of a cell of `firing.groups`."""
    by: str
    """What the classes go by: "tone", "texture", "tone and texture" or "marks"."""
    doubt: float
    """The share of the pixels that is expected to be wrong."""
    config: Config
    model: ClassModel | None
    """The model whose classes these are, if it was given or learnt from marks."""
    _source: ArraySource
    _channel_axis: int | None

    @property
    def shape(self) -> tuple[int, int]:
        return self._source.shape

    @cached_property
    def classes(self) -> np.ndarray:
        """The class of each pixel's region, from 1."""
        return self.regions.texture[self.labels]

    def tiles(self) -> Iterator[tuple[Window, np.ndarray]]:
        """Each window and its labels, in row-major order."""
        side = tile_size(self._source) or max(self.shape)
        return ((window, self.labels[window]) for window in windows(self.shape, side))

    def table(
        self, name: str = "image", *, pixel_size: float | None = None, unit: str | None = None
    ) -> dict[str, np.ndarray]:
        """The columns of regions.csv, with a row for each region, as `pandas.DataFrame` takes them.

        Lengths are in pixels, unless `pixel_size` gives a pixel's side in `unit`.
        """
        from gabor_legion.measure.tally import Tally

        if (pixel_size is not None or unit) and not (unit and 0 < (pixel_size or 0) < math.inf):
            raise UsageError(
                f"pixel_size is {pixel_size} and unit is {unit!r}. "
                "Give a size above 0 together with its unit, such as pixel_size=0.25, unit='µm'."
            )
        sides = (pixel_size, pixel_size) if pixel_size else None
        tally = Tally(self.regions, self.shape, pixel_size=sides, unit=unit)
        for window, labels in self.tiles():
            tally.add(window, labels, *self._source.read(window))
        return tally.result(name, {}).table([*self.model.names, UNKNOWN] if self.model else None)

    def overlay(self, image: np.ndarray | None = None) -> np.ndarray:
        """The image tinted by class, with lines between the regions: uint8, (rows, columns, 3).

        By default it is the image that was segmented. Any other of the same size may be given.
        """
        source = self._source
        if image is not None:
            axis = -1 if np.shape(image)[:2] == self.shape else self._channel_axis
            source = image_source(image, axis if np.ndim(image) == 3 else None)
        if source.shape != self.shape:
            raise InputError(f"the image is shaped {source.shape}, the result {self.shape}.")
        return np.array(self._overlay(source, max(self.shape)))

    def save(
        self,
        out: str | os.PathLike[str],
        name: str,
        *,
        save: Sequence[str] = "default",
        label_format: str = "tif",
        overwrite: bool = False,
    ) -> None:
        """Write the command's files into the folder `out`, as if for an image called `name`.

        The options are `--save`, `--format` and `--overwrite`. The folder's tables and report keep
        the results of other names, and one of the same name is replaced.
        """
        from gabor_legion.batch.saving import save_result

        save_result(
            self,
            self._source,
            os.fspath(out),
            name,
            config=self.config,
            model=self.model,
            save=save,
            label_format=label_format,
            overwrite=overwrite,
        )

    def __repr__(self) -> str:
        rows, columns = self.shape
        classes = len(np.unique(self.regions.texture[1:]))
        return f"Segmentation({columns} x {rows} pixels, regions={self.firing.count}, {classes=})"

    def _repr_png_(self) -> bytes:
        """Jupyter shows this: the overlay, at no more than `_SHOWN_SIDE` pixels a side."""
        from gabor_legion.report.encoding import png

        return png(self._overlay(self._source, _SHOWN_SIDE))

    def _overlay(self, source: ArraySource, side: int) -> "Image":
        from gabor_legion.report.overlay import Preview

        preview = Preview(self.regions, self.shape, side=side)
        for window, labels in self.tiles():
            preview.add(window, labels, *source.read(window))
        return preview.overlay
