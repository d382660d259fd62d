"""Finds a table's separator and header from its first lines."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from statistics import mode
from typing import Any

from gabor_legion.errors import InputError
from gabor_legion.io.tables.numbers import is_missing, is_number, number

NO_SEPARATOR = "\x1f"
"""For a single column: a character that no text holds."""
_NOTE = re.compile(r"(#|```|sep=).*|.*[:=]")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|median):?", re.IGNORECASE)
_SPREAD = re.compile(r"(sd|std\.? ?dev\.?|min|max|count):?", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].*[)\]]|[nµμumck]?[mgslVAN][²³23]?|[kMG]?(Pa|Hz)|%|°C?|px|deg|units?")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    """One for each column; empty where the table gives none."""
    header: range
    """The lines, from 0, of the header and of the units below it. The rows follow them."""
    is_list: bool = False
    """The only line holds the values of one column."""


@dataclass(frozen=True)
class _Row:
    lines: range
    cells: list[str]
    numbers: set[int]
    """The columns that hold a number."""
    block: int
    """How many blank rows came before."""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    """A csv reader, for which a run of spaces and tabs is one separator if `separator` is " "."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_layout(
    lines: list[str], separator: str | None, header_line: int | None, wanted: Collection[str]
) -> Layout:
    """`header_line` counts from 1, with 0 for none. `wanted` are names that the header holds."""
    separator = separator or _find_separator(lines)
    rows = [row for row in _rows(lines, separator) if row.lines.start >= (header_line or 1) - 1]
    data = [row for row in rows if row.numbers]
    if not data:
        raise InputError("it holds no numbers.")
    width = mode(len(row.cells) for row in reversed(data))
    if header_line is None:
        header = _find_header(rows, lines, {name.casefold() for name in wanted})
    else:
        header = rows[0] if header_line else None
    if header is None:
        is_list = len(data) == 1
        return Layout(separator, [""] * (1 if is_list else width), range(0), is_list)

    names = header.cells
    if separator == " " and names[0] == "#" and len(names) > width:
        names = names[1:]  # as numpy.savetxt writes a header
    below = next((row for row in rows if row.lines.start >= header.lines.stop), header)
    units = (cell for i, cell in enumerate(below.cells) if i in data[-1].numbers)
    last = below if not below.numbers and any(map(_UNIT.fullmatch, units)) else header
    return Layout(separator, names, range(header.lines.start, last.lines.stop))


def footer_length(rows: list[list[str]], width: int) -> int:
    """How many of the last rows are notes, or statistics such as a total or Fiji's mean and SD."""
    length = 0
    for count, cells in enumerate(reversed(rows), 1):
        text = [cell.strip() for cell in cells if not (is_number(cell) or is_missing(cell))]
        if len(text) != 1:
            break
        is_note = len(cells) == 1 and (width > 1 or not any(map(str.isalnum, text[0])))
        if is_note or _TOTAL.fullmatch(text[0]):
            length = count
        elif not _SPREAD.fullmatch(text[0]):  # alone, Max may be someone's name
            break
    return length


def _rows(lines: list[str], separator: str) -> Iterator[_Row]:
    records, start, block = reader(lines, separator), 0, 0
    with suppress(csv.Error):  # a wrong separator may give any nonsense
        for record in records:
            cells = [cell.strip() for cell in record]
            if any(cells):
                numbers = {i for i, cell in enumerate(cells[:1000]) if is_number(cell)}
                yield _Row(range(start, records.line_num), cells, numbers, block)
            else:
                block += 1
            start = records.line_num


def _find_separator(lines: list[str]) -> str:
    """The first that lays bare a number in many rows. Commas and spaces also occur within cells."""

    def rows_split_by(separator: str) -> int:
        rows = [row for row in _rows(lines, separator) if len(row.cells) > 1]
        useful = sum(bool(row.numbers) or any(map(is_missing, row.cells)) for row in rows)
        return useful if any(row.numbers for row in rows) else 0

    counts = {separator: rows_split_by(separator) for separator in "\t;|, "}
    best = next(each for each, count in counts.items() if 2 * count >= max(counts.values()))
    whole = list(_rows(lines, NO_SEPARATOR))
    single = [row for row in whole if row.numbers]
    if counts[best] > len(single):
        return best
    # Each row is one number as it stands. But is "1,5" one and a half, or two cells?
    if not single or not any(best in row.cells[0] for row in single):
        opening = next(_rows(lines, best), None)
        return best if opening and len(opening.numbers) == len(opening.cells) > 1 else NO_SEPARATOR
    heading = [lines[row.lines.start].strip() for row in whole[: whole.index(single[0])]][-1:]
    if len(whole) == 1 or any(best in line and ", " not in line for line in heading):
        return best
    if not all(best in line for line in [*heading, *(row.cells[0] for row in single)]):
        return NO_SEPARATOR
    raise InputError(
        f"line {single[0].lines.start + 1}: {single[0].cells[0]!r} could be one number or two "
        f"cells. Give --separator none for one column, or --separator {best!r}."
    )


def _find_header(rows: list[_Row], lines: list[str], wanted: set[str]) -> _Row | None:
    """The fullest row of text above the numbers that is no title or note.

    Of two such rows the first is taken, so that the second stops the command as text among numbers.
    """
    for row in rows if wanted and not any(map(is_number, wanted)) else ():
        if wanted <= {cell.casefold() for cell in row.cells}:
            return row
    data = [row for row in rows if row.numbers]
    numeric = set(mode(frozenset(row.numbers) for row in reversed(data)))
    width = mode(len(row.filled) for row in reversed(data))
    typical = (row for row in data if row.numbers >= numeric and len(row.filled) >= width)
    first = next((row for row in typical if not _NOTE.fullmatch(row.cells[0])), data[0])

    def rank(row: _Row) -> tuple[int, int, float]:
        # A title is spaced as a sentence is, and the rows are not.
        gap = " " if len(first.cells) == 1 else ", "
        is_prose = gap in lines[row.lines.start].strip() and gap not in lines[first.lines.start]
        # Where there are only titles and notes, the last one names the columns.
        place = row.lines.start if is_prose or _NOTE.fullmatch(row.cells[0]) else inf
        return min(len(set(row.filled)), len(first.cells)), row.block, place

    candidates = [
        row
        for row in rows[: rows.index(first)]
        if any(i in numeric - row.numbers and not is_missing(x) for i, x in enumerate(row.cells))
    ]
    header = max(candidates, key=rank, default=None)
    top, *below = (row for row in data if row.numbers >= numeric)
    if below and (not header or len(header.filled) < width - 1) and _could_be_headings(top):
        raise InputError(
            f"line {top.lines.start + 1} could be the header or a row of data. "
            f"Give --header-line {top.lines.start + 1}, or --header-line 0 for no header."
        )
    return header


def _could_be_headings(row: _Row) -> bool:
    """Numbers may name the columns if they are whole, as years are, or in order, as wavelengths."""
    cells = [row.cells[i] for i in sorted(row.numbers)]
    values = [number(cell, ".") or number(cell, ",") or 0 for cell in cells]
    in_order = len(values) > 2 and sorted(set(values)) in (values, values[::-1])
    return len(row.cells) > 1 and (in_order or all(map(str.isdecimal, cells)))
