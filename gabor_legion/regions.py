"""Regions: the groups of oscillators that fired together, and what the features say of each."""

import numpy as np

from gabor_legion.arrays.windows import PART_SIDE, windows
from gabor_legion.classes.gaussians import add_rows
from gabor_legion.classes.prediction import Pieces
from gabor_legion.gabor import GaborBank
from gabor_legion.legion import LabelMap
from gabor_legion.result import Regions

_FLAT = 1e-3
"""A region whose magnitudes are all below this share of the image's contrast has no wave."""
_NEAR_OCTAVES = 0.75


def describe(
    labels: LabelMap, pieces: Pieces, bank: GaborBank, scale: float, trust: float
) -> Regions:
    """`trust`, from 0 to 1, is that in the image's classes as a whole."""
    count, label = len(labels.classes), _labels_at(labels, pieces.pixel)
    area = np.bincount(label, pieces.area, count)
    # A region that only marks have made has no piece, and is certain.
    certainty = np.divide(
        np.bincount(label, pieces.area * pieces.certainty, count),
        area,
        np.ones(count),
        where=area > 0,
    )
    wave = np.full((2, count), np.nan)
    if len(pieces.with_wave):
        wavy, into = np.unique(label[pieces.with_wave], return_inverse=True)
        weights = pieces.area[pieces.with_wave, None]
        magnitudes = add_rows(weights * pieces.magnitudes, into) / add_rows(weights, into)
        wave[:, wavy] = _dominant_wave(magnitudes, bank) * [[1], [scale]]
    certainty[0], wave[:, 0] = 0, 0
    return Regions(labels.classes, trust * certainty, *wave)


def _labels_at(labels: LabelMap, pixels: np.ndarray) -> np.ndarray:
    found = np.zeros(len(pixels), np.int32)
    corners = pixels - pixels % PART_SIDE
    for rows, columns in windows(labels.shape):
        inside = (corners[:, 0] == rows.start) & (corners[:, 1] == columns.start)
        if inside.any():
            found[inside] = labels.labels((rows, columns))[*(pixels[inside] % PART_SIDE).T]
    return found


def _dominant_wave(magnitudes: np.ndarray, bank: GaborBank) -> np.ndarray:
    """The mean angle and wavelength of the filters next to the strongest, by their magnitudes."""
    turns = np.exp(2j * np.radians([gabor.angle for gabor in bank.filters]))
    octaves = np.log2([gabor.wavelength for gabor in bank.filters])
    peak = magnitudes.argmax(axis=1)[:, None]
    near = (np.abs(octaves - octaves[peak]) < _NEAR_OCTAVES) & ((turns / turns[peak]).real > 0.1)
    weights = near * (magnitudes.astype(float) + 1e-9) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    wave = np.degrees(np.angle(weights @ turns)) / 2 % 180, 2 ** (weights @ octaves)
    return np.where(magnitudes.max(axis=1) > _FLAT, wave, np.nan)
