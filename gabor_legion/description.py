"""What the textons say of each region: its orientation and wavelength, and how sure it is."""

import numpy as np

from gabor_legion.fields.assignment import Pieces
from gabor_legion.gabor import GaborBank
from gabor_legion.models.gaussians import Doubt, Gaussians, add_rows
from gabor_legion.result import Regions

_FLAT = 1e-3
"""A region whose magnitudes are all below this share of the image's contrast has no wave."""


def describe(
    groups: np.ndarray,
    texture: np.ndarray,
    classes: np.ndarray,
    pieces: Pieces,
    models: Gaussians,
    bank: GaborBank,
    scale: float,
) -> Regions:
    """`classes` holds each label's model, and `texture` the number that the user sees."""
    label = np.append(groups[tuple(pieces.cell.T)], len(classes) - 1)
    size, textons, magnitudes = (
        add_rows(np.concatenate([each, 0 * each[:1]]), label)[1:] for each in pieces[1:]
    )
    size = np.maximum(size, 1)[:, None]
    confidence = _confidence(textons / size, classes[1:], models)
    orientation, wavelength = _dominant_wave(magnitudes / size, bank)
    return Regions(
        texture, *(np.r_[0.0, each] for each in (confidence, orientation, wavelength * scale))
    )


def _confidence(means: np.ndarray, classes: np.ndarray, models: Gaussians) -> np.ndarray:
    """The probability that a cell with the region's mean texton is of its class."""
    distances = models.distances(means, models.whitener(Doubt().noise))
    odds = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2)
    return odds[np.arange(len(classes)), classes] / odds.sum(axis=1)


def _dominant_wave(magnitudes: np.ndarray, bank: GaborBank) -> np.ndarray:
    """The mean angle and wavelength of the filters next to the strongest, by their magnitudes."""
    turns = np.exp(2j * np.radians([gabor.angle for gabor in bank.filters]))
    octaves = np.log2([gabor.wavelength for gabor in bank.filters])
    peak = magnitudes.argmax(axis=1)[:, None]
    near = (np.abs(octaves - octaves[peak]) < 0.75) & ((turns / turns[peak]).real > 0.1)
    weights = near * (magnitudes.astype(float) + 1e-9) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    wave = np.degrees(np.angle(weights @ turns)) / 2 % 180, 2 ** (weights @ octaves)
    return np.where(magnitudes.max(axis=1) > _FLAT, wave, np.nan)
