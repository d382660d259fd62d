"""`gabor-legion check`: shares with error bars, from a sample of points."""

from __future__ import annotations

import logging
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gabor_legion.cli import options
from gabor_legion.cli.text import echo_json, echo_table, printable
from gabor_legion.errors import UsageError

if TYPE_CHECKING:
    from gabor_legion.measure.estimate import Estimate

log = logging.getLogger(__name__)


@click.command("check")
@click.argument("out", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--points", type=click.IntRange(min=1), metavar="N", help="Add N random points to points.csv."
)
@click.option(
    "--seed", type=click.IntRange(min=0), metavar="S", help="The seed of the draw.  [default: 0]"
)
@click.option(
    "--reviewed",
    is_flag=True,
    help="After a change of the classes, confirm that the answers refer to the present ones.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.verbosity
def command(out: Path, points: int | None, seed: int | None, reviewed: bool, as_json: bool) -> None:
    """Correct the shares by checked points, with 95% intervals.

    OUT is a folder of results. First draw points, then give each its true class, in the column
    truth of OUT/points.csv or with `gabor-legion view`. Without --points, the figures are printed
    and put into the report.

    \b
    Examples:
      gabor-legion check results/ --points 200
      gabor-legion check results/
    """
    from gabor_legion.batch import check
    from gabor_legion.batch.results import open_run
    from gabor_legion.batch.summaries import rewrite_report

    if seed is not None and not points:
        raise UsageError("--seed is for drawing points. Give --points too.")
    run = open_run(out)
    if reviewed:
        check.mark_reviewed(run)
    if points:
        check.draw_points(run, points, seed or 0)
        _print_draw(
            out / check.POINTS_FILE, len(check.read_points(run)), check.answers(run), as_json
        )
        return
    figures = check.estimate(run)
    if as_json:
        echo_json(asdict(figures))
    else:
        _print(figures)
    try:
        rewrite_report(out)
    except (UsageError, OSError) as error:
        log.warning("The report was not brought up to date: %s", error)


def _print_draw(path: Path, count: int, answers: list[str], as_json: bool) -> None:
    if as_json:
        echo_json({"file": str(path), "points": count, "answers": answers})
        return
    click.echo(
        f"{path} now has {count} points. Its rows and columns count from 0."
        "\nGive each point its true class, with `gabor-legion view` or in the column truth:"
    )
    rows = [[str(k), name] for k, name in enumerate(answers)]
    rows[0][1] += " (not on the specimen)"
    rows[-1][1] += " (none of these classes)"
    echo_table([*rows[1:], rows[0]], "><", indent="  ")
    click.echo("Write either the number or the name. Then run `check` again, without --points.")


def _print(figures: Estimate) -> None:
    header = ["class", "mapped", "corrected", "95% interval", f"area, {figures.unit}²"]
    rows = [[*header, "95% interval", "user's", "producer's"]]
    rows += [
        [
            each.name if each.name == f"class {k}" else f"{k} {each.name}",
            *map(_percent, (each.mapped, each.share)),
            f"{_percent(each.low)} to {_percent(each.high)}",
            _area(each.area),
            f"{_area(each.area_low)} to {_area(each.area_high)}",
            *map(_percent, (each.users_accuracy, each.producers_accuracy)),
        ]
        for k, each in figures.classes.items()
    ]
    echo_table(rows, "<>>>>>>>")
    click.echo("\nConfusion matrix: points by mapped class (rows) and true class (columns)")
    counts = [
        [row[0], *map(str, line)] for row, line in zip(rows[1:], figures.confusion, strict=True)
    ]
    echo_table([["", *map(str, figures.classes)], *counts], "<" + ">" * len(counts))
    click.echo(
        f"\nOverall accuracy: {_percent(figures.accuracy)}"
        f" ({_percent(figures.accuracy_low)} to {_percent(figures.accuracy_high)})."
        "\nUser's accuracy is how much of a mapped class is right, and producer's accuracy how"
        " much of a\ntrue class was found."
        f"\nAnswered points: {figures.answered}. Left out, with no answer: {figures.unanswered}."
        f"\nAbout {figures.more_points} more answers would halve the widest interval."
    )
    for note in figures.notes:
        click.echo(textwrap.fill(printable(note), 100))
    click.echo("\n" + textwrap.fill(f"Method: {figures.method}", 100))


def _percent(fraction: float | None) -> str:
    if fraction is None:
        return "-"
    return f"{100 * fraction:.2g}%" if 0 < fraction < 0.001 else f"{fraction:.1%}"


def _area(area: float) -> str:
    """Four digits say all that a sample can."""
    return f"{float(f'{area:.4g}'):,.12g}"
