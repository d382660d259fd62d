"""Compare the viewer's suggested spots with painted strokes, on sets of real images.

python -m benchmarks.spots DIR

DIR is as for benchmarks.real. The truth names 16 spots for each class, and skips those that it
does not know. A cell is CO / mIoU / share error.
"""

from collections.abc import Sequence
from pathlib import Path

import click

from benchmarks.real import COLUMNS, RealSet, real_sets, rows
from benchmarks.runs import COMMAND, print_table, run, scratch
from gabor_legion.config import Config
from gabor_legion.io.images import open_image
from gabor_legion.viewer.marking import Marking
from gabor_legion.viewer.method import Learner
from gabor_legion.viewer.store import Store

SPOTS_PER_CLASS = 16


def spots(real: RealSet, out: Path) -> None:
    pages = {path.stem: open_image(path)[0] for path in real.truths}
    truths = {path.stem: truth for path, truth in real.truths.items()}
    highest = max(int(truth.max()) for truth in truths.values())
    marking = Marking(tuple(f"class {k}" for k in range(1, highest + 1)))
    count = SPOTS_PER_CLASS * int(real.class_count())
    for name, row, column in Learner(pages, Config()).spots(marking, count):
        if k := int(truths[name][row, column]):
            marking = marking.spotted(name, pages[name].shape, row, column, k)
    out.mkdir(parents=True)
    Store(out / "marks").save(Marking(), marking)
    run(*COMMAND, "segment", real.folder / "images", "--marks", out / "marks", "-o", out)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="SET", help="Run this set. May be repeated.")
def main(folder: Path, only: Sequence[str]) -> None:
    COLUMNS["spots"] = spots, "none"
    with scratch() as root:
        table = rows(real_sets(folder, only), ["marks", "spots"], root)
        print_table(["set", "images", "strokes", "spots"], table)


if __name__ == "__main__":
    main()
