"""Generated pictures for fitting the joining rule: kinds of which the tuning sets have few."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

Picture = tuple[np.ndarray, np.ndarray]
"""A picture and its true classes."""


def patchworks(plates: Sequence[np.ndarray], count: int, side: int = 512) -> Iterator[Picture]:
    """Two or three textures, in many discs or in blobs."""
    rng = np.random.default_rng(1)
    rows, columns = np.mgrid[:side, :side]
    for number in range(count):
        if number % 3:
            noise = rng.normal(size=(rng.integers(2, 4), side, side))
            truth = gaussian_filter(noise, rng.uniform(13, 28), axes=(1, 2)).argmax(axis=0)
        else:
            pitch = side / rng.integers(3, 7)
            away = np.hypot(rows % pitch - pitch / 2, columns % pitch - pitch / 2)
            truth = (away < rng.uniform(0.26, 0.36) * pitch).astype(int)
        yield _fill(truth, plates, rng), truth


def mosaics(
    plates: Sequence[np.ndarray], count: int, sides: Sequence[int], regions: range
) -> Iterator[Picture]:
    """Each texture once, in regions with wavy borders."""
    rng = np.random.default_rng([*sides, len(regions)])
    for _ in range(count):
        side, wanted = rng.choice(sides), rng.choice(regions)
        sway = gaussian_filter(rng.normal(size=(2, side, side)), side / 12, axes=(1, 2))
        place = np.mgrid[:side, :side] / side + 0.03 * sway / sway.std()
        tries = rng.random((10, wanted, 2))
        gaps = np.linalg.norm(tries[:, None] - tries[:, :, None], axis=3) + np.eye(wanted)
        centres = tries[gaps.min(axis=(1, 2)).argmax()]
        truth = np.linalg.norm(place - centres[..., None, None], axis=1).argmin(axis=0)
        yield _fill(truth, plates, rng), truth


def _fill(truth: np.ndarray, plates: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A plate for each class, all at the same mean and contrast."""
    image, side = np.zeros(truth.shape), len(truth)
    for label, choice in enumerate(rng.permutation(len(plates))[: truth.max() + 1]):
        plate = np.rot90(plates[choice], rng.integers(4))
        plate = np.pad(plate, [(0, max(side - n, 0)) for n in plate.shape], "symmetric")
        top, left = (rng.integers(n - side + 1) for n in plate.shape)
        part = plate[top : top + side, left : left + side]
        image[truth == label] = ((part - part.mean()) / part.std())[truth == label]
    return np.clip(128 + 40 * image, 0, 255).astype(np.uint8)
