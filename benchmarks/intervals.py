"""How often the intervals of `check` hold the true share, and how wide they are.

python -m benchmarks.intervals DIR MAPS

DIR has sets of real images, as for benchmarks.real, and MAPS/SET/classes has their class maps in
the truth's numbering: `benchmarks.real DIR --column marks --keep OUT` leaves them in OUT/marks.
The truth answers the points. Width is that of the classes over 20%, as a fraction of the width of
plain point counting with as many answers. Rare classes are those under 5%.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import imageio.v3 as iio
import numpy as np

from benchmarks.real import real_sets
from benchmarks.runs import print_table
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.measure.estimate import OFF_SPECIMEN, UNANSWERED, Sample, estimate_shares
from gabor_legion.measure.intervals import Z
from gabor_legion.measure.sampling import ClassMap, allocate, spread

RARE, LARGE = 0.05, 0.2
HEADER = ["set", "classes", "coverage", "lowest", "of rare classes", "width", "widest"]
HEADER += ["error of the mapped shares", "of the corrected"]


def trials(
    maps: Sequence[np.ndarray],
    truths: Sequence[np.ndarray],
    points: int,
    draws: int,
    unlabelled: int,
) -> np.ndarray:
    """For each true class: its share, the coverage, the relative width and the two errors."""
    size = max(int(each.max()) for each in (*maps, *truths)) + 1
    areas, true = (
        np.array([np.bincount(each.ravel(), minlength=size) for each in arrays])
        for arrays in (maps, truths)
    )
    areas[:, 0] = 0
    totals, shares = areas.sum(axis=0), true.sum(axis=0)[1:] / true[:, 1:].sum()
    counts, random = allocate(totals, 0 * totals, totals, points), np.random.default_rng(0)
    drawn = [spread(areas, counts, random) for _ in range(draws)]
    images, classes, fractions = map(np.array, zip(*drawn, strict=True))
    answers = np.zeros_like(classes)
    for index, (found, truth) in enumerate(zip(maps, truths, strict=True)):
        own = images == index
        rows, columns = ClassMap(ArraySource(found)).locate(classes[own], fractions[own]).T
        answers[own] = truth[rows, columns]

    answers[answers == 0] = unlabelled

    figures = []
    for mapped, answered in zip(classes, answers, strict=True):
        sample = Sample(totals / totals.sum(), mapped, mapped, answered)
        estimates = estimate_shares(sample, [""] * len(shares), totals, "px").classes.values()
        figures.append([(each.low, each.high, each.mapped, each.share) for each in estimates])
    low, high, *found = np.moveaxis(np.array(figures)[:, shares > 0], 2, 0)
    shares = shares[shares > 0]
    plain = 2 * Z * np.sqrt(shares * (1 - shares) / (points * true[:, 1:].sum() / true.sum()))
    coverage, width = ((low <= shares) & (shares <= high)).mean(axis=0), (high - low).mean(axis=0)
    return np.array([shares, coverage, width / plain, *np.abs(found - shares).mean(axis=1)])


def row(name: str, figures: np.ndarray) -> list[object]:
    shares, coverage, width, *errors = figures
    rare, large = coverage[shares < RARE], width[shares > LARGE]
    return [
        name,
        len(shares),
        *(f"{each:.1%}" for each in (coverage.mean(), coverage.min())),
        f"{rare.mean():.1%}" if len(rare) else "-",
        *([f"{large.mean():.2f}", f"{large.max():.2f}"] if len(large) else "--"),
        *(f"{100 * each.mean():.1f}" for each in errors),
    ]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("maps", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--points", default=200, show_default=True)
@click.option("--draws", default=200, show_default=True)
@click.option("--skip", is_flag=True, help="Leave points without truth empty, and not as 0.")
def main(folder: Path, maps: Path, points: int, draws: int, skip: bool) -> None:
    unlabelled = UNANSWERED if skip else OFF_SPECIMEN

    def rows() -> Iterator[list[object]]:
        measured = []
        for real in real_sets(folder, sorted(path.parent.name for path in maps.glob("*/classes"))):
            files = {path.stem: path for path in (maps / real.folder.name / "classes").iterdir()}
            found = [iio.imread(files[image.stem]) for image in real.truths]
            measured.append(trials(found, list(real.truths.values()), points, draws, unlabelled))
            yield row(real.folder.name, measured[-1])
        yield row("all", np.hstack(measured))

    print_table(HEADER, rows())


if __name__ == "__main__":
    main()
