"""Score labelled sets with one part of the method taken out, or one constant changed.

python -m benchmarks.ablation DIR... [--constants] [--stage STAGE]... [--set NAME]...

Each DIR is as for `make accuracy` or `make real`. A cell is the change in CO / mIoU. The stages
shared and marks run only on the sets that have marks, and the others run with no option.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click
import imageio.v3 as iio
import numpy as np

from benchmarks import variants
from benchmarks.accuracy import Case, labelled_sets
from benchmarks.runs import print_table
from gabor_legion import Config, find_classes, learn_marks, read_image, segment
from gabor_legion.measure.score import Comparison, score_folder

Pairs = list[tuple[Path, Path]]
MATCHES = {"shared": "folder", "marks": "none"}
"""The stages that work on a whole folder, and how their classes are matched to the truth."""


def marks_of(pairs: Pairs) -> dict[str, Path]:
    return {path.stem: path for path in pairs[0][0].parents[1].glob("marks/*")}


def real_score(stage: str, pairs: Pairs) -> list[float]:
    images, truths = [read_image(each) for each, _ in pairs], [iio.imread(t) for _, t in pairs]
    model, marks = None, [None] * len(pairs)
    if stage == "shared":
        count = len(set().union(*map(np.unique, truths)) - {0})
        model = find_classes(images, {"links": {"classes": count}}, workers=1)
    elif stage == "marks":
        files = marks_of(pairs)
        marks = [iio.imread(files[p.stem]) if p.stem in files else None for p, _ in pairs]
        model = learn_marks(images, marks, workers=1)
    compared = [
        Comparison.of(segment(image, model=model, marks=own, workers=1).classes, truth, ignore=0)
        for image, own, truth in zip(images, marks, truths, strict=True)
    ]
    mean = score_folder(compared, MATCHES.get(stage, "each"))[1]
    return [mean.co, mean.miou]


def figures(stage: str, variant: str | None, name: str, pairs: Pairs) -> np.ndarray:
    """A set's CO and mIoU. The variant is given by name, so that a worker can look it up."""
    every = *variants.parts(), *variants.constants()
    change = {each.name: each for each in every}[variant].applied() if variant else nullcontext()
    with change:
        if marks_of(pairs):
            return np.array(real_score(stage, pairs))
        scores = [Case(name, told=False).score_files(Config(), each) for each in pairs]
        return np.mean([(each.co, each.miou) for each in scores], axis=0)


def rows(pool: Executor, stage: str, names: list[str], sets: dict[str, Pairs]) -> Iterator[list]:
    def measured(variant: str | None) -> np.ndarray:
        table = np.array([*pool.map(partial(figures, stage, variant), sets, sets.values())])
        return np.vstack([table, table.mean(axis=0)])

    usual = measured(None)
    yield ["the default", *(f"{co:.1f} / {miou:.1f}" for co, miou in usual)]
    for name in names:
        try:
            yield [name, *(f"{co:+.1f} / {miou:+.1f}" for co, miou in measured(name) - usual)]
        except (ArithmeticError, LookupError, ValueError) as error:
            # A share may have been doubled past 1.
            yield [name, f"fails: {error!r}"]


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--constants", is_flag=True, help="Halve and double constants, and keep the parts.")
@click.option("--stage", "stages", multiple=True, type=click.Choice(list(variants.PARTS)))
@click.option("--only", default="", metavar="WORD", help="Try just the variants that hold it.")
@click.option("--set", "chosen", multiple=True, metavar="NAME", help="Score just these sets.")
@click.option("--images", type=click.IntRange(1), help="Use so many of a set, marked ones first.")
def main(
    folders: tuple[Path, ...],
    constants: bool,
    stages: tuple[str, ...],
    only: str,
    chosen: tuple[str, ...],
    images: int | None,
) -> None:
    sets = {}
    for name, pairs in (each for folder in folders for each in labelled_sets(folder)):
        if name in chosen or not chosen:
            marked = marks_of(pairs)
            sets[name] = sorted(pairs, key=lambda pair: pair[0].stem not in marked)[:images]
    if not sets or set(chosen) - set(sets):
        raise click.UsageError("A set was not found. Each needs images/ and truth/.")
    tried = list(variants.constants() if constants else variants.parts())
    with ProcessPoolExecutor() as pool:
        for stage in stages or variants.PARTS:
            own = {k: pairs for k, pairs in sets.items() if stage not in MATCHES or marks_of(pairs)}
            names = [each.name for each in tried if each.stage == stage and only in each.name]
            if own and names:
                print_table([stage, *own, "mean"], rows(pool, stage, names, own))
                print()


if __name__ == "__main__":
    main()
