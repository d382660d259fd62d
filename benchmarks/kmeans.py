"""The usual recipe, as a peer: OpenCV's Gabor filters, smoothing, and k-means told the count.

python -m benchmarks.kmeans OUT IMAGE=COUNT...
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

SMOOTHING = 8
"""Pixels: the least sigma over which a feature is averaged."""
FITTED_PIXELS = 15_000


@cache
def quadrature_pairs() -> list[tuple[float, np.ndarray]]:
    """Four octaves at six angles: each filter's wavelength, and its even and odd kernels."""
    pairs = []
    for wavelength in 2 ** np.arange(1.5, 5):
        sigma = 0.562 * wavelength
        side = 1 + 2 * round(3 * sigma)
        for angle in np.radians(range(0, 180, 30)):
            shape = (side, side), sigma, angle, wavelength, 1
            pair = np.float32([cv2.getGaborKernel(*shape, phase) for phase in (0, np.pi / 2)])
            pairs.append((wavelength, pair - pair.mean(axis=(1, 2), keepdims=True)))
    return pairs


def features(image: np.ndarray) -> np.ndarray:
    """Shaped (pixels, features): texture, and at twice the weight colour and position."""
    lab = cv2.split(np.float32(cv2.cvtColor(image, cv2.COLOR_BGR2Lab)))
    weighted = [(2, axis) for axis in np.indices(lab[0].shape, np.float32)]
    weighted += [(2, cv2.GaussianBlur(band, (0, 0), SMOOTHING)) for band in lab]
    for wavelength, pair in quadrature_pairs():
        energy = cv2.magnitude(*(cv2.filter2D(lab[0], -1, kernel) for kernel in pair))
        weighted.append((1, cv2.GaussianBlur(energy, (0, 0), max(wavelength, SMOOTHING))))
    table = np.empty((len(weighted), lab[0].size), np.float32)
    for row, (weight, plane) in zip(table, weighted, strict=True):
        mean, deviation = (value.item() for value in cv2.meanStdDev(plane))
        np.multiply(plane.ravel() - mean, weight / max(deviation, 1e-3), out=row)
    return cv2.transpose(table)


def cluster(path: Path, count: int, out: Path) -> None:
    image = cv2.imread(str(path))
    table = features(image)
    sample = table[np.random.default_rng(0).integers(len(table), size=FITTED_PIXELS)]
    labels = KMeans(count, n_init=3, random_state=0).fit(sample).predict(table)
    cv2.imwrite(str(out / f"{path.stem}.png"), np.uint8(labels).reshape(image.shape[:2]))


def main(out: str, *tasks: str) -> None:
    Path(out).mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(os.cpu_count(), initializer=threadpool_limits, initargs=(1,)) as pool:
        parts = (task.rpartition("=") for task in tasks)
        jobs = [pool.submit(cluster, Path(path), int(count), Path(out)) for path, _, count in parts]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main(*sys.argv[1:])
