"""How much each feature counts. A few strokes cannot teach what they leave open, so the fewest
features that explain the marks are used."""

import re

import numpy as np

_POWER = 0.6
"""A feature is scaled by this power of how well it alone tells the marked classes apart."""
_DIRECTION_NEEDED = 3
"""Angles count only for classes that they part this many times better than any other feature."""
_SURROUNDINGS = "relative", "far", "wide", "surround 12", "darkest 12", "brightest 12", "rank 12"
_PLAIN_TONE = re.compile(r"tone \d 0\.7|lightness 1\.5")
_APART = 8
"""Flat phases lie at least this many of their standard deviations apart."""
_EXPLAINED = 0.93
"""And this share of all flat pixels, marked or not, lie within a third of that gap of one."""


def is_local(names: list[str]) -> np.ndarray:
    """Which features describe a pixel's own neighbourhood, and not its wider surroundings."""
    return np.array([not name.startswith(_SURROUNDINGS) for name in names])


def is_plain_tone(names: list[str]) -> np.ndarray:
    return np.array([bool(_PLAIN_TONE.fullmatch(name)) for name in names])


def are_flat_phases(
    marked: np.ndarray, classes: np.ndarray, unmarked: np.ndarray, names: list[str]
) -> bool:
    """Whether plain tone tells the classes apart, and accounts for the unmarked pixels too."""
    tone, edge = is_plain_tone(names), names.index("edge 1.5")

    def flatter_half(rows: np.ndarray) -> np.ndarray:
        return rows[rows[:, edge] <= np.median(rows[:, edge])][:, tone]

    groups = [flatter_half(marked[classes == k]) for k in range(classes.max() + 1)]
    if len(groups) < 2:
        return False
    centres = np.array([np.median(own, axis=0) for own in groups])
    offsets = np.concatenate([own - centre for own, centre in zip(groups, centres, strict=True)])
    whitener = np.linalg.inv(np.linalg.cholesky(np.cov(offsets.T) + 1e-4 * np.eye(tone.sum()))).T
    centres, points = centres @ whitener, flatter_half(unmarked) @ whitener
    gap = np.sort(np.linalg.norm(centres[:, None] - centres, axis=2))[:, 1].min()
    nearest = np.min([np.linalg.norm(points - centre, axis=1) for centre in centres], axis=0)
    return bool(
        gap > _APART and np.mean(nearest < max(gap / 3, tone.sum() ** 0.5 + 2)) > _EXPLAINED
    )


def relevance(
    marked: np.ndarray, classes: np.ndarray, names: list[str], allowed: np.ndarray
) -> np.ndarray:
    """The weight of each standardised feature, from Fisher's ratio for each pair of classes."""
    groups = [marked[classes == k] for k in range(classes.max() + 1)]
    means = np.array([own.mean(axis=0) for own in groups])
    variances = np.array([own.var(axis=0) for own in groups])
    one, other = np.triu_indices(len(groups), len(groups) > 1)
    ratios = allowed * (means[one] - means[other]) ** 2 / (variances[one] + variances[other] + 0.1)
    direction = np.char.startswith(names, "direction")
    by_angle, otherwise = ratios[:, direction].max(axis=1), ratios[:, ~direction].max(axis=1)
    used = allowed & (~direction | np.any(by_angle > _DIRECTION_NEEDED * otherwise.clip(1)))
    ratios *= used
    shares = (ratios / (ratios.mean(axis=1, keepdims=True) + 1e-6)).mean(axis=0)
    weights = used * (shares + 0.1) ** _POWER
    return (weights / np.sqrt(np.mean(weights[used] ** 2))).astype(np.float32)
