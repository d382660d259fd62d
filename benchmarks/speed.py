"""Time the product beside its peers, in one run and with the same cores.

python -m benchmarks.speed [DATA [REAL]] [--only ROWS]... [--skip ROWS]...

DATA holds images/ and truth/, itself or in prague/. REAL holds the sets uhcs, metaldam and
lumenstone, each with images/ and marks/. What is not given is generated.
"""

import compileall
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np
import psutil
import tifffile
from PIL import Image

import gabor_legion
from benchmarks import filters
from benchmarks.large import large
from benchmarks.mosaics import Mosaic
from benchmarks.painting import strokes
from benchmarks.races import HEADER, SIDE, Row, Setting, alone, faster, verdict, within
from benchmarks.runs import COMMAND, print_table, race, run, run_afresh, scratch, seconds
from gabor_legion import Config, read_image, segment, shared
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.feature_cache import FeatureCache
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.pipeline import segment_source

MARKED_SETS = "uhcs", "metaldam", "lumenstone"
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def kmeans(counts: dict[Path, int]) -> None:
    with scratch() as out:
        tasks = (f"{path}={count}" for path, count in counts.items())
        run(sys.executable, "-m", "benchmarks.kmeans", out, *tasks)


def batch(setting: Setting) -> Iterator[Row]:
    counts = setting.counts
    labels, everything, theirs = race(
        partial(run_afresh, "segment", *counts, "--save", "labels"),
        partial(run_afresh, "segment", *counts),
        partial(kmeans, counts),
        rounds=setting.rounds,
    )
    yield faster(f"`segment --save labels`, {len(counts)} images", labels, "k-means", theirs, 4)
    yield faster("the same with all default outputs", everything, "k-means", theirs, 3)


def single(setting: Setting) -> Iterator[Row]:
    path, count = next(iter(setting.counts.items()))
    works = partial(run_afresh, "segment", path), partial(kmeans, {path: count})
    ours, theirs = race(*works, rounds=2 * setting.rounds)
    yield faster("`segment`, one image, default outputs", ours, "k-means", theirs, 2.5)


def ward(setting: Setting) -> Iterator[Row]:
    words = "segment", next(iter(setting.counts))
    peer = partial(run_afresh, *words, command=(sys.executable, "-m", "benchmarks.scipy_ward"))
    ours, theirs = race(partial(run_afresh, *words), peer, rounds=2 * setting.rounds)
    yield faster("`segment`, one image", ours, "the same with scipy's Ward clustering", theirs)


def marks(setting: Setting) -> Iterator[Row]:
    """The forest is slow, and is timed once."""
    sets = [setting.real / name for name in MARKED_SETS] if setting.real else [marked_set(setting)]
    ours = theirs = 0.0
    for each in sets:
        folders = each / "images", each / "marks"
        words = "segment", folders[0], "--marks", folders[1], "--save", "classes"
        ours += race(partial(run_afresh, *words), rounds=setting.rounds)[0]
        with scratch() as out:
            theirs += seconds(
                partial(run, sys.executable, "-m", "benchmarks.forest", *folders, out)
            )
    names = ", ".join(each.name for each in sets)
    yield faster(f"`segment --marks --save classes`: {names}", ours, "the forest", theirs, 4)


