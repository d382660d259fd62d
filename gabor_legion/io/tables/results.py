"""The folder's two tables, regions.csv and images.csv."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

import msgspec
import numpy as np

from gabor_legion.io.cells import DIGITS, mark_encoding, quoted, write_rows
from gabor_legion.measure.measurements import Measurements, region_headings
from gabor_legion.outliers.images import MEASURES, WHITE_LEVEL

_CELLS_AT_ONCE = 100_000
_Part = tuple[Measurements, int, int]
"""An image, and where some of its rows start and stop."""


def write_regions(
    stream: TextIO,
    images: Sequence[Measurements],
    class_names: Sequence[str] | None = None,
    whole: Iterable[Measurements] | None = None,
) -> None:
    """A row for each region. `class_names` is given when all images share their classes.

    If `images` come without their regions, to save memory, `whole` gives each in turn with them.
    """
    headings = region_headings(max((image.bands for image in images), default=0))
    mark_encoding(stream, [*(class_names or ()), *(image.name + image.unit for image in images)])
    write_rows(stream, [headings])
    names = [quoted(name) for name in ("", *(class_names or ()))]
    for parts in _batches(whole or images, _CELLS_AT_ONCE // len(headings) + 1):
        stream.write(_region_rows(parts, headings, names))


def write_images(
    stream: TextIO, images: Sequence[Measurements], class_names: Sequence[str] | None = None
) -> None:
    """A row for each image, with its texture summary and a column of shares for each class."""
    most = max((k for image in images for k in image.shares), default=0)
    names = class_names or [str(k) for k in range(1, most + 1)]
    shares = [f"share_{k if name == f'class {k}' else name}" for k, name in enumerate(names, 1)]
    header = ["image", "width", "height", "pixel_width", "pixel_height", "unit", "regions"]
    mark_encoding(stream, [*names, *(image.name + image.unit for image in images)])
    write_rows(stream, [[*header, "classes", *shares, *MEASURES, "by", "doubt", WHITE_LEVEL]])
    rows = (
        [
            image.name,
            *image.shape[::-1],
            *image.pixel_size,
            image.unit,
            image.region_count,
            len(image.shares),
            *(image.shares.get(k, 0.0) for k in range(1, len(names) + 1)),
            *(image.summary.get(key) for key in MEASURES),
            image.by,
            image.doubt,
            image.summary.get(WHITE_LEVEL),
        ]
        for image in images
    )
    write_rows(stream, rows)


def _batches(images: Iterable[Measurements], rows: int) -> Iterator[list[_Part]]:
    """Some thousands of rows at a time, whether from one image or from many."""
    parts, count = [], 0
    for image in images:
        for start in range(0, image.region_count, rows):
            stop = min(start + rows, image.region_count)
            parts.append((image, start, stop))
            count += stop - start
            if count >= rows:
                yield parts
                parts, count = [], 0
    if parts:
        yield parts


def _region_rows(parts: list[_Part], headings: list[str], names: list[str]) -> str:
    texts, columns = [], []
    for image, start, stop in parts:
        texts += [(quoted(image.name), quoted(image.unit))] * (stop - start)
        known, unknown = image.regions, np.full(stop - start, np.nan)
        columns.append([known[key][start:stop] if key in known else unknown for key in headings])
    table = np.array([np.concatenate(column) for column in zip(*columns, strict=True)])
    labels, classes = table[1:3].astype(int).tolist()
    numbers = _rounded(table.T)
    first, last = headings.index("class_name") + 1, headings.index("unit")
    before, after = _joined(numbers[:, first:last]), _joined(numbers[:, last + 1 :])
    rows = zip(texts, labels, classes, before, after, strict=True)
    return "".join(
        f"{name},{label},{k},{names[k] if len(names) > 1 else ''},{left},{unit},{right}\r\n"
        for (name, unit), label, k, left, right in rows
    )


def _rounded(numbers: np.ndarray) -> np.ndarray:
    """To as many digits as `write_rows` gives, but a count keeps all of its own."""
    exponents = np.floor(np.log10(np.maximum(np.abs(numbers), 1e-200)))
    scale = 10 ** np.maximum(DIGITS - 1 - exponents, 0)
    return np.rint(numbers * scale) / scale


def _joined(numbers: np.ndarray) -> list[str]:
    """The cells of each row. A JSON encoder prints numbers five times as fast as `format` does."""
    text = msgspec.json.encode(numbers.tolist()).decode()
    return text.replace(".0,", ",").replace(".0]", "]").replace("null", "")[2:-2].split("],[")
