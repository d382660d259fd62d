"""What is kept of an image to learn from: features of marked pixels, and of some others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.arrays.sources import Map, Source
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.arrays.windows import within
from gabor_legion.classes.patches import Patch, cut_patches
from gabor_legion.features.context import Context, ContextBlock
from gabor_legion.features.subsample import scattered

RING_RADII = 5, 10, 20, 40
"""Pixels. The surroundings of marks show how wide their classes are."""
_RING_POINTS, _RINGS = 8, 12
"""How many pixels a ring has, and around how many marked pixels of a class in an image."""
_MARKED, _UNMARKED = 48_000, 12_000
"""How many pixels are kept over a whole folder: of each class's marked ones, and of any."""
_FEWEST_MARKED, _MOST_MARKED = 300, 1500
"""The same in one image."""
_UNMARKED_BLOCKS = 6
"""A large image gives its unmarked pixels from this many blocks, and from those with marks."""
MOST_IMAGES = 32
"""So many images of a folder give unmarked pixels, beside those that have marks."""


class Rows(NamedTuple):
    """Some pixels."""

    features: np.ndarray
    """float32, with the features in the last axis."""
    classes: np.ndarray
    """From 1, or 0 where nothing is marked."""
    place: np.ndarray
    """Each pixel's row and column."""

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, rows: np.ndarray) -> Self:
        return type(self)(*(each[rows] for each in self))


@dataclass(frozen=True)
class Sample:
    names: list[str]
    """Of the features."""
    marked: Rows
    rings: Rows
    """Around marked pixels. The features are shaped (pixels, radii, points, features)."""
    unmarked: Rows
    patches: list[Patch]
    found: np.ndarray
    """The class that a saved model's textures give to each marked pixel, or 0."""
    coverage: float = 0
    """The share of the image that is marked."""

    @classmethod
    def of(
        cls,
        blocks: Sequence[ContextBlock],
        marks: Source | None,
        images: int,
        map: Map = map,
        *,
        per_class: int | None = None,
    ) -> Self:
        """Of one of so many `images`, among which the folder's quota is shared."""
        areas = np.array([_marked_areas(block, marks) for block in blocks])
        quota = per_class or min(max(_MARKED // images, _FEWEST_MARKED), _MOST_MARKED)
        totals = areas.sum(axis=0).clip(1)
        shares, rings = np.minimum(quota / totals, 1), min(_RINGS, quota / _RINGS) / totals
        order = sorted(scattered(len(blocks)), key=lambda index: not areas[index].any())
        unmarked = min(_UNMARKED // min(images, MOST_IMAGES), 8 * quota)
        wanted = max(int(areas.any(axis=1).sum()), min(_UNMARKED_BLOCKS, len(blocks)))
        draw = partial(cls._of_block, marks, shares, rings, math.ceil(unmarked / wanted))
        parts: list[Self] = []
        while order and len(parts) < wanted / 2:  # Many blocks may have no data.
            batch, order = order[:wanted], order[wanted:]
            parts += filter(None, map(draw, [blocks[index] for index in batch]))
        return cls(
            parts[0].names,
            Rows.stack([each.marked for each in parts]),
            Rows.stack([each.rings for each in parts]),
            Rows.stack([each.unmarked for each in parts]),
            [patch for each in parts for patch in each.patches],
            np.concatenate([each.found for each in parts]),
            areas.sum() / math.prod(blocks[0].source.shape),
        )

    def renumbered(self, numbers: np.ndarray) -> Self:
        """Marks of class k become marks of class `numbers[k]`, or are dropped if that is 0."""
        marked, rings = (r._replace(classes=numbers[r.classes]) for r in (self.marked, self.rings))
        patches = [each._replace(number=int(numbers[each.number])) for each in self.patches]
        return replace(
            self,
            marked=marked.where(marked.classes > 0),
            rings=rings.where(rings.classes > 0),
            patches=[each for each in patches if each.number],
            found=self.found[marked.classes > 0],
        )

    def with_found(self, classes: np.ndarray) -> Self:
        """With the classes of a saved model's class map, for the marked and the unmarked pixels."""
        unmarked = self.unmarked._replace(classes=classes[*self.unmarked.place.T])
        return replace(self, unmarked=unmarked, found=classes[*self.marked.place.T])

    @classmethod
    @one_blas_thread()
    def _of_block(
        cls,
        marks: Source | None,
        shares: np.ndarray,
        rings: np.ndarray,
        count: int,
        block: ContextBlock,
    ) -> Self | None:
        """`shares` and `rings` say for each class how many of its marked pixels are taken."""
        context = block.features()
        if context is None:
            return None
        window, rng = block.pixels(block.cells), np.random.default_rng(0)
        painted = read_marks(block, marks) * (True if context.mask is None else context.mask)
        corner = np.array([axis.start for axis in window])
        inside = np.array([axis.start for axis in within(window, block.pixels(block.seen))])
        zoom = block.cell / block.step

        def rows_at(picks: np.ndarray, offsets: np.ndarray | None = None) -> Rows:
            place = np.column_stack(np.unravel_index(picks, painted.shape))
            at = (place + inside + 0.5) * zoom - 0.5
            at = at if offsets is None else at[:, None, None] + offsets
            return Rows(_features_at(context, at), painted.ravel()[picks], place + corner)

        with_data = painted.size if context.mask is None else np.flatnonzero(context.mask)
        unmarked = rows_at(rng.choice(with_data, count))
        unmarked.classes[:] = 0
        marked, centres = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
        everywhere = np.flatnonzero(painted)
        for k in np.unique(classes := painted.ravel()[everywhere]):
            own = rng.permutation(everywhere[classes == k])
            marked.append(own[: math.ceil(shares[k] * len(own))])
            centres.append(own[: math.ceil(rings[k] * len(own))])
        turns = np.exp(2j * np.pi * np.arange(_RING_POINTS) / _RING_POINTS)
        around = np.outer(RING_RADII, turns)[..., None].view(float)
        patches = []
        if everywhere.size and zoom == 1:
            channels = context.channels[:, *within(window, block.pixels(block.seen))]
            patches = cut_patches(channels, painted)
        rows, ring_rows = rows_at(np.concatenate(marked)), rows_at(np.concatenate(centres), around)
        return cls(context.names, rows, ring_rows, unmarked, patches, 0 * rows.classes)


def read_marks(block: ContextBlock, marks: Source | None) -> np.ndarray:
    """The class that is marked on each of a block's own pixels, or 0."""
    window = block.pixels(block.cells)
    if marks is None:
        return np.zeros([axis.stop - axis.start for axis in window], np.uint8)
    return np.atleast_3d(marks.read(window)[0])[..., 0]


def _marked_areas(block: ContextBlock, marks: Source | None) -> np.ndarray:
    """By class. Entry 0 is 0."""
    painted = np.zeros(0, np.uint8) if marks is None else read_marks(block, marks)
    return np.bincount(painted[painted > 0], minlength=257)


def _features_at(context: Context, places: np.ndarray) -> np.ndarray:
    features = context.at(*places.reshape(-1, 2).T)
    return features.reshape(*places.shape[:-1], len(context.names))
