"""Score the labelled sets with one part of the method taken out at a time.

python -m benchmarks.ablation DIR

DIR is as for `make accuracy`. The joining rule is not fitted again.
"""

from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import click
import imageio.v3 as iio
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import Case, labelled_sets
from gabor_legion import load_config, read_image
from gabor_legion.arrays.grids import enlarge


def _by_distance(pairs):
    return np.log(pairs.between(pairs.distances) / 8 + 1e-9)


def _whole_cells(placement, window):
    return enlarge(placement.groups, placement.step)[window]


SETTINGS = {
    "the paper's link, on pooled magnitudes": ("paper-natural", ["legion.engine=event"]),
    "the scale fixed at 1": (None, ["textons.scale=1"]),
}
PATCHES = {
    "joining by the distance alone": ("models.joining.weigh", _by_distance),
    "no competition between joins": ("links.adaptation.compete", lambda _, classes, *__: classes),
    "strips left on borders": ("links.pieces._slivers", lambda *_: []),
    "borders left on the cells": ("placement.Placement.labels", _whole_cells),
}


def pixels_right(variant: str, case: Case, paths: tuple[Path, Path]) -> float:
    target, stand_in = PATCHES.get(variant, (None, None))
    with patch(f"gabor_legion.{target}", stand_in) if target else nullcontext():
        config = load_config(*SETTINGS.get(variant, ()))
        return case.score(read_image(paths[0]), iio.imread(paths[1]), config).co


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    sets = dict(labelled_sets(folder))
    print(f"| variant | {' | '.join(sets)} |\n" + "|---" * (len(sets) + 1) + "|")
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for variant in ["the default", *PATCHES, *SETTINGS]:
            means = [
                np.mean([*pool.map(partial(pixels_right, variant, Case(name, False)), pairs)])
                for name, pairs in sets.items()
            ]
            print(f"| {variant} | {' | '.join(f'{mean:.1f}' for mean in means)} |", flush=True)


if __name__ == "__main__":
    main()
