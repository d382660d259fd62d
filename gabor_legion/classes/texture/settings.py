"""The constants of the texture reading, and how `--min-area` changes them."""

import math
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.classes.gaussians import Regularisation
from gabor_legion.classes.merging import Stop
from gabor_legion.features.textons import TextonBlock

_USUAL_CELL = 4
"""Pixels. `Settings` are stated for cells of this side, and converted for any other."""
_TINY_IMAGE_PARTS = 25
"""In a tiny image, one part in this many is enough for a region."""
_FEWEST_CELLS = 6
_LEAST_SMOOTHING = 0.25
"""The smoothing for the smallest regions, as a share of the usual."""
_MUTED = 5
"""A variance so large that an entry to which it is added hardly counts."""
_SPECK_ALLOWANCE = 1.0
"""Log-odds. Taken off the merge threshold when `--min-area` is under the default."""


class Variant(NamedTuple):
    """How far the settings are from the defaults. The merge classifier allows for each."""

    fineness: float = 0.0
    """0 for the usual smoothing, and 1 for the least."""
    cell: float = 0.0
    sparseness: float = 0.0


USUAL = Variant()


class Settings(NamedTuple):
    """Of mean-field labelling. Lengths are in cells, and gains in units of log-likelihood."""

    reach: int = 3
    """How far from its own cells a class is a candidate."""
    regularisation: Regularisation = Regularisation()
    max_gain: float = 10
    """The most that one cell's texton can count against a class, so that outliers do no harm."""
    smoothing: float = 2
    """The sigma of the neighbourhood that pulls on a cell."""
    pull: float = 8
    """What a cell gains by agreeing with all its neighbourhood."""
    sweeps: int = 2
    least: int = 40
    """Connected components of fewer cells are given to their neighbours."""
    loyalty: float = 0
    """What a cell gains by staying in its class when every class is a candidate."""
    specks: bool = False
    """Whether the user has asked for regions smaller than usual."""
    variant: Variant = USUAL

    @classmethod
    def of(cls, block: TextonBlock) -> Self:
        """The usual settings, with so little smoothing that the least region survives."""
        usual = cls().coarser(block.cell / _USUAL_CELL)
        share = min(least_cells(block) / max(usual.least, 1), 1)
        narrowing = max(share**0.5, _LEAST_SMOOTHING)
        textons = block.config.textons
        variant = Variant(
            fineness=math.log(narrowing, _LEAST_SMOOTHING),
            cell=math.log2(block.cell / _USUAL_CELL),
            sparseness=1 - (textons.m or len(block.bank)) / len(block.bank),
        )
        # Pooling widens the window over which the evidence is averaged. Averaged textons would
        # hide each texture's variety, by which the merge classifier judges.
        smoothing = math.hypot(usual.smoothing * narrowing, textons.pooling / block.cell)
        settings = usual._replace(
            smoothing=smoothing, least=int(share * usual.least), variant=variant
        )
        if share == 1 or not block.config.links.min_area:
            return settings
        # Wide filters see past a speck, and a speck may at first be shared among several seeds.
        noise = np.where(block.layout.blurred, _MUTED, usual.regularisation.noise)
        regularisation = usual.regularisation._replace(noise=noise)
        return settings._replace(
            regularisation=regularisation, least=settings.least // 4, specks=True
        )

    def coarser(self, factor: float) -> Self:
        """The same settings for a grid with cells `factor` times as wide."""
        return self._replace(
            reach=math.ceil(self.reach / factor),
            smoothing=self.smoothing / factor,
            least=int(self.least / factor**2),
        )


def least_cells(block: TextonBlock) -> float:
    """The fewest cells that make a region."""
    config = block.config
    if config.links.min_area:
        return config.links.min_area / block.step**2
    found_scale = 1 if config.textons.scale else block.normalisation.scale
    tiny = math.prod(block.grid) / _TINY_IMAGE_PARTS
    usual = Settings().coarser(block.cell / _USUAL_CELL).least
    return max(min(usual / found_scale, tiny), _FEWEST_CELLS)


def stop_for(block: TextonBlock, parts: int | None) -> Stop:
    """When merging ends: in a whole, or in one of so many `parts`."""
    stop = Stop.of(block.config.links, parts=parts)
    return stop._replace(threshold=stop.threshold - _SPECK_ALLOWANCE * Settings.of(block).specks)
