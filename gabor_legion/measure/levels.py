"""An image as the eye takes it: grey or colour, and the range that its values fill."""

import math

import numpy as np

_SAMPLE = 16_384
_TAIL = 0.002
"""The share of values at each end that may be hot or dead pixels."""


def visible(pixels: np.ndarray, mask: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The image shaped (rows, columns, 1 or 3) in its own type, and where it has data."""
    bands = np.atleast_3d(pixels)
    if bands.shape[2] not in (1, 3):
        with np.errstate(invalid="ignore", over="ignore"):
            mean = bands.mean(axis=2, keepdims=True, dtype=np.result_type(bands, np.float32))
            bands = mean.astype(bands.dtype)
    has_data = np.ones(bands.shape[:2], bool) if mask is None else mask
    if bands.dtype.kind == "f":
        has_data = has_data & np.isfinite(bands).all(axis=2)
    return bands, has_data


def usual_range(bands: np.ndarray, has_data: np.ndarray) -> tuple[float, float]:
    """The lowest and highest values but for a few strays."""
    # A step that is coprime to the width cannot fall in line with vertical stripes.
    step = max(has_data.size // _SAMPLE, 1)
    while math.gcd(step, has_data.shape[1]) > 1:
        step += 1
    values = bands.reshape(-1, bands.shape[2])[::step].compress(has_data.ravel()[::step], axis=0)
    values = np.sort(values if values.size else bands[has_data], axis=None, kind="stable")
    if not values.size:
        return 0.0, 0.0
    strays = int(_TAIL * values.size)
    return float(values[strays]), float(values[-1 - strays])


def stretched(values: np.ndarray, has_data: np.ndarray, low: float, high: float) -> np.ndarray:
    """As float32, from 0 at `low` to 1 at `high` and no further. No data becomes 0."""
    levels = np.array(values, np.result_type(values, np.float32), order="C")
    if not has_data.all():
        np.copyto(levels, low, where=~has_data)
    levels.clip(low, high, out=levels)
    levels -= low
    levels /= (high - low) or 1
    return levels.astype(np.float32, copy=False)
