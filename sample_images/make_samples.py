"""Make the sample images and their truth: python -m sample_images.make_samples"""

import shutil
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import imageio.v3 as iio
import numpy as np

from benchmarks.figures import brick_and_grass, five_regions
from benchmarks.mosaics import Mosaic
from benchmarks.textures import PHOTOGRAPHS, photograph

HERE = Path(__file__).parent


def samples() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each sample's name, image and truth."""
    yield "five-regions", *five_regions()
    yield "natural-pair", *brick_and_grass()
    mixed = [*map(photograph, PHOTOGRAPHS), "weave", "lamellae"]
    for name, mosaic in [
        ("mosaic-mixed", Mosaic(512, 5, seed=1, textures=mixed)),
        ("mosaic-procedural", Mosaic((384, 512), 8, seed=3)),
    ]:
        yield name, mosaic.image, mosaic.labels.astype(np.uint8)


def main() -> None:
    for folder in ("textures", "images", "truth"):
        (HERE / folder).mkdir(exist_ok=True)
    for name in PHOTOGRAPHS:
        shutil.copyfile(str(files("skimage.data") / f"{name}.png"), HERE / f"textures/{name}.png")
    for name, image, truth in samples():
        iio.imwrite(HERE / f"images/{name}.png", image, optimize=True)
        iio.imwrite(HERE / f"truth/{name}.png", truth, optimize=True)


if __name__ == "__main__":
    main()
