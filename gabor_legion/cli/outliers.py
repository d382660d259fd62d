"""`gabor-legion outliers`: Tukey's fences on a table, or on a folder of images."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gabor_legion.cli import options
from gabor_legion.errors import InputError, UsageError

if TYPE_CHECKING:
    from gabor_legion.outliers.tukey import Quartiles

_TARGET = click.Path(dir_okay=False, allow_dash=True, path_type=Path)


def _separator(text: str) -> str:
    from gabor_legion.io.tables.layout import NO_SEPARATOR

    separator = {"tab": "\t", "\\t": "\t", "space": " ", "none": NO_SEPARATOR}.get(text, text)
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"{text!r} is not one character, tab, space or none.")
    return separator


def _encoding(name: str) -> str:
    try:
        "x".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding, such as utf-8 or cp1252.") from None
    return name


@click.command("outliers")
@click.argument(
    "source",
    metavar="[FILE|FOLDER]",
    default="-",
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME",
    help="A column's name or number. May be repeated.  [default: all that hold numbers]",
)
@click.option(
    "--bias",
    type=click.FloatRange(min=0),
    default=1.0,
    show_default=True,
    help="The fences lie this many interquartile ranges out. Box plots use 1.5.",
)
@click.option(
    "--quartiles",
    type=click.Choice(["hinges", "numpy"]),
    default="hinges",
    show_default=True,
    help="The medians of the two halves, or numpy's interpolated percentiles.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--kept", type=_TARGET, help="Write the rows inside the fences; - prints them.")
@click.option("--flagged", type=_TARGET, help="Write the rows outside the fences; - prints them.")
@click.option("--overwrite", is_flag=True, help="Let --kept and --flagged replace a file.")
@click.option("--missing", multiple=True, metavar="TEXT", help="Count such cells as empty.")
@click.option("--separator", type=_separator, metavar="CHAR", help="Or tab, space, none.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")
@click.option(
    "--header-line", type=click.IntRange(0, 400), metavar="N", help="The header's line; 0 for none."
)
@click.option("--encoding", type=_encoding, metavar="NAME", help="Of a table that is not Unicode.")
@options.jobs
@options.verbosity
def command(
    source: Path,
    columns: tuple[str, ...],
    bias: float,
    quartiles: Quartiles,
    as_json: bool,
    kept: Path | None,
    flagged: Path | None,
    overwrite: bool,
    jobs: int | None,
    **reading: Any,
) -> None:
    """Find odd rows or odd images, by Tukey's fences.

    FILE is a table or a list of numbers; without it, standard input is read. Its separator,
    decimal mark and header are found by themselves. For a FOLDER, blurred, blank and foreign
    frames are ranked first, with the reason.

    \b
    Examples:
      gabor-legion outliers grains.csv --column area --kept clean.csv
      echo 1 2 3 4 5 9 | gabor-legion outliers --json
      gabor-legion outliers micrographs/
    """
    if source.is_dir():
        from gabor_legion.cli.odd_images import report_folder

        if columns or kept or flagged:
            raise UsageError("--column, --kept and --flagged are for tables, not for a folder.")
        report_folder(source, bias, quartiles, as_json, jobs)
        return

    from gabor_legion.cli.odd_rows import report_table
    from gabor_legion.io.tables import read_table

    _check_targets(source, [path for path in (kept, flagged) if path], as_json, overwrite)
    with click.open_file(source, "rb") as stream:
        if stream.isatty():
            raise UsageError("give a FILE or a FOLDER, or pipe numbers in.")
        try:
            table = read_table(stream, wanted=columns, **reading)
            report_table(table, columns, bias, quartiles, as_json, kept, flagged)
        except InputError as error:
            name = "standard input" if str(source) == "-" else source
            raise InputError(f"{name}: {error}") from error


def _check_targets(source: Path, targets: list[Path], as_json: bool, overwrite: bool) -> None:
    if len({target.resolve() for target in targets}) < len(targets):
        raise UsageError("--kept and --flagged name the same file.")
    for target in targets:
        if str(target) == "-":
            if as_json:
                raise UsageError("the rows and the JSON cannot both be printed. Name a file.")
        elif target.exists() and source.exists() and target.samefile(source):
            raise UsageError(f"{target} is the input. Write the rows to another file.")
        elif target.is_file() and not overwrite:
            raise UsageError(f"{target} exists. Choose another name, or give --overwrite.")
