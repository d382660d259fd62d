"""The paper's texton: a pixel's m strongest responses."""

import numpy as np


def keep_strongest(responses: np.ndarray, m: int | None) -> np.ndarray:
    """Zero all but the m entries of largest magnitude along the first axis; None keeps all."""
    if m is None or m >= len(responses):
        return responses
    weakest = np.argpartition(np.abs(responses), -m, axis=0)[:-m]
    textons = responses.copy()
    np.put_along_axis(textons, weakest, 0, axis=0)
    return textons
