"""Link adaptation: classes are seeded, then compete and join in turn until all are distinct."""

from collections.abc import Iterator

import numpy as np

from gabor_legion.arrays.grids import enlarge
from gabor_legion.features.textons import Textons
from gabor_legion.links.competition import Rules, compete
from gabor_legion.links.pieces import relabel, renumber
from gabor_legion.links.seeds import seed_classes
from gabor_legion.models.gaussians import Gaussians
from gabor_legion.models.joining import Goal, join
from gabor_legion.models.textures import Textures

_OPENING_ROUNDS = 2
"""Seeds are made of blocks. These rounds bend their borders before any is judged."""
_ROOMY = 96 * 96
"""With so many cells, one in four is enough for the opening rounds."""
_FINE = 0.15
"""Above this fineness, seeds are made of smaller blocks."""
KEPT = 0.7
"""The classes compete again when joining has left this share of them."""


def adapt(textons: Textons, goal: Goal, rules: Rules) -> Iterator[tuple[np.ndarray, Textures]]:
    """Each round's classes of the cells, from 0, and their textures. The last is the answer."""
    telling = textons.vectors[..., ~textons.layout.blurred] if rules.specks else textons.vectors
    fine = rules.fineness > _FINE
    seeds = seed_classes(telling, textons.has_data, at_least=2 * goal.fewest, fine=fine)
    classes = _if_enough(_open(textons, seeds, rules), seeds, goal)
    while True:
        textures = textons.textures(classes)
        yield classes, textures
        joined, became = join(textures, goal, pause_at=int(KEPT * len(textures)))
        if len(joined) == len(textures):
            return
        classes = relabel(classes, became)
        classes = _if_enough(compete(textons.vectors, classes, joined.models, rules), classes, goal)


def _open(textons: Textons, seeds: np.ndarray, rules: Rules) -> np.ndarray:
    roomy = seeds.size >= _ROOMY and textons.has_data.all() and not rules.fineness
    stride = 2 if roomy else 1
    vectors = np.ascontiguousarray(textons.vectors[::stride, ::stride])
    classes, rules = seeds[::stride, ::stride], rules.coarser(stride)
    for _ in range(_OPENING_ROUNDS):
        classes = renumber(classes)[0]
        classes = compete(vectors, classes, Gaussians.fit(vectors, classes), rules)
    return enlarge(classes, stride)[: seeds.shape[0], : seeds.shape[1]]


def _if_enough(new: np.ndarray, old: np.ndarray, goal: Goal) -> np.ndarray:
    """The new classes, numbered without gaps, unless they are fewer than the user asked for."""
    new, used = renumber(new)
    return new if len(used) >= goal.fewest else old
