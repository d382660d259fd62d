"""A texton for each cell: pooled Gabor magnitudes, centre-surround responses and colour."""

from dataclasses import dataclass

import numpy as np

from gabor_legion.arrays.grids import blur, interleave, pool
from gabor_legion.arrays.sources import Window
from gabor_legion.arrays.windows import magnified
from gabor_legion.config import TextonsConfig
from gabor_legion.features.histograms import colour_bins
from gabor_legion.features.layout import SPOT_SIGMAS, TINT_SIGMAS, Layout
from gabor_legion.gabor import GaborBank
from gabor_legion.gabor.pooled import sampled_magnitudes
from gabor_legion.gabor.strongest import keep_strongest
from gabor_legion.models.textures import Textures

_FLOOR = 0.02
"""Added inside each logarithm, as a share of the image's contrast: fainter is just smooth."""
_TINT_FLOOR = 0.005
_LEVEL_WEIGHT = 1.5
"""Puts mean lightness and tint on a par with the logarithms."""


@dataclass(frozen=True)
class Textons:
    """What the filters saw in a part of an image."""

    vectors: np.ndarray
    """float32, shaped (rows, columns, entries): a texton for each cell."""
    layout: Layout
    has_data: np.ndarray
    magnitudes: np.ndarray
    """Each filter's mean magnitude in each cell, shaped (filters, rows, columns)."""
    fine: np.ndarray
    """Textons of smaller squares, which see only a pixel beyond them. They place the borders."""
    bins: np.ndarray
    """The colour bins of each cell's pixels."""

    def textures(self, classes: np.ndarray, cells: Window = np.s_[:, :]) -> Textures:
        """Those of the `classes` of some `cells`."""
        return Textures.of(self.vectors[cells], self.bins[cells], classes, self.layout)


def make_textons(
    planes: np.ndarray,
    filtered: np.ndarray,
    cells: Window,
    has_data: np.ndarray,
    bank: GaborBank,
    config: TextonsConfig,
) -> Textons:
    """The textons of some `cells` of the planes, of which those `filtered` meet the bank."""
    cell = config.cell
    spectra = [np.fft.fft2(plane, norm="forward") for plane in filtered]
    sampled = [
        _over_planes([sampled_magnitudes(s, g, cell) for s in spectra]) for g in bank.filters
    ]
    rows = planes.shape[1] // cell
    magnitudes = np.stack([pool(each, len(each) // rows)[cells] for each in sampled])

    gabor = keep_strongest(magnitudes, config.m)
    if config.orientation == "ignore":
        gabor = _along_and_across(gabor, bank)
    spots = [part[cells] for band in _bands(planes[0], SPOT_SIGMAS) for part in _on_off(band, cell)]
    tints = [
        pool(np.abs(b), cell)[cells] for plane in planes[1:] for b in _bands(plane, TINT_SIGMAS)
    ]
    entries = [
        *np.log(gabor + np.float32(_FLOOR)),
        *(np.log(spot + np.float32(_FLOOR)) for spot in spots),
        *(np.log(tint + np.float32(_TINT_FLOOR)) for tint in tints),
        *(pool(plane, cell)[cells] * np.float32(_LEVEL_WEIGHT) for plane in planes),
    ]
    if config.pooling:
        entries = [blur(entry, config.pooling / cell) for entry in entries]
    layout = Layout(len(bank.frequencies), len(gabor) // len(bank.frequencies), len(planes) - 1)
    fine = _fine_textons(planes, sampled, cells, cell)
    vectors = interleave(entries)
    bins = colour_bins(planes[:, *magnified(cells, cell)], cell)
    return Textons(vectors, layout, has_data, magnitudes, fine, bins)


def square_side(cell: int) -> int:
    """The side of the squares that have fine textons."""
    return 1 if cell % 2 else 2


def _over_planes(magnitudes: list[np.ndarray]) -> np.ndarray:
    return magnitudes[0] if len(magnitudes) == 1 else np.sqrt(sum(m * m for m in magnitudes))


def _bands(plane: np.ndarray, sigmas: tuple[float, ...]) -> list[np.ndarray]:
    """Differences of Gaussians, from the plane itself to the widest sigma."""
    bands, done = [], 0.0
    for sigma in sigmas:
        coarser = blur(plane, (sigma**2 - done**2) ** 0.5)
        bands.append(plane - coarser)
        plane, done = coarser, sigma
    return bands


def _on_off(band: np.ndarray, cell: int) -> tuple[np.ndarray, np.ndarray]:
    """Bright specks differ from dark ones, which Gabor magnitudes cannot tell."""
    on = pool(np.maximum(band, 0), cell)
    return on, on - pool(band, cell)


def _along_and_across(magnitudes: np.ndarray, bank: GaborBank) -> np.ndarray:
    """For each frequency, the magnitude at the local orientation and at right angles to it."""
    by_angle = magnitudes.reshape(len(bank.frequencies), len(bank.angles), *magnitudes.shape[1:])
    turns = np.exp(2j * np.radians(bank.angles)).astype(np.complex64) / len(bank.angles)
    mean, swing = by_angle.mean(axis=1), np.abs(np.tensordot(turns, by_angle, (0, 1)))
    return np.stack([mean + swing, mean - 0.7 * swing], axis=1).reshape(-1, *mean.shape[1:])


def _fine_textons(
    planes: np.ndarray, sampled: list[np.ndarray], cells: Window, cell: int
) -> np.ndarray:
    """The very pixels in and around each square, its tints, and the finest magnitudes' roots."""
    side = square_side(cell)
    rows, columns = magnified(cells, cell)
    squares = magnified(cells, cell // side)
    reach = range(-1, side + 1)
    entries = [
        planes[
            0, rows.start + y : rows.stop + y : side, columns.start + x : columns.stop + x : side
        ]
        for y in reach
        for x in reach
    ]
    entries += [pool(plane[rows, columns], side) for plane in planes[1:]]
    entries += [np.sqrt(each[squares]) for each in sampled if len(each) * side == planes.shape[1]]
    return interleave(entries)
