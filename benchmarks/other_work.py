"""Time the commands, outputs and kinds of image that have no peer, as whole processes.

python -m benchmarks.other_work [--only WORD]

specks.tif has 8,000 pixels a side and a million regions. `view` is timed from its start until it
has sent the whole of the first image and its classes, reduced to under 2,048 pixels a side.
"""

import json
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import click
import numpy as np
import tifffile

from benchmarks.figures import five_regions, write_samples
from benchmarks.mosaics import Mosaic
from benchmarks.painting import strokes
from benchmarks.phases import imaged, micrograph
from benchmarks.runs import COMMAND, print_table, race, run, run_afresh, scratch

BATCH = 20
OUTPUTS = "classes", "overlays", "phases", "regions", "report", "geojson", "snapshots", "animation"
UTM_TAGS = [
    (33550, "d", 3, (10, 10, 0)),
    (33922, "d", 6, (0, 0, 0, 500_000, 5_000_000, 0)),
    (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)),
]
"""They make a TIFF a map with pixels of 10 m."""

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
    "segment map.tif --save default,geojson",
    "segment rock.tif",
    "segment rock.tif --by tone",
    "segment rock.tif --marks marks",
    "segment specks.tif --by tone",
]
PRINTING = [
    "score mosaics/truth mosaics/truth",
    "check run --points 200",
    "check specks-run --points 200",
    "outliers mosaics/images",
    "outliers million-rows.csv --json",
]
VIEWING = ["view run", "view specks-run"]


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
    tifffile.imwrite("map.tif", Mosaic(2048, 20).image, extratags=UTM_TAGS)
    rock, phases = micrograph(1024)
    tifffile.imwrite("rock.tif", rock)
    Path("marks").mkdir()
    tifffile.imwrite("marks/rock.tif", strokes(phases))
    speck = np.pad(np.full((4, 4), 2), 2, constant_values=1)
    tifffile.imwrite("specks.tif", np.tile(imaged(np.tile(speck, (125, 125)), [70, 190]), (8, 8)))
    run(*COMMAND, "segment", "mosaics/images", "--shared", "-o", "run")
    run(*COMMAND, "segment", "specks.tif", "--by", "tone", "-o", "specks-run")
    table = rng.normal(size=(10**6, 3))
    np.savetxt("million-rows.csv", table, "%.5f", ",", header="a,b,c", comments="")


def first_look(*words: str) -> None:
    """Ask the viewer for what its page needs to show the first image."""
    command = [*COMMAND, *words, "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as viewer:
        address, client = viewer.stdout.readline().strip(), build_opener(ProxyHandler({}))

        def ask(question: str, **query: object) -> bytes:
            with client.open(f"{address}api/{question}?{urlencode(query)}") as answer:
                return answer.read()

        try:
            image = json.loads(ask("run"))["images"][0]["name"]
            bottom, right = json.loads(ask("image", image=image))["shape"]
            step = 2 ** (max(bottom, right) // 1024).bit_length() // 2 or 1
            for layer in "pixels", "classes":
                ask(layer, image=image, top=0, left=0, bottom=bottom, right=right, step=step)
        finally:
            viewer.kill()


def timings(word: str, rounds: int) -> Iterator[tuple[str, str]]:
    kinds = (WRITING, run_afresh), (PRINTING, partial(run, *COMMAND)), (VIEWING, first_look)
    for lines, start in kinds:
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
