"""Link adaptation: classes are seeded, then compete and join in turn until all are distinct."""

from collections.abc import Iterator

import numpy as np

from gabor_legion.links.competition import Rules, compete
from gabor_legion.links.pieces import relabel, renumber
from gabor_legion.links.seeds import seed_classes
from gabor_legion.models.gaussians import Gaussians
from gabor_legion.models.joining import Goal, join
from gabor_legion.models.textures import Textures
from gabor_legion.textons import Textons

_OPENING_ROUNDS = 2
"""Seeds are made of blocks. These rounds bend their borders before any is judged."""
_KEPT = 0.7
"""The classes compete again when joining has left this share of them."""


def adapt(textons: Textons, goal: Goal, rules: Rules) -> Iterator[tuple[np.ndarray, Textures]]:
    """Each round's classes of the cells, from 0, and their textures. The last is the answer."""

    def contest(classes: np.ndarray, models: Gaussians) -> np.ndarray:
        won = renumber(compete(textons.vectors, classes, models, rules))[0]
        return won if won.max() + 1 >= goal.fewest else classes

    classes = seed_classes(textons.vectors, textons.has_data, at_least=2 * goal.fewest)
    for _ in range(_OPENING_ROUNDS):
        classes = contest(classes, Gaussians.fit(textons.vectors, classes))
    while True:
        textures = textons.textures(classes)
        yield classes, textures
        joined, became = join(textures, goal, pause_at=int(_KEPT * len(textures)))
        if len(joined) == len(textures):
            return
        classes = contest(relabel(classes, became), joined.models)
