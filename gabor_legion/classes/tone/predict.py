"""Give each pixel the class of the nearest tone."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.arrays.sources import Map
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.classes.prediction import BlockPrediction
from gabor_legion.classes.tone.fit import Tones
from gabor_legion.features.tone import ToneBlock

_CHUNK = 1024
"""So many pixels' distances fit in a core's first cache."""


def predict_tones(
    blocks: Sequence[ToneBlock], tones: Tones, map: Map
) -> Iterable[BlockPrediction | None]:
    return map(partial(_predict_block, tones), blocks)


@one_blas_thread()
def _predict_block(tones: Tones, block: ToneBlock) -> BlockPrediction | None:
    tone = block.features()
    if tone is None:
        return None
    points = tones.metric.T @ tone.values
    classes, certainty = np.empty(points.shape[1], np.int32), np.empty(points.shape[1], np.float32)
    _nearest_class(points, tones.centres, tones.owner.astype(np.int32), classes, certainty)
    classes, certainty = classes.take(tone.plateau), certainty.take(tone.plateau)
    return BlockPrediction.of(block.pixels(block.cells), classes, tone.mask, 1, certainty)


@kernel
def _nearest_class(
    points: np.ndarray,
    centres: np.ndarray,
    owner: np.ndarray,
    classes: np.ndarray,
    certainty: np.ndarray,
) -> None:
    """The certainty is 0.5 midway between two classes, and 1 at a centre."""
    distance, best = np.empty(_CHUNK, np.float32), np.empty(_CHUNK, np.float32)
    for start in range(0, classes.size, _CHUNK):
        own, rival = classes[start : start + _CHUNK], certainty[start : start + _CHUNK]
        for x in range(own.size):
            best[x], rival[x], own[x] = 1e30, 1e30, -1
        for k in range(len(centres)):
            for x in range(own.size):
                distance[x] = 1e-6
            for axis in range(len(points)):
                line, centre = points[axis, start:], centres[k, axis]
                for x in range(own.size):
                    distance[x] += (line[x] - centre) * (line[x] - centre)
            this = owner[k]
            for x in range(own.size):
                rival[x] = rival[x] if own[x] == this else min(rival[x], max(best[x], distance[x]))
                own[x] = this if distance[x] < best[x] else own[x]
                best[x] = min(best[x], distance[x])
        for x in range(own.size):
            rival[x] /= rival[x] + best[x]
