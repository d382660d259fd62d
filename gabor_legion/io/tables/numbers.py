"""Numbers as they are written in cells: with either decimal mark, in groups, or missing."""

import re
from collections.abc import Collection, Sequence

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "--", "."}
)

_EITHER = re.compile(r"\s*[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}\s?%?\s*")
"""Has decimals or thousands, for all that the cell shows."""
_PLAIN = {".": str.maketrans(",'\u2019", "   "), ",": str.maketrans(".'\u2019,", "   .")}
"""For each decimal mark: makes it a point, and makes spaces of the marks between thousands."""
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(\s\d{3})+(\.\d*)?")


def is_missing(cell: str, also: Collection[str] = ()) -> bool:
    return cell.strip().lower() in MISSING or cell.strip() in also


def is_number(cell: str) -> bool:
    return not is_missing(cell) and any(number(cell, mark) is not None for mark in ".,")


def number(cell: str, mark: str) -> float | None:
    """The cell's value with `mark` as the decimal mark, or None if it is no such number."""
    text = cell.strip().removesuffix("%").rstrip().replace("\N{MINUS SIGN}", "-")
    spaced = text.translate(_PLAIN[mark])
    if _GROUPED.fullmatch(spaced):
        text = "".join(spaced.split())
    elif spaced != text.replace(mark, ".") or "_" in text:
        return None
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def whole_number(cell: str) -> int | None:
    """Also as a spreadsheet or pandas writes it: 12.0, 12,00 or 1,200."""
    readings = (number(cell, mark) for mark in ".,")
    return max((int(each) for each in readings if each is not None and each % 1 == 0), default=None)


def plain_numbers(cells: Sequence[str], mark: str, missing: Collection[str]) -> list[float]:
    """Much faster than cell by cell. Raises ValueError if any cell is out of the ordinary."""
    joined = "\0".join(cells)
    if any(odd in joined for odd in ("," if mark == "." else ".", "_", *missing)):
        raise ValueError
    plain = joined.replace(mark, ".").split("\0")
    return [float("nan" if cell.lower() in MISSING else cell) for cell in plain]


def proven_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark, from the first cell that is a number with only one of the two."""
    for cell in cells:
        if ("." in cell or "," in cell) and not _EITHER.fullmatch(cell):
            fits = [mark for mark in ".," if number(cell, mark) is not None]
            if len(fits) == 1:
                return fits[0]
    return None
