"""A plain threshold, as a peer: a slight blur, then k-means on the pixels' values, told the count.

python -m benchmarks.threshold OUT IMAGE=COUNT...

On a grey image this is Otsu's method with several thresholds.
"""

import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
from scipy import ndimage
from sklearn.cluster import KMeans

FITTED_PIXELS = 20_000


def threshold(image: np.ndarray, count: int) -> np.ndarray:
    """Classes from 1."""
    blurred = ndimage.gaussian_filter(np.float32(image), 1, axes=(0, 1))
    values = blurred.reshape(image.shape[0] * image.shape[1], -1)
    sample = values[np.random.default_rng(0).integers(len(values), size=FITTED_PIXELS)]
    clusters = KMeans(count, n_init=3, random_state=0).fit(sample).predict(values)
    return np.uint8(clusters + 1).reshape(image.shape[:2])


def main(out: str, *tasks: str) -> None:
    Path(out).mkdir(parents=True, exist_ok=True)
    for path, _, count in (task.rpartition("=") for task in tasks):
        iio.imwrite(Path(out, f"{Path(path).stem}.png"), threshold(iio.imread(path), int(count)))


if __name__ == "__main__":
    main(*sys.argv[1:])
