"""Match the classes that each image found by itself to classes that all the images share.

This is k-means on the classes' mean features, with a penalty for giving two classes of one image
the same centre: that they differ side by side is better evidence than any across images.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabor_legion.config.schema import MOST_CLASSES

_TOGETHER = 0.3
"""The cost of giving one centre to two classes of an image, against a total variance of 1."""
_NEW_CLASS = 0.35
"""With no count given, one more class must explain this share of the usual squared distance
between the classes of one image, for each of the classes that move to it."""
_CROWDED, _LARGE = 0.3, 0.15
"""It is also added if, in this share of the images, two classes of this share would be one."""
_STARTS, _ITERATIONS = 12, 6
_MOST_IMAGES = 64
"""The centres are sought in this many images, and the others' classes are then matched to them."""


class OwnClasses(NamedTuple):
    """Those of one image."""

    means: np.ndarray
    variances: np.ndarray
    shares: np.ndarray


def match_classes(images: Sequence[OwnClasses], count: int | None) -> list[np.ndarray]:
    """For each image, the shared class of each of its own, from 0 without gaps."""
    scale = _feature_scale(images)
    points = [own.means * scale for own in images]
    weights = [np.sqrt(own.shares) for own in images]
    step = -(-len(images) // _MOST_IMAGES)
    some = points[::step], weights[::step]
    if count:
        centres = _best_centres(*some, count)[1]
    else:
        count = int(np.median([len(own) for own in points]))
        gain, (cost, centres) = _NEW_CLASS * _usual_distance(points), _best_centres(*some, count)
        while count < min(sum(map(len, some[0])), MOST_CLASSES):
            lower, more = _best_centres(*some, count + 1)
            moved = np.concatenate([_assign(own, more)[0] for own in some[0]])
            smallest = np.bincount(moved, np.concatenate(some[1]), count + 1).min()
            worth_it = cost - lower > gain * max(smallest, 0.1 * len(some[0]) ** 0.5)
            if not worth_it and _crowded(*some, centres) <= _CROWDED:
                break
            count, cost, centres = count + 1, lower, more
    matches = [_assign(own, centres)[0] for own in points]
    used = np.unique(np.concatenate(matches))
    return [np.searchsorted(used, own) for own in matches]


def _feature_scale(images: Sequence[OwnClasses]) -> np.ndarray:
    """Features count as far as they part classes within images, and not images from each other."""
    wholes = np.array([own.shares @ own.means for own in images])
    within = np.mean([own.shares @ own.variances for own in images], axis=0)
    inner = np.mean(
        [own.shares @ (own.means - whole) ** 2 for own, whole in zip(images, wholes, strict=True)],
        axis=0,
    )
    outer = wholes.var(axis=0)
    nuisance = within + outer + 0.02 * (within + inner + outer) + 1e-9
    scale = np.sqrt(inner + 0.02 * outer) / nuisance
    return scale / np.sqrt(np.sum(scale**2 * (inner + outer)) + 1e-30)


def _usual_distance(points: Sequence[np.ndarray]) -> float:
    """The median squared distance from a class to the nearest other class of its image."""
    tables = [np.square(own[:, None] - own).sum(axis=2) for own in points if len(own) > 1]
    nearest = [np.sort(table)[:, 1] for table in tables]
    return float(np.median(np.concatenate(nearest))) if nearest else 1.0


def _crowded(
    points: Sequence[np.ndarray], weights: Sequence[np.ndarray], centres: np.ndarray
) -> float:
    """The share of the images in which two large classes have the same centre."""
    large = [_assign(p, centres)[0][w**2 > _LARGE] for p, w in zip(points, weights, strict=True)]
    return float(np.mean([len(set(own)) < len(own) for own in large]))


def _best_centres(
    points: Sequence[np.ndarray], weights: Sequence[np.ndarray], count: int
) -> tuple[float, np.ndarray]:
    """The least cost of several starts, each from one image's classes and the furthest others."""
    every, weight, rng = np.concatenate(points), np.concatenate(weights), np.random.default_rng(0)
    found = []
    for start in rng.permutation(len(points))[:_STARTS]:
        centres = points[start][np.argsort(-weights[start])[:count]]
        while len(centres) < min(count, len(every)):
            distance = np.square(every[:, None] - centres).sum(axis=2).min(axis=1)
            centres = np.vstack([centres, every[(weight * distance).argmax()]])
        for _ in range(_ITERATIONS):
            classes, costs = map(
                np.concatenate, zip(*(_assign(p, centres) for p in points), strict=True)
            )
            member = (classes == np.arange(len(centres))[:, None]) * weight
            totals = member.sum(axis=1, keepdims=True)
            centres = np.where(totals > 0, member @ every / (totals + 1e-30), centres)
        found.append((float(weight @ costs), centres))
    return min(found, key=lambda each: each[0])


def _assign(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the cost of each class of one image. The closest pairs choose first."""
    distances = np.square(points[:, None] - centres).sum(axis=2)
    classes, costs, taken = (
        np.zeros(len(points), int),
        np.zeros(len(points)),
        np.zeros(len(centres)),
    )
    for _ in points:
        table = distances + taken
        own, centre = np.unravel_index(table.argmin(), table.shape)
        classes[own], costs[own] = centre, table[own, centre]
        distances[own], taken[centre] = np.inf, _TOGETHER
    return classes, costs
