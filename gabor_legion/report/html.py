"""report.html: one page for a whole run, which needs no network and no server."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TextIO
from urllib.parse import quote

import jinja2
import msgspec
import numpy as np

from gabor_legion.measure.regions import Measurements
from gabor_legion.outliers.images import FEWEST_IMAGES, find_odd
from gabor_legion.report.card import patch_places
from gabor_legion.report.palette import colours

_EXAMPLES = 3
"""Sample patches shown for each shared class."""
_BADGE_BIAS = 2.0
"""Wider than the fences of `outliers`, since nobody asked: only plainly odd images are marked."""


@dataclass(frozen=True)
class Entry:
    """One image of the run. Paths are relative to the report, with forward slashes."""

    measured: Measurements
    card: str
    outputs: Mapping[str, str]
    """The path of each kind of output that was saved."""


@dataclass
class _Image:
    """What the gallery keeps of an entry: everything but its table of regions."""

    measured: Measurements
    card: str
    outputs: Mapping[str, str]
    region_count: int
    patches: dict[int, tuple[int, int]]
    oddness: float = 0.0
    reason: str = ""


@dataclass(frozen=True)
class _SharedClass:
    number: int
    name: str
    share: float
    """The mean over the images."""
    spread: float
    """The standard deviation of the share between the images."""
    image_count: int
    examples: list[_Image]


def write_report(
    stream: TextIO,
    entries: Iterable[Entry],
    *,
    failures: Mapping[str, str],
    facts: Mapping[str, str],
    settings: str,
    class_names: Sequence[str] | None = None,
    tables: Sequence[str] = (),
) -> None:
    """`class_names` is given when all images share their classes; `tables` are files to link."""
    images = [_keep(entry) for entry in entries]
    if compared := len(images) >= FEWEST_IMAGES:
        for odd in find_odd([image.measured.summary for image in images], _BADGE_BIAS)[1]:
            images[odd.index].oddness, images[odd.index].reason = odd.score, odd.reason
    pictured = max((k for image in images for k in image.patches), default=0)
    page = _environment().get_template("report.html")
    stream.writelines(
        page.generate(
            images=images,
            compared=compared,
            classes=_shared_classes(images, class_names or ()),
            class_names=class_names,
            colours=[bytes(rgb).hex() for rgb in colours(max(pictured, len(class_names or ())))],
            failures=failures,
            facts=facts,
            settings=settings,
            tables=tables,
        )
    )


def _keep(entry: Entry) -> _Image:
    measured = entry.measured
    slim = msgspec.structs.replace(measured, regions={})
    patches = patch_places(measured.shares)
    return _Image(slim, entry.card, entry.outputs, measured.region_count, patches)


def _shared_classes(images: list[_Image], names: Sequence[str]) -> list[_SharedClass]:
    holders: dict[int, list[_Image]] = defaultdict(list)
    for image in images:
        for k in image.measured.shares:
            holders[k].append(image)
    classes = []
    for k, name in enumerate(names, 1):
        richest = sorted(holders[k], key=lambda image: -image.measured.shares[k])
        shares = [image.measured.shares.get(k, 0.0) for image in images] or [0.0]
        examples = [image for image in richest if k in image.patches][:_EXAMPLES]
        mean, spread = float(np.mean(shares)), float(np.std(shares))
        classes.append(_SharedClass(k, name, mean, spread, len(richest), examples))
    return classes


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gabor_legion.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "url": lambda path: quote(os.fsencode(path)),
        "percent": lambda share: f"{share:.1%}" if share >= 0.001 else "<0.1%",
    }
    return environment
