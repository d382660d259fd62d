"""Link adaptation: classes are seeded, then compete and join in turn until all are distinct."""

import math

import numpy as np

from gabor_legion.config import Config
from gabor_legion.links.competition import Rules, bids, settle
from gabor_legion.links.pieces import dissolve, renumber
from gabor_legion.links.seeds import seed_classes
from gabor_legion.models.gaussians import Gaussians
from gabor_legion.models.joining import Weigh, join
from gabor_legion.models.layout import Layout
from gabor_legion.models.textures import Textures, members

LEAST_CELLS = 40
KEEP = 0.7
RULES = Rules()
FIRST = 2


def adapt(vectors, layout, has_data, config, weigh):
    classes = seed_classes(vectors, has_data)
    flat = vectors.reshape(has_data.size, -1)
    for _ in range(FIRST):
        classes = compete(vectors, classes, Gaussians.fit(flat, members(classes)))
    while True:
        textures = Textures.of(vectors, classes, layout)
        weigh.classes = classes
        joined, became = join(textures, config, weigh, down_to=int(KEEP * len(textures)))
        if len(joined) == len(textures):
            return classes, textures
        classes = compete(vectors, np.append(became, -1)[classes], joined.models)


def compete(vectors, classes, models, everywhere=False):
    if len(models) == 1:
        return classes
    won, _ = settle(bids(vectors, classes, models, RULES, everywhere=everywhere), classes >= 0, RULES)
    return renumber(dissolve(won, LEAST_CELLS, least_class=int(1.5 * LEAST_CELLS)))[0]
