"""What `outliers` says about a table, and the rows that it writes."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from gabor_legion.cli.odd_images import report_summaries
from gabor_legion.cli.text import echo_json, echo_table, printable
from gabor_legion.errors import InputError
from gabor_legion.io.atomic import atomic_path
from gabor_legion.io.tables import Table
from gabor_legion.outliers.images import MEASURES, WHITE_LEVEL
from gabor_legion.outliers.tukey import QUARTILE_NAMES, Fences, Quartiles, tukey_fences

log = logging.getLogger(__name__)

_MOST_SHOWN = 100
# The tool's own tables are known by these columns.
_REGIONS_CSV = {"image", "label", "class", "unit"}
_IMAGES_CSV = {"image", *MEASURES}
# These of their columns are no measurements to fence.
_BOOKKEEPING = {"image", "label", "class", "class_name", "pixels", "orientation"}
_BOOKKEEPING |= {"centroid_x", "centroid_y", "box_x", "box_y", "box_width", "box_height"}
_BOOKKEEPING |= {"pixel_width", "pixel_height", "touches_edge", WHITE_LEVEL}
# These are fenced only when named: the diameter repeats the area, and tones differ by class.
_ON_REQUEST = re.compile(r"equivalent_diameter|mean_\d+|doubt")


@dataclass(frozen=True)
class _Column:
    name: str
    values: np.ndarray
    fences: Fences

    @property
    def outside(self) -> np.ndarray:
        return self.fences.outside(self.values)

    @property
    def missing(self) -> int:
        return int(np.isnan(self.values).sum())


def report_table(
    table: Table,
    wanted: Sequence[str],
    bias: float,
    quartiles: Quartiles,
    as_json: bool,
    kept: Path | None,
    flagged: Path | None,
) -> None:
    """A row is flagged when any of its chosen columns lies outside the fences."""
    of_regions, of_images = (marks <= set(table.names) for marks in (_REGIONS_CSV, _IMAGES_CSV))
    _remark(table, of_regions)
    if of_images and not (wanted or as_json or kept or flagged):
        report_summaries(table, bias, quartiles)
        return
    names = [table.find(name) for name in wanted] or [
        name
        for name in table.number_columns
        if not ((of_regions or of_images) and (name in _BOOKKEEPING or _ON_REQUEST.fullmatch(name)))
    ]
    if not names:
        raise InputError("no column holds mainly numbers. Name one with --column.")
    columns = [_fence(table, name, bias, quartiles) for name in dict.fromkeys(names)]

    outside = np.logical_or.reduce([column.outside for column in columns])
    for path, chosen in (kept, ~outside), (flagged, outside):
        if path:
            _write(path, table.with_rows(chosen))
    if as_json:
        log.info("Quartiles are %s.", QUARTILE_NAMES[quartiles])
        echo_json({column.name: _as_json(column) for column in columns})
    elif Path("-") not in (kept, flagged):
        labels = ["image", "label"][: 1 + of_regions] if of_regions or of_images else table.names
        for column in columns:
            _print(table, column, labels)
        click.echo(f"Quartiles are {QUARTILE_NAMES[quartiles]}.")
        click.echo(f"{outside.sum()} of {len(table)} rows flagged.")


def _fence(table: Table, name: str, bias: float, quartiles: Quartiles) -> _Column:
    values = table.values(name)
    if not np.isfinite(values).any():
        raise InputError(f"column {name!r} holds no numbers.")
    return _Column(name, values, tukey_fences(values, bias, quartiles=quartiles))


def _remark(table: Table, of_regions: bool) -> None:
    """Say what was assumed."""
    if header := table.layout.header:
        if header.start:
            log.info(
                "Took line %d as the header, and passed over the lines above.", header.start + 1
            )
        if len(header) > 1:
            log.info("Took line %d as part of the header.", header.stop)
    if re.search("[\udc80-\udcff]", "".join(table.layout.names)):
        log.warning("A heading is not UTF-8. Give --encoding, such as cp1252 for Windows.")
    for line in table.footer:
        log.info("Passed over line %d, a total or a note.", line)
    if of_regions and len(units := set(table.cells("unit"))) > 1:
        log.warning(
            "The rows mix units (%s), so their sizes do not compare.", ", ".join(sorted(units))
        )


def _write(path: Path, content: bytes) -> None:
    if str(path) == "-":
        click.echo(content, nl=False)
    elif path.exists() and not path.is_file():
        path.write_bytes(content)  # a pipe or a device is written to, never replaced
    else:
        with atomic_path(path.resolve()) as draft:
            draft.write_bytes(content)


def _as_json(column: _Column) -> dict[str, object]:
    limits = {key: getattr(column.fences, key) for key in ("q1", "q3", "lower", "upper")}
    return limits | {"missing": column.missing, "outliers": column.values[column.outside].tolist()}


def _print(table: Table, column: _Column, labels: list[str]) -> None:
    """The fences, then each row outside them with its first few `labels` cells."""
    fences, rows = column.fences, np.flatnonzero(column.outside)
    click.echo(
        f"{printable(column.name)}: {len(table) - column.missing} values, "
        f"{column.missing} missing, {len(rows)} outside\n"
        f"  Q1 {fences.q1:.10g}, Q3 {fences.q3:.10g}, "
        f"fences {fences.lower:.10g} to {fences.upper:.10g}, bias {fences.bias:g}"
    )
    if fences.iqr == 0:
        click.echo("  The interquartile range is zero, so every other value is outside.")
    if len(rows):
        shown = rows[:_MOST_SHOWN].tolist()
        names = [*[name for name in labels if name != column.name][:2], column.name]
        cells = [[cells[row].strip() for row in shown] for cells in map(table.cells, names)]
        lines = [f"line {table.lines[row]}" for row in shown]
        sides = ["high" if column.values[row] > fences.upper else "low" for row in shown]
        body = list(zip(lines, *cells, sides, strict=True))
        echo_table([["", *names, ""], *body], "<" * len(names) + "><", indent="  ")
    if len(rows) > _MOST_SHOWN:
        click.echo(f"  and {len(rows) - _MOST_SHOWN} more; --flagged and --json give them all.")
    click.echo()
