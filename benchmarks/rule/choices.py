"""The choices that link adaptation meets on a lesson, with their right answers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks.rule.lessons import Lesson
from gabor_legion.arrays.grids import pad_to_multiple
from gabor_legion.arrays.sources import ArraySource, checked
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.fields.field import Field, split
from gabor_legion.fields.survey import gather
from gabor_legion.links.adaptation import KEPT, adapt
from gabor_legion.links.pieces import relabel
from gabor_legion.models.comparison import Comparison
from gabor_legion.models.cues import Cues, cues_of
from gabor_legion.models.joining import Goal, join
from gabor_legion.models.textures import Textures


class Choices(NamedTuple):
    """One round. Each class may join one of the larger classes that it is compared with."""

    kind: str
    fold: int
    cues: Cues
    chooser: np.ndarray
    """Each pair's smaller class."""
    same: np.ndarray
    """The probability that a cell of each class of the pair has the same true texture."""
    stake: np.ndarray
    """For each class, how much of the image hangs on its choice."""


def choices(lesson: Lesson) -> list[Choices]:
    """The rule itself leads the way, so that it learns from the states that it gets into."""
    source = ArraySource(*checked(lesson.image, None))
    whole = Field(source, Normalisation.of(source, None), lesson.config, np.s_[:, :])
    middles = np.s_[whole.step // 2 :: whole.step]
    truth = pad_to_multiple(lesson.truth, whole.step)[middles, middles]
    names, truth = np.unique(truth, return_inverse=True)
    goal, rounds = Goal(most=len(names), fineness=whole.rules.fineness), []
    for classes, textures in (
        _in_parts(whole, goal, lesson) if lesson.cuts else _at_once(whole, goal)
    ):
        if len(textures) == 1:
            break
        shares = np.zeros((len(textures), len(names)))
        np.add.at(shares, (classes, truth), 1 / textures.models.count[classes])
        pairs = Comparison.of(textures, fineness=goal.fineness)
        cues, same = cues_of(pairs), pairs.between(shares @ shares.T)
        stake = (textures.models.count / classes.size) ** 0.75 / len(textures) ** 0.5
        rounds.append(Choices(lesson.kind, lesson.fold, cues, pairs.pairs[:, 0], same, stake))
    return rounds


def _at_once(whole: Field, goal: Goal) -> Iterator[tuple[np.ndarray, Textures]]:
    field = replace(whole, cells=tuple(slice(0, length) for length in whole.grid))
    return adapt(field.textons(), goal, field.rules)


def _in_parts(whole: Field, goal: Goal, lesson: Lesson) -> Iterator[tuple[np.ndarray, Textures]]:
    """The classes of small fields join as those of a large image do, or as those of a folder."""
    rows, columns = (split(length, lesson.cuts + 1) for length in whole.grid)
    classes, textures = gather([replace(whole, cells=c) for c in product(rows, columns)], map)
    textures = textures.apart() if lesson.as_folder else textures
    while True:
        yield classes, textures
        joined, became = join(textures, goal, pause_at=int(KEPT * len(textures)))
        if len(joined) == len(textures):
            return
        classes, textures = relabel(classes, became), joined
