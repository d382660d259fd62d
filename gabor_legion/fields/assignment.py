"""The second look: the whole image's models compete in each field, and borders are placed."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gabor_legion import legion
from gabor_legion.arrays.grids import interleave
from gabor_legion.arrays.sources import Map
from gabor_legion.arrays.windows import magnified
from gabor_legion.features.textons import Textons
from gabor_legion.fields.field import Field
from gabor_legion.links.competition import compete, nominate
from gabor_legion.links.pieces import class_links, relabel, renumber
from gabor_legion.links.squares import Squares, compete_for_squares
from gabor_legion.models.gaussians import Gaussians, add_rows

_LOYALTY = 4
"""A saved model fits loosely, so it must be much the likelier to take cells from a found class."""


class Pieces(NamedTuple):
    """Sums over the cells of each assembly in a field, from which regions are described."""

    cell: np.ndarray
    """The row and column of one of the piece's cells."""
    size: np.ndarray
    textons: np.ndarray
    magnitudes: np.ndarray


class Assignment(NamedTuple):
    classes: np.ndarray
    """Each cell's class from 0, or -1 where it has no data."""
    squares: Squares
    pieces: Pieces


def assign(
    fields: Sequence[Field], start: np.ndarray, models: Gaussians, map: Map, *, saved: bool
) -> Assignment:
    """Settle the `start` classes. `saved` models come from other images."""
    classes, pieces = np.full(start.shape, -1, np.int32), []
    per_cell = fields[0].squares_per_cell
    shape = start.shape[0] * per_cell, start.shape[1] * per_cell
    squares = Squares(np.zeros(shape, np.int16), np.zeros(shape, np.uint8))
    parts = map(partial(_assign, models, saved), ((f, start[f.seen]) for f in fields))
    for field, part in zip(fields, parts, strict=True):
        if part is not None:
            classes[field.cells] = part.classes
            for whole, own in zip(squares, part.squares, strict=True):
                whole[magnified(field.cells, per_cell)] = own
            pieces.append(part.pieces)
    return Assignment(
        classes, squares, Pieces(*(np.concatenate(p) for p in zip(*pieces, strict=True)))
    )


def _assign(models: Gaussians, saved: bool, job: tuple[Field, np.ndarray]) -> Assignment | None:
    field, start = job
    textons, rules = field.textons(), field.rules._replace(loyalty=_LOYALTY * saved)
    if textons is None:
        return None
    classes = nominate(textons.vectors, start, models, rules)
    if saved or field.cells != field.seen:
        local, numbers = renumber(classes)
        # Models of the field's own cells follow the slow changes of a texture over the image.
        local = compete(textons.vectors, local, Gaussians.fit(textons.vectors, local), rules)
        classes = relabel(local, numbers)
    if field.config.links.classes:
        classes = _keep_all(classes, start, models)
    squares = compete_for_squares(textons.fine, classes, rules)
    own = magnified(field.own, field.squares_per_cell)
    return Assignment(
        classes[field.own],
        Squares(squares.winner[own], squares.lead[own]),
        _pieces(field, textons, classes[field.own]),
    )


def _keep_all(classes: np.ndarray, start: np.ndarray, models: Gaussians) -> np.ndarray:
    """Give its cells back to a class that has lost its main home, since the user counts on it."""
    before, after = (np.bincount(e[e >= 0], minlength=len(models)) for e in (start, classes))
    lost = np.flatnonzero((after == 0) & (4 * before > models.count))
    return np.where(np.isin(start, lost), start, classes)


def _pieces(field: Field, textons: Textons, classes: np.ndarray) -> Pieces:
    piece = legion.assemblies(class_links(classes)).ravel()
    one_cell = np.zeros(piece.max() + 1, np.intp)
    one_cell[piece] = np.arange(piece.size)
    place = np.column_stack(np.unravel_index(one_cell, classes.shape))
    sums = [
        add_rows(each[field.own].reshape(piece.size, -1), piece)[1:]
        for each in (textons.vectors, interleave(list(textons.magnitudes)))
    ]
    return Pieces(place[1:] + [axis.start for axis in field.cells], np.bincount(piece)[1:], *sums)
