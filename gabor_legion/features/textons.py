"""A texton for each cell: pooled Gabor magnitudes, centre-surround responses and colour."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from msgspec import structs

from gabor_legion.arrays.grids import blur, interleave, pad_to_multiple, pool
from gabor_legion.arrays.jit import kernel
from gabor_legion.arrays.sources import Window
from gabor_legion.arrays.windows import grow, magnified, within
from gabor_legion.config import BankConfig, TextonsConfig
from gabor_legion.features.blocks import Block
from gabor_legion.features.flat_phases import FlatPhases
from gabor_legion.features.histograms import colour_bins
from gabor_legion.features.layout import CHROMA_SIGMAS, SPOT_SIGMAS, Layout
from gabor_legion.features.levels import mirror_into_gaps
from gabor_legion.gabor import GaborBank
from gabor_legion.gabor.pooled import sampled_magnitudes, spectrum_of
from gabor_legion.gabor.strongest import keep_strongest

_FLOOR = 0.02
"""Added inside each logarithm, as a share of the image's contrast: fainter is just smooth."""
_CHROMA_FLOOR = 0.005
_SUPPORT = 0.6
"""The share of the widest kernel's radius that is read around a block: 2.1 sigmas."""
_EXTREME = 8
"""Channels end at this many times the contrast, or a saturated spot would ring far around it."""
_SMALL_PRIMES = 2 * 3 * 5 * 7
_LEVEL_WEIGHT = 1.5
"""Puts mean lightness and chroma on a par with the logarithms."""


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
    mask: np.ndarray | None = None
    """Which of the block's own pixels have data. None is all."""
    flats: np.ndarray | None = None
    """The flat phase of each of those pixels, from 1, or 0 where there is texture."""

    def tone(self) -> np.ndarray:
        """Each cell's mean of each channel."""
        return self.vectors[..., self.layout.lightness :] / np.float32(_LEVEL_WEIGHT)

    def roughness(self) -> np.ndarray:
        """Each cell's mean contrast in the finest band."""
        first = self.layout.spots.start
        return np.exp(self.vectors[..., first]) + np.exp(self.vectors[..., first + 1]) - 2 * _FLOOR


