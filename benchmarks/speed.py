"""Time the product beside its peers, in one run and with the same cores.

python -m benchmarks.speed [DATA] [--only ROWS]...

DATA holds images/ and truth/, itself or in prague/. Without it, mosaics are generated.
"""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import click
import cv2
import numpy as np
from scipy import fft
from skimage.filters import gabor

from benchmarks.figures import write_samples
from benchmarks.mosaics import Mosaic
from benchmarks.runs import COMMAND, print_table, race, run, run_afresh, scratch, seconds
from gabor_legion import Config, GaborBank, read_image, segment
from gabor_legion.gabor import GaborFilter
from gabor_legion.gabor.pooled import sampled_magnitudes

CORES = os.cpu_count() or 1
SIDE = 512
BANK = GaborBank(2 ** -np.arange(1.5, 5), 6)

Row = tuple[str, str, str, str, str, str]


@dataclass
class Setting:
    folder: Path
    data: Path | None
    images: int
    large_side: int
    rounds: int

    @cached_property
    def counts(self) -> dict[Path, int]:
        """Each image's number of regions, which k-means is told."""
        data = self.data or self._generate()
        truth = {path.stem: path for path in (data / "truth").iterdir()}
        paths = sorted((data / "images").iterdir())[: self.images]
        return {path: np.unique(read_image(truth[path.stem])).size for path in paths}

    def _generate(self) -> Path:
        """Colour mosaics of 3 to 12 regions."""
        for seed in range(self.images):
            mosaic = Mosaic(SIDE, 3 + seed % 10, seed=seed)
            tints = np.random.default_rng(seed).uniform(0.7, 1, (mosaic.classes.max() + 1, 3))
            image = mosaic.image[..., None] * tints[mosaic.classes]
            write_samples(self.folder, [(f"mosaic-{seed:02}", image, mosaic.labels)])
        return self.folder


def faster(work: str, ours: float, peer: str, theirs: float, target: float) -> Row:
    verdict = f"{target} times faster: {'met' if theirs / ours >= target else 'MISSED'}"
    return work, f"{ours:.3g} s", peer, f"{theirs:.3g} s", f"{theirs / ours:.1f} x faster", verdict


def within(work: str, ours: float, peer: str, theirs: float, most: float | None = None) -> Row:
    verdict = f"at most {most}: {'met' if ours / theirs <= most else 'MISSED'}" if most else ""
    return work, f"{ours:.3g} s", peer, f"{theirs:.3g} s", f"{ours / theirs:.2f} of it", verdict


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
    yield faster(f"`segment --save labels`, {len(counts)} images", labels, "k-means", theirs, 3)
    yield faster("the same with all default outputs", everything, "k-means", theirs, 2)


def single(setting: Setting) -> Iterator[Row]:
    path, count = next(iter(setting.counts.items()))
    works = partial(run_afresh, "segment", path), partial(kmeans, {path: count})
    ours, theirs = race(*works, rounds=2 * setting.rounds)
    yield faster("`segment`, one image, default outputs", ours, "k-means", theirs, 2)


def noise(side: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((side, side), np.float32)


def on_all_cores(work: Callable[..., object], items: list) -> list:
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, items))


def opencv(setting: Setting) -> Iterator[Row]:
    cv2.setNumThreads(1)
    # filter2D correlates, so the kernels are flipped.
    kernels = [part(k[::-1, ::-1]).copy() for k in BANK.kernels() for part in (np.real, np.imag)]
    for side in SIDE, setting.large_side // 2:
        image = noise(side)
        one = partial(cv2.filter2D, image, -1, borderType=cv2.BORDER_REFLECT)
        works = partial(BANK.apply, image), partial(on_all_cores, one, kernels)
        responses, parts = (work() for work in works)
        triples = zip(responses, parts[::2], parts[1::2], strict=True)
        error = max(abs(mine - (re + 1j * im)).max() / abs(mine).max() for mine, re, im in triples)
        if error > 0.01:
            raise click.ClickException(f"OpenCV's responses differ by {error:.1%} of the peak.")
        del responses, parts, triples
        ours, theirs = race(*works, rounds=2 * setting.rounds)
        peer = f"OpenCV `filter2D`, equal within {error:.2%}"
        yield faster(f"`GaborBank.apply`, 24 filters, {side} a side", ours, peer, theirs, 3)


