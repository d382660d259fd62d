"""Small squares of each class's pixels. A model keeps them, so that it can be fitted again."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.grids import blur, pad_to_multiple, pool

SIDE = 48
_PER_CLASS = 4


class Patch(NamedTuple):
    number: int
    """The class, from 1."""
    channels: np.ndarray
    """float16, shaped (channels, rows, columns), under the model's normalisation."""
    member: np.ndarray
    """True for the pixels that are known to be of the class."""


def cut_patches(channels: np.ndarray, classes: np.ndarray) -> list[Patch]:
    """For each class from 1, a square where it is densest."""
    patches, present = [], np.unique(classes[classes > 0]).tolist()
    for number in present:
        member = classes == number
        share = pool(pad_to_multiple(member, 8).astype(np.float32), 8)
        centre = np.unravel_index((blur(share, 2) * (share > 0)).argmax(), share.shape)
        top, left = (
            max(min(8 * at + 4 - SIDE // 2, length - SIDE), 0)
            for at, length in zip(centre, classes.shape, strict=True)
        )
        square = np.s_[top : top + SIDE, left : left + SIDE]
        own = channels[:, : len(classes), : classes.shape[1]][:, *square]
        patches.append(Patch(number, own.clip(-1e4, 1e4).astype(np.float16), member[square].copy()))
    return patches


def fullest(patches: Iterable[Patch]) -> list[Patch]:
    """For each class, the few patches that hold the most of it."""
    kept, counts = [], Counter[int]()
    for patch in sorted(patches, key=lambda p: (p.number, -p.member.sum(), p.channels.tobytes())):
        counts[patch.number] += 1
        if counts[patch.number] <= _PER_CLASS:
            kept.append(patch)
    return kept
