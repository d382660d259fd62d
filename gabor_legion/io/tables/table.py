"""A table's cells as text, its columns as numbers, and its rows written again as they were."""

import csv
import io
import json
import logging
import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import compress, islice
from typing import IO

import numpy as np

from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.tables.layout import Layout, find_layout, footer_length, reader
from gabor_legion.io.tables.numbers import is_missing, is_number, number, plain_numbers, proven_mark

log = logging.getLogger(__name__)

MAX_BYTES, MAX_LINES = 2**30, 20_000_000
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 500, 100_000
_BATCH_ROWS = 2000
_JOINT = "\0"
"""Joins a column's cells into one string, which takes a tenth of the memory of a list."""
_LONGEST_MARGIN = 20
"""Rows at either end that may turn out to be notes."""
_BRACKETED_LIST = re.compile(rb"\s*\[([-+.,\deE\s]*)\]\s*")
"""As Python, numpy and JSON print one."""


def read_table(
    stream: IO[bytes],
    *,
    separator: str | None = None,
    header_line: int | None = None,
    decimal: str | None = None,
    missing: Collection[str] = (),
    encoding: str | None = None,
    wanted: Collection[str] = (),
) -> "Table":
    """Read CSV, TSV or a list of numbers. What is left as None is found from the text."""
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES or data.count(b"\n") > MAX_LINES:
        raise InputError(f"it is above the limit of {MAX_BYTES >> 30} GiB or {MAX_LINES:,} lines.")
    if listed := _BRACKETED_LIST.fullmatch(data):
        data = listed[1].replace(b",", b" ").replace(b"\n", b" ")
    encoding = encoding or json.detect_encoding(data)  # UTF-8, or as the byte-order mark says
    try:
        sample = _lines(data, encoding).readlines(_SAMPLE_CHARACTERS)[:_SAMPLE_LINES]
        if "\0" in "".join(sample)[:16]:
            raise InputError("it is not text. Save a sheet as CSV; for images, give their folder.")
        layout = find_layout(sample, separator, header_line, wanted)
        return Table(data, encoding, layout, decimal, missing)
    except UnicodeError as error:
        raise InputError(f"it is not {encoding} text. Give its --encoding.") from error


def _lines(data: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding, "surrogateescape", newline="")


