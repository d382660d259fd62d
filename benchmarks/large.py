"""The rows of `benchmarks.speed` for an image larger than memory: by texture, tone and marks."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import tifffile

from benchmarks.mosaics import Mosaic, write_tiles
from benchmarks.painting import strokes
from benchmarks.phases import micrograph
from benchmarks.races import Row, Setting, alone, verdict, within
from benchmarks.runs import COMMAND, race, run, run_afresh, seconds
from gabor_legion.arrays.sources import Window
from gabor_legion.measure.score import score

SIDES = 2048, 16_384
REGIONS = 20, 400
MEMORY_GB = 3
_MARKED_TILES = 4
"""Each texture gets a stroke in this many tiles."""


def write_inputs(folder: Path, side: int, regions: int) -> None:
    """A mosaic with marks, and a micrograph of flat phases, each with its classes."""
    mosaic, painted = Mosaic(side, regions), Counter[int]()

    def marks(window: Window) -> np.ndarray:
        classes = mosaic.textures(window)
        wanted = [k for k in np.unique(classes).tolist() if painted[k] < _MARKED_TILES]
        painted.update(wanted)
        return strokes(classes * np.isin(classes, wanted), 1)

    def repeated(period: np.ndarray, window: Window) -> np.ndarray:
        return period[np.ix_(*(np.r_[axis] % len(period) for axis in window))]

    mosaic.write(folder)
    write_tiles(folder / "marks/mosaic.tif", mosaic.shape, marks, "zlib")
    image, phases = micrograph(min(side, 1024))
    write_tiles(folder / "images/rock.tif", mosaic.shape, partial(repeated, image))
    write_tiles(folder / "classes/rock.tif", mosaic.shape, partial(repeated, phases), "zlib")


def large(setting: Setting) -> Iterator[Row]:
    sides = [side // setting.shrink for side in SIDES]
    small, big = folders = [setting.folder / str(side) for side in sides]
    for folder, side, regions in zip(folders, sides, REGIONS, strict=True):
        write_inputs(folder, side, regions)
    for way, name in ("texture", "mosaic.tif"), ("tone", "rock.tif"), ("marks", "mosaic.tif"):
        [theirs] = race(partial(run_afresh, *words(small, way, name)), rounds=setting.rounds)
        ours, peak = time_and_memory(*COMMAND, *words(big, way, name), "-o", big / way)
        work = f"a million pixels at {sides[1]:,} a side by {way}, of {ours:.0f} s in all"
        ours, theirs = 1e6 * ours / sides[1] ** 2, 1e6 * theirs / sides[0] ** 2
        yield within(work, ours, f"the same at {sides[0]:,}", theirs, 1.5)
        judged = verdict(f"at most {MEMORY_GB} GB", peak <= MEMORY_GB)
        yield alone("its peak memory, all processes together", f"{peak:.2f} GB", judged)
        maps = (tifffile.imread(each / "classes" / name)[::8, ::8] for each in (big / way, big))
        right = score(*maps).co
        yield alone("its CO", f"{right:.1f}", verdict("at least 93", right >= 93))


def words(folder: Path, way: str, name: str) -> list[object]:
    options = ("--marks", folder / "marks") if way == "marks" else ("--by", way)
    return ["segment", folder / "images" / name, *options, "--memory", f"{MEMORY_GB}GB"]


def time_and_memory(*command: object) -> tuple[float, float]:
    """The seconds that a program takes, and its peak in GB."""
    with ThreadPoolExecutor(1) as pool:
        timed, peak = pool.submit(seconds, partial(run, *command)), 0
        while wait([timed], timeout=0.1).not_done:
            peak = max(peak, children_memory())
    return timed.result(), peak / 1e9


def children_memory() -> int:
    """Resident bytes; pages that processes share count once for each."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_info().rss
    return total
