"""Generated pictures of textures, of kinds of which the labelled sets have few.

They use none of the textures in benchmarks/textures.py, which the tests use.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

from benchmarks.mosaics import Mosaic
from benchmarks.textures import SIDE, equalised

Rng = np.random.Generator


def patches(rng: Rng) -> np.ndarray:
    """Two or three classes, in many discs or in blobs."""
    side = rng.choice([256, 384, 512, 512])
    if rng.random() < 0.6:
        noise = rng.normal(size=(rng.integers(2, 4), side, side))
        return gaussian_filter(noise, rng.uniform(13, 28), axes=(1, 2)).argmax(axis=0)
    pitch = rng.uniform(70, 150)
    away = np.hypot(*(np.mgrid[:side, :side] % pitch - pitch / 2))
    return (away < rng.uniform(0.26, 0.36) * pitch).astype(int)


def specks(rng: Rng) -> np.ndarray:
    """Discs or squares from 16 to 32 pixels wide, on one background."""
    side, width = rng.choice([192, 256, 384, 512]), rng.uniform(16, 32)
    pitch = width * rng.uniform(2, 5)
    place = (np.mgrid[:side, :side] + rng.uniform(0, pitch, (2, 1, 1))) % pitch - pitch / 2
    return (np.linalg.norm(place, rng.choice([2, np.inf]), axis=0) < width / 2).astype(int)


def regions(rng: Rng) -> np.ndarray:
    """Each class once, with wavy borders or as rectangles."""
    side = rng.choice([96, 128, 128, 192, 256, 256, 384, 512])
    if rng.random() < 0.5:
        count = rng.integers(2, 4 + side // 64)
        return Mosaic(int(side), int(count), seed=rng.integers(2**31)).labels - 1
    down, right = np.mgrid[:side, :side] / side
    cuts = rng.uniform(0.35, 0.65, 2)
    truth = (right > cuts[0]) + 2 * (down > cuts[1]) * (rng.random() < 0.7)
    if rng.random() < 0.5:
        truth[np.maximum(abs(down - cuts[1]), abs(right - cuts[0])) < rng.uniform(0.15, 0.25)] = 4
    return truth


def even(rng: Rng) -> np.ndarray:
    return np.zeros((rng.choice([48, 64, 96, 128, 256, 384, 512]),) * 2, int)


def artificial(rng: Rng) -> list[np.ndarray]:
    """Gratings, white noise and random textures, all with some noise."""
    down, right = np.indices((SIDE, SIDE))
    finest, turn = rng.uniform(3.5, 10), rng.choice([0, 0, rng.uniform(0, np.pi)])
    waves = [
        np.sin(2 * np.pi / wavelength * (right * np.cos(angle) + down * np.sin(angle)))
        for wavelength in (finest, 2 * finest)
        for angle in turn + np.arange(4) * np.pi / 4
    ]
    plates = [*map(equalised, waves), equalised(rng.random((SIDE, SIDE)))]
    if rng.random() < 0.6:
        plates += [random_texture(rng) for _ in range(12)]
    grain = rng.choice([0, 0, 3, 10, 20]) * rng.normal(size=(SIDE, SIDE))
    return [plate + grain for plate in plates]


def random_texture(rng: Rng) -> np.ndarray:
    """Noise in a random band of frequencies and angles, through a random curve."""
    down, right = np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE)
    octaves = np.log2(np.hypot(down, right) * 2 ** rng.uniform(1.6, 4.6) + 1e-6)
    gain = np.exp(-((octaves / rng.uniform(0.15, 1.3)) ** 2))
    angle = rng.choice([2, 2, 4]) * (np.arctan2(down, right) - rng.uniform(0, np.pi))
    gain *= np.exp(rng.choice([0, 0, 2, 20]) * (np.cos(angle) - 1))
    noise = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(SIDE, SIDE))) * gain)
    noise /= noise.std()
    curves = [noise, np.tanh(3 * noise), np.tanh(4 * noise - 4), np.sqrt(np.abs(noise))]
    return equalised(rng.choice([-1, 1]) * curves[rng.integers(4)])


def framed(image: np.ndarray, truth: np.ndarray, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """With a blank bar, or in a round field of view, which is one more class."""
    down, right = np.indices(truth.shape) / np.reshape(truth.shape, (2, 1, 1)) - 0.5
    blank = rng.choice(
        [np.hypot(down, right) > rng.uniform(0.4, 0.55), down > rng.uniform(0.1, 0.38)]
    )
    level = rng.choice([0, 0, 128, 255]) + rng.choice([0, 1, 3]) * rng.normal(size=image.shape)
    faded = (
        128 + (image - 128.0) * rng.choice([1, 1, 0.3]) if abs(level.mean() - 128) > 9 else image
    )
    return np.where(blank[..., None], level, faded), np.where(
        blank, int(truth.max()) + 1, truth.astype(int)
    )


def with_glare(image: np.ndarray, truth: np.ndarray, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """With a small bar or spot far beyond the other values. It is not labelled."""
    sides = np.array(truth.shape)
    size = np.maximum(sides * rng.permutation([rng.uniform(0.02, 0.1), rng.uniform(0.05, 0.25)]), 1)
    spot = tuple(
        slice(int(a), int(a + n)) for a, n in zip(rng.uniform(0, sides - size), size, strict=True)
    )
    image, truth = image.astype(np.float32), truth.astype(int)
    image[spot], truth[spot] = image.mean() + rng.choice([-40, 6, 40]) * np.ptp(image), -1
    return image, truth


def stain(truth: np.ndarray, plates: Sequence[np.ndarray], rng: Rng) -> np.ndarray:
    """As `paint`, in colour: with one cast, a hue for each class, or hues on one texture."""
    count, style = truth.max() + 1, rng.choice([0, 0, 1, 2])
    turns = rng.random() + rng.permutation(count) / max(count, 3) * (style > 0)
    hues = 1 + rng.uniform(0.1, 0.5) * np.cos(2 * np.pi * (turns[:, None] + np.arange(3) / 3))
    grey = paint(truth * (style < 2), plates, rng)
    grain = rng.choice([0, 0, 2, 6]) * rng.normal(size=(*truth.shape, 3))
    # At times the colours are a false-colour scale of the grey, so chroma repeats the lightness.
    slopes = rng.uniform(-1, 1, 3) if style == 0 and rng.random() < 0.6 else 0
    return 0.7 * grey[..., None] * hues[truth] + slopes * (grey[..., None] - 128.0) + grain


def spectral(truth: np.ndarray, plates: Sequence[np.ndarray], rng: Rng) -> np.ndarray:
    """As `paint`, in 2 to 8 bands. Two classes share a texture and differ in only one band."""
    count, bands = truth.max() + 1, rng.choice([2, 4, 4, 5, 8])
    spectra = rng.uniform(0.3, 1.2, bands) * np.exp(rng.normal(0, 0.15, (count, bands)))
    if count > 1:
        spectra[1] = spectra[0] * np.where(
            np.arange(bands) == rng.integers(bands), rng.uniform(1.4, 3), 1
        )
    grey = paint(np.maximum(truth, 1) - 1, plates, rng)
    grey = 128 + (grey - 128.0) * rng.uniform(0.2, 1)
    return grey[..., None] * spectra[truth] + rng.choice([0, 2, 5]) * rng.normal(
        size=(*truth.shape, bands)
    )


def paint(truth: np.ndarray, plates: Sequence[np.ndarray], rng: Rng) -> np.ndarray:
    """A random part of another plate for each class."""
    image, side = np.zeros(truth.shape), len(truth)
    for label, choice in enumerate(rng.permutation(len(plates))[: truth.max() + 1]):
        plate = plates[choice]
        top, left = (rng.integers(length - side + 1) for length in plate.shape)
        np.copyto(image, plate[top : top + side, left : left + side], where=truth == label)
    return np.clip(image, 0, 255).round().astype(np.uint8)
