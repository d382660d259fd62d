"""Do --shared, --model and --examples number six textures alike across a folder of mosaics?

python -m benchmarks.shared_classes [--plates DIR]
"""

import csv
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.optimize import linear_sum_assignment

from benchmarks.brodatz import read_plates
from benchmarks.figures import write_samples
from benchmarks.mosaics import Mosaic
from benchmarks.runs import COMMAND, print_table, run, scratch
from benchmarks.textures import photograph, texture

TEXTURES = 6
PATCH = 128
BLUR = 3
"""The sigma of the blurred frame, in pixels."""

Truth = dict[str, np.ndarray]
Row = tuple[str, str, str]


def write_mosaics(folder: Path, plates: Sequence[np.ndarray], side: int, seeds: range) -> Truth:
    """Each holds 2 to 4 of the plates. The truth gives each pixel's plate, from 1."""
    truth = {}
    for seed in seeds:
        chosen = np.random.default_rng(seed).permutation(TEXTURES)[: 2 + seed % 3]
        mosaic = Mosaic(side, len(chosen), seed=seed, textures=[plates[k] for k in chosen])
        truth[f"m{seed}"] = classes = 1 + chosen[mosaic.classes - 1]
        write_samples(folder, [(f"m{seed}", mosaic.image, classes)])
    return truth


def class_maps(out: Path, truth: Truth) -> np.ndarray:
    return np.array([tifffile.imread(out / f"classes/{name}.tif") for name in truth])


def best_numbering(out: Path, truth: Truth) -> np.ndarray:
    """The class that stands for each plate, one to one over all images; 0 if there is none."""
    found, true = class_maps(out, truth).ravel(), np.ravel(list(truth.values()))
    overlap = [np.bincount(found[true == k + 1], minlength=256) for k in range(TEXTURES)]
    return linear_sum_assignment(np.array(overlap), maximize=True)[1]


def judge(option: str, out: Path, truth: Truth, class_of: np.ndarray) -> Iterator[Row]:
    right = np.mean(class_maps(out, truth) == class_of[np.array(list(truth.values())) - 1])
    yield f"`{option}`: pixels right in {len(truth)} mosaics", f"{right:.1%}", "96%"
    worst = 0.0
    with (out / "images.csv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            shares = {k: float(row[key]) for k, key in enumerate(share_columns(row), 1)}
            for plate, number in enumerate(class_of, 1):
                true = np.mean(truth[row["image"]] == plate)
                worst = max(worst, abs(shares.get(number, 0) - true))
    yield f"`{option}`: the worst error of a share", f"{100 * worst:.1f} points", "2"


def share_columns(row: dict[str, str]) -> list[str]:
    return [key for key in row if key.startswith("share_")]


def measure(folder: Path, plates: list[np.ndarray], side: int, count: int) -> Iterator[Row]:
    def segment(images: str, option: str, *value: Path) -> Path:
        out = folder / option.strip("-")
        run(*COMMAND, "segment", folder / images / "images", "-o", out, option, *value)
        return out

    first = write_mosaics(folder / "first", plates, side, range(count))
    new = write_mosaics(folder / "new", plates, side, range(count, count + count // 3))

    shared = segment("first", "--shared")
    yield "`--shared`: classes found", str(class_maps(shared, first).max()), str(TEXTURES)
    class_of = best_numbering(shared, first)
    yield from judge("--shared", shared, first, class_of)
    yield from judge("--model", segment("new", "--model", shared / "model.json"), new, class_of)

    (folder / "patches").mkdir()
    for number, plate in enumerate(plates):
        Image.fromarray(plate[:PATCH, :PATCH]).save(folder / f"patches/plate-{number}.png")
    named = segment("new", "--examples", folder / "patches")
    yield from judge("--examples", named, new, np.arange(TEXTURES) + 1)

    images = folder / "first/images"
    sharp = Mosaic(side, 3, textures=plates).image
    Image.fromarray(gaussian_filter(sharp, BLUR)).save(images / "blurred.png")
    Image.fromarray(np.full_like(sharp, 128)).save(images / "blank.png")
    ranking = json.loads(run(*COMMAND, "outliers", images, "--json"))["ranking"]
    oddest = ", ".join(entry["image"] for entry in ranking[:2])
    yield "`outliers`: the two oddest frames", oddest, "blank, blurred"


@click.command(help=__doc__)
@click.option(
    "--plates",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Use the first six textures of this folder, not the samples.",
)
@click.option("--mosaics", default=30, show_default=True, help="A third as many more are new.")
@click.option("--side", default=512, show_default=True)
def main(plates: Path | None, mosaics: int, side: int) -> None:
    if plates:
        textures = read_plates(plates)[:TEXTURES]
    else:
        textures = [*map(photograph, ["grass", "gravel"])]
        textures += map(texture, ["weave", "lamellae", "dots", "ripples"])
    if len(textures) < TEXTURES:
        raise click.UsageError(f"{plates} holds fewer than {TEXTURES} textures.")
    with scratch() as folder:
        print_table(["measure", "result", "target"], measure(folder, textures, side, mosaics))


if __name__ == "__main__":
    main()
