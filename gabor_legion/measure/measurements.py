"""What is measured in one image, and the columns that regions.csv makes of it."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

Columns = dict[str, np.ndarray]
"""Arrays of one length, by their headings. NaN is a value that is not known."""

_BATCH = 4096


class Measurements(msgspec.Struct, frozen=True, kw_only=True):
    """Everything that the tables and the report say about one image."""

    name: str
    shape: tuple[int, int]
    pixel_size: tuple[float, float]
    """A pixel's width and height in `unit`."""
    unit: str
    pixels: int
    """How many pixels lie in a region."""
    area: float
    """Their area, in the square of `unit`."""
    region_count: int
    shares: dict[int, float]
    """Each class's fraction of the labelled area, in the order of the classes."""
    summary: dict[str, float]
    bands: int = 0
    """How many columns of band means `regions` has."""
    by: str | None = None
    """What told the classes apart, such as "tone" or "marks"."""
    doubt: float | None = None
    """From 0 to 1: the higher, the more of the class map is likely to be wrong."""
    regions: Columns = {}
    """The numbers of regions.csv, with a row for each region in the order of the labels."""

    def records(self) -> Iterator[dict[str, Any]]:
        """The numbers of each region as plain values, with None for those that are not known."""
        for start in range(0, self.region_count, _BATCH):
            parts = (column[start : start + _BATCH] for column in self.regions.values())
            cells = (np.where(np.isfinite(part), part, np.array(None)).tolist() for part in parts)
            for row in zip(*cells, strict=True):
                yield dict(zip(self.regions, row, strict=True))

    def table(self, class_names: Sequence[str] | None = None) -> Columns:
        """The image's rows of regions.csv, in a form that `pandas.DataFrame` takes."""
        classes = self.regions["class"]
        names = np.array(["", *(class_names or ())], object)
        texts = {
            "image": np.full(self.region_count, self.name, object),
            "class_name": names[classes if class_names else 0 * classes],
            "unit": np.full(self.region_count, self.unit, object),
        }
        return {key: (self.regions | texts)[key] for key in region_headings(self.bands)}


def band_headings(bands: int) -> list[str]:
    return [f"mean_{band}" for band in range(1, bands + 1)]


def region_headings(bands: int) -> list[str]:
    """The header of regions.csv."""
    return [
        *("image", "label", "class", "class_name", "pixels", "area", "centroid_x", "centroid_y"),
        *("box_x", "box_y", "box_width", "box_height", "perimeter", "orientation", "wavelength"),
        # New columns go at the end, for programs that count the columns from the left.
        *("confidence", "unit", "equivalent_diameter", "touches_edge", *band_headings(bands)),
    ]


def equivalent_diameter(area: np.ndarray) -> np.ndarray:
    """The diameter of a disc with this area."""
    return np.sqrt(4 / np.pi * area)
