"""The choices that link adaptation meets on a lesson, with their right answers."""

from typing import NamedTuple

import numpy as np

from benchmarks.rule.lessons import Lesson
from gabor_legion.fields.field import Field
from gabor_legion.gauge import Gauge
from gabor_legion.grids import pad_to_multiple
from gabor_legion.links.adaptation import adapt
from gabor_legion.models.comparison import Comparison
from gabor_legion.models.cues import Cues, cues_of
from gabor_legion.models.joining import Goal
from gabor_legion.planes import checked
from gabor_legion.result import ArraySource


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
    field = Field.cover(source, Gauge.of(source, None), lesson.config)[0]
    middles = np.s_[field.step // 2 :: field.step]
    truth = pad_to_multiple(lesson.truth, field.step)[middles, middles][field.seen]
    names, truth = np.unique(truth, return_inverse=True)
    goal, rounds = Goal(most=len(names), fineness=field.rules.fineness), []
    for classes, textures in adapt(field.textons(), goal, field.rules):
        if len(textures) == 1:
            break
        shares = np.zeros((len(textures), len(names)))
        np.add.at(shares, (classes, truth), 1 / textures.models.count[classes])
        pairs = Comparison.of(textures, fineness=goal.fineness)
        cues, same = cues_of(pairs), pairs.between(shares @ shares.T)
        stake = (textures.models.count / classes.size) ** 0.75 / len(textures) ** 0.5
        rounds.append(Choices(lesson.kind, lesson.fold, cues, pairs.pairs[:, 0], same, stake))
    return rounds
