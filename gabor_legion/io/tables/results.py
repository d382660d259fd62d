"""The folder's two tables, regions.csv and images.csv."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

import msgspec
import numpy as np

from gabor_legion.io.cells import DIGITS, mark_encoding, quoted, write_rows
from gabor_legion.measure.measurements import Measurements, region_headings
from gabor_legion.outliers.images import MEASURES, WHITE_LEVEL

_CELLS_AT_ONCE = 100_000


def write_regions(
    stream: TextIO, images: Iterable[Measurements], class_names: Sequence[str] | None = None
) -> None:
    """A row for each region. `class_names` is given when all images share their classes.

    The header depends on every image, so `images` is gone through twice.
    """
    if isinstance(images, Iterator):
        raise TypeError("images must be a list or StoredMeasurements, not an iterator.")
    bands, texts = 0, [*(class_names or ())]
    for image in images:
        bands = max(bands, image.bands)
        texts += image.name, image.unit
    headings = region_headings(bands)
    mark_encoding(stream, texts)
    write_rows(stream, [headings])
    names = [quoted(name) for name in ("", *(class_names or ()))]
    for image in images:
        stream.writelines(_region_rows(image, headings, names))


def write_images(
    stream: TextIO, images: Iterable[Measurements], class_names: Sequence[str] | None = None
) -> None:
    """A row for each image, with its texture summary and a column of shares for each class."""
    # The header depends on every image, so all are held, without their regions.
    held = [msgspec.structs.replace(image, regions={}) for image in images]
    most = max((k for image in held for k in image.shares), default=0)
    names = class_names or [str(k) for k in range(1, most + 1)]
    shares = [f"share_{k if name == f'class {k}' else name}" for k, name in enumerate(names, 1)]
    header = ["image", "width", "height", "pixel_width", "pixel_height", "unit", "regions"]
    mark_encoding(stream, [*names, *(image.name + image.unit for image in held)])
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
        for image in held
    )
    write_rows(stream, rows)


def _region_rows(image: Measurements, headings: list[str], names: list[str]) -> Iterator[str]:
    """The text of an image's rows, some thousands at a time."""
    name, unit = quoted(image.name), quoted(image.unit)
    first, last = headings.index("class_name") + 1, headings.index("unit")
    unknown = np.full(image.region_count, np.nan)
    columns = [image.regions.get(key, unknown) for key in headings]
    step = _CELLS_AT_ONCE // len(headings) + 1
    for start in range(0, image.region_count, step):
        part = np.array([column[start : start + step] for column in columns])
        labels, classes = part[1:3].astype(int).tolist()
        numbers = _rounded(part.T)
        before, after = _joined(numbers[:, first:last]), _joined(numbers[:, last + 1 :])
        yield "".join(
            f"{name},{label},{k},{names[k] if len(names) > 1 else ''},{left},{unit},{right}\r\n"
            for label, k, left, right in zip(labels, classes, before, after, strict=True)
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
