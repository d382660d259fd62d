"""Fit every shipped weight on labelled images, and score them on images left out of the fit.

python -m training DATA REAL

DATA holds the mosaics and photographs, and REAL the real sets: --list names them. The present
weights lead the way through the first passes, so run this twice after a large change.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import click
import numpy as np

from gabor_legion.classes.log_odds import WEIGHTS_FOLDER
from training import decisions
from training.data import FOLDS, REAL_SETS, Draw, draws, labelled, listing
from training.decisions import AllWeights, fit_merges, fit_outcomes, under
from training.evaluation import evaluate, table
from training.merges import texture_rounds, tone_rounds
from training.outcomes import marks_outcomes, reading_outcomes

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_TOLERANCE = 0.5
"""New weights replace the shipped ones only if their mean CO is at most this much lower."""


def gather(pool: Executor, weights: AllWeights, work: Callable, views: Iterable[Draw]) -> list:
    return [*chain(*pool.map(partial(under, weights, work), views, chunksize=2))]


def fit_all(pool: Executor, data: Path, real: Path, passes: int) -> list[AllWeights]:
    """The weights without each fold, and last those that are fitted on everything."""
    withouts = [*range(FOLDS), None]
    weights: list[AllWeights] = [{} for _ in withouts]

    def add(fit: Callable[[int | None], AllWeights]) -> None:
        for own, more in zip(weights, pool.map(fit, withouts), strict=True):
            own |= more

    for decision, work in ("tone", tone_rounds), ("texture", texture_rounds):
        views = [view for seed in range(passes) for view in draws(data, real, decision, seed)]
        click.echo(f"Merging by {decision}: {len(views)} views.")
        add(partial(fit_merges, decision, gather(pool, weights[-1], work, views)))

    # Half the views are read under weights that have not seen them, as a new kind of image is.
    views = [view for seed in range(passes + 1) for view in draws(data, real, "reading", seed)]
    click.echo(f"Choosing a reading, and doubt: {len(views)} views.")
    outcomes = gather(pool, {}, partial(_left_out, weights), views)
    strokes = [Draw(data, real, kind, 0, seed) for kind in REAL_SETS for seed in range(2)]
    add(partial(fit_outcomes, outcomes + gather(pool, {}, marks_outcomes, strokes)))
    return weights


def _left_out(weights: list[AllWeights], draw: Draw) -> list:
    return under(weights[draw.fold if draw.seed % 2 else -1], reading_outcomes, draw)


@click.command(help=__doc__)
@click.argument("data", type=_FOLDER)
@click.argument("real", type=_FOLDER)
@click.option("--passes", default=8, help="How many views of each image to learn from.")
@click.option("--out", default="out/training", type=Path, help="Where the new weights are saved.")
@click.option("--list", "only_list", is_flag=True, help="List the data, and stop.")
@click.option(
    "--install", is_flag=True, help="Replace the shipped weights, unless they are better."
)
def main(data: Path, real: Path, passes: int, out: Path, only_list: bool, install: bool) -> None:
    for name, pairs in listing(data, real).items():
        click.echo(f"{name}: {len(pairs)} images in {pairs[0][0].parent}")
    if only_list:
        return
    labelled(data, real)  # A bad file stops the run now, and forked workers share the images.
    with ProcessPoolExecutor() as pool:
        *by_fold, new = fit_all(pool, data, real, passes)
        decisions.save(new, out)
        for fold, own in enumerate(by_fold):
            decisions.save(own, out / f"without-fold-{fold}")
        click.echo(f"On images left out of the fit:\n{table(evaluate(pool, data, real, by_fold))}")
        if not install:
            return
        before, after = (
            np.mean([row.co for row in evaluate(pool, data, real, [each] * FOLDS)])
            for each in ({}, new)
        )
    click.echo(
        f"The mean CO is {before:.1f} with the shipped weights, and {after:.1f} with the new."
    )
    if after < before - _TOLERANCE:
        raise click.ClickException(
            f"the shipped weights are better, and stay. The new are in {out}."
        )
    decisions.save(new, WEIGHTS_FOLDER)


if __name__ == "__main__":
    main()
