"""Make the sample images, their truth and their marks: python -m sample_images.make_samples"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import skimage
from PIL import Image, ImageColor

from benchmarks.figures import Sample, brick_and_grass, five_regions, write_samples
from benchmarks.mosaics import Mosaic
from benchmarks.painting import strokes
from benchmarks.phases import ROCK, micrograph
from benchmarks.textures import PHOTOGRAPHS, equalised, photograph

HERE = Path(__file__).parent
WALL_DISTANCE = 4
"""The wall is reduced by this factor, so that a small picture shows many bricks."""
FIELDS, FIELD_SIDE = 6, 256
STROKE_COLOURS = "#56b4e9", "#e69f00", "#009e73", "#cc79a7"


def write_textures() -> None:
    for name in PHOTOGRAPHS:
        plate = Image.fromarray(equalised(getattr(skimage.data, name)()))
        if name == "brick":
            plate = Image.fromarray(equalised(np.asarray(plate.reduce(WALL_DISTANCE))))
        plate.save(HERE / f"textures/{name}.png")


def samples() -> Iterator[Sample]:
    yield "five-regions", *five_regions()
    yield "natural-pair", *brick_and_grass()
    mixed = [*map(photograph, PHOTOGRAPHS), "weave", "lamellae"]
    for name, mosaic in [
        ("mosaic-mixed", Mosaic(512, 5, seed=1, textures=mixed)),
        ("mosaic-procedural", Mosaic((384, 512), 8, seed=3)),
    ]:
        yield name, mosaic.image, mosaic.labels


def write_rock() -> None:
    """With its phases, and with strokes in a palette whose indices are the classes."""
    image, phases = micrograph()
    write_samples(HERE, [("rock", image, skimage.measure.label(phases, connectivity=1))])
    marks = Image.fromarray(strokes(phases).astype(np.uint8))
    marks.putpalette([v for each in ("black", *STROKE_COLOURS) for v in ImageColor.getrgb(each)])
    for folder, picture in ("classes", Image.fromarray(phases)), ("marks", marks):
        (HERE / folder).mkdir(exist_ok=True)
        picture.save(HERE / folder / "rock.png")
    rows = zip(range(1, len(ROCK) + 1), ROCK, STROKE_COLOURS, strict=True)
    lines = ["value,name,colour", *(",".join(map(str, row)) for row in rows)]
    (HERE / "marks/classes.csv").write_text("\n".join(lines) + "\n")


def write_fields() -> None:
    """More fields of the same rock. No two share a seed, of which a field takes six."""
    (HERE / "fields").mkdir(exist_ok=True)
    for number in range(1, FIELDS + 1):
        image, _ = micrograph(FIELD_SIDE, seed=10 * number)
        Image.fromarray(image).save(HERE / f"fields/field-{number}.png")


if __name__ == "__main__":
    write_textures()
    write_samples(HERE, samples())
    write_rock()
    write_fields()
