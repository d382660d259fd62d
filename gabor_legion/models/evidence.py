"""The evidence that two classes are different textures."""

import numpy as np

from gabor_legion.models.cues import candidates, cues
from gabor_legion.models.textures import Textures


def weigh(textures: Textures) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of classes that might join, and the log-odds that each pair differs."""
    pairs = candidates(textures)
    common, _ = cues(textures, pairs)
    return pairs, 3 * (common["bhat"] - 0.2) + common["thickmin"] - 1.5


def weigh_apart(textures: Textures, pairs: np.ndarray) -> np.ndarray:
    common, _ = cues(textures.apart(), pairs)
    return 3 * (common["bhat"] - 0.2) + common["thickmin"] - 1.5