class Table:
    """Columns are known by their headings, or by their number from 1 where they have none."""

    def __init__(
        self, data: bytes, encoding: str, layout: Layout, mark: str | None, missing: Collection[str]
    ) -> None:
        self._data, self._encoding, self.layout = data, encoding, layout
        self._mark, self._missing = mark, missing
        self.names = _distinct(layout.names)
        self.lines, self._ends = array("q"), array("q")
        """The line on which each row starts, from 1."""
        self.footer: list[int] = []
        """The lines of totals and notes below the rows."""
        self._stored = 0
        self._columns: dict[str, list[str]] = {name: [] for name in self.names}
        batch: list[list[str]] = []
        for cells in self._records():
            if len(batch) > _BATCH_ROWS:
                self._store(batch[:-_LONGEST_MARGIN])
                del batch[:-_LONGEST_MARGIN]
            batch.append(cells)
        for _ in range(footer_length(batch[1:], len(self.names))):
            self.footer.insert(0, self.lines.pop())
            batch.pop()
        self._store(batch)

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, name: str) -> str:
        """The column meant by a heading in any letter case, or by a number from 1."""
        places = {str(place): own for place, own in enumerate(self.names, 1)}
        folded = {own.casefold(): own for own in self.names}
        found = name if name in self.names else (places | folded).get(name.strip().casefold())
        if found is None:
            known = ", ".join(map(repr, self.names[:40]))
            raise UsageError(f"there is no column {name!r}. The columns are {known}.")
        return found

    def cells(self, name: str) -> list[str]:
        return _JOINT.join(self._columns[name]).split(_JOINT)

    @cached_property
    def number_columns(self) -> list[str]:
        """Those in which at least half of the filled cells are numbers, but for serial numbers."""
        is_serial: dict[str, bool] = {}
        for name in self.names:
            filled = self._sample(name)
            count = sum(map(is_number, filled))
            if 0 < count < len(filled) / 2:
                log.info("Passed over column %r, which holds more text than numbers.", name)
            elif count:
                padded = all(map(str.isdecimal, filled)) and bool(re.match(r"0\d", min(filled)))
                is_serial[name] = padded and len(set(filled)) == len(filled)
        return [name for name in is_serial if not is_serial[name]] or list(is_serial)

    def values(self, name: str) -> np.ndarray:
        """The column's numbers, with NaN for its missing cells."""
        cells = self.cells(name)
        mark = self._mark or proven_mark(cells) or self._likely_mark(cells)
        with suppress(ValueError):
            return np.array(plain_numbers(cells, mark, self._missing))
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            if is_missing(cell, self._missing):
                continue
            if (value := number(cell, mark)) is None:
                line, fix = self.lines[row], "Correct it, or count it as missing with --missing."
                if is_number(cell):
                    fix = f"The column's decimal mark is {mark!r}. Correct it."
                elif row < _LONGEST_MARGIN:
                    fix += f" If the table starts there, give --header-line {line}."
                raise InputError(
                    f"line {line}: {cell.strip()[:60]!r} in column {name!r} is not a number. {fix}"
                )
            values[row] = value
        return values

    def with_rows(self, chosen: np.ndarray) -> bytes:
        """The header and the chosen rows, exactly as they were typed."""
        if self.layout.is_list:
            text = "".join(f"{cell}\n" for cell in compress(self.cells(self.names[0]), chosen))
        else:
            lines = _lines(self._data, self._encoding).readlines()
            header = self.layout.header
            spans = [(header.start + 1, header.stop)]
            spans += compress(zip(self.lines, self._ends, strict=False), chosen)
            text = "".join("".join(lines[first - 1 : last]) for first, last in spans)
        return text.encode(self._encoding, "surrogateescape")

    def _records(self) -> Iterator[list[str]]:
        """Each row that is not blank. Notes its lines."""
        skipped = end = self.layout.header.stop
        lines = islice(_lines(self._data, self._encoding), skipped, None)
        # In a single column, "" is an empty cell and not a blank line.
        empty = "NA" if len(self.names) == 1 else ""
        cleaned = (empty if line.rstrip() == '""' else line.replace(_JOINT, "") for line in lines)
        records = reader(cleaned, self.layout.separator, strict=True)
        try:
            for cells in records:
                start, end = end + 1, skipped + records.line_num
                for row in ([cell] for cell in cells) if self.layout.is_list else (cells,):
                    if "".join(row).strip():
                        self.lines.append(start)
                        self._ends.append(end)
                        yield row
        except csv.Error as error:
            raise InputError(f"line {end + 1}: {error}. Check its quotation marks.") from error

    def _store(self, rows: list[list[str]]) -> None:
        width = len(self.names)
        for row, cells in enumerate(rows, self._stored):
            if len(cells) != width:
                # Between spaces, nothing shows which cell is the empty one.
                if "".join(cells[width:]).strip() or self.layout.separator == " ":
                    raise InputError(
                        f"line {self.lines[row]} has {len(cells)} cells, not {width}. "
                        "Give each column a heading and each row a cell for it, "
                        "quote cells that hold the separator, or give --separator."
                    )
                cells[:] = (cells + [""] * width)[:width]
        for parts, column in zip(self._columns.values(), zip(*rows, strict=True), strict=False):
            parts.append(_JOINT.join(column))
        self._stored += len(rows)

    def _sample(self, name: str) -> list[str]:
        """Some of the column's filled cells, from all along it."""
        parts = self._columns[name]
        filled = (
            (cell.strip() for cell in part.split(_JOINT) if not is_missing(cell, self._missing))
            for part in parts
        )
        return [cell for cells in filled for cell in islice(cells, 200 // len(parts) + 1)]

    @cached_property
    def _table_mark(self) -> str | None:
        marks = {proven_mark(self._sample(name)) for name in self.number_columns} - {None}
        return marks.pop() if len(marks) == 1 else None

    def _likely_mark(self, cells: list[str]) -> str:
        """For a column whose only marks stand before three digits, as in 1,234 and 1.234."""
        marked = [row for row, cell in enumerate(cells) if "." in cell or "," in cell]
        row = next((row for row in marked if is_number(cells[row])), None)
        if row is None:
            return "."
        if self._table_mark:
            return self._table_mark
        mark, separator = "," if "," in cells[row] else ".", self.layout.separator
        # Thousands are grouped only in large numbers, but decimals are given for all.
        everywhere = len(marked) == sum(not is_missing(cell, self._missing) for cell in cells)
        if mark == ("," if separator == ";" else ".") and (everywhere or separator == ","):
            return mark
        readings = " or ".join(f"{number(cells[row], mark):g}" for mark in ".,")
        raise InputError(
            f"line {self.lines[row]}: {cells[row].strip()!r} could be {readings}. "
            "Give the decimal mark: --decimal . or --decimal ,"
        )


def _distinct(headings: list[str]) -> list[str]:
    if headings == [""]:
        return ["value"]
    # Bytes that are not of the encoding are kept in the rows, but cannot be printed in a name.
    names = [
        heading.encode(errors="replace").decode() or str(place)
        for place, heading in enumerate(headings, 1)
    ]
    counts = Counter(names)
    return [f"{name} ({i})" if counts[name] > 1 else name for i, name in enumerate(names, 1)]
