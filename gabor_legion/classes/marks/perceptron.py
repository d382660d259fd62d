"""A committee of small perceptrons, fitted to marked pixels and to its own view of the others.

Strokes are a small sample of a few images. So the members are trained on noisy features, shifted
as whole images differ, and after a while unmarked pixels teach them their own sharpened verdict
(self-training), which moves the boundaries into the gaps between the classes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Training(NamedTuple):
    members: int = 4
    hidden: int = 12
    """Rectified units in each member."""
    steps: int = 300
    batch: int = 96
    """Marked pixels in a step, with all classes alike. As many unmarked ones are added."""
    rate: float = 0.035
    """Adam's, at the start. It falls evenly to 0."""
    decay: float = 0.005
    dropout: float = 0.1
    noise: float = 0.15
    """Added to each feature, in its standard deviations."""
    shifts: tuple[float, float] = (0.2, 0.75)
    """The least and greatest member's share of the difference between two images' features."""
    supervised: float = 0.2
    """The share of the steps before self-training starts."""
    sharpening: float = 2.3
    """The factor on the logits that makes the target for an unmarked pixel."""
    agreement: float = 0.3
    """How far that target is the whole committee's rather than the member's own."""
    mixup: float = 0.2
    """The most that a marked pixel is blended with an unmarked one."""
    prior: float = 0.3
    """The power of each class's estimated share, by which its probability is multiplied."""


_POOL = 1024
"""Noise is drawn once, for this many pixels, and each step takes a run of it."""


@dataclass(frozen=True)
class Perceptron:
    """logits = relu(features @ first + first_bias) @ second + second_bias"""

    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray

    def logits(self, features: np.ndarray) -> np.ndarray:
        hidden = np.maximum(features @ self.first + self.first_bias, 0)
        return hidden @ self.second + self.second_bias


def softmax(logits: np.ndarray, axis: int = -1) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


def train(
    marked: np.ndarray,
    classes: np.ndarray,
    unmarked: np.ndarray,
    image_means: np.ndarray,
    settings: Training,
) -> Perceptron:
    """From standardised features, and the marked pixels' classes, from 0 without gaps."""
    rng, f = np.random.default_rng(0), np.float32
    members, batch, steps = settings.members, settings.batch, settings.steps
    size, count = marked.shape[1], int(classes.max()) + 1
    committee = _Committee(members, size, settings.hidden, count, rng)

    chance = 1 / np.bincount(classes)[classes]
    picks = rng.choice(len(classes), (steps, batch), p=chance / chance.sum())
    others = rng.integers(len(unmarked), size=(steps, batch))
    one, other = image_means[rng.integers(len(image_means), size=(2, members, _POOL))]
    shifts = np.linspace(*settings.shifts, members, dtype=f)[:, None, None] * (one - other)
    kept = (rng.random(shifts.shape, f) > settings.dropout) / f(1 - settings.dropout)
    noise = shifts * kept + f(settings.noise) * rng.standard_normal(shifts.shape, f)
    blends = f(settings.mixup) * rng.random((_POOL, 1), f)
    truth = np.eye(count, dtype=f)[classes]

    for step, start in enumerate(rng.integers(_POOL - 2 * batch, size=steps)):
        features, targets = marked[picks[step]], truth[picks[step]].T
        if step >= settings.supervised * steps:
            free = unmarked[others[step]]
            logits = committee.forward(free)[1]
            logits += f(settings.agreement) * (logits.mean(axis=0) - logits)
            verdict = softmax(f(settings.sharpening) * logits, axis=1)
            blend = blends[start : start + batch]
            features = np.concatenate([features + blend * (free - features), free])
            targets = np.concatenate([targets + blend.T * (verdict - targets), verdict], axis=2)
        run = slice(start, start + len(features))
        committee.differentiate(features * kept[:, run] + noise[:, run], targets, settings)
        committee.adam(step + 1, settings.rate * (1 - step / steps))

    shares = softmax(committee.forward(unmarked)[1].mean(axis=0), axis=0).mean(axis=1)
    return committee.as_one(f(settings.prior) * np.log(shares + f(0.005)))


class _Committee:
    """The members' weights side by side. Units and classes come before pixels in each array."""

    def __init__(
        self, members: int, size: int, hidden: int, count: int, rng: np.random.Generator
    ) -> None:
        shapes = [(hidden, size), (hidden, 1), (count, hidden), (count, 1)]
        ends = members * np.cumsum([rows * columns for rows, columns in shapes])
        self._flat, self._slope, self._mean, self._square = np.zeros((4, ends[-1]), np.float32)
        self._weights, self._slopes = (
            [p.reshape(members, *s) for p, s in zip(np.split(flat, ends), shapes, strict=False)]
            for flat in (self._flat, self._slope)
        )
        self._weights[0][:] = rng.normal(0, size**-0.5, self._weights[0].shape)

    def forward(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hidden units' activity, and the logits."""
        first, first_bias, second, second_bias = self._weights
        hidden = np.maximum(first @ features.mT + first_bias, 0)
        return hidden, second @ hidden + second_bias

    def differentiate(self, features: np.ndarray, targets: np.ndarray, settings: Training) -> None:
        """Take the gradient of the cross-entropy, with weight decay."""
        (first, _, second, _), slopes = self._weights, self._slopes
        hidden, logits = self.forward(features)
        error = (softmax(logits, axis=1) - targets) / settings.batch
        back = second.mT @ error * (hidden > 0)
        slopes[0][:] = back @ features + settings.decay * first
        slopes[1][:] = back.sum(axis=2, keepdims=True)
        slopes[2][:] = error @ hidden.mT + settings.decay * second
        slopes[3][:] = error.sum(axis=2, keepdims=True)

    def adam(self, step: int, rate: float) -> None:
        self._mean += 0.1 * (self._slope - self._mean)
        self._square += 0.01 * (self._slope**2 - self._square)
        spread = np.sqrt(self._square / (1 - 0.99**step)) + 1e-8
        self._flat -= rate / (1 - 0.9**step) * self._mean / spread

    def as_one(self, bias: np.ndarray) -> Perceptron:
        """One wider perceptron that gives the mean of the members' logits, plus a `bias`."""
        first, first_bias, second, second_bias = self._weights
        return Perceptron(
            np.concatenate(first).T,
            first_bias.ravel(),
            np.concatenate(second.mT) / len(second),
            second_bias.mean(axis=0).ravel() + bias,
        )
