"""Time the commands, outputs and kinds of image that have no peer, as whole processes.

python -m benchmarks.other_work [--only WORD]
"""

import shlex
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import click
import numpy as np
import tifffile

from benchmarks.figures import five_regions, write_samples
from benchmarks.mosaics import Mosaic
from benchmarks.runs import COMMAND, print_table, race, run, run_afresh, scratch

BATCH = 20
OUTPUTS = "classes", "overlays", "phases", "regions", "report", "geojson", "snapshots", "animation"

WRITING = [
    "bank",
    "filter mosaics/images/0.png",
    "filter mosaics/images/0.png --part textons --set textons.m=6",
    "filter 2048.tif",
    "segment paper/images -c paper",
    "segment mosaics/images --save labels",
    *(f"segment mosaics/images --save labels,{kind}" for kind in OUTPUTS),
    "segment mosaics/images",
    "segment mosaics/images --shared",
    "segment mosaics/images/0.png",
    "segment 16-bit.tif",
    "segment 12-bands.tif",
    "segment 509x521.tif",
    "segment 2048.tif",
    "segment 2000-tiny",
]
PRINTING = [
    "score mosaics/truth mosaics/truth",
    "outliers mosaics/images",
    "outliers million-rows.csv --json",
]


def write_inputs() -> None:
    rng = np.random.default_rng(0)
    mosaics = [Mosaic(512, seed=seed) for seed in range(BATCH)]
    write_samples(Path("mosaics"), ((str(k), m.image, m.labels) for k, m in enumerate(mosaics)))
    write_samples(Path("paper"), [("five-regions", *five_regions())])
    grey = mosaics[0].image
    bands = np.uint16(rng.normal(100, 3, (12, *grey.shape)) * grey)
    tifffile.imwrite("16-bit.tif", bands[0])
    tifffile.imwrite("12-bands.tif", bands, photometric="minisblack", planarconfig="separate")
    tifffile.imwrite("509x521.tif", Mosaic((509, 521)).image)
    tifffile.imwrite("2048.tif", Mosaic(2048, 20).image)
    Path("2000-tiny").mkdir()
    for number, (top, left) in enumerate(rng.integers(480, size=(2000, 2))):
        tifffile.imwrite(f"2000-tiny/{number}.tif", grey[top : top + 32, left : left + 32])
    table = rng.normal(size=(10**6, 3))
    np.savetxt("million-rows.csv", table, "%.5f", ",", header="a,b,c", comments="")


def timings(word: str, rounds: int) -> Iterator[tuple[str, str]]:
    for lines, start in (WRITING, run_afresh), (PRINTING, partial(run, *COMMAND)):
        for line in lines:
            if word in line:
                [best] = race(partial(start, *shlex.split(line)), rounds=rounds)
                yield f"`{line}`", f"{best:.2f} s"


@click.command(help=__doc__)
@click.option("--only", default="", metavar="WORD", help="Time just the commands that hold it.")
@click.option("--rounds", default=2, show_default=True)
def main(only: str, rounds: int) -> None:
    with scratch() as folder, chdir(folder):
        write_inputs()
        print_table(["command", "time"], timings(only, rounds))


if __name__ == "__main__":
    main()
