"""Place the borders between taught classes: by the textures on both sides, or on sharp edges."""

import numpy as np

from gabor_legion.arrays.descent import plateaus
from gabor_legion.classes.texture.mean_field import adapt_to_block
from gabor_legion.classes.texture.refinement import refine_borders
from gabor_legion.classes.texture.settings import Settings
from gabor_legion.config import TextonsConfig
from gabor_legion.features.context import FFT_HALO, Context
from gabor_legion.features.textons import make_textons, mirror_margins
from gabor_legion.gabor import GaborBank

_ROUNDS = 2
"""Each may move a border by four cells."""


def textured_borders(context: Context, classes: np.ndarray, bank: GaborBank) -> np.ndarray:
    """Wide features blur the borders of wide classes. The image's own textons place them better."""
    cells = np.ascontiguousarray(classes[2::4, 2::4], np.int32)
    if cells.min() == cells.max():
        return classes
    whole = np.s_[0 : cells.shape[0], 0 : cells.shape[1]]
    channels, inner = mirror_margins(context.channels, whole, 4, FFT_HALO)
    has_data = np.ones(cells.shape, bool)
    textons = make_textons(channels, channels[:1], inner, has_data, bank, TextonsConfig())
    for _ in range(_ROUNDS):
        cells = adapt_to_block(textons.vectors, cells, Settings())
    return refine_borders(textons.fine, cells, Settings(), 4)


def sharp_borders(context: Context, classes: np.ndarray) -> np.ndarray:
    """A pixel on an edge takes the class of the flat ground beside it, so no rim is left."""
    return classes.take(plateaus(context.plane("edge 1.5"), context.plane("tone 0 0.7"), 2))
