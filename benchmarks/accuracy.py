"""Score the default settings on folders of images with their truth.

python -m benchmarks.accuracy DIR

Each sub-folder of DIR holds images/ and truth/, with files of the same names.
"""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import imageio.v3 as iio
import numpy as np
from msgspec import structs

from gabor_legion import Config, load_config, read_image, segment
from gabor_legion.measure.score import Score, score

HEADER = "| set | map | count | CS | CO | ARI | border error | right count |\n" + "|---" * 8 + "|"
BY_TEXTURE = ("islands", "photos")
"""The sets whose truth gives textures, not connected regions: their class maps are scored."""


def labelled_sets(folder: Path) -> Iterator[tuple[str, list[tuple[Path, Path]]]]:
    """Each set's name, and its images with their truth."""
    for truth_folder in sorted(folder.glob("*/truth")):
        images = {path.stem: path for path in truth_folder.with_name("images").iterdir()}
        pairs = [(images[path.stem], path) for path in sorted(truth_folder.iterdir())]
        yield truth_folder.parent.name, pairs


class Case(NamedTuple):
    """A row of the table."""

    name: str
    told: bool
    """Whether the count of textures is given."""

    def score(self, image: np.ndarray, truth: np.ndarray, config: Config) -> Score:
        if self.told:
            links = structs.replace(config.links, classes=len(np.unique(truth)))
            config = structs.replace(config, links=links)
        result = segment(image, config)
        return score(result.classes if self.name in BY_TEXTURE else result.labels, truth)

    def score_files(self, config: Config, paths: tuple[Path, Path]) -> Score:
        return self.score(read_image(paths[0]), iio.imread(paths[1]), config)

    def row(self, scores: list[Score]) -> str:
        means = np.mean([(each.cs, each.co, each.ari) for each in scores], axis=0)
        errors = [each.border_error for each in scores if np.isfinite(each.border_error)]
        cells = [
            self.name,
            "classes" if self.name in BY_TEXTURE else "labels",
            "given" if self.told else "found",
            *(f"{figure:.1f}" for figure in (*means, np.median(errors or [np.nan]))),
            f"{sum(each.segments == each.regions for each in scores)} of {len(scores)}",
        ]
        return f"| {' | '.join(cells)} |"


def cases(name: str) -> list[Case]:
    return [Case(name, told) for told in [False, True][: 1 + (name in BY_TEXTURE)]]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a setting.")
def main(folder: Path, changes: tuple[str, ...]) -> None:
    config = load_config(None, changes)
    print(HEADER)
    with ProcessPoolExecutor() as pool:
        for name, pairs in labelled_sets(folder):
            for case in cases(name):
                scores = pool.map(partial(case.score_files, config), pairs)
                print(case.row(list(scores)), flush=True)


if __name__ == "__main__":
    main()
