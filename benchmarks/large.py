"""Do tiles agree with one piece, and what does a mosaic larger than memory cost?

python -m benchmarks.large [--only seams|size]
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
import numpy as np
import psutil
import tifffile
from scipy.ndimage import maximum_filter1d

from benchmarks.mosaics import Mosaic
from benchmarks.runs import COMMAND, print_table, run, run_afresh, scratch, seconds
from gabor_legion.measure.score import score

Row = tuple[str, str, str]


def seams(folder: Path, side: int) -> Iterator[Row]:
    tile = side // 4
    Mosaic(side, 20).write(folder)
    maps = []
    for size in tile, side:
        out = folder / str(size)
        options = "--save", "labels", "--tile-size", size
        run(*COMMAND, "segment", folder / "images", "-o", out, *options)
        maps.append(tifffile.imread(out / "labels/mosaic.tif"))
    agreement = f"{score(*maps).co:.2f}%"
    yield f"{side} a side: tiles of {tile} agree with one piece on", agreement, "98%"
    yield "pixels of border on a seam that one piece lacks", str(seam_borders(*maps, tile)), "0"


def seam_borders(tiled: np.ndarray, whole: np.ndarray, tile: int) -> int:
    """Pixels along the seams with a border in `tiled`, and none in `whole` within 4 pixels."""
    count = 0
    for ours, theirs in (tiled, whole), (tiled.T, whole.T):
        near = maximum_filter1d(theirs[1:] != theirs[:-1], 9, axis=0)
        count += np.count_nonzero(((ours[1:] != ours[:-1]) & ~near)[tile - 1 :: tile])
    return count


def size(folder: Path, side: int, large_side: int, regions: int, memory: str) -> Iterator[Row]:
    small, large = folder / "small", folder / "large"
    Mosaic(side, 20).write(small)
    Mosaic(large_side, regions).write(large)
    options = "--memory", memory
    run_afresh("segment", small / "images", *options)
    reference = seconds(partial(run_afresh, "segment", small / "images", *options))
    work = partial(run, *COMMAND, "segment", large / "images", "-o", large / "out", *options)
    with ThreadPoolExecutor(1) as pool:
        timed, peak = pool.submit(seconds, work), 0
        while wait([timed], timeout=0.1).not_done:
            peak = max(peak, children_memory())
    ratio = timed.result() / large_side**2 / (reference / side**2)
    yield f"{large_side:,} a side, {regions} regions: time", f"{timed.result():.0f} s", ""
    yield f"its time per pixel over that at {side} ({reference:.1f} s)", f"{ratio:.2f}", "1.5"
    yield "its peak memory, all processes together", f"{peak / 1e9:.2f} GB", "3 GB"
    maps = (tifffile.imread(each / "classes/mosaic.tif") for each in (large / "out", large))
    yield "CO of its class map", f"{score(*maps).co:.1f}", "93"


def children_memory() -> int:
    """Resident bytes; pages that processes share count once for each."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_info().rss
    return total


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(["seams", "size"]))
@click.option("--side", default=2048, show_default=True, help="Of the mosaic that fits in memory.")
@click.option("--large-side", default=16384, show_default=True)
@click.option("--regions", default=400, show_default=True, help="Of the large mosaic.")
@click.option("--memory", default="3GB", show_default=True, help="Passed on to segment.")
def main(only: str | None, side: int, large_side: int, regions: int, memory: str) -> None:
    with scratch() as folder:
        parts = {
            "seams": seams(folder / "seams", side),
            "size": size(folder, side, large_side, regions, memory),
        }
        rows = (row for name in ([only] if only else parts) for row in parts[name])
        print_table(["measure", "result", "target"], rows)


if __name__ == "__main__":
    main()
