"""points.csv, which the user fills in and may have saved from a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from gabor_legion.errors import InputError
from gabor_legion.io.atomic import atomic_path
from gabor_legion.io.cells import as_text, mark_encoding
from gabor_legion.io.tables.numbers import whole_number

HEADINGS = "image", "row", "column", "truth"
DEGREES = "longitude", "latitude"
"""Points on a map have these columns too, so that a GIS can show them. They are never read."""
MAX_BYTES = 2**26
_LONGEST_TITLE = 50
"""The header lies within so many lines."""


class Row(NamedTuple):
    """The cells of one point, as they were typed."""

    line: int
    """The row's place in the sheet, from 0."""
    image: str
    row: int
    column: int
    truth: str


@dataclass
class PointsFile:
    """Keeps every cell, so that the user's own notes and columns survive a change."""

    path: Path
    cells: list[list[str]]
    header: int = 0
    separator: str = ","
    encoding: str = "utf-8"

    @classmethod
    def open(cls, path: Path) -> Self:
        """A file that is not there has no points yet."""
        if not path.exists():
            return cls(path, [list(HEADINGS)])
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is above the limit of {MAX_BYTES >> 20} MB.")
        data = path.read_bytes()
        encoding = json.detect_encoding(data)  # UTF-8, or as the byte-order mark says.
        try:
            # Bytes of another encoding are carried along, and written back as they were.
            lines = io.StringIO(data.decode(encoding, "surrogateescape"), newline="").readlines()
            for separator in ",;\t":
                form: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
                for header, row in enumerate(csv.reader(lines[:_LONGEST_TITLE], **form)):
                    if set(HEADINGS) <= set(_folded(row)):
                        cells = list(csv.reader(lines, **form, strict=True))
                        return cls(path, cells, header, separator, encoding)
        except (UnicodeError, csv.Error) as error:
            raise InputError(
                f"{path} cannot be read ({error}). Check its quotation marks, and save it as CSV."
            ) from error
        raise InputError(
            f"{path} has no row with the headings {', '.join(HEADINGS)}. Restore them, and save the"
            " sheet as CSV."
        )

    def rows(self) -> Iterator[Row]:
        places = self._places()
        for line, cells in enumerate(self.cells[self.header + 1 :], self.header + 1):
            image, row, column, truth = ("".join(cells[at : at + 1]).strip() for at in places)
            if row or column or truth:
                y, x = whole_number(row), whole_number(column)
                if y is None or x is None:
                    raise self.error(line, f"{row[:20]!r}, {column[:20]!r} is no row and column.")
                yield Row(line, image, y, x, truth)

    def add(self, image: str, row: int, column: int, degrees: Sequence[float] | None) -> None:
        values = {"image": as_text(image), "row": str(row), "column": str(column)}
        if degrees:
            values |= {name: f"{each:.8f}" for name, each in zip(DEGREES, degrees, strict=True)}
        headings = self.cells[self.header]
        headings += [name for name in values if name not in _folded(headings)]
        self.cells.append([values.get(name, "") for name in _folded(headings)])

    def answer(self, line: int, truth: str) -> None:
        cells, place = self.cells[line], self._places()[-1]
        cells += [""] * (place + 1 - len(cells))
        cells[place] = as_text(truth)

    def save(self) -> None:
        text = io.StringIO(newline="")
        every_cell = [cell for row in self.cells for cell in row]
        if self.encoding == "utf-8" and not any(map(is_undecoded, every_cell)):
            mark_encoding(text, every_cell)
        csv.writer(text, delimiter=self.separator).writerows(self.cells)
        with atomic_path(self.path) as draft:
            draft.write_bytes(text.getvalue().encode(self.encoding, "surrogateescape"))

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line + 1}: {problem}")

    def _places(self) -> list[int]:
        return list(map(_folded(self.cells[self.header]).index, HEADINGS))


def is_undecoded(cell: str) -> bool:
    """Whether the cell holds bytes that are not UTF-8."""
    return bool(re.search("[\udc80-\udcff]", cell))


def _folded(row: list[str]) -> list[str]:
    return [cell.strip().casefold() for cell in row]