def marked_set(setting: Setting) -> Path:
    """Mosaics of the same four textures, with strokes on the first."""
    folder = setting.folder / "generated"
    for kind in "images", "marks":
        (folder / kind).mkdir(parents=True)
    for seed in reversed(range(setting.images // 2 + 1)):
        mosaic = Mosaic(SIDE, 4, seed=seed, textures=["weave", "cells", "sand", "maze"])
        Image.fromarray(mosaic.image).save(folder / f"images/{seed}.png")
    Image.fromarray(strokes(mosaic.classes).astype(np.uint8)).save(folder / "marks/0.png")
    return folder


def refit(setting: Setting) -> Iterator[Row]:
    """With the features kept: the new marks are sampled, and the classes are fitted again."""
    mosaic, config = Mosaic(1024 // setting.shrink, 5), Config()
    source = ArraySource(mosaic.image[..., None])
    common = Normalisation.common([Normalisation.of(source, None)])
    cache, names = FeatureCache(source, config, common), list("abcde")
    cache.sample(None, images=1)
    painted = ArraySource(strokes(mosaic.labels)[..., None])
    [ours] = race(
        lambda: shared.model_from_marks([cache.sample(painted, images=1)], names, config, common),
        rounds=3 * setting.rounds,
    )
    yield within(
        f"fitting again after a stroke, {len(mosaic.image)} a side", ours, "the limit", 0.3, 1
    )


def on_cores(count: int, work: Callable[[int], object]) -> None:
    """Keep the work, and the processes that it starts, to so many cores."""
    allowed = psutil.Process().cpu_affinity()
    psutil.Process().cpu_affinity(allowed[:count])
    try:
        work(count)
    finally:
        psutil.Process().cpu_affinity(allowed)


def cores(setting: Setting) -> Iterator[Row]:
    mosaic, folder = Mosaic(3072 // setting.shrink, 20), setting.folder / "cores"
    mosaic.write(folder)
    image = read_image(folder / "images/mosaic.tif")
    ways = {
        "command": lambda count: run_afresh("segment", folder / "images", "--jobs", count),
        "library": lambda count: segment(image, workers=count),
    }
    for way, work in ways.items():
        two, one = race(*(partial(on_cores, n, work) for n in (2, 1)), rounds=setting.rounds)
        yield faster(f"{len(image):,} a side on two cores, by {way}", two, "one core", one, 1.6)
    share = serial_share(image)
    yield alone("its serial share", f"{share:.1%}", verdict("under 10%", share < 0.1))


def serial_share(image: np.ndarray) -> float:
    """The share of the time from pixels to labels that lies outside the work on blocks."""
    shareable = []

    def timed_map(work: Callable, items: Iterable) -> list:
        results = []
        shareable.append(seconds(lambda: results.extend(map(work, items))))
        return results

    source = ArraySource(np.atleast_3d(image))
    total = seconds(lambda: list(segment_source(source, Config(), map=timed_map).tiles()))
    return 1 - sum(shareable) / total


def tiny(setting: Setting) -> Iterator[Row]:
    folder, count, grey = setting.folder / "tiny", 2000 // setting.shrink, Mosaic(SIDE).image
    folder.mkdir()
    corners = np.random.default_rng(0).integers(SIDE - 32, size=(count, 2))
    for number, (top, left) in enumerate(corners):
        tifffile.imwrite(folder / f"{number}.tif", grey[top : top + 32, left : left + 32])
    ours = seconds(partial(run_afresh, "segment", folder))
    yield alone(f"`segment`, {count:,} images of 32 x 32", f"{ours:.3g} s")


def start(setting: Setting) -> Iterator[Row]:
    table = setting.folder / "table.csv"
    table.write_text("id,area\n" + "".join(f"{row},{row**2}\n" for row in range(100)))
    helping, fencing, theirs = race(
        partial(run, *COMMAND, "--help"),
        partial(run, *COMMAND, "outliers", table),
        partial(run, sys.executable, "-c", "import click, numpy"),
        rounds=5 * setting.rounds,
    )
    yield within("`--help`", helping, "`import click, numpy`", theirs, 2)
    yield within("`outliers`, 100 rows", fencing, "`import click, numpy`", theirs, 2)


def scaling(setting: Setting) -> Iterator[Row]:
    """Of the library on one core: starting a process, or more cores, would flatter the ratio."""
    side = 4096 // setting.shrink
    for name, regions in ("even texture", 1), ("5 regions", 5), ("400 regions", 400):
        small, big = (partial(segment, Mosaic(n, regions).image, workers=1) for n in (SIDE, side))
        theirs = 1e6 * race(small, rounds=2 * setting.rounds)[0] / SIDE**2
        ours, work = 1e6 * seconds(big) / side**2, f"a million pixels at {side} a side, {name}"
        yield within(work, ours, f"the same at {SIDE}", theirs, 1.5)


def first_run(setting: Setting) -> Iterator[Row]:
    with scratch() as cache:
        cold = "env", f"NUMBA_CACHE_DIR={cache}", *COMMAND
        ours = seconds(partial(run_afresh, "segment", next(iter(setting.counts)), command=cold))
    yield within("the very first run, which compiles", ours, "the limit", 15, 1)


ROWS = {
    each.__name__: each
    for each in (
        *(batch, single, ward, marks, refit, cores, tiny),
        *(filters.filter_stage, filters.opencv, filters.skimage, filters.ffts),
        *(start, scaling, first_run, large),
    )
}


def warm_up(folder: Path) -> None:
    """Compile the modules, as installing does, and the loops of every path."""
    compileall.compile_dir(Path(gabor_legion.__file__).parent, quiet=1)
    mosaic = Mosaic(SIDE // 2, 2)
    mosaic.write(folder)
    run_afresh("segment", folder / "images")
    segment(mosaic.image, {"links": {"by": "tone"}})
    segment(mosaic.image, marks=strokes(mosaic.labels))


@click.command(help=__doc__)
@click.argument("data", required=False, type=_FOLDER)
@click.argument("real", required=False, type=_FOLDER)
@click.option("--only", multiple=True, type=click.Choice(list(ROWS)), help="Time just these rows.")
@click.option("--skip", multiple=True, type=click.Choice(list(ROWS)), help="Leave these rows out.")
@click.option("--images", default=40, show_default=True, help="At most this many in the batch.")
@click.option("--shrink", default=1, help="Divide the large sizes by this, for a quick trial.")
@click.option("--rounds", default=2, show_default=True, help="Quick rows take more, slow ones one.")
def main(
    data: Path | None, real: Path | None, only: tuple[str, ...], skip: tuple[str, ...], **sizes: int
) -> None:
    if data and (data / "prague").is_dir():
        data /= "prague"
    if data and not all((data / kind).is_dir() for kind in ("images", "truth")):
        raise click.UsageError(f"{data} must hold images/ and truth/, itself or in prague/.")
    if real and not all((real / name / "marks").is_dir() for name in MARKED_SETS):
        raise click.UsageError(f"{real} must hold {', '.join(MARKED_SETS)}, each with marks/.")
    print(f"{os.cpu_count()} cores; {data or 'generated mosaics'}; the best wall times.\n")
    with scratch() as folder:
        warm_up(folder / "warm")
        setting = Setting(folder, data, real, **sizes)
        names = [name for name in only or ROWS if name not in skip]
        print_table(HEADER, (row for name in names for row in ROWS[name](setting)))


if __name__ == "__main__":
    main()
