"""The cubic nullcline, along which an oscillator moves between its jumps."""

import numpy as np


def on_cubic(y: np.ndarray, drive: np.ndarray | float, active: np.ndarray | bool) -> np.ndarray:
    """The x that solves 3x - x^3 + 2 - y + drive = 0, on the right branch or on the left."""
    side = np.where(active, np.float32(1), np.float32(-1))
    depth = (side * (2 + drive - y) / 2).astype(np.float32)  # It is -1 at the branch's knee.
    near = np.cos(np.arccos(np.clip(depth, -1, 1)) / 3)
    depth = np.maximum(depth, 1)
    far = np.cosh(np.log(depth + np.sqrt(depth * depth - 1)) / 3)  # The log is a quicker arccosh.
    return 2 * side * near * far  # One of the two factors is always 1.
