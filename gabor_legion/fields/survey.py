"""The first look: each field finds its own classes, and those of all fields are then joined."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.sources import Map
from gabor_legion.fields.field import Field
from gabor_legion.links.adaptation import adapt
from gabor_legion.links.pieces import relabel, renumber
from gabor_legion.models.borders import SIDES, Borders
from gabor_legion.models.joining import Goal, join_many
from gabor_legion.models.textures import Textures


class Survey(NamedTuple):
    classes: np.ndarray
    """Each cell's class from 0, or -1 where it has no data."""
    textures: Textures


class _Finding(NamedTuple):
    own: Survey
    seams: dict[int, np.ndarray]
    """By axis, the textons on both sides of the field's first edge, if another field is there."""


def survey(fields: Sequence[Field], map: Map, *, whole: bool = True) -> Survey:
    """The classes of an image, which is not the `whole` if other images share its classes."""
    goal = fields[0].goal(parts=None if whole else 1)
    if len(fields) == 1:
        found = _look(goal, fields[0])
        assert found is not None  # The gauge has refused an image without data.
        return found.own
    classes, textures = gather(fields, map)
    textures, became = join_many(textures, goal)
    return Survey(relabel(classes, became), textures)


def gather(fields: Sequence[Field], map: Map) -> Survey:
    """The classes that each field finds alone, numbered on, with the seams among their borders."""
    goal = fields[0].goal(parts=len(fields))
    classes = np.full(fields[0].grid, -1, np.int32)
    parts: list[Textures] = []
    seams, first = [], 0
    findings = map(partial(_look, goal), fields)
    for field, found in zip(fields, findings, strict=True):
        if found is None:
            continue
        parts.append(found.own.textures)
        classes[field.cells] = relabel(found.own.classes, first + np.arange(len(parts[-1])))
        first += len(parts[-1])
        for axis, sides in found.seams.items():
            edge, along = field.cells[axis].start, field.cells[1 - axis]
            pairs = np.swapaxes(classes, 0, axis)[edge - 1 : edge + 1, along].T
            seams.append(Borders.along(pairs, sides))
    return Survey(classes, Textures.stack(parts, seams))


def _look(goal: Goal, field: Field) -> _Finding | None:
    textons = field.textons()
    if textons is None:
        return None
    [(classes, textures)] = deque(adapt(textons, goal, field.rules), maxlen=1)
    if field.cells != field.seen:
        classes = renumber(classes[field.own])[0]
        textures = textons.textures(classes, field.own)
    seams = {
        axis: np.swapaxes(textons.vectors, axis, 1)[field.own[1 - axis], edge.start - 1 + SIDES]
        for axis, edge in enumerate(field.own)
        if edge.start
    }
    return _Finding(Survey(classes, textures), seams)
