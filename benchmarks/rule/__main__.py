"""Fit the joining rule on labelled sets, and score it on images that it was not fitted on.

python -m benchmarks.rule DIR

DIR is as for `make accuracy`, and has plates of one texture each in single/images or plates.
The present rule leads the way through the lessons, so run this twice after a large change.
"""

import json
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from itertools import chain, groupby, repeat
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import HEADER, Case, cases
from benchmarks.rule.choices import Choices, choices
from benchmarks.rule.fitting import fit
from benchmarks.rule.lessons import FOLDS, Lesson, generated, labelled, read_plates
from gabor_legion.measure.score import Score
from gabor_legion.models import evidence
from gabor_legion.models.evidence import RULE_FILE, Rule, fitted_rule

_EMPHASIS = {
    "prague": 4,
    "photos": 2.5,
    "outex": 1.2,
    "brodatz": 1,
    "varied": 1,
    "islands": 1.2,
    "made patches": 1.2,
    "made natural": 1,
    "made artificial": 0.8,
}
_OTHERS = 0.6
_IN_PARTS = 0.4


def emphasis(every: list[Lesson]) -> dict[str, float]:
    """The weight of one lesson of each kind."""
    counts = Counter(lesson.kind for lesson in every)
    return {kind: _EMPHASIS.get(kind, _OTHERS) / count for kind, count in counts.items()}


def under(rule: Rule, work: Callable[[Lesson], Any], lesson: Lesson) -> Any:
    with patch.object(evidence, "fitted_rule", lambda: rule):
        return work(lesson)


def practise(pool: Executor, rule: Rule, every: list[Lesson], seed: int) -> list[Choices]:
    rng = np.random.default_rng(seed)
    views = [lesson.view(rng) for lesson in every]
    views += [view.in_parts(rng) for view in views if rng.random() < _IN_PARTS]
    return [*chain(*pool.map(partial(under, rule, choices), views))]


def held_out(
    pool: Executor, every: list[Lesson], rounds: list[Choices], weights: dict[str, float]
) -> None:
    """Print the accuracy table, with each image under a rule that was fitted without it."""
    others = ([each for each in rounds if each.fold != fold] for fold in range(FOLDS))
    rules = list(pool.map(fit, others, repeat(weights)))
    print(HEADER)
    for kind, group in groupby(every, lambda lesson: lesson.kind):
        own = list(group)
        for case in cases(kind):
            marks = repeat(partial(_mark, case))
            scores = pool.map(under, [rules[lesson.fold] for lesson in own], marks, own)
            print(case.row(list(scores)), flush=True)


def _mark(case: Case, lesson: Lesson) -> Score:
    return case.score(lesson.image, lesson.truth, lesson.config)


def save(rule: Rule) -> None:
    """A line for each cue."""
    lines = [f" {json.dumps(cue)}: {weights}" for cue, weights in rule.items()]
    RULE_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--views", default=12, help="How many views of each picture to learn from.")
def main(folder: Path, views: int) -> None:
    given, plates, rule, rounds = [*labelled(folder)], read_plates(folder), fitted_rule(), []
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for view in range(views):
            every = [*given, *generated(plates, np.random.default_rng(view))]
            rounds += practise(pool, rule, every, view)
            print(f"view {view + 1} of {views}: {len(rounds)} rounds", flush=True)
        save(fit(rounds, emphasis(every)))
        held_out(pool, given, rounds, emphasis(every))


if __name__ == "__main__":
    main()
