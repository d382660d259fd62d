"""Does each documented setting of the adaptive link work? Its CO beside that of the default.

python -m benchmarks.controls SET [--only WORD]

SET holds images/ and truth/ of texture mosaics, as DATA/prague does. The constants of the
oscillators change no region, and `links.by=tone` is not meant for mosaics.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.accuracy import Case, labelled_sets
from benchmarks.races import verdict
from benchmarks.runs import print_table
from gabor_legion import load_config

ALLOWANCE = 5
TOLD = "links.classes=the true count"
VALUES = {
    "bank.frequencies": ["[1/3,1/6,1/12]", "[0.35,0.18,0.09,0.045]"],
    "bank.orientations": [4, 8, "[0,60,120]"],
    "bank.bandwidth": [0.7, 1.5],
    "bank.aspect": [0.5, 1],
    "bank.phase": [90],
    "bank.sigma_x": [4],
    "bank.sigma_y": [4],
    "textons.m": [12, 24],
    "textons.cell": [2, 3, 8],
    "textons.pooling": [2, 4, 8],
    "textons.scale": [0.75, 1, 2],
    "textons.orientation": ["ignore"],
    "links.by": ["texture"],
    "links.detail": [-1, 1],
    "links.min_area": [100, 300, 2000],
    "legion.neighbours": [8],
}
CONTROLS = [
    *([f"{key}={value}"] for key, values in VALUES.items() for value in values),
    [TOLD],
    ["bank.frequencies=[1/3,1/6,1/12]", "bank.orientations=8", "textons.cell=2"],
]
"""The last is the example in docs/configuration.md."""


def rows(pool: Executor, name: str, pairs: list, word: str) -> Iterator[tuple[str, ...]]:
    def mean_co(changes: list[str]) -> float:
        config = load_config(None, [each for each in changes if each != TOLD])
        work = partial(Case(name, told=TOLD in changes).score_files, config)
        return float(np.mean([each.co for each in pool.map(work, pairs)]))

    usual = mean_co([])
    yield "the default", f"{usual:.1f}", "", ""
    for changes in CONTROLS:
        if word in (line := " ".join(changes)):
            co = mean_co(changes)
            judged = verdict(f"within {ALLOWANCE}", co >= usual - ALLOWANCE)
            yield f"`{line}`", f"{co:.1f}", f"{co - usual:+.1f}", judged


@click.command(help=__doc__)
@click.argument("folder", metavar="SET", type=click.Path(exists=True, path_type=Path))
@click.option("--only", default="", metavar="WORD", help="Try just the settings that hold it.")
@click.option("--images", type=click.IntRange(1), help="Use only the first so many.")
def main(folder: Path, only: str, images: int | None) -> None:
    if not (pairs := dict(labelled_sets(folder.parent)).get(folder.name)):
        raise click.UsageError(f"{folder} must hold images/ and truth/.")
    with ProcessPoolExecutor() as pool:
        table = rows(pool, folder.name, pairs[:images], only)
        print_table(["setting", "CO", "change", "target"], table)


if __name__ == "__main__":
    main()
