"""Score the default settings on folders of images with their truth.

python -m benchmarks.accuracy DIR

Each sub-folder of DIR holds images/ and truth/, with files of the same names.
"""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import imageio.v3 as iio
import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from gabor_legion import Config, load_config, read_image, segment
from gabor_legion.measure.score import Score, score

BY_TEXTURE = ("islands", "photos")
"""The sets whose truth gives textures, not connected regions: their class maps are scored."""


def labelled_sets(folder: Path) -> Iterator[tuple[str, list[tuple[Path, Path]]]]:
    """Each set's name, and its images with their truth."""
    for truth_folder in sorted(folder.glob("*/truth")):
        images = {path.stem: path for path in truth_folder.with_name("images").iterdir()}
        pairs = [(images[path.stem], path) for path in sorted(truth_folder.iterdir())]
        yield truth_folder.parent.name, pairs


def score_image(config: Config, by_texture: bool, told: bool, paths: tuple[Path, Path]) -> Score:
    truth = iio.imread(paths[1])
    if told:
        links = structs.replace(config.links, classes=len(np.unique(truth)))
        config = structs.replace(config, links=links)
    result = segment(read_image(paths[0]), config)
    return score(result.classes if by_texture else result.labels, truth)


def row(name: str, scored: str, count: str, scores: list[Score]) -> str:
    means = np.mean([(each.cs, each.co, each.ari) for each in scores], axis=0)
    errors = [each.border_error for each in scores if np.isfinite(each.border_error)]
    right = sum(each.segments == each.regions for each in scores)
    figures = [f"{figure:.1f}" for figure in (*means, np.median(errors or [np.nan]))]
    return "| " + " | ".join([name, scored, count, *figures, f"{right} of {len(scores)}"]) + " |"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a setting.")
def main(folder: Path, changes: tuple[str, ...]) -> None:
    config = load_config(None, changes)
    print("| set | map | count | CS | CO | ARI | border error | right count |\n" + "|---" * 8 + "|")
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for name, pairs in labelled_sets(folder):
            by_texture = name in BY_TEXTURE
            for told in [False, True][: 1 + by_texture]:
                scores = list(pool.map(partial(score_image, config, by_texture, told), pairs))
                scored, count = "classes" if by_texture else "labels", "given" if told else "found"
                print(row(name, scored, count, scores), flush=True)


if __name__ == "__main__":
    main()
