"""Writes the tool's own CSV files so that a spreadsheet takes text as text."""

import csv
from collections.abc import Iterable
from typing import TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_rows(stream: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Numbers get ten significant digits, and None and NaN an empty cell."""
    csv.writer(stream).writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.10g}" if value == value else None
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return "'" + value
    return value
