"""Make the sample images and their truth: python -m sample_images.make_samples"""

import shutil
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from benchmarks.figures import Sample, brick_and_grass, five_regions, write_samples
from benchmarks.mosaics import Mosaic
from benchmarks.textures import PHOTOGRAPHS, photograph

HERE = Path(__file__).parent


def samples() -> Iterator[Sample]:
    yield "five-regions", *five_regions()
    yield "natural-pair", *brick_and_grass()
    mixed = [*map(photograph, PHOTOGRAPHS), "weave", "lamellae"]
    for name, mosaic in [
        ("mosaic-mixed", Mosaic(512, 5, seed=1, textures=mixed)),
        ("mosaic-procedural", Mosaic((384, 512), 8, seed=3)),
    ]:
        yield name, mosaic.image, mosaic.labels


def main() -> None:
    for name in PHOTOGRAPHS:
        shutil.copyfile(str(files("skimage.data") / f"{name}.png"), HERE / f"textures/{name}.png")
    write_samples(HERE, samples())


if __name__ == "__main__":
    main()
