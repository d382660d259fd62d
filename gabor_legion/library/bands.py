"""Which axis of an array holds the bands."""

import numpy as np

from gabor_legion.errors import InputError

FEW = 16
"""An axis up to this long is taken for bands rather than for a side of the picture."""

RGBA = 4


def bands_last(array: np.ndarray, channel_axis: int | None) -> np.ndarray:
    """Move `channel_axis` to the end. Without it, refuse an array whose bands seem to be first."""
    if array.ndim > 3:
        raise InputError(
            f"the array is shaped {array.shape}, but an image has two or three axes. "
            "Segment the pages of a stack one at a time."
        )
    if channel_axis is None:
        if array.ndim == 3 and array.size and _seems_a_stack(*array.shape):
            raise InputError(
                f"the array is shaped {array.shape}, so its first axis may hold bands or pages. "
                "Give channel_axis=0 if the bands come first, or channel_axis=-1 if they come "
                "last. Segment the pages of a stack one at a time."
            )
        return array
    if array.ndim != 3 or channel_axis not in range(-3, 3):
        raise InputError(
            f"channel_axis is {channel_axis}, and the array is shaped {array.shape}. "
            "Give 0, 1, 2 or -1 for an array with three axes, and None for one with two."
        )
    return np.moveaxis(array, channel_axis, -1)


def _seems_a_stack(first: int, second: int, last: int) -> bool:
    """Do the last two axes look more like a picture's sides than the first two?"""
    if min(second, last) <= FEW:
        return False
    if first <= RGBA or second == last:
        return True
    return first < min(second, last) and second / first > max(second, last) / min(second, last)
