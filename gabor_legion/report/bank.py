"""A bank of filters as a table, as arrays and as pictures."""

import csv
import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

from gabor_legion.gabor import GaborBank, GaborFilter
from gabor_legion.report.palette import colours
from gabor_legion.report.sheets import contact_sheet, font

_COLUMNS = {
    "frequency": "cycles/px",
    "wavelength": "px",
    "angle": "degrees",
    "sigma_x": "px",
    "sigma_y": "px",
    "bandwidth": "octaves",
    "angular_bandwidth": "degrees",
}
_PLOT, _BORDER = 640, 64


def table(bank: GaborBank) -> str:
    """A line for each filter, under the columns' names and units."""
    rows = [["filter", *_COLUMNS], ["", *_COLUMNS.values()]]
    rows += [[f"{value:.4g}" for value in row] for row in _rows(bank)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)


def files(bank: GaborBank) -> dict[str, bytes]:
    """The content of each file that describes the bank, by name."""
    text, arrays = io.StringIO(), io.BytesIO()
    csv.writer(text).writerows([["filter", *_COLUMNS], *_rows(bank)])
    kernels = {f"filter_{k:03}": kernel for k, kernel in enumerate(bank.kernels(), 1)}
    np.savez(arrays, allow_pickle=False, **kernels)
    contents = {"filters.csv": text.getvalue().encode(), "kernels.npz": arrays.getvalue()}
    for name, picture in [
        ("carrier", _sheet(bank, "Carriers (real part)", lambda gabor: gabor.carrier().real)),
        ("envelope", _sheet(bank, "Envelopes", GaborFilter.envelope)),
        ("kernel", _sheet(bank, "Kernels (real part)", lambda gabor: gabor.kernel().real)),
        ("coverage", coverage(bank)),
    ]:
        picture.save(encoded := io.BytesIO(), "PNG", compress_level=3)
        contents[f"{name}.png"] = encoded.getvalue()
    return contents


def coverage(bank: GaborBank) -> Image.Image:
    """The frequency plane, with each filter's gain in its frequency's colour."""
    axis = np.linspace(-0.5, 0.5, _PLOT, dtype=np.float32)
    best, owner = np.zeros((_PLOT, _PLOT), np.float32), np.zeros((_PLOT, _PLOT), np.uint8)
    outlines = np.zeros(best.shape, bool)
    for index, gabor in enumerate(bank.filters):
        gain = gabor.gain(axis[:, None], axis)
        owner[gain > best] = 1 + index // len(bank.angles)
        np.maximum(best, gain, out=best)
        inside = gain > 0.5
        outlines[1:] |= inside[1:] != inside[:-1]
        outlines[:, 1:] |= inside[:, 1:] != inside[:, :-1]
    # A real image's spectrum is symmetric, so each filter also covers the opposite frequencies.
    owner = np.where(best >= best[::-1, ::-1], owner, owner[::-1, ::-1])
    best = np.maximum(best, best[::-1, ::-1])
    plot = 255 - best[..., None] * (255 - colours(len(bank.frequencies))[owner])
    plot[outlines] *= 0.45

    picture = Image.new("RGB", (_PLOT + 2 * _BORDER,) * 2, "white")
    picture.paste(Image.fromarray(plot.astype(np.uint8)), (_BORDER, _BORDER))
    _draw_axes(ImageDraw.Draw(picture))
    return picture


def _draw_axes(draw: ImageDraw.ImageDraw) -> None:
    near, far = _BORDER, _BORDER + _PLOT
    draw.text((near, 20), "Frequency coverage; lines mark each filter's half height", 0, font(18))
    draw.rectangle((near, near, far, far), outline="grey")
    for frequency in np.linspace(-0.5, 0.5, 5):
        offset = (frequency + 0.5) * _PLOT
        draw.text((near + offset, far + 6), f"{frequency:g}", 0, font(12), anchor="ma")
        draw.text((near - 6, far - offset), f"{frequency:g}", 0, font(12), anchor="rm")
    draw.text(((near + far) / 2, far + 28), "cycles per pixel", 0, font(13), anchor="ma")


def _rows(bank: GaborBank) -> list[list[float]]:
    return [
        [number, *(round(getattr(gabor, column), 6) for column in _COLUMNS)]
        for number, gabor in enumerate(bank.filters, 1)
    ]


def _sheet(bank: GaborBank, title: str, part: Callable[[GaborFilter], np.ndarray]) -> Image.Image:
    """Every filter's part at one scale, with zero as mid-grey."""
    step = 1 + bank.halo // 256
    planes = []
    for gabor in bank.filters:
        plane = np.pad(part(gabor), bank.halo - gabor.radius)[::step, ::step]
        planes.append((0.5 + 0.5 * plane / (np.abs(plane).max() or 1)).astype(np.float16))
    title = f"{title}, {2 * bank.halo + 1} pixels a side"
    return contact_sheet(title, planes, [gabor.name for gabor in bank.filters], len(bank.angles))
