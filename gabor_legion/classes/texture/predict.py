"""Give each pixel one of the fitted textures: first by cells, then along the borders."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from gabor_legion.arrays.grids import interleave
from gabor_legion.arrays.sources import Map
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.arrays.windows import within
from gabor_legion.classes.gaussians import Gaussians, Regularisation, add_rows
from gabor_legion.classes.numbering import class_areas
from gabor_legion.classes.prediction import BlockPrediction
from gabor_legion.classes.texture.mean_field import adapt_to_block, label_anywhere
from gabor_legion.classes.texture.refinement import refine_borders
from gabor_legion.classes.texture.settings import Settings
from gabor_legion.features.textons import TextonBlock

_LOYALTY = 4
"""A saved model fits loosely, so it must be much the likelier to take cells from a found class."""


def predict_textures(
    blocks: Sequence[TextonBlock], start: np.ndarray, models: Gaussians, map: Map, *, saved: bool
) -> Iterable[BlockPrediction | None]:
    """From the cells' `start` classes. `saved` models were fitted on other images.

    The blocks' flat phases are numbered after the models.
    """
    jobs = [(block, start[block.seen]) for block in blocks]
    return map(partial(_predict_block, models, saved), jobs)


@one_blas_thread()
def _predict_block(
    models: Gaussians, saved: bool, job: tuple[TextonBlock, np.ndarray]
) -> BlockPrediction | None:
    block, start = job
    textons, settings = block.features(), Settings.of(block)._replace(loyalty=_LOYALTY * saved)
    if textons is None:
        return None
    cells = start
    if (start >= 0).any():
        cells = label_anywhere(textons.vectors, start, models, settings)
        if saved or block.cells != block.seen:
            cells = adapt_to_block(textons.vectors, cells, settings)
        if block.config.links.classes:
            cells = _keep_every_class(cells, start, models)
    window = block.pixels(block.cells)
    # A class that refinement ends was only a border's own look, unless the user counts on it.
    least = max(settings.least, 1) if block.config.links.classes else int(settings.specks)
    pixels = refine_borders(textons.fine, cells, settings, block.step, least=least)
    pixels = pixels[within(window, block.pixels(block.seen))]
    if textons.flats is not None:
        pixels = np.where(textons.flats > 0, textons.flats + np.int16(len(models) - 1), pixels)

    def certainty(pieces: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The probability that a cell with a piece's mean texton is of the piece's class."""
        vectors = textons.vectors[block.own].reshape(pieces.size, -1)
        sums, counts = add_rows(vectors, pieces.ravel(), len(classes)), np.bincount(pieces.ravel())
        means = sums / np.maximum(np.pad(counts, (0, len(classes) - len(counts))), 1)[:, None]
        distances = models.distances(means, models.whitener(Regularisation().noise))
        odds = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2)
        own = odds[np.arange(len(classes)), np.minimum(classes, len(models) - 1)]
        return np.where(classes < len(models), own / odds.sum(axis=1), 1)

    magnitudes = interleave(textons.magnitudes[:, *block.own])
    return BlockPrediction.of(window, pixels, textons.mask, block.step, certainty, magnitudes)


def _keep_every_class(cells: np.ndarray, start: np.ndarray, models: Gaussians) -> np.ndarray:
    """Give its cells back to a class that has lost its main home, since the user counts on it."""
    before, after = class_areas(start, len(models)), class_areas(cells, len(models))
    lost = np.flatnonzero((after == 0) & (4 * before > models.count))
    return np.where(np.isin(start, lost), start, cells)