def skimage(setting: Setting) -> Iterator[Row]:
    image = noise(SIDE)

    def one(each: GaborFilter) -> object:
        angle = -np.radians(each.angle)
        return gabor(image, each.frequency, angle, sigma_x=each.sigma_x, sigma_y=each.sigma_y)

    [ours] = race(partial(BANK.apply, image), rounds=2 * setting.rounds)
    theirs = seconds(partial(on_all_cores, one, BANK.filters))
    work = f"`GaborBank.apply`, 24 filters, {SIDE} a side"
    yield faster(work, ours, "scikit-image `gabor`", theirs, 100)


def ffts(setting: Setting) -> Iterator[Row]:
    """Beside one forward transform, and an inverse one of each response's size, by scipy."""

    def bare(image: np.ndarray, responses: list[np.ndarray], workers: int) -> None:
        fft.rfft2(image, workers=workers)
        for response in responses:
            fft.ifft2(response, workers=workers)

    for side in SIDE, setting.large_side // 2:
        image = noise(side)
        peer = partial(bare, image, list(BANK.apply(image)), CORES)
        ours, theirs = race(partial(BANK.apply, image), peer, rounds=2 * setting.rounds)
        yield within(f"`GaborBank.apply`, {side} a side", ours, "its bare FFTs", theirs)

    image, config = noise(SIDE), Config()
    filters = GaborBank.from_config(config.bank).filters

    def pooled() -> list[np.ndarray]:
        spectrum = np.fft.fft2(image, norm="forward")
        return [sampled_magnitudes(spectrum, each, config.textons.cell) for each in filters]

    peer = partial(bare, image, [each.astype(np.complex64) for each in pooled()], 1)
    ours, theirs = race(pooled, peer, rounds=5 * setting.rounds)
    yield within(f"the filter stage of `segment`, {SIDE} a side", ours, "its bare FFTs", theirs)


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
    """Of the library's `segment`: starting a process would flatter the ratio."""
    sides = setting.large_side, SIDE
    for name, regions in ("even texture", 1), ("5 regions", 5), ("400 regions", 400):
        works = [partial(segment, Mosaic(side, regions).image) for side in sides]
        large, small = race(*works, rounds=setting.rounds)
        work = f"a million pixels at {sides[0]} a side, {name}"
        ours, theirs = 1e6 * large / sides[0] ** 2, 1e6 * small / SIDE**2
        yield within(work, ours, f"the same at {SIDE}", theirs, 1.5)


def first_run(setting: Setting) -> Iterator[Row]:
    command = "segment", next(iter(setting.counts))
    with scratch() as cache, scratch() as out:
        cold = "env", f"NUMBA_CACHE_DIR={cache}", *COMMAND, *command, "-o", out
        ours = seconds(partial(run, *cold))
    yield within("the very first run, which compiles", ours, "the limit", 15, 1)


ROWS = {
    each.__name__: each
    for each in (batch, single, opencv, skimage, start, scaling, first_run, ffts)
}


@click.command(help=__doc__)
@click.argument(
    "data", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--only", multiple=True, type=click.Choice(list(ROWS)), help="Time just these rows.")
@click.option("--images", default=40, show_default=True, help="At most this many in the batch.")
@click.option("--large-side", default=4096, show_default=True, help="The bank gets half of it.")
@click.option("--rounds", default=3, show_default=True, help="Quick rows take more.")
def main(data: Path | None, only: tuple[str, ...], **sizes: int) -> None:
    if data and (data / "prague").is_dir():
        data /= "prague"
    if data and not all((data / kind).is_dir() for kind in ("images", "truth")):
        raise click.UsageError(f"{data} must hold images/ and truth/, itself or in prague/.")
    print(f"{CORES} cores; {data or 'generated mosaics'}; the best wall time of several runs.\n")
    with scratch() as folder:
        setting = Setting(folder, data, **sizes)
        Mosaic(SIDE).write(folder / "warm")
        run_afresh("segment", folder / "warm/images")
        rows = (row for name in only or ROWS for row in ROWS[name](setting))
        print_table(["work", "time", "peer", "its time", "ratio", "target"], rows)


if __name__ == "__main__":
    main()
