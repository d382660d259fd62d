"""The recipe of ilastik and Weka, as a peer: filters at several scales, and a random forest.

python -m benchmarks.forest IMAGES MARKS OUT

It learns from the painted marks and classifies every image, on all cores. The features and the
number of trees are those of scikit-image's example of trainable segmentation.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import imageio.v3 as iio
import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier

TREES = 50
LARGEST_SIGMA = 16
MOST_BANDS = 6
"""An image with more is cut to so many principal components."""


def band_reduction(image: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function of pixels shaped (pixels, bands), which serves the whole folder."""
    bands = np.atleast_3d(image).shape[2]
    if bands <= MOST_BANDS:
        return np.asarray
    return PCA(MOST_BANDS, random_state=0).fit(image.reshape(-1, bands)).transform


def features(image: np.ndarray, reduce: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Intensity, edges and the Hessian's eigenvalues, shaped (rows, columns, features)."""
    rows, columns = image.shape[:2]
    bands = reduce(np.float32(image).reshape(rows * columns, -1)).reshape(rows, columns, -1)
    return multiscale_basic_features(bands, sigma_min=1, sigma_max=LARGEST_SIGMA, channel_axis=2)


def main(images: Path, marks: Path, out: Path) -> None:
    paths = {path.stem: path for path in sorted(images.iterdir())}
    reduce = band_reduction(iio.imread(min(paths.values())))
    marked, examples, classes = {}, [], []
    for path in sorted(marks.iterdir()):
        painted = iio.imread(path)
        marked[path.stem] = features(iio.imread(paths[path.stem]), reduce)
        examples.append(marked[path.stem][painted > 0])
        classes.append(painted[painted > 0])
    forest = RandomForestClassifier(TREES, n_jobs=-1, random_state=0)
    forest.fit(np.vstack(examples), np.hstack(classes))

    out.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        table = marked.pop(name) if name in marked else features(iio.imread(path), reduce)
        found = forest.predict(table.reshape(-1, table.shape[2]))
        iio.imwrite(out / f"{name}.png", found.reshape(table.shape[:2]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
