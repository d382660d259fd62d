"""Images like the two in Cesmeli's paper, each with its truth."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.textures import photograph

Sample = tuple[str, np.ndarray, np.ndarray]
"""A name, an image and its truth."""

SIDE = 128
NOISE = 2
"""The label of the noise patch, at the top right."""

GRATINGS = ((5.64, 0), (5.64, 90), (8, 135), (4, 45))
"""Wavelength in pixels and angle in degrees: top left, bottom left, bottom right, centre."""


def five_regions(
    gratings: Sequence[tuple[float, float]] = GRATINGS, *, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Figure 4: four quadrants round a disc, filled with four gratings and with noise."""
    down, right = np.indices((SIDE, SIDE)) - (SIDE - 1) / 2
    truth = (1 + (right > 0) + 2 * (down > 0)).astype(np.uint8)
    truth[np.hypot(down, right) < SIDE / 4] = 5
    image = np.random.default_rng(seed).uniform(-1, 1, truth.shape)
    for label, (wavelength, angle) in zip((1, 3, 4, 5), gratings, strict=True):
        along = right * np.cos(np.radians(angle)) - down * np.sin(np.radians(angle))
        np.copyto(image, np.cos(2 * np.pi * along / wavelength), where=truth == label)
    return np.round(128 + 100 * image).astype(np.uint8), truth


def brick_and_grass() -> tuple[np.ndarray, np.ndarray]:
    """Figure 5 from CC0 photographs."""
    return natural_pair(photograph("brick"), photograph("grass"))


def natural_pair(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Figure 5: the middles of two plates, side by side."""
    halves = [
        plate[(plate.shape[0] - SIDE) // 2 :, (plate.shape[1] - SIDE // 2) // 2 :][
            :SIDE, : SIDE // 2
        ]
        for plate in (left, right)
    ]
    return np.hstack(halves), np.tile(np.uint8([1, 2]).repeat(SIDE // 2), (SIDE, 1))


def write_samples(folder: Path, samples: Iterable[Sample]) -> None:
    """As images/NAME.png and truth/NAME.png."""
    for name, image, truth in samples:
        for kind, pixels in ("images", image), ("truth", truth):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels.astype(np.uint8)).save(folder / kind / f"{name}.png")
