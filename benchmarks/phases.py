"""Pictures of flat phases, like those of a backscatter detector. They repeat without a seam."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter, median_filter
from scipy.spatial import KDTree

ROCK = {"matrix": 105, "grain": 160, "ore": 228, "pore": 24}
"""The phases of `rock` in the order of their numbers, each with its grey level."""
_GRAIN_WIDTH = 40


def relief(side: int, sigma: float, seed: int) -> np.ndarray:
    """Smooth noise of unit variance."""
    noise = np.random.default_rng(seed).standard_normal((side, side))
    smooth = gaussian_filter(noise, sigma, mode="wrap")
    return (smooth - smooth.mean()) / smooth.std()


def rock(side: int = 512, seed: int = 0) -> np.ndarray:
    """Each pixel's phase from 1: angular grains and specks of ore in a porous matrix."""
    rng = np.random.default_rng(seed)
    centres = rng.uniform(0, side, ((side // _GRAIN_WIDTH) ** 2, 2))
    ragged = [2 * relief(side, 7, seed + k) + 0.4 * relief(side, 2, seed + k) for k in (1, 2)]
    pixels = np.moveaxis(np.indices((side, side)) + ragged, 0, -1)
    distances, nearest = KDTree(centres, boxsize=side).query(pixels, k=2)
    inside = np.diff(distances)[..., 0] > 6 + 2 * relief(side, 12, seed + 3)
    kinds = rng.permutation(np.resize([2, 1, 2, 3, 2, 1, 2, 1], len(centres)))
    phases = np.where(inside, kinds[nearest[..., 0]], 1)
    phases[(phases == 1) & (relief(side, 7, seed + 4) > 1.3)] = 4
    return median_filter(phases.astype(np.uint8), 5, mode="wrap")


def imaged(phases: np.ndarray, levels: Sequence[float], seed: int = 0) -> np.ndarray:
    """uint8, with phase k at `levels[k - 1]`, under a beam's blur and a detector's noise."""
    sharp = np.array(levels, float)[phases - 1]
    noise = np.random.default_rng(seed).normal(0, 7, phases.shape)
    return np.clip(gaussian_filter(sharp, 0.8, mode="wrap") + noise, 0, 255).round().astype("u1")


def micrograph(side: int = 512, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """An image of `rock`, whose phases are a little uneven, and its truth."""
    phases = rock(side, seed)
    mottled = imaged(phases, [*ROCK.values()], seed) + 1.5 * relief(side, 6, seed + 5)
    return np.clip(mottled, 0, 255).round().astype(np.uint8), phases
