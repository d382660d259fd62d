"""`gabor-legion score`: label maps against their truth."""

from __future__ import annotations

import logging
import math
import sys
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gabor_legion.cli import FAILED, options
from gabor_legion.cli.text import echo_json, echo_table
from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.cells import write_rows

if TYPE_CHECKING:
    import numpy as np

    from gabor_legion.batch.job import Item
    from gabor_legion.measure.score import Match, Score

log = logging.getLogger(__name__)

_KEYS = ("CS", "CO", "ARI", "border_error", "segments", "regions", "mIoU", "share_error")
_EXISTING = click.Path(exists=True, path_type=Path)


@click.command("score")
@click.argument("labels", type=_EXISTING)
@click.argument("truth", type=_EXISTING)
@click.option(
    "--ignore", type=float, metavar="VALUE", help="Leave out the pixels whose truth has this value."
)
@click.option(
    "--match",
    type=click.Choice(["each", "folder", "none"]),
    default="each",
    show_default=True,
    help="Match labels to the truth in each image, once for the folder (for --shared), or not at"
    " all (for --marks).",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.verbosity
def command(
    labels: Path, truth: Path, ignore: float | None, match: Match, as_csv: bool, as_json: bool
) -> None:
    """Compare label maps with the truth, and print their accuracy.

    LABELS and TRUTH are two files, or folders whose maps are paired by name, whatever their
    suffix. CS, CO, ARI and mIoU are 100 at best. The border error is in pixels, and the share
    error in percent of the image.

    \b
    Examples:
      gabor-legion score results/labels truth/
      gabor-legion score results/classes truth/ --ignore 0 --match folder
    """
    from tqdm import tqdm

    from gabor_legion.measure.score import Comparison, score_folder

    if as_csv and as_json:
        raise UsageError("give --csv or --json, not both.")
    if (labels / "run.json").is_file():
        raise UsageError(f"{labels} holds a whole run. Give the labels or classes folder in it.")
    # What `find_pages` says of bands and pixel sizes does not hold for maps that are read raw.
    logging.getLogger("gabor_legion").setLevel(logging.WARNING)
    pairs, failed = _pair(labels, truth)
    images = {}
    for name, (found, true) in tqdm(pairs.items(), unit="image", leave=False, disable=None):
        try:
            images[name] = Comparison.of(_values(found, match), _values(true, match), ignore)
        except InputError as error:
            log.error("%s: %s", name, error)
            failed = True
    if images:
        scores, mean = score_folder(list(images.values()), match)
        _print([*zip(images, scores, strict=True), ("mean", mean)], as_csv, as_json)
    if failed:
        sys.exit(FAILED)


def _pair(labels: Path, truth: Path) -> tuple[dict[str, tuple[Item, Item]], bool]:
    """The two maps of each name, and whether any are missing or unreadable."""
    from gabor_legion.batch import Selection, find_pages

    (found, unreadable), (true, unreadable_truth) = (
        find_pages(Selection((path,))) for path in (labels, truth)
    )
    failed = bool(unreadable or unreadable_truth)
    if labels.is_file() and truth.is_file() and len(found) == len(true):
        return {a.name: (a, b) for a, b in zip(found, true, strict=True)}, failed
    truths = {item.name: item for item in true}
    pairs = {item.name: (item, truths[item.name]) for item in found if item.name in truths}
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


def _values(item: Item, match: Match) -> np.ndarray:
    """A map's labels as they are stored: a palette's indices, and no transparency."""
    from gabor_legion.io.images import open_image

    values = open_image(item.page.path, raw=True)[(item.number or 1) - 1].read()[0]
    if values.ndim == 3 and values.shape[2] in (2, 4):
        values = values[..., :-1]
    if values.ndim == 3 and match == "none" and (values != values[..., :1]).any():
        raise InputError(f"{item.page.path} holds colours, and --match none needs class numbers.")
    return values


def _print(scores: list[tuple[str, Score]], as_csv: bool, as_json: bool) -> None:
    """The last score is the mean."""
    rows: list[list] = [[name, *astuple(score)] for name, score in scores]
    if as_json:
        *images, mean = (dict(zip(["image", *_KEYS], row, strict=True)) for row in rows)
        echo_json({"images": images, "mean": {key: mean[key] for key in _KEYS}})
    elif as_csv:
        write_rows(sys.stdout, [["image", *_KEYS], *rows])
    else:
        cells = [[name, *map(_figure, values)] for name, *values in rows]
        echo_table([["image", *_KEYS], *cells], "<" + ">" * len(_KEYS))


def _figure(value: float) -> str:
    return str(value) if isinstance(value, int) else "-" if math.isnan(value) else f"{value:.2f}"
