"""A few numbers for an image's texture as a whole, to compare it with other images.

By Parseval's theorem a filter's mean energy is the power spectrum weighted by its squared gain,
so nothing is convolved. The bank is fixed, so that summaries compare between runs.
"""

from functools import lru_cache
from itertools import compress, product

import numpy as np

from gabor_legion.arrays.sources import Source
from gabor_legion.gabor import GaborBank
from gabor_legion.measure.levels import stretched, usual_range, visible

_WAVELENGTHS = np.array([3, 6, 12, 24])
_ORIENTATIONS = 6
_DOUBLED_ANGLES = np.exp(2j * np.pi * np.arange(_ORIENTATIONS) / _ORIENTATIONS)
"""Orientations repeat after half a turn, so their angles are doubled before they are added."""
_BLOCK = 64
"""The side of the squares whose spectra are taken."""
_WINDOW, _WINDOWS = 256, 4
"""A large image is sampled in 4 x 4 evenly spaced windows of this side."""
_CRISPEST = 0.8
"""Sharpness is this quantile over the blocks: a smooth texture spares some, and blur none."""


def summarise(source: Source) -> dict[str, float]:
    """The image's contrast, sharpness, wavelength, anisotropy, brightness, saturation, white level.

    docs/measurements.md defines them. A flat image has only the first and the last three.
    """
    blocks, has_data = _sample(source)
    low, high = usual_range(
        blocks.reshape(-1, *blocks.shape[2:]), has_data.reshape(-1, has_data.shape[2])
    )
    full_scale = np.iinfo(blocks.dtype).max if blocks.dtype.kind in "iu" else 1
    span = high - low
    planes = stretched(np.moveaxis(blocks, 3, 0), has_data, low, high)
    counts = np.maximum(has_data.sum(axis=(1, 2)), 1).astype(np.float32)
    means = planes.sum(axis=(2, 3)) / counts
    energy = _energies((planes.mean(axis=0) - means.mean(axis=0)[:, None, None]) * has_data)

    summary = {"contrast": np.sqrt(energy.sum() / len(energy)) * span / full_scale}
    if energy.any():
        summary |= _shape_of(energy[energy.any(axis=(1, 2))])
    colour = low + means.astype(float) * span
    summary["brightness"] = colour.mean() / full_scale
    summary["saturation"] = np.ptp(colour, axis=0).mean() / (np.abs(colour).max(axis=0).mean() or 1)
    summary["white_level"] = _white_level(blocks.dtype, max(high, -low)) / full_scale
    return {key: float(f"{value:.4g}") for key, value in summary.items()}


def _white_level(dtype: np.dtype, highest: float) -> float:
    """The top of the usual range that holds the values. Cameras save 12 bits in files of 16."""
    if dtype.kind == "f":
        # Processing may have lifted some floats a little above their range.
        return next((top for top in (1, 255, 4095) if highest <= 2 * top), 65535)
    most = np.iinfo(dtype).max if dtype.kind in "iu" else 1
    return next((top for top in (4095, 65535) if highest <= top < most), most)


def _shape_of(energy: np.ndarray) -> dict[str, float]:
    """How the energy is spread over scales and angles, whatever its amount."""
    by_scale, total = energy.sum(axis=2), energy.sum(axis=(1, 2))
    return {
        "sharpness": np.quantile(np.sqrt(by_scale[:, 0] / total), _CRISPEST),
        "wavelength_px": np.exp(by_scale.sum(axis=0) @ np.log(_WAVELENGTHS) / total.sum()),
        "anisotropy": np.abs(energy @ _DOUBLED_ANGLES).sum() / total.sum(),
    }


def _sample(source: Source) -> tuple[np.ndarray, np.ndarray]:
    """The blocks with the most data, shaped (blocks, rows, columns, bands), and their masks."""
    blocks, masks = [], []
    for window in product(*(_spans(side, _WINDOW, _WINDOWS) for side in source.shape)):
        bands, has_data = visible(*source.read((window[0], window[1])))
        for block in product(*(_spans(side, _BLOCK, _WINDOW) for side in has_data.shape)):
            blocks.append(bands[block])
            masks.append(has_data[block])
    coverage = [np.count_nonzero(mask) for mask in masks]
    least = 0.9 * max(coverage)
    kept = [count >= least for count in coverage]
    return np.array([*compress(blocks, kept)]), np.array([*compress(masks, kept)])


def _spans(length: int, side: int, most: int) -> list[slice]:
    """Evenly spaced stretches that cover the length, if `most` of them can."""
    side = min(side, length)
    count = min(-(-length // side), most)
    starts = (round(k * ((length - side) / max(count - 1, 1))) for k in range(count))
    return [slice(start, start + side) for start in starts]


def _energies(blocks: np.ndarray) -> np.ndarray:
    """Each filter's mean squared response, shaped (blocks, wavelengths, orientations)."""
    taper, weights = _weights(*blocks.shape[1:])
    spectra = np.fft.rfft2(blocks * taper, norm="ortho").reshape(len(blocks), -1)
    energy = (spectra.real**2 + spectra.imag**2) @ weights
    return energy.reshape(len(blocks), len(_WAVELENGTHS), _ORIENTATIONS).astype(float)


@lru_cache(maxsize=8)
def _weights(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """A window against the blocks' edges, and the squared gains on half of the spectrum."""
    taper = np.outer(np.hanning(rows + 2)[1:-1], np.hanning(columns + 2)[1:-1])
    taper /= np.sqrt(np.sum(taper**2))
    fy, fx = np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns)
    own_mirror = np.where((fx == 0) | (fx == 0.5), 0.5, 1)
    gains = [
        (own_mirror * (gabor.gain(fy, fx) ** 2 + gabor.gain(-fy, -fx) ** 2)).ravel()
        for gabor in GaborBank(1 / _WAVELENGTHS, _ORIENTATIONS).filters
    ]
    # Gains that float32 holds only as subnormal numbers would slow the product tenfold.
    return taper.astype(np.float32), np.transpose(gains).round(12).astype(np.float32)
