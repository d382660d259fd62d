"""Generated pictures of flat phases, as in backscatter images, ore sections and maps of fields."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

Rng = np.random.Generator


def blobs(rng: Rng, side: int, count: int) -> np.ndarray:
    """Phases of unequal shares, the first of which is the matrix."""
    truth = np.zeros((side, side), int)
    for phase in range(1, count):
        noise = gaussian_filter(rng.normal(size=truth.shape), 2 ** rng.uniform(1.5, 4.5))
        truth[noise > np.quantile(noise, 1 - 2 ** rng.uniform(-5.5, -1.2))] = phase
    return truth


def grains(rng: Rng, side: int, count: int) -> np.ndarray:
    seeds = rng.uniform(0, side, (int(2 ** rng.uniform(3, 8)), 2))
    nearest = KDTree(seeds).query(np.indices((side, side)).T, p=rng.choice([2, np.inf]))[1]
    return rng.choice(count, len(seeds), p=rng.dirichlet(np.full(count, 3)))[nearest]


def veins(rng: Rng, side: int, count: int) -> np.ndarray:
    """Cracks from 3 to 10 pixels wide, across the other phases."""
    noise = gaussian_filter(rng.normal(size=(side, side)), rng.uniform(12, 40))
    distance = np.abs(noise) / np.hypot(*np.gradient(noise))
    return np.where(distance < rng.uniform(1.5, 5), count - 1, blobs(rng, side, count - 1))


def flat_phases(
    rng: Rng, plates: Sequence[np.ndarray], textured: int
) -> tuple[np.ndarray, np.ndarray]:
    """An image and its truth. The first `textured` phases show a plate instead of being flat."""
    side, bands = (
        int(rng.choice([96, 192, 256, 384, 384, 576])),
        int(rng.choice([1, 1, 1, 3, 3, 8])),
    )
    if textured:
        side, bands = 384, min(bands, 3)
    count = textured + int(rng.integers(1, 3) if textured else rng.integers(2, 5 + bands))
    truth = [blobs, blobs, grains, veins][rng.integers(2 if textured else 4)](rng, side, count)
    if textured > 1:
        across = np.indices(truth.shape).T @ rng.normal(size=2)
        truth = np.where(truth < textured, across > np.median(across), truth)
    gaps = rng.uniform(0.35, 1, count)
    levels = rng.permutation(20 + 215 * (np.cumsum(gaps) - gaps[0]) / gaps[1:].sum())
    step = np.diff(np.sort(levels)).min()
    hues = rng.normal(size=(count, bands)) * rng.uniform(0, 0.25) * (bands > 1)
    image = (levels[:, None] * (1 + hues))[truth]
    for phase, choice in enumerate(rng.permutation(len(plates))[:textured]):
        plate = plates[choice][:side, :side, None]
        image = np.where(truth[..., None] == phase, plate * (1 + hues[phase]), image)
    if not textured:
        if rng.random() < 0.4:  # Each phase is a little uneven.
            for phase in range(count):
                mottle = gaussian_filter(rng.normal(size=truth.shape), 2 ** rng.uniform(0, 4))
                image += ((truth == phase) * mottle * step * rng.uniform(0, 0.15) / mottle.std())[
                    ..., None
                ]
        if rng.random() < 0.3:  # Polishing leaves scratches and pits, which are no phase.
            lines = np.indices(truth.shape).T @ rng.normal(size=(2, 6)) / side + rng.normal(size=6)
            pits = gaussian_filter(rng.normal(size=truth.shape), rng.uniform(1, 3))
            marred = (np.abs(lines) < 0.002).any(axis=2) * rng.uniform(0, 0.2)
            image *= (1 - marred - (pits > 2.6 * pits.std()) * rng.uniform(0, 0.6))[..., None]
        image = gaussian_filter(image, rng.choice([0, 0.6, 1, 2, side / 150]), axes=(0, 1))
        if rng.random() < 0.2:  # The fringes of phase contrast or of sharpening.
            image += rng.uniform(0.5, 2) * (image - gaussian_filter(image, 2, axes=(0, 1)))
    noise = (
        step * rng.choice([0, 0.02, 0.04, 0.08, 0.15, 0.25, 0.4])
        if not textured
        else rng.uniform(0, 6)
    )
    return _photographed(image, noise, rng.choice([0, 0, step / 500]), rng), truth


def empty_field(rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Bare glass or a dark frame: one class, under uneven light."""
    side, bands = int(rng.choice([128, 256, 384, 512])), int(rng.choice([1, 3]))
    image = np.full((side, side, bands), rng.uniform(60, 230)) * rng.uniform(0.9, 1, bands)
    shading = rng.choice([0, 0.05, 0.15, 0.4])
    return _photographed(image, rng.choice([0.5, 1.5, 3, 8]), shading, rng), np.zeros(
        (side, side), int
    )


def _photographed(image: np.ndarray, noise: float, shading: float, rng: Rng) -> np.ndarray:
    """With a vignette and noise, in 8 bits, and at times saved as JPEG."""
    place = np.indices(image.shape[:2]).T / len(image) - rng.uniform(0.2, 0.8, 2)
    image = image * (1 - shading * 2 * np.square(place).sum(axis=2))[..., None]
    grain = gaussian_filter(rng.normal(size=image.shape), rng.choice([0, 0, 0.6, 1]), axes=(0, 1))
    image = np.clip(image + noise * grain / grain.std(), 0, 255).round().astype(np.uint8)
    if image.shape[2] <= 3 and rng.random() < 0.4:
        saved = io.BytesIO()
        Image.fromarray(image.squeeze()).save(saved, "jpeg", quality=int(rng.integers(65, 96)))
        image = np.atleast_3d(np.asarray(Image.open(saved)))
    return image
