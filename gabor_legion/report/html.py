"""report.html: one page for a whole run, which needs no network and no server."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TextIO
from urllib.parse import quote

import jinja2
import msgspec

from gabor_legion.measure.estimate import Estimate
from gabor_legion.measure.measurements import Measurements
from gabor_legion.measure.shares import folder_shares
from gabor_legion.outliers.images import FEWEST_IMAGES, PLAIN_BIAS, blank_frames, find_odd
from gabor_legion.report.palette import css_colours
from gabor_legion.report.thumbnails import patch_places

_EXAMPLES = 3
"""Sample patches shown for each shared class."""


@dataclass(frozen=True)
class Entry:
    """One image of the run. Paths are relative to the report, with forward slashes."""

    measured: Measurements
    thumbnails: str
    outputs: Mapping[str, str]
    """The path of each kind of output that was saved."""


@dataclass
class _Image:
    """What the gallery keeps of an entry: everything but its table of regions."""

    measured: Measurements
    thumbnails: str
    outputs: Mapping[str, str]
    patches: dict[int, tuple[int, int]]
    oddness: float = 0.0
    reason: str = ""


def write_report(
    stream: TextIO,
    entries: Iterable[Entry],
    *,
    failures: Mapping[str, str],
    facts: Mapping[str, str],
    settings: str,
    class_names: Sequence[str] | None = None,
    tables: Sequence[str] = (),
    warnings: Sequence[str] = (),
    check: Estimate | str | None = None,
) -> None:
    """`class_names` is given when all images share their classes; `tables` are files to link.

    `check` holds the figures from the checked points, or the sentence that says why there are none.
    """
    images = [_keep(entry) for entry in entries]
    measured = [image.measured for image in images]
    summaries = [each.summary for each in measured]
    if compared := len(images) >= FEWEST_IMAGES:
        for odd in find_odd(summaries, PLAIN_BIAS)[1]:
            images[odd.index].oddness, images[odd.index].reason = odd.score, odd.reason
    names = class_names or ()
    shares = folder_shares(measured, len(names), blank_frames(summaries))
    pictured = max((k for image in images for k in image.patches), default=0)
    page = _environment().get_template("report.html")
    stream.writelines(
        page.generate(
            images=images,
            compared=compared,
            class_names=names,
            shares=shares,
            found={k: share for k, share in shares.classes.items() if share.images},
            examples={k: _richest(images, k) for k in shares.classes},
            colours=css_colours(max(pictured, len(names))),
            failures=failures,
            facts=facts,
            settings=settings,
            tables=tables,
            warnings=warnings,
            check=check,
        )
    )


def check_section(check: Estimate) -> str:
    """The report's section on the checked shares, which the viewer shows too."""
    return _environment().get_template("check.html").render(check=check)


def _keep(entry: Entry) -> _Image:
    slim = msgspec.structs.replace(entry.measured, regions={})
    return _Image(slim, entry.thumbnails, entry.outputs, patch_places(slim.shares))


def _richest(images: list[_Image], k: int) -> list[_Image]:
    holders = [image for image in images if k in image.patches]
    return sorted(holders, key=lambda image: -image.measured.shares[k])[:_EXAMPLES]


def _percent(share: float | None) -> str:
    if share is None:
        return "n/a"
    return "<0.1%" if 0 < share < 0.001 else "100%" if share == 1 else f"{share:.1%}"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """In a private temporary folder. Compiling them would add a tenth to a run on one image."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):  # A full temporary folder is no reason to go without the report.
            super().dump_bytecode(bucket)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gabor_legion.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with suppress(OSError, RuntimeError):  # There may be no folder that is safe to use.
        environment.bytecode_cache = _CompiledTemplates(pattern="gabor-legion-%s.cache")
    environment.filters |= {
        "url": lambda path: quote(os.fsencode(path)),
        "percent": _percent,
        "amount": _amount,
    }
    return environment
