"""Writes the tool's own CSV files so that a spreadsheet takes text as text."""

import csv
import io
from collections.abc import Iterable
from typing import TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
DIGITS = 10


def mark_encoding(stream: TextIO, texts: Iterable[str]) -> None:
    """Start a file with a byte-order mark if Excel would misread its texts without one.

    A file of plain ASCII reads the same in any encoding, and is spared the mark.
    """
    if not all(map(str.isascii, texts)):
        stream.write("\N{BYTE ORDER MARK}")


def write_rows(stream: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Numbers get ten significant digits, and None and NaN an empty cell."""
    csv.writer(stream).writerows(map(_cell, row) for row in rows)


def quoted(text: str) -> str:
    """One cell as `write_rows` writes it."""
    row = io.StringIO()
    write_rows(row, [[text, ""]])
    return row.getvalue().removesuffix(",\r\n")


def as_text(text: str) -> str:
    """With an apostrophe in front if a spreadsheet would take it for a formula."""
    return "'" + text if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.{DIGITS}g}" if value == value else None
    return as_text(value) if isinstance(value, str) else value
