"""One sheet of thumbnails for each image, from which the report's gallery cuts all it shows.

The top holds two squares, the image and its overlay. Rows of class patches follow. The page's
style sheet knows these proportions, but not the size.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from gabor_legion.arrays.sources import Source
from gabor_legion.measure.levels import visible
from gabor_legion.measure.measurements import Measurements
from gabor_legion.report import encoding
from gabor_legion.report.overlay import Preview

_PANEL_SIDES = 128, 512
_PATCHES_PER_PANEL = 4
_PATCHES_PER_ROW = 2 * _PATCHES_PER_PANEL
_MOST_PATCHES = 4 * _PATCHES_PER_ROW
_SMALLEST_PATCH = 24
_SEARCH_GRID, _FINEST_SEARCH = 64, 4
"""Patches are sought at so many points a side, which are at least so many pixels apart."""
_BACKDROP = "#16181d"


def patch_places(shares: dict[int, float]) -> dict[int, tuple[int, int]]:
    """The column and row, counted in patches, of each pictured class, the largest first."""
    largest = sorted(shares, key=lambda k: -shares[k])[:_MOST_PATCHES]
    return {
        k: (i % _PATCHES_PER_ROW, _PATCHES_PER_PANEL + i // _PATCHES_PER_ROW)
        for i, k in enumerate(largest)
    }


def draw_thumbnails(preview: Preview, source: Source, measured: Measurements) -> bytes:
    """The sheet as a JPEG. Patches come from `source`: a reduced preview has lost the texture."""
    unit = min(max(_PANEL_SIDES[0], *source.shape), _PANEL_SIDES[1]) // _PATCHES_PER_PANEL
    panel, places = unit * _PATCHES_PER_PANEL, patch_places(measured.shares)
    height = max(((row + 1) * unit for _, row in places.values()), default=panel)
    sheet = Image.new("RGB", (2 * panel, height), _BACKDROP)

    width, height = (max(side * panel // max(source.shape), 1) for side in source.shape[::-1])
    for left, picture in (0, preview.picture), (panel, preview.overlay):
        fitted = _resized(picture, (width, height))
        sheet.paste(fitted, (left + (panel - width) // 2, (panel - height) // 2))

    step = max(-(-max(preview.labels.shape) // _SEARCH_GRID), _FINEST_SEARCH)
    classes = preview.regions.texture[preview.labels[::step, ::step]]
    depth, spacing = _depth(classes), step * preview.step
    for k, (column, row) in places.items():
        inside = np.where(classes == k, depth, 0)
        if inside.any():
            centre = np.array(np.unravel_index(inside.argmax(), inside.shape)) * spacing
        else:
            centre = _centroid(measured, k)
        side = min(max(2 * (int(inside.max()) - 1) * spacing, _SMALLEST_PATCH), unit, *source.shape)
        rows, columns = (_span(*axis, side) for axis in zip(centre, source.shape, strict=True))
        patch = preview.display.picture(*visible(*source.read((rows, columns))))
        sheet.paste(_resized(patch, (unit, unit)), (column * unit, row * unit))
    return encoding.jpeg(sheet)


def overlay_thumbnail(sheet: Path, side: int) -> Image.Image:
    """The overlay's square from a saved sheet."""
    with Image.open(sheet, formats=["JPEG"]) as picture:
        panel = picture.width // 2
        return picture.resize((side, side), box=(panel, 0, 2 * panel, panel)).convert("RGB")


def _resized(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Enlarged pixels stay square. A large picture is first averaged over whole squares."""
    if size == picture.size:
        return picture
    if size[0] >= picture.width:
        return picture.resize(size, Image.Resampling.NEAREST)
    return picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=1)


def _depth(classes: np.ndarray) -> np.ndarray:
    """For each point, how many squares around it, the point itself first, hold only its class."""
    # In one long row with a frame of zeros, a neighbour is a fixed step away, which is quick.
    framed = np.zeros([length + 2 for length in classes.shape], classes.dtype)
    framed[1:-1, 1:-1] = classes
    core, depth = framed.ravel(), np.zeros(framed.size, np.uint8)
    while np.count_nonzero(core):
        depth += core > 0
        for step in 1, framed.shape[1]:
            middle = core[step:-step]
            middle *= (middle == core[: -2 * step]) & (middle == core[2 * step :])
    return depth.reshape(framed.shape)[1:-1, 1:-1]


def _centroid(measured: Measurements, texture: int) -> np.ndarray:
    """Row and column of a region of this class, for one that is too small for the search grid."""
    region = np.argmax(np.asarray(measured.regions["class"]) == texture)
    x, y = (measured.regions[key][region] for key in ("centroid_x", "centroid_y"))
    return np.array([y, x]) / measured.pixel_size[::-1]


def _span(centre: float, length: int, side: int) -> slice:
    start = max(min(round(centre - side / 2), length - side), 0)
    return slice(start, min(start + side, length))
