"""The folder's two tables, regions.csv and images.csv."""

from collections.abc import Iterable, Sequence
from typing import TextIO

import msgspec

from gabor_legion.io.cells import write_rows
from gabor_legion.measure.regions import REGION_COLUMNS, Measurements
from gabor_legion.outliers.images import MEASURES


def write_regions(
    stream: TextIO, images: Iterable[Measurements], class_names: Sequence[str] | None = None
) -> None:
    """A row for each region. `class_names` is given when all images share their classes."""
    label, texture, *measures = REGION_COLUMNS
    write_rows(stream, [["image", label, texture, "class_name", *measures, "unit"]])
    for image in images:
        rows = (
            [image.name, number, k, class_names[k - 1] if class_names else None, *rest, image.unit]
            for number, k, *rest in image.rows()
        )
        write_rows(stream, rows)


def write_images(
    stream: TextIO, images: Iterable[Measurements], class_names: Sequence[str] | None = None
) -> None:
    """A row for each image, with its texture summary and a column of shares for each class."""
    # The header depends on every image, so all are held, without their regions.
    held = [(msgspec.structs.replace(image, regions={}), image.region_count) for image in images]
    most = max((k for image, _ in held for k in image.shares), default=0)
    names = class_names or [str(k) for k in range(1, most + 1)]
    shares = [f"share_{k if name == f'class {k}' else name}" for k, name in enumerate(names, 1)]
    header = ["image", "width", "height", "pixel_width", "pixel_height", "unit", "regions"]
    write_rows(stream, [[*header, "classes", *shares, *MEASURES]])
    rows = (
        [
            image.name,
            *image.shape[::-1],
            *image.pixel_size,
            image.unit,
            region_count,
            len(image.shares),
            *(image.shares.get(k, 0.0) for k in range(1, len(names) + 1)),
            *(image.summary.get(key) for key in MEASURES),
        ]
        for image, region_count in held
    )
    write_rows(stream, rows)
