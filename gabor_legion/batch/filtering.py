"""The work of `filter`: one page's responses, as a stack and as a contact sheet."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import numpy as np
from PIL import Image

from gabor_legion.arrays.sources import Window
from gabor_legion.arrays.windows import grow, windows
from gabor_legion.batch import Job, Output, Task
from gabor_legion.config import Config
from gabor_legion.gabor import GaborBank
from gabor_legion.gabor.strongest import keep_strongest
from gabor_legion.io.page import Page
from gabor_legion.io.writing import StackWriter
from gabor_legion.report.sheets import Thumbnails, contact_sheet

log = logging.getLogger(__name__)

_SIGNED: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "real": np.real,
    "imaginary": np.imag,
    "phase": np.angle,
}


def filter_job(config: Config, part: str) -> tuple[Job, Callable[[Task], None]]:
    """The job, and its work on one page."""
    bank = GaborBank.from_config(config.bank)
    m = config.textons.m if part == "textons" else None
    if part == "textons" and m is None:
        log.warning("textons.m is null, so textons keep every magnitude. Try --set textons.m=6.")
    # Each filter's plane and the copies that are sent, and two frequencies' complex responses.
    per_pixel = 12 * len(bank) + 16 * len(bank.angles) + 24
    job = Job(
        command="filter",
        outputs={"responses": Output("responses", ".tif"), "sheets": Output("sheets", ".png")},
        config=config,
        options={"part": part},
        bytes_per_pixel=lambda page: per_pixel + 8 * page.bands,
    )
    return job, partial(_filter_page, bank=bank, part=part, m=m)


def _filter_page(task: Task, *, bank: GaborBank, part: str, m: int | None) -> None:
    page, names = task.page, [gabor.name for gabor in bank.filters]
    pieces = windows(page.shape, task.tile_size or max(page.shape))
    threads = 1 if task.tile_size else task.threads  # Tiles already keep every core busy.
    respond = partial(_respond, page=page, bank=bank, part=part, m=m, threads=threads)
    results = task.map(respond, pieces)
    thumbnails = Thumbnails(len(bank), page.shape, close_up=part in _SIGNED)
    with ExitStack() as files:
        sinks: list[Thumbnails | StackWriter] = [thumbnails]
        if "responses" in task.wanted:
            sinks.append(files.enter_context(StackWriter(task.path("responses"), page, names)))
        for window, planes in zip(pieces, results, strict=True):
            for sink in sinks:
                sink.add(window, planes)
    if "sheets" in task.wanted:
        _sheet(thumbnails.planes, part, names, bank).save(task.path("sheets"), compress_level=1)


def _respond(
    window: Window, *, page: Page, bank: GaborBank, part: str, m: int | None, threads: int
) -> np.ndarray:
    for reach in bank.halo, 2 * bank.halo:  # gaps are filled from the data around them
        outer, inner = grow(window, reach, page.shape)
        pixels, mask = page.read(outer)
        if mask is None:
            break
    planes = np.empty((len(bank), *pixels[inner].shape[:2]), np.float32)
    groups = bank.apply_in_groups(pixels, len(bank.angles), mask=mask, workers=threads)
    for target, responses in zip(np.split(planes, len(bank.frequencies)), groups, strict=True):
        for plane, response in zip(target, responses, strict=True):
            plane[:] = _SIGNED.get(part, np.abs)(response[inner])
    if m:
        for row in planes.swapaxes(0, 1):
            np.copyto(row, keep_strongest(row, m), where=~np.isnan(row))
    return planes


def _sheet(planes: np.ndarray, part: str, names: list[str], bank: GaborBank) -> Image.Image:
    """All channels on one grey scale, so that they can be compared."""
    top = np.pi if part == "phase" else float(np.quantile(np.abs(np.nan_to_num(planes)), 0.999))
    levels = planes / (top or 1)
    if part in _SIGNED:
        title = f"{part.capitalize()}, from {-top:.3g} to {top:.3g}, in the middle of the image"
        levels = (levels + 1) / 2
    else:
        title = f"{part.capitalize()}, from 0 to {top:.3g}"
    return contact_sheet(title, levels, names, len(bank.angles))
