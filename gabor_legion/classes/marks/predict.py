"""Give each pixel the class that marks have taught."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from gabor_legion.arrays.grids import add_doubled, enlarge, pool
from gabor_legion.arrays.jit import kernel
from gabor_legion.arrays.smoothing import smooth_within_edges
from gabor_legion.arrays.sources import Map
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.arrays.windows import within
from gabor_legion.classes.marks.borders import sharp_borders, textured_borders
from gabor_legion.classes.marks.fit import Taught
from gabor_legion.classes.marks.perceptron import Perceptron, softmax
from gabor_legion.classes.prediction import BlockPrediction
from gabor_legion.errors import UsageError
from gabor_legion.features.context import Context, ContextBlock

_STRIP_PIXELS = 4096
"""The hidden units of so many pixels stay in a core's own cache."""
_RESISTANCE = 0.3
"""Of edges to the smoothing, times the radius in pixels: a wide class has edges inside it."""
_WIDE = 20
"""Classes that are smoothed over so many pixels are textures, whose borders are then refined."""
_OWN_SHARE = 0.15
"""The weight of a pixel's own probabilities beside the smoothed ones."""


def predict_taught(
    blocks: Sequence[ContextBlock], taught: Taught, map: Map, *, unknown: bool
) -> Iterable[BlockPrediction | None]:
    """The classes are the perceptron's outputs, and after them the `unknown`, if it is wanted."""
    return map(partial(predict_block, taught, unknown), blocks)


@one_blas_thread()
def predict_block(taught: Taught, unknown: bool, block: ContextBlock) -> BlockPrediction | None:
    context = block.features()
    if context is None:
        return None
    if context.names != taught.features:
        raise UsageError("the model does not fit its own settings, so its file was changed.")
    chances = _probabilities(context, taught.perceptron)
    if taught.smoothing:
        halves = [pool(each, 2) for each in chances]
        reach, resistance = taught.smoothing / 2, _RESISTANCE / taught.smoothing
        smooth = np.array(smooth_within_edges(halves, context.edges, reach, resistance))
        chances *= _OWN_SHARE
        add_doubled(smooth * np.float32(1 - _OWN_SHARE), chances)
    classes, certainty = np.empty(chances.shape[1:], np.int16), chances[0].copy()
    _likeliest(chances, classes, certainty)
    if taught.flat:
        classes = sharp_borders(context, classes)
    if unknown and (novel := taught.novelty.cells(context)).any():
        novel = enlarge(novel, 4)
        classes[novel], certainty[novel] = len(chances), 0.5
    if taught.smoothing >= _WIDE:
        classes = textured_borders(context, classes, block.bank)

    zoom, window = block.step // block.cell, block.pixels(block.cells)
    own = within(window, block.pixels(block.seen))
    classes, certainty = (enlarge(each, zoom)[own] for each in (classes, certainty))
    step = 4 * zoom
    cells = tuple(slice(axis.start // step, -(-axis.stop // step)) for axis in own)
    magnitudes = context.magnitudes[cells]
    return BlockPrediction.of(window, classes, context.mask, step, certainty, magnitudes)


def _probabilities(context: Context, perceptron: Perceptron) -> np.ndarray:
    """Shaped (classes, rows, columns). The first layer is linear, so each grid is weighed alone."""
    fine, middle, coarse = context.grids
    weights = np.split(perceptron.first.T, np.cumsum([len(fine), len(middle)]), axis=1)
    sums = np.tensordot(weights[1], middle, 1)
    add_doubled(np.tensordot(weights[2], coarse, 1) + perceptron.first_bias[:, None, None], sums)
    chances = np.empty((len(perceptron.second_bias), *fine.shape[1:]), np.float32)
    height = max(_STRIP_PIXELS // fine.shape[2], 1)
    for top in range(0, fine.shape[1], height):
        strip = fine[:, top : top + height]
        hidden = weights[0] @ strip.reshape(len(strip), -1)
        add_doubled(sums, hidden.reshape(-1, *strip.shape[1:]), top)
        # numpy compares with a row of zeros three times as fast as with a scalar.
        np.maximum(hidden, np.zeros(hidden.shape[1], np.float32), out=hidden)
        logits = perceptron.second.T @ hidden
        logits += perceptron.second_bias[:, None]
        chances[:, top : top + height] = softmax(logits, axis=0).reshape(-1, *strip.shape[1:])
    return chances


@kernel
def _likeliest(chances: np.ndarray, classes: np.ndarray, most: np.ndarray) -> None:
    for y in range(classes.shape[0]):
        own, best = classes[y], most[y]
        for x in range(own.size):
            own[x] = 0
        for k in range(1, len(chances)):
            line = chances[k, y]
            for x in range(own.size):
                own[x] = k if line[x] > best[x] else own[x]
                best[x] = line[x] if line[x] > best[x] else best[x]
