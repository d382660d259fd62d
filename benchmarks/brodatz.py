"""Build the paper's pair of textures, and larger mosaics, from a folder of plates.

python -m benchmarks.brodatz OUT [PLATES]

Writes OUT/images and OUT/truth. Without PLATES it uses the sample textures.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from benchmarks.figures import SIDE, Sample, brick_and_grass, natural_pair, write_samples
from benchmarks.mosaics import Mosaic
from benchmarks.textures import PHOTOGRAPHS, PROCEDURAL, equalised, photograph
from gabor_legion.batch import Selection, find_pages
from gabor_legion.errors import GaborLegionError, InputError

REGIONS = (2, 3, 5, 7)


def read_plates(folder: Path) -> list[np.ndarray]:
    """Grey, and all of one mean and contrast."""
    items, failures = find_pages(Selection([folder]))
    if failures:
        raise InputError(failures[0].cause)
    plates = []
    for item in items:
        grey = np.atleast_3d(item.page.read()[0]).mean(axis=2)
        if min(grey.shape) < SIDE or not grey.std() > 0:
            raise InputError(f"{item.page.path} is not a texture of {SIDE} pixels a side or more.")
        plates.append(equalised(grey))
    if len(plates) < 2:
        raise InputError(f"{folder} holds one plate, and a mosaic needs two or more.")
    return plates


def samples(plates: list[np.ndarray] | None) -> Iterator[Sample]:
    yield "pair", *(natural_pair(*plates[:2]) if plates else brick_and_grass())
    textures = plates or [*map(photograph, PHOTOGRAPHS), *PROCEDURAL[:4]]
    for number, regions in enumerate(REGIONS, 1):
        mosaic = Mosaic(512, min(regions, len(textures)), seed=number, textures=textures)
        yield f"mosaic-{number}", mosaic.image, mosaic.labels


@click.command(help=__doc__)
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.argument(
    "plates", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
def main(out: Path, plates: Path | None) -> None:
    if not plates:
        print("Brodatz's plates may not be shipped, so this uses the sample textures.")
        print("Give your own with: make brodatz BRODATZ=DIR")
    try:
        write_samples(out, samples(plates and read_plates(plates)))
    except GaborLegionError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
