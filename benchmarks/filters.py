"""The rows of `benchmarks.speed` that time filtering: by the public bank, and in `segment`."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import click
import cv2
import numpy as np
from scipy import fft
from skimage.filters import gabor

from benchmarks.races import SIDE, Row, Setting, faster, within
from benchmarks.runs import race, seconds
from gabor_legion import Config, GaborBank
from gabor_legion.arrays.grids import pool
from gabor_legion.gabor import GaborFilter
from gabor_legion.gabor.pooled import sampled_magnitudes, spectrum_of

CORES = os.cpu_count() or 1
LARGE_SIDE = 2048
BANK = GaborBank(2 ** -np.arange(1.5, 5), 6)


def noise(side: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((side, side), np.float32)


def on_all_cores(work: Callable[..., object], items: list) -> list:
    with ThreadPoolExecutor(CORES) as threads:
        return list(threads.map(work, items))


def opencv_kernels(bank: GaborBank) -> list[np.ndarray]:
    """The even and odd part of each. filter2D correlates, so they are flipped."""
    return [part(k[::-1, ::-1]).copy() for k in bank.kernels() for part in (np.real, np.imag)]


def bare_ffts(image: np.ndarray, responses: list[np.ndarray], workers: int) -> None:
    """One forward transform, and an inverse one of each response's size, by scipy."""
    fft.rfft2(image, workers=workers)
    for response in responses:
        fft.ifft2(response, workers=workers)


def opencv(setting: Setting) -> Iterator[Row]:
    cv2.setNumThreads(1)
    kernels = opencv_kernels(BANK)
    for side in SIDE, LARGE_SIDE // setting.shrink:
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
    image = noise(SIDE // setting.shrink)

    def one(each: GaborFilter) -> object:
        angle = -np.radians(each.angle)
        return gabor(image, each.frequency, angle, sigma_x=each.sigma_x, sigma_y=each.sigma_y)

    [ours] = race(partial(BANK.apply, image), rounds=2 * setting.rounds)
    theirs = seconds(partial(on_all_cores, one, BANK.filters))
    work = f"`GaborBank.apply`, 24 filters, {len(image)} a side"
    yield faster(work, ours, "scikit-image `gabor`", theirs, 100)


def ffts(setting: Setting) -> Iterator[Row]:
    for side in SIDE, LARGE_SIDE // setting.shrink:
        image = noise(side)
        peer = partial(bare_ffts, image, list(BANK.apply(image)), CORES)
        ours, theirs = race(partial(BANK.apply, image), peer, rounds=2 * setting.rounds)
        yield within(f"`GaborBank.apply`, {side} a side", ours, "its bare FFTs", theirs)


def filter_stage(setting: Setting) -> Iterator[Row]:
    """Each default filter's mean magnitude in each cell, on one core."""
    cv2.setNumThreads(1)
    image, cell, bank = noise(SIDE), Config().textons.cell, GaborBank.from_config(Config().bank)
    kernels, cells = opencv_kernels(bank), SIDE // cell

    def sampled() -> list[np.ndarray]:
        spectrum = spectrum_of(image)
        return [sampled_magnitudes(spectrum, each, cell) for each in bank.filters]

    def ours() -> list[np.ndarray]:
        return [pool(each, len(each) // cells) for each in sampled()]

    def by_opencv() -> list[np.ndarray]:
        parts = (cv2.filter2D(image, -1, kernel) for kernel in kernels)
        magnitudes = map(cv2.magnitude, parts, parts)
        return [cv2.resize(m, (cells, cells), interpolation=cv2.INTER_AREA) for m in magnitudes]

    inner = np.s_[:, cells // 4 : -cells // 4, cells // 4 : -cells // 4]
    mine, exact = np.array(ours())[inner], np.array(by_opencv())[inner]
    error = np.abs(mine - exact).mean() / exact.mean()
    bare = partial(bare_ffts, image, [each.astype(np.complex64) for each in sampled()], 1)
    ours_took, opencv_took, bare_took = race(ours, by_opencv, bare, rounds=3 * setting.rounds)
    work = f"the filter stage of `segment`, {len(bank)} filters, {SIDE} a side"
    peer = f"OpenCV `filter2D`, {error:.1%} apart on average"
    yield faster(work, ours_took, peer, opencv_took, 3)
    yield within(work, ours_took, "its bare FFTs", bare_took)
