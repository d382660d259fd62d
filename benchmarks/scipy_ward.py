"""The command, with scipy's Ward clustering in place of the hand-written one.

python -m benchmarks.scipy_ward segment IMAGE -o OUT

The change does not reach worker processes, so give one small image.
"""

import sys

import numpy as np

from gabor_legion.classes.texture import seeds
from gabor_legion.cli import main


def scipy_ward(points: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """It knows neither the blocks' weights nor which of them touch."""
    from scipy.cluster.hierarchy import fcluster, ward

    clusters = np.zeros(weights.shape, np.intp)
    clusters[weights > 0] = fcluster(ward(points[weights > 0]), count, "maxclust") - 1
    return clusters


if __name__ == "__main__":
    seeds._ward = scipy_ward
    main(standalone_mode=False)
    if "scipy.cluster" not in sys.modules:
        sys.exit("scipy's clustering was never called.")
