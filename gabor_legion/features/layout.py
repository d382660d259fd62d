"""Which entries of a texton mean what."""

from typing import NamedTuple, Self

import numpy as np

from gabor_legion.config import BankConfig, TextonsConfig

SPOT_SIGMAS = (0.7, 1.5, 3.0, 6.0)
"""The lightness's centre-surround bands end at these sigmas, in pixels."""
CHROMA_SIGMAS = (1.0, 3.0)


class Layout(NamedTuple):
    """In order: log Gabor magnitudes, log spots, log chroma contrasts, lightness, chroma."""

    frequencies: int
    angles: int
    chroma_channels: int

    @classmethod
    def of(cls, bank: BankConfig, textons: TextonsConfig, *, channels: int) -> Self:
        """With orientation ignored, the two angles are along and across the local one."""
        angles = 2 if textons.orientation == "ignore" else len(bank.angles)
        return cls(len(bank.frequencies), angles, channels - 1)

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
    def chroma_contrast(self) -> slice:
        return slice(self.spots.stop, self.spots.stop + self.chroma_channels * len(CHROMA_SIGMAS))

    @property
    def lightness(self) -> int:
        return self.chroma_contrast.stop

    @property
    def chroma(self) -> slice:
        return slice(self.lightness + 1, self.size)

    @property
    def size(self) -> int:
        return self.lightness + 1 + self.chroma_channels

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
