"""One Gabor filter: a complex carrier under a Gaussian envelope, blind to flat grey."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from gabor_legion.config.schema import HALF_HEIGHT

TRUNCATION = 3.5
"""Kernels end at this many sigmas, where the envelope is 0.2% of its peak."""


@dataclass(frozen=True)
class GaborFilter:
    """The filter h = g * (carrier - c), where the constant c gives h a zero mean.

    A complex wave of the filter's own frequency and angle passes with a gain of 1, so a real
    grating of amplitude A answers with a magnitude of A / 2.
    """

    frequency: float
    """F, in cycles per pixel."""
    angle: float
    """Of the wave vector, in degrees anticlockwise as displayed: 0 answers vertical stripes."""
    sigma_x: float
    """Of the envelope along the wave vector (the paper's lambda * sigma), in pixels."""
    sigma_y: float
    """Of the envelope along the stripes (the paper's sigma), in pixels."""
    phase: float = 0.0
    """P, of the carrier at the centre, in degrees."""

    @property
    def name(self) -> str:
        return f"f={self.frequency:.4g} angle={self.angle:.4g}"

    @property
    def wavelength(self) -> float:
        return 1 / self.frequency

    @property
    def bandwidth(self) -> float:
        """B, the radial width at half height in octaves; infinite if it reaches frequency 0."""
        half = HALF_HEIGHT / (math.pi * self.sigma_x)
        if half >= self.frequency:
            return math.inf
        return math.log2((self.frequency + half) / (self.frequency - half))

    @property
    def angular_bandwidth(self) -> float:
        """Omega, the angular width at half height in degrees."""
        return math.degrees(2 * math.atan(HALF_HEIGHT / (math.pi * self.frequency * self.sigma_y)))

    @property
    def centre(self) -> tuple[float, float]:
        """The wave vector (fy, fx) in cycles per pixel, with fy running down the rows."""
        wave = cmath.rect(self.frequency, math.radians(self.angle))
        return -wave.imag, wave.real

    @property
    def radius(self) -> int:
        """How far the kernel reaches from its centre, in pixels."""
        return math.ceil(TRUNCATION * max(self.sigma_x, self.sigma_y))

    def carrier(self) -> np.ndarray:
        """The complex sinusoid on the kernel's grid."""
        along, _ = self._rotate(*self._grid())
        return np.exp(1j * (2 * np.pi * self.frequency * along + math.radians(self.phase)))

    def envelope(self) -> np.ndarray:
        """The Gaussian on the kernel's grid; it sums to 1."""
        along, across = self._rotate(*self._grid())
        bell = np.exp(-((along / self.sigma_x) ** 2 + (across / self.sigma_y) ** 2) / 2)
        return bell / bell.sum()

    def kernel(self) -> np.ndarray:
        """The complex kernel to convolve with: a square of side 2 * radius + 1."""
        envelope, carrier = self.envelope(), self.carrier()
        return (envelope * (carrier - np.sum(envelope * carrier))).astype(np.complex64)

    def gain(self, fy: np.ndarray, fx: np.ndarray) -> np.ndarray:
        """The real transfer function H at broadcastable frequencies, without its factor exp(jP)."""
        centre_y, centre_x = self.centre
        return self._lobe(fy - centre_y, fx - centre_x) - self._leak * self._lobe(fy, fx)

    @property
    def _leak(self) -> float:
        """The constant c: what the plain Gabor function would pass of flat grey."""
        return float(self._lobe(*np.array(self.centre)))

    def _lobe(self, fy: np.ndarray, fx: np.ndarray) -> np.ndarray:
        """The envelope's spectrum, which sampling repeats at every whole frequency."""
        along, across = self._rotate(fy - np.round(fy), fx - np.round(fx))
        return np.exp(-2 * np.pi**2 * ((along * self.sigma_x) ** 2 + (across * self.sigma_y) ** 2))

    def _grid(self) -> tuple[np.ndarray, np.ndarray]:
        offsets = np.arange(-self.radius, self.radius + 1)
        return offsets[:, None], offsets[None, :]

    def _rotate(self, down: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return right * cos - down * sin, -right * sin - down * cos
