"""Grey textures: eight procedural ones that repeat without a seam, and three CC0 photographs."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import imageio.v3 as iio
import numpy as np
from scipy import fft
from scipy.spatial import KDTree

SIDE = 512


def _noise(
    seed: int, wavelength: float, *, angle: float | None = None, spread: float = 0.25
) -> np.ndarray:
    """Noise of unit variance around one wavelength: at one angle in degrees, or at all."""
    fy, fx = fft.fftfreq(SIDE)[:, None] * wavelength, fft.fftfreq(SIDE) * wavelength
    if angle is None:
        distance = np.hypot(fy, fx) - 1
    else:
        distance = np.hypot(fy + np.sin(np.radians(angle)), fx - np.cos(np.radians(angle)))
    white = fft.fft2(np.random.default_rng(seed).standard_normal((SIDE, SIDE)))
    field = fft.ifft2(white * np.exp(-((distance / spread) ** 2) / 2)).real
    return field / field.std()


def _distances(seed: int, spacing: int) -> np.ndarray:
    """From each pixel to the two nearest points of a shaken grid."""
    grid = np.mgrid[:SIDE:spacing, :SIDE:spacing].reshape(2, -1).T
    points = grid + np.random.default_rng(seed).uniform(0, 0.8 * spacing, grid.shape)
    pixels = np.moveaxis(np.indices((SIDE, SIDE)), 0, -1)
    return KDTree(points, boxsize=SIDE).query(pixels, k=2)[0]


def _weave() -> np.ndarray:
    down, right = np.indices((SIDE, SIDE)) * 2 * np.pi / 8
    threads = np.cos(down + 0.3 * _noise(1, 48)) + np.cos(right + 0.3 * _noise(2, 48))
    return threads + 0.25 * _noise(3, 3)


def _cells() -> np.ndarray:
    return np.tanh(np.diff(_distances(4, 16))[..., 0] / 2.5) + 0.04 * _noise(5, 4)


def _dots() -> np.ndarray:
    return np.tanh(2.2 - _distances(6, 8)[..., 0]) + 0.1 * _noise(7, 3)


_RECIPES: dict[str, Callable[[], np.ndarray]] = {
    "weave": _weave,
    "lamellae": lambda: np.tanh(1.5 * _noise(8, 7, angle=45, spread=0.12)) + 0.2 * _noise(9, 3),
    "cells": _cells,
    "sand": lambda: _noise(10, 3, spread=0.4),
    "ripples": lambda: _noise(11, 12, angle=120, spread=0.15) + 0.25 * _noise(12, 4),
    "dots": _dots,
    "fibres": lambda: _noise(13, 4, angle=90, spread=0.2) + 0.2 * _noise(14, 6),
    "maze": lambda: np.tanh(2 * _noise(15, 14, spread=0.12)) + 0.1 * _noise(16, 3),
}
PROCEDURAL = tuple(_RECIPES)
PHOTOGRAPHS = ("brick", "grass", "gravel")


@cache
def texture(name: str) -> np.ndarray:
    """One period of a texture of `PROCEDURAL`, as uint8."""
    return equalised(_RECIPES[name]())


def photograph(name: str) -> np.ndarray:
    """One of `PHOTOGRAPHS`, as uint8. They are saved equalised."""
    return iio.imread(Path(__file__).parents[1] / f"sample_images/textures/{name}.png")


def equalised(plate: np.ndarray) -> np.ndarray:
    """With the mean and contrast that all textures share, so that brightness tells none apart."""
    return np.clip(128 + 40 * (plate - plate.mean()) / plate.std(), 0, 255).round().astype(np.uint8)
