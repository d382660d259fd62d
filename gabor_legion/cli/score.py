"""`gabor-legion score`: label maps against their truth."""

from __future__ import annotations

import logging
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gabor_legion.cli import FAILED, options
from gabor_legion.cli.text import echo_json, echo_table
from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.cells import write_rows

if TYPE_CHECKING:
    from gabor_legion.io.page import Page

log = logging.getLogger(__name__)

_KEYS = ("CS", "CO", "ARI", "border_error", "segments", "regions")
_EXISTING = click.Path(exists=True, path_type=Path)


@click.command("score")
@click.argument("labels", type=_EXISTING)
@click.argument("truth", type=_EXISTING)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.verbosity
def command(labels: Path, truth: Path, as_csv: bool, as_json: bool) -> None:
    """Compare label maps with the truth: CS, CO, ARI and border error.

    LABELS and TRUTH are two files, or folders whose maps are paired by name, whatever their
    suffix. CS, CO and ARI are 100 at best; the border error is in pixels.

    \b
    Example:
      gabor-legion score results/labels truth/
    """
    from dataclasses import astuple

    from tqdm import tqdm

    from gabor_legion.measure.score import score

    if as_csv and as_json:
        raise UsageError("give --csv or --json, not both.")
    if (labels / "run.json").is_file():
        raise UsageError(f"{labels} holds a whole run. Give the labels or classes folder in it.")
    pairs, failed = _pair(labels, truth)
    scores = {}
    for name, (found, true) in tqdm(pairs.items(), unit="image", leave=False, disable=None):
        try:
            result = score(found.read()[0], true.read()[0])
            scores[name] = dict(zip(_KEYS, astuple(result), strict=True))
        except InputError as error:
            log.error("%s: %s", name, error)
            failed = True
    if scores:
        _print(scores, as_csv, as_json)
    if failed:
        sys.exit(FAILED)


def _pair(labels: Path, truth: Path) -> tuple[dict[str, tuple[Page, Page]], bool]:
    """The two pages of each name, and whether any are missing or unreadable."""
    from gabor_legion.batch import Selection, find_pages

    (found, unreadable), (true, unreadable_truth) = (
        find_pages(Selection((path,))) for path in (labels, truth)
    )
    failed = bool(unreadable or unreadable_truth)
    if labels.is_file() and truth.is_file() and len(found) == len(true):
        return {a.name: (a.page, b.page) for a, b in zip(found, true, strict=True)}, failed
    truths = {item.name: item.page for item in true}
    pairs = {item.name: (item.page, truths[item.name]) for item in found if item.name in truths}
    if not pairs and not failed:
        raise UsageError(
            f"no names match: {labels} has {found[0].name!r}, and {truth} has {true[0].name!r}."
        )
    if len(pairs) < len(found) and truth.is_dir():
        log.warning("Passed over %d label maps that have no truth.", len(found) - len(pairs))
    # A mean that silently left out the images that failed to segment would flatter the result.
    for name in (name for name in truths if name not in pairs and labels.is_dir()):
        log.error("%s: there is no label map for it in %s.", name, labels)
        failed = True
    return pairs, failed


def _print(scores: dict[str, dict[str, float]], as_csv: bool, as_json: bool) -> None:
    mean = {key: _mean([row[key] for row in scores.values()]) for key in _KEYS}
    rows: list[list[Any]] = [
        [name, *row.values()] for name, row in [*scores.items(), ("mean", mean)]
    ]
    if as_json:
        echo_json(
            {"images": [{"image": name, **row} for name, row in scores.items()], "mean": mean}
        )
    elif as_csv:
        write_rows(sys.stdout, [["image", *_KEYS], *rows])
    else:
        cells = [[name, *map(_figure, values)] for name, *values in rows]
        echo_table([["image", *_KEYS], *cells], "<>>>>>>")


def _mean(values: list[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return sum(known) / len(known) if known else math.nan


def _figure(value: float) -> str:
    return str(value) if isinstance(value, int) else "-" if math.isnan(value) else f"{value:.2f}"