@dataclass(frozen=True, eq=False)
class TextonBlock(Block[Textons]):
    flats: FlatPhases | None = None
    """The phases that are taken out before filtering."""

    side, margin = 544, 24

    @property
    def cell(self) -> int:
        return self.config.textons.cell

    @property
    def step(self) -> int:
        return max(round(self.cell * self.normalisation.scale), 1)

    @property
    def bank(self) -> GaborBank:
        return bank_of(self.config.bank)

    @property
    def layout(self) -> Layout:
        count = self.normalisation.levels.count
        return Layout.of(self.config.bank, self.config.textons, channels=count)

    def _compute(self) -> Textons | None:
        cell, step = self.cell, self.step
        halo = math.ceil(_SUPPORT * self.bank.halo / cell)
        read, seen = grow(self.seen, halo, self.grid)
        channels, mask = self.channels(read)
        has_data = np.ones((channels.shape[1] // cell, channels.shape[2] // cell), bool)
        if mask is not None:
            has_data = pool(pad_to_multiple(mask, step).astype(np.float32), step) > 0
        if not has_data[within(self.cells, read)].any():
            return None
        np.clip(channels, -_EXTREME, _EXTREME, out=channels)
        flats = None
        if self.flats:
            flats = self.flats.label(channels)
            has_data &= pool((flats == 0).astype(np.float32), cell) > 0
            if has_data.any():
                channels = np.moveaxis(
                    mirror_into_gaps(np.moveaxis(channels, 0, 2), flats == 0), 2, 0
                )
            rows, columns = (
                ((np.arange(axis.start, axis.stop) + 0.5) * cell / step).astype(int)
                for axis in within(self.pixels(self.cells), self.pixels(read))
            )
            flats = flats[rows][:, columns]
        channels, cells = mirror_margins(channels, seen, cell, halo)
        filtered = channels[:1] if self.normalisation.levels.is_colour else channels
        config = structs.replace(self.config.textons, pooling=self.normalisation.pooling)
        textons = make_textons(channels, filtered, cells, has_data[seen], self.bank, config)
        return replace(textons, mask=self.crop_mask(mask, read), flats=flats)


@lru_cache(maxsize=8)
def bank_of(config: BankConfig, every: int = 1) -> GaborBank:
    """From fine to coarse, which is the order of a texton's entries."""
    finest_first = tuple(sorted(config.frequencies, reverse=True))[::every]
    return GaborBank.from_config(structs.replace(config, frequencies=finest_first))


def mirror_margins(
    channels: np.ndarray, cells: Window, cell: int, halo: int
) -> tuple[np.ndarray, Window]:
    """Pad the channels to a `halo` around some `cells`, and on to a size that an FFT is quick at.

    Also returns the new place of those cells.
    """
    margins = []
    for axis, length in zip(cells, channels.shape[1:], strict=True):
        least, before = axis.stop - axis.start + 2 * halo, halo - axis.start
        side = next(n for n in itertools.count(least) if _SMALL_PRIMES**12 % n == 0)
        margins.append((before * cell, (side - before) * cell - length))
    rows, columns = (slice(halo, halo + axis.stop - axis.start) for axis in cells)
    return np.pad(channels, [(0, 0), *margins], "symmetric"), (rows, columns)


def make_textons(
    channels: np.ndarray,
    filtered: np.ndarray,
    cells: Window,
    has_data: np.ndarray,
    bank: GaborBank,
    config: TextonsConfig,
) -> Textons:
    """The textons of some `cells` of the channels, of which those `filtered` meet the bank."""
    cell = config.cell
    spectra = [spectrum_of(plane) for plane in filtered]
    sampled = [
        _over_planes([sampled_magnitudes(s, g, cell) for s in spectra]) for g in bank.filters
    ]
    rows = channels.shape[1] // cell
    magnitudes = np.stack([pool(each, len(each) // rows)[cells] for each in sampled])

    gabor = keep_strongest(magnitudes, config.m)
    if config.orientation == "ignore":
        gabor = _along_and_across(gabor, bank)
    spots = _centre_surround(channels[0], SPOT_SIGMAS, cell)[..., *cells]
    chroma_bands = [
        _centre_surround(plane, CHROMA_SIGMAS, cell).sum(axis=1)[:, *cells]
        for plane in channels[1:]
    ]
    entries = [
        *np.log(gabor + np.float32(_FLOOR)),
        *np.log(np.concatenate(spots) + np.float32(_FLOOR)),
        *(band for each in chroma_bands for band in np.log(each + np.float32(_CHROMA_FLOOR))),
        *(pool(plane, cell)[cells] * np.float32(_LEVEL_WEIGHT) for plane in channels),
    ]
    if config.pooling:
        entries = [blur(entry, config.pooling / cell) for entry in entries]
    layout = Layout(len(bank.frequencies), len(gabor) // len(bank.frequencies), len(channels) - 1)
    fine = _fine_textons(channels, sampled, cells, cell)
    vectors = interleave(entries)
    bins = colour_bins(channels[:, *magnified(cells, cell)], cell)
    return Textons(vectors, layout, has_data, magnitudes, fine, bins)


def square_side(cell: int) -> int:
    """The side of the squares that have fine textons."""
    return 1 if cell % 2 else 2


def _over_planes(magnitudes: list[np.ndarray]) -> np.ndarray:
    return magnitudes[0] if len(magnitudes) == 1 else np.sqrt(sum(m * m for m in magnitudes))


def _centre_surround(plane: np.ndarray, sigmas: tuple[float, ...], cell: int) -> np.ndarray:
    """Differences of Gaussians, from the plane itself to the widest sigma.

    Shaped (sigmas, 2, rows, columns): each cell's mean of the positive and of the negative part.
    Bright specks differ from dark ones, which Gabor magnitudes cannot tell.
    """
    parts = np.zeros((len(sigmas), 2, len(plane) // cell, plane.shape[1] // cell), np.float32)
    plane, done = np.ascontiguousarray(plane), 0.0
    for sigma, own in zip(sigmas, parts, strict=True):
        coarser = blur(plane, (sigma**2 - done**2) ** 0.5)
        _pool_parts(plane, coarser, cell, own)
        plane, done = coarser, sigma
    return parts


def _along_and_across(magnitudes: np.ndarray, bank: GaborBank) -> np.ndarray:
    """For each frequency, the magnitude at the local orientation and at right angles to it."""
    by_angle = magnitudes.reshape(len(bank.frequencies), len(bank.angles), *magnitudes.shape[1:])
    turns = np.exp(2j * np.radians(bank.angles)).astype(np.complex64) / len(bank.angles)
    mean, swing = by_angle.mean(axis=1), np.abs(np.tensordot(turns, by_angle, (0, 1)))
    return np.stack([mean + swing, mean - 0.7 * swing], axis=1).reshape(-1, *mean.shape[1:])


def _fine_textons(
    channels: np.ndarray, sampled: list[np.ndarray], cells: Window, cell: int
) -> np.ndarray:
    """The very pixels in and around each square, its chroma, and the finest magnitudes' roots."""
    side = square_side(cell)
    rows, columns = magnified(cells, cell)
    squares = magnified(cells, cell // side)
    reach = range(-1, side + 1)
    entries = [
        channels[
            0, rows.start + y : rows.stop + y : side, columns.start + x : columns.stop + x : side
        ]
        for y in reach
        for x in reach
    ]
    entries += [pool(plane[rows, columns], side) for plane in channels[1:]]
    entries += [np.sqrt(each[squares]) for each in sampled if len(each) * side == channels.shape[1]]
    return interleave(entries)


@kernel
def _pool_parts(centre: np.ndarray, surround: np.ndarray, cell: int, parts: np.ndarray) -> None:
    sums, share = np.empty((2, centre.shape[1]), np.float32), np.float32(1 / cell**2)
    on, off = sums[0], sums[1]
    for row in range(parts.shape[1]):
        sums.fill(0)
        for y in range(row * cell, (row + 1) * cell):
            for x in range(on.size):
                difference = centre[y, x] - surround[y, x]
                on[x] += max(difference, np.float32(0))
                off[x] += max(-difference, np.float32(0))
        for part in range(2):
            for k in range(cell):
                out, line = parts[part, row], sums[part, k:]
                for x in range(out.size):
                    out[x] += share * line[np.uint64(x * cell)]
