"""Numbers as they are written in cells: with either decimal mark, in groups, or missing."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from math import nan

import numpy as np

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "--", "."}
)
_USUAL_MISSING = MISSING | {cell.upper() for cell in MISSING}
_BATCH = 256

_EITHER = re.compile(r"\s*[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}\s?%?\s*")
"""Has decimals or thousands, for all that the cell shows."""
_OTHER_MARK = {".": ",", ",": "."}
_FORMS = {
    mark: re.compile(
        rf"""(?P<sign>[-+\N{{MINUS SIGN}}]?)
        (?P<whole> [1-9]\d{{0,2}} (?: [{other}'\u2019\s] \d{{3}} )+ | \d* )
        (?: [{mark}] (?P<fraction>\d*) )?
        (?P<exponent> e[-+]?\d+ )? \s? %?""",
        re.VERBOSE | re.IGNORECASE,
    )
    for mark, other in _OTHER_MARK.items()
}


def is_missing(cell: str, also: Collection[str] = ()) -> bool:
    return cell.strip().lower() in MISSING or cell.strip() in also


def is_number(cell: str) -> bool:
    return not is_missing(cell) and any(number(cell, mark) is not None for mark in ".,")


def number(cell: str, mark: str) -> float | None:
    """The cell's value with `mark` as the decimal mark, or None if it is no such number."""
    if _OTHER_MARK[mark] not in cell and "_" not in cell:
        with suppress(ValueError):
            return float(cell.replace(mark, "."))
    form = _FORMS[mark].fullmatch(cell.strip())
    if not form or not (form["whole"] or form["fraction"]):
        return None
    whole = "".join(filter(str.isdecimal, form["whole"]))
    value = float(f"{whole}.{form['fraction'] or ''}{form['exponent'] or ''}")
    return value if form["sign"] in "+" else -value


def numbers(
    cells: Sequence[str], mark: str, missing: Collection[str]
) -> tuple[np.ndarray, list[int]]:
    """The cells' values, NaN where there is none, and the places of those that hold text."""
    values, text = np.full(len(cells), nan), []
    for start in range(0, len(cells), _BATCH):
        batch = cells[start : start + _BATCH]
        with suppress(ValueError):
            values[start : start + _BATCH] = _all_at_once(batch, mark, missing)
            continue
        for place, cell in enumerate(batch, start):
            if not is_missing(cell, missing):
                value = number(cell, mark)
                if value is None:
                    text.append(place)
                else:
                    values[place] = value
    return values, text


def _all_at_once(cells: Sequence[str], mark: str, missing: Collection[str]) -> list[float]:
    """Ten times faster than cell by cell. Raises ValueError if any cell is out of the ordinary."""
    joined = "\0".join(cells)
    if any(odd in joined for odd in (_OTHER_MARK[mark], "_", *missing)):
        raise ValueError
    plain = joined.replace(mark, ".").split("\0")
    return [nan if cell in _USUAL_MISSING else float(cell) for cell in plain]


def proven_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark, from the first cell that is a number with only one of the two."""
    for cell in cells:
        if ("." in cell or "," in cell) and not _EITHER.fullmatch(cell):
            fits = [mark for mark in ".," if number(cell, mark) is not None]
            if len(fits) == 1:
                return fits[0]
    return None
