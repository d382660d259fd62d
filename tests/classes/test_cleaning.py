import numpy as np
import pytest
from scipy import ndimage

from gabor_legion.classes.texture.cleaning import dissolve


@pytest.mark.parametrize("seed", range(8))
def test_no_small_piece_is_left_and_large_ones_keep_their_cells(seed):
    noise = np.random.default_rng(seed).random((3, 40, 50))
    classes = ndimage.gaussian_filter(noise, 1.5, axes=(1, 2)).argmax(axis=0).astype(np.int32)
    tidy = dissolve(classes, 20)
    for k in range(3):
        assert np.bincount(ndimage.label(tidy == k)[0].ravel())[1:].min() >= 20
        pieces = ndimage.label(classes == k)[0]
        assert np.all(tidy[(pieces > 0) & (np.bincount(pieces.ravel())[pieces] >= 20)] == k)
