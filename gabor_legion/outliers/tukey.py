"""Tukey's fences: a value is an outlier when it lies far outside the middle half."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gabor_legion.errors import InputError, UsageError

Quartiles = Literal["hinges", "numpy"]
QUARTILE_NAMES = {
    "hinges": "the medians of the lower and upper halves (--quartiles hinges)",
    "numpy": "interpolated as by numpy.percentile (--quartiles numpy)",
}


@dataclass(frozen=True)
class Fences:
    """The quartiles of some values, and the limits `bias` times their range beyond them."""

    q1: float
    q3: float
    lower: float
    upper: float
    bias: float

    @property
    def iqr(self) -> float:
        return self.q3 - self.q1

    def outside(self, values: ArrayLike) -> np.ndarray:
        """True for each outlier. A value on a fence is kept, and so is NaN or a masked one."""
        numbers = _numbers(values)
        return (numbers < self.lower) | (numbers > self.upper)


def tukey_fences(
    values: ArrayLike, bias: float = 1.0, *, quartiles: Quartiles = "hinges"
) -> Fences:
    """The fences Q1 - bias IQR and Q3 + bias IQR, from the finite values that are not masked.

    Box plots use bias 1.5. "hinges" are the medians of the lower and upper halves, without the
    middle value of an odd count. "numpy" interpolates as `numpy.percentile` does.
    """
    if not 0 <= bias < np.inf:
        raise UsageError(f"bias is {bias}. Give a number from 0 up, such as 1 or 1.5.")
    ordered = np.sort(_numbers(values), axis=None)
    ordered = ordered[np.isfinite(ordered)]
    if not ordered.size:
        raise InputError("Tukey's fences need at least one finite number.")
    last = ordered.size - 1
    places = {"hinges": max(ordered.size // 2 - 1, 0) / 2, "numpy": last / 4}
    if quartiles not in places:
        raise UsageError(f"quartiles is {quartiles!r}. Choose 'hinges' or 'numpy'.")
    q1, q3 = _at(ordered, places[quartiles]), _at(ordered, last - places[quartiles])
    reach = _decimal(bias) * (q3 - q1)
    return Fences(float(q1), float(q3), float(q1 - reach), float(q3 + reach), bias)


def _numbers(values: ArrayLike) -> np.ndarray:
    """As floats, with NaN where a masked array has no value."""
    return np.ma.filled(np.ma.asarray(values, float), np.nan)


def _at(ordered: np.ndarray, place: float) -> Decimal:
    below, above = _decimal(ordered[int(place)]), _decimal(ordered[int(np.ceil(place))])
    return below + (above - below) * Decimal(place % 1)


def _decimal(number: float) -> Decimal:
    """The number as it was typed. In binary, 0.7 + (0.7 - 0.5) falls short of 0.9."""
    return Decimal(repr(float(number)))
