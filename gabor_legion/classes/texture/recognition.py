"""Which of a model's textures each texture of a new image is."""

import numpy as np

from gabor_legion.classes.gaussians import Gaussians
from gabor_legion.classes.log_odds import log_odds
from gabor_legion.classes.texture.pair_features import pair_features
from gabor_legion.classes.texture.pairs import Pairs
from gabor_legion.classes.texture.statistics import TextureStatistics

_UNLIKE = 2.0
"""A texture is unknown if the log-odds that it differs from the likeliest class are above this."""
BLEMISH = 6
"""A texture smaller than this many of the least regions is too little to be called unknown."""


def recognise(
    known: TextureStatistics, found: TextureStatistics, least: float
) -> tuple[Gaussians, np.ndarray]:
    """The known models and then the unknown ones, and which of them each found texture is.

    Only a texture of at least `least` cells can be unknown.
    """
    both = TextureStatistics.stack([known, found.apart()])
    pairs = np.stack(np.meshgrid(range(len(known)), range(len(known), len(both))), axis=2)
    features = pair_features(Pairs.of(both, pairs.reshape(-1, 2)))
    odds = log_odds(both.decision, features).reshape(-1, len(known))
    unknown = np.flatnonzero((found.count >= least) & (odds.min(axis=1) > _UNLIKE))
    became = odds.argmin(axis=1)
    became[unknown] = len(known) + np.arange(len(unknown))
    return Gaussians.stack([known.models, found.models[unknown]]), became
