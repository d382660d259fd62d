"""Strokes as a user might paint them, drawn at random from a truth."""

from collections.abc import Sequence

import numpy as np

_IMAGES, _STROKES, _LENGTH = 4, 8, 60
"""Each class gets this many strokes, of up to this many pixels, on about this many images."""


def draw_strokes(truths: Sequence[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Marks for each of the truths, in which classes count from 1. Strokes are 3 pixels wide."""
    marks = [np.zeros(truth.shape, np.uint8) for truth in truths]
    painted = rng.permutation(len(truths))[:_IMAGES]
    for number in range(1, max(truth.max() for truth in truths) + 1):
        shares = np.array([np.mean(truth == number) for truth in truths])
        homes = [k for k in painted if shares[k] > 0.003] or [shares.argmax()]
        for stroke in range(_STROKES if shares.any() else 0):
            k = homes[stroke % len(homes)]
            inside = np.pad(truths[k] == number, 1)
            for row, column in _walk(inside, rng):
                brush = np.s_[max(row - 2, 0) : row + 1, max(column - 2, 0) : column + 1]
                marks[k][brush][truths[k][brush] == number] = number
    return marks


def _walk(inside: np.ndarray, rng: np.random.Generator) -> list[tuple[int, int]]:
    """A wavering line, which turns where it would leave the area."""
    place = complex(*np.unravel_index(rng.choice(np.flatnonzero(inside)), inside.shape))
    heading, line = rng.uniform(0, 2 * np.pi), []
    for _ in range(_LENGTH):
        line.append((round(place.real), round(place.imag)))
        for turn in rng.normal(0, np.linspace(0.1, 1.5, 8)):
            ahead = place + np.exp(1j * (heading + turn))
            if inside[round(ahead.real), round(ahead.imag)]:
                place, heading = ahead, heading + turn
                break
    return line
