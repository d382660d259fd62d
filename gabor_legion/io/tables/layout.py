"""Finds a table's separator and header from its first lines."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode
from typing import Any

from gabor_legion.errors import InputError
from gabor_legion.io.tables.numbers import is_missing, is_number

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
    """All cells are values of one column, however many a line holds."""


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
        ragged = separator == " " and any(len(row.cells) != width for row in data)
        is_list = len(data) == 1 or ragged
        return Layout(separator, [""] * (1 if is_list else width), range(0), is_list)

    names = header.cells
    if separator == " " and names[0] == "#" and len(names) > width:
        names = names[1:]
    if separator in " \t" and len(names) == width - 1 and all(row.cells[-1] for row in data):
        names = ["", *names]  # R and pandas leave the column of row names without a heading
    below = next((row for row in rows if row.lines.start >= header.lines.stop), header)
    last = below if _is_units(below, data[-1].numbers) else header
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

    def yield_of(separator: str) -> int:
        rows = [row for row in _rows(lines, separator) if len(row.cells) > 1]
        gaps = sum(not row.numbers and any(map(is_missing, row.cells)) for row in rows)
        with_numbers = sum(bool(row.numbers) for row in rows)
        return with_numbers and with_numbers + gaps

    yields = {separator: yield_of(separator) for separator in "\t;|, "}
    best = next(each for each, count in yields.items() if 2 * count >= max(yields.values()))
    whole = list(_rows(lines, NO_SEPARATOR))
    plain = [row for row in whole if row.numbers]
    if not plain or yields[best] > len(plain):
        return best if yields[best] else NO_SEPARATOR
    # Every row could be one number: is "1,5" one and a half, or two cells?
    split = [row for row in plain if best in row.cells[0]]
    if not split:
        opening = next(_rows(lines, best))
        return best if len(opening.numbers) == len(opening.cells) > 1 else NO_SEPARATOR
    above = [lines[row.lines.start] for row in whole if row.lines.start < plain[0].lines.start]
    if above and best not in above[-1].strip():
        return NO_SEPARATOR
    if (above and ", " not in above[-1]) or len(whole) == 1:
        return best
    if len(split) < len(plain):
        return NO_SEPARATOR
    raise InputError(
        f"line {split[0].lines.start + 1}: {split[0].cells[0]!r} could be one number or two cells. "
        f"Give --separator none for one column, or --separator {best!r}."
    )


def _find_header(rows: list[_Row], lines: list[str], wanted: set[str]) -> _Row | None:
    """The row of text that is most like a header, among titles, notes and units above the data."""
    for row in rows if wanted and not any(map(is_number, wanted)) else ():
        if wanted <= {cell.casefold() for cell in row.cells}:
            return row
    data = [row for row in rows if row.numbers]
    numeric = set(mode(frozenset(row.numbers) for row in reversed(data)))
    width = mode(len(row.filled) for row in reversed(data))
    typical = (row for row in data if row.numbers >= numeric and len(row.filled) >= width)
    first = next((row for row in typical if not _NOTE.fullmatch(row.cells[0])), data[0])
    spaced = ", " in lines[first.lines.start]

    def headings(row: _Row) -> int:
        cells = (cell for i, cell in enumerate(row.cells) if i in numeric - row.numbers)
        return sum(not is_missing(cell) for cell in cells)

    def likeness(row: _Row) -> tuple:
        line = lines[row.lines.start].strip()
        prose = " " in line if len(first.cells) == 1 else (", " in line) != spaced
        return (
            min(len(set(row.filled)), len(first.cells)),
            headings(row),
            row.block,
            not _NOTE.fullmatch(row.cells[0]),
            not _is_units(row, numeric),
            not prose,
            # With a single column of numbers, a later row of text is more likely a bad cell.
            row.lines.start if prose or len(numeric) > 1 else -row.lines.start,
        )

    candidates = [row for row in rows[: rows.index(first)] if headings(row)]
    if not candidates and _could_be_headings(data[0]):
        raise InputError(
            f"line {data[0].lines.start + 1} could be the header or a row of data. "
            f"Give --header-line {data[0].lines.start + 1}, or --header-line 0 for no header."
        )
    return max(candidates, key=likeness, default=None)


def _is_units(row: _Row, numeric: set[int]) -> bool:
    cells = (cell for i, cell in enumerate(row.cells) if i in numeric)
    dashes = len(row.cells) > 1 and set(row.filled) == {"-"}
    return dashes or (not row.numbers and any(map(_UNIT.fullmatch, cells)))


def _could_be_headings(row: _Row) -> bool:
    """A label and then evenly spaced whole numbers, such as years or wavelengths."""
    label, *rest = row.cells
    if is_number(label) or len(rest) < 2 or not all(cell.isdecimal() for cell in rest):
        return False
    steps = {float(b) - float(a) for a, b in pairwise(rest)}
    return len(steps) == 1 and min(steps) > 0
