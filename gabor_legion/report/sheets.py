"""Contact sheets: many small planes side by side, each with its name."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gabor_legion.arrays.sources import Window

PANEL = 176
"""The longer side of a panel, in pixels."""

_MARGIN, _GAP, _CAPTION, _MOST_COLUMNS = 24, 8, 22, 12


class Thumbnails:
    """Small copies of a stack of planes, gathered window by window.

    They cover the whole image, or with `close_up` its middle pixel for pixel: waves would alias.
    """

    def __init__(self, count: int, shape: tuple[int, int], *, close_up: bool) -> None:
        step = 1 if close_up else math.ceil(max(shape) / PANEL)
        starts = [max(side - PANEL * step, 0) // 2 for side in shape]
        self._axes = [np.arange(a, b, step)[:PANEL] for a, b in zip(starts, shape, strict=True)]
        self.planes = np.zeros((count, *map(len, self._axes)), np.float32)

    def add(self, window: Window, planes: np.ndarray) -> None:
        targets, sources = [], []
        for axis, span in zip(self._axes, window, strict=True):
            targets.append(np.flatnonzero((axis >= span.start) & (axis < span.stop)))
            sources.append(axis[targets[-1]] - span.start)
        self.planes[:, targets[0][:, None], targets[1]] = planes[:, sources[0][:, None], sources[1]]


def contact_sheet(
    title: str, planes: Sequence[np.ndarray] | np.ndarray, names: Sequence[str], columns: int
) -> Image.Image:
    """Planes from 0 (black) to 1 (white), all of one shape, in rows of `columns`."""
    columns = min(columns, _MOST_COLUMNS) if columns > 1 else min(len(planes), 6)
    size = fit(planes[0].shape, PANEL)
    pitch, row_height, top = PANEL + _GAP, size[1] + _CAPTION + _GAP, 2 * _MARGIN + _GAP
    width = max(columns * pitch - _GAP, round(font(18).getlength(title))) + 2 * _MARGIN
    height = top + math.ceil(len(planes) / columns) * row_height + _GAP
    sheet = Image.new("L", (width, height), "white")
    draw = ImageDraw.Draw(sheet)
    draw.text((_MARGIN, _MARGIN - 4), title, "black", font(18))
    for index, (plane, name) in enumerate(zip(planes, names, strict=True)):
        left, upper = _MARGIN + index % columns * pitch, top + index // columns * row_height
        sheet.paste(_grey_picture(plane).resize(size, Image.Resampling.BOX), (left, upper))
        draw.text((left, upper + size[1] + 4), name, "black", font(12))
    return sheet


def _grey_picture(plane: np.ndarray) -> Image.Image:
    """From 0 (black) to 1 (white); NaN is black."""
    return Image.fromarray((255 * np.clip(np.nan_to_num(plane), 0, 1)).astype(np.uint8))


def fit(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """The (width, height) of a plane that is scaled to fit a square; thin ones stay visible."""
    height, width = (max(round(length * side / max(shape)), 4) for length in shape)
    return width, height


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
