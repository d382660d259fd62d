"""Which entries of a texton mean what."""

from typing import NamedTuple, Self

import numpy as np

from gabor_legion.config import BankConfig, TextonsConfig

SPOT_SIGMAS = (0.7, 1.5, 3.0, 6.0)
"""The lightness's centre-surround bands end at these sigmas, in pixels."""
TINT_SIGMAS = (1.0, 3.0)


class Layout(NamedTuple):
    """In order: log Gabor magnitudes, log spots, log tint contrasts, lightness, tints."""

    frequencies: int
    angles: int
    tints: int

    @classmethod
    def of(cls, bank: BankConfig, textons: TextonsConfig, *, planes: int) -> Self:
        """With orientation ignored, the two angles are along and across the local one."""
        angles = 2 if textons.orientation == "ignore" else len(bank.angles)
        return cls(len(bank.frequencies), angles, planes - 1)

    @property
    def gabor(self) -> slice:
        return slice(0, self.frequencies * self.angles)

    @property
    def fine(self) -> slice:
        """The Gabor entries of the higher frequencies, which come first."""
        return slice(0, max(self.frequencies * 3 // 7, 1) * self.angles)

    @property
    def coarse(self) -> slice:
        return slice(self.fine.stop, self.gabor.stop)

    @property
    def spots(self) -> slice:
        """On-centre and off-centre in turn, from fine to coarse."""
        return slice(self.gabor.stop, self.gabor.stop + 2 * len(SPOT_SIGMAS))

    @property
    def tint_contrast(self) -> slice:
        return slice(self.spots.stop, self.spots.stop + self.tints * len(TINT_SIGMAS))

    @property
    def lightness(self) -> int:
        return self.tint_contrast.stop

    @property
    def tint(self) -> slice:
        return slice(self.lightness + 1, self.size)

    @property
    def size(self) -> int:
        return self.lightness + 1 + self.tints

    @property
    def blurred(self) -> np.ndarray:
        """True for the entries of the widest filters, which see past a patch of a few cells."""
        blurred = np.zeros(self.size, bool)
        blurred[self.fine.stop + self.angles : self.gabor.stop] = True
        blurred[self.spots.start + len(SPOT_SIGMAS) : self.spots.stop] = True
        return blurred

    def by_filter(self, textons: np.ndarray) -> np.ndarray:
        """The Gabor entries of each row, shaped (rows, frequencies, angles)."""
        return textons[:, self.gabor].reshape(len(textons), self.frequencies, self.angles)
