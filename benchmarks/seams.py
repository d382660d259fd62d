"""Do the blocks in which a large image is worked leave false borders along their edges?

python -m benchmarks.seams [--side 3072]

A border is false if the truth has none within 4 pixels. Figures are per 1,000 pixels of line.
"""

from collections.abc import Iterator, Sequence

import click
import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from benchmarks.mosaics import Mosaic
from benchmarks.painting import strokes
from benchmarks.phases import micrograph
from benchmarks.races import verdict
from benchmarks.runs import print_table
from gabor_legion import Config, segment
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.features.image import image_features

_NEAR = 4
_CHANCE = 1
"""So many false borders in 1,000 pixels may fall on the few seams by chance."""


def false_borders(
    classes: np.ndarray, truth: np.ndarray, seams: Sequence[Sequence[int]]
) -> tuple[float, float]:
    """On the `seams`, which are the first rows and columns of blocks, and on all other lines."""
    clear = maximum_filter(truth, 2 * _NEAR + 1) == minimum_filter(truth, 2 * _NEAR + 1)
    on, off = [], []
    for ours, free, firsts in (classes, clear, seams[0]), (classes.T, clear.T, seams[1]):
        by_line = 1000 * np.mean((ours[1:] != ours[:-1]) & free[1:], axis=1)
        is_seam = np.isin(np.arange(1, len(ours)), firsts)
        on, off = [*on, *by_line[is_seam]], [*off, *by_line[~is_seam]]
    return float(np.mean(on)), float(np.mean(off))


def is_seamless(on: float, off: float) -> bool:
    return on <= 2 * off + _CHANCE


def rows(side: int) -> Iterator[tuple[object, ...]]:
    mosaic, (rock, phases) = Mosaic(side, 20), micrograph(side)
    for way, kind, image, truth in [
        ("by texture", "textons", mosaic.image, mosaic.classes),
        ("by tone", "tone", rock, phases),
        ("marks on textures", "context", mosaic.image, mosaic.classes),
        ("marks on flat phases", "context", rock, phases),
    ]:
        if kind == "context":
            classes = segment(image, marks=strokes(truth)).classes
        else:
            classes = segment(image, {"links": {"by": way.removeprefix("by ")}}).classes
        blocks = getattr(image_features(ArraySource(image[..., None]), Config()), kind)
        seams = np.transpose([[axis.start for axis in each.pixels(each.cells)] for each in blocks])
        on, off = false_borders(classes, truth, seams)
        judged = verdict(f"at most twice that, plus {_CHANCE}", is_seamless(on, off))
        yield way, len(blocks), f"{on:.2f}", f"{off:.2f}", judged


@click.command(help=__doc__)
@click.option("--side", default=3072, show_default=True, type=click.IntRange(1100))
def main(side: int) -> None:
    print_table(["run", "blocks", "false borders on seams", "elsewhere", "target"], rows(side))


if __name__ == "__main__":
    main()
