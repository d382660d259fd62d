"""Score weights on the labelled sets, each image under the weights of its own fold."""

from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from benchmarks.accuracy import BY_TEXTURE
from gabor_legion import load_config, segment
from gabor_legion.measure.score import score
from training.data import REAL_SETS, labelled
from training.decisions import AllWeights, under


class Row(NamedTuple):
    """The means over one set."""

    kind: str
    told: bool
    co: float
    miou: float
    by_tone: float
    """The share of the images that were read by tone."""
    doubt: float
    """The rank correlation between `doubt` and the share of wrong pixels."""


def evaluate(pool: Executor, data: Path, real: Path, by_fold: Sequence[AllWeights]) -> list[Row]:
    examples, rows = labelled(data, real), []
    for kind in dict.fromkeys(each.kind for each in examples):
        own = [index for index, each in enumerate(examples) if each.kind == kind]
        for told in [False, True][: 1 + (kind in REAL_SETS or kind in BY_TEXTURE)]:
            weights = [by_fold[examples[index].fold] for index in own]
            jobs = [(data, real, index, told) for index in own]
            co, miou, by_tone, doubt = np.transpose(
                [*pool.map(under, weights, repeat(_score), jobs)]
            )
            rank = spearmanr(doubt, -co)[0] if np.ptp(co) else np.nan
            rows.append(Row(kind, told, co.mean(), miou.mean(), by_tone.mean(), rank))
    return rows


def table(rows: Sequence[Row]) -> str:
    lines = ["| set | count | CO | mIoU | read by tone | doubt against error |", "|---" * 6 + "|"]
    for told in False, True:
        lines += [
            f"| {row.kind} | {'given' if told else 'found'} | {row.co:.1f} | {row.miou:.1f}"
            f" | {row.by_tone:.0%} | {row.doubt:.2f} |"
            for row in rows
            if row.told == told
        ]
    return "\n".join(lines)


def _score(job: tuple[Path, Path, int, bool]) -> tuple[float, float, bool, float]:
    data, real, index, told = job
    example = labelled(data, real)[index]
    config = load_config({"links": {"classes": max(example.count, 2) if told else None}})
    result = segment(np.atleast_3d(example.image), config, channel_axis=-1, workers=1)
    by_class = example.kind in REAL_SETS or example.kind in BY_TEXTURE
    marks = score(result.classes if by_class else result.labels, example.truth + 1, ignore=0)
    return marks.co, marks.miou, result.by == "tone", result.doubt
