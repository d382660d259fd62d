"""Run the command on sets of real images, beside a threshold and a random forest.

python -m benchmarks.real DIR

Each sub-folder of DIR holds images/, truth/ and marks/, with files of the same names. The truth
has one numbering for the set, and 0 where it is not known. A cell is CO / mIoU / share error.
"""

import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import click
import imageio.v3 as iio
import numpy as np

from benchmarks.runs import COMMAND, print_table, run, scratch

SLIVER = 0.01
"""A user who counts an image's classes overlooks those up to this share."""


@dataclass(frozen=True)
class RealSet:
    folder: Path

    @cached_property
    def truths(self) -> dict[Path, np.ndarray]:
        """The truth of each image, by the image's path."""
        images = {path.stem: path for path in (self.folder / "images").iterdir()}
        paths = sorted((self.folder / "truth").iterdir())
        return {images[path.stem]: iio.imread(path) for path in paths}

    def counts(self) -> Iterator[tuple[Path, int]]:
        """Each image, and the number of classes that a user would give for it."""
        for path, truth in self.truths.items():
            sizes = np.bincount(truth.ravel())[1:]
            yield path, max(np.count_nonzero(sizes > SLIVER * sizes.sum()), 2)

    def class_count(self) -> int:
        return np.count_nonzero(np.unique(np.hstack([*map(np.unique, self.truths.values())])))


def real_sets(folder: Path, chosen: Sequence[str]) -> list[RealSet]:
    found = sorted(path.parent.name for path in folder.glob("*/truth"))
    if not found or set(chosen) - set(found):
        raise click.UsageError(f"The sets in {folder} are: {', '.join(found) or 'none'}.")
    return [RealSet(folder / name) for name in chosen or found]


# Each method leaves its class maps in out/classes.


def one_class(real: RealSet, out: Path) -> None:
    (out / "classes").mkdir(parents=True)
    for path, truth in real.truths.items():
        iio.imwrite(out / "classes" / f"{path.stem}.png", np.ones(truth.shape, np.uint8))


def threshold(real: RealSet, out: Path) -> None:
    tasks = [f"{path}={count}" for path, count in real.counts()]
    run(sys.executable, "-m", "benchmarks.threshold", out / "classes", *tasks)


def no_option(real: RealSet, out: Path) -> None:
    run(*COMMAND, "segment", real.folder / "images", "-o", out)


def told(real: RealSet, out: Path) -> None:
    """One run for each count, since a folder holds the results of one setting."""
    images = defaultdict(list)
    for path, count in real.counts():
        images[count].append(path)
    for count, paths in images.items():
        run(*COMMAND, "segment", *paths, "--classes", count, "-o", out / str(count))
        shutil.copytree(out / str(count) / "classes", out / "classes", dirs_exist_ok=True)


def shared(real: RealSet, out: Path) -> None:
    options = "--shared", "--classes", real.class_count()
    run(*COMMAND, "segment", real.folder / "images", *options, "-o", out)


def marks(real: RealSet, out: Path) -> None:
    run(*COMMAND, "segment", real.folder / "images", "--marks", real.folder / "marks", "-o", out)


def forest(real: RealSet, out: Path) -> None:
    folders = real.folder / "images", real.folder / "marks", out / "classes"
    run(sys.executable, "-m", "benchmarks.forest", *folders)


COLUMNS: dict[str, tuple[Callable[[RealSet, Path], None], str]] = {
    "one-class": (one_class, "each"),
    "threshold": (threshold, "each"),
    "no-option": (no_option, "each"),
    "told": (told, "each"),
    "shared": (shared, "folder"),
    "marks": (marks, "none"),
    "forest": (forest, "none"),
}
"""Each column's method, and how its classes are matched to the truth."""


def figures(real: RealSet, column: str, root: Path) -> list[float]:
    method, match = COLUMNS[column]
    out = root / column / real.folder.name
    method(real, out)
    options = "--ignore", 0, "--match", match, "--json"
    mean = json.loads(run(*COMMAND, "score", out / "classes", real.folder / "truth", *options))
    return [mean["mean"][key] for key in ("CO", "mIoU", "share_error")]


def rows(sets: Sequence[RealSet], columns: Sequence[str], root: Path) -> Iterator[list[str]]:
    """The mean leaves out the sets of one image, which say less."""

    def cells(row: np.ndarray) -> list[str]:
        return [" / ".join(f"{figure:.1f}" for figure in cell) for cell in row]

    several = []
    for real in sets:
        row = np.array([figures(real, column, root) for column in columns])
        if len(real.truths) > 1:
            several.append(row)
        yield [real.folder.name, str(len(real.truths)), *cells(row)]
    if len(several) > 1:
        yield [f"mean of {len(several)} sets", "2 or more", *cells(np.mean(several, axis=0))]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="SET", help="Run this set. May be repeated.")
@click.option("--column", "columns", multiple=True, type=click.Choice(list(COLUMNS)))
@click.option(
    "--keep", type=click.Path(path_type=Path), help="Keep the outputs in KEEP/COLUMN/SET."
)
def main(folder: Path, only: Sequence[str], columns: Sequence[str], keep: Path | None) -> None:
    sets, columns = real_sets(folder, only), columns or list(COLUMNS)
    for column, real in product(columns, sets) if keep else ():
        if (out := keep / column / real.folder.name).exists():
            raise click.UsageError(f"{out} exists, and its old results would be scored.")
    with scratch() as temporary:
        print_table(["set", "images", *columns], rows(sets, columns, keep or temporary))


if __name__ == "__main__":
    main()
