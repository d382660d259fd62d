"""classes.csv: which class a value or a colour stands for, and what the class is called."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import ImageColor

from gabor_legion.errors import InputError
from gabor_legion.io.atomic import atomic_path
from gabor_legion.io.tables.numbers import whole_number

LEGEND = "classes.csv"
UNMARKED = "unmarked"
Colour = tuple[int, int, int]

_MAX_BYTES = 2**20
_SYNONYMS = {"number": "value", "color": "colour"}
_FORMULA = re.compile(r"'*[-=+@]")
"""A spreadsheet would run a name that starts like this, so it is written after an apostrophe."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of the legend."""

    name: str
    value: int | None
    colour: Colour | None


def read_legend(path: Path) -> list[Entry]:
    """The rows, if there is such a file. Spreadsheets save it with commas, semicolons or tabs."""
    if not path.is_file():
        return []
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: it is above the limit of {_MAX_BYTES >> 20} MB.")
    try:
        header, *lines = path.read_text("utf-8-sig").splitlines() or [""]
        delimiter = max(",;\t", key=header.count)
        columns = [cell.strip(' "').lower() for cell in header.split(delimiter)]
        columns = [_SYNONYMS.get(column, column) for column in columns]
        if "name" not in columns or not {"value", "colour"} & set(columns):
            raise ValueError("its first line must name the columns, such as value,name,colour")
        rows = csv.DictReader(lines, columns, delimiter=delimiter, restval="")
        entries = [_entry(row) for row in rows if any(row[each].strip() for each in columns)]
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8 text. Save it as CSV UTF-8.") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}.") from error
    values = [entry.value for entry in entries if entry.value is not None]
    if twice := [value for value in values if values.count(value) > 1]:
        raise InputError(f"{path}: the value {twice[0]} has more than one row.")
    return entries


def write_classes(folder: Path, names: Sequence[str], colours: Mapping[int, str]) -> None:
    """The legend of label images in which class k is `names[k - 1]`."""
    with (
        atomic_path(folder / LEGEND) as draft,
        draft.open("w", encoding="utf-8-sig", newline="") as stream,
    ):
        table = csv.writer(stream)
        table.writerow(["value", "name", "colour"])
        for number, name in enumerate(names, 1):
            table.writerow([number, "'" * bool(_FORMULA.match(name)) + name, colours.get(number)])


def hex_code(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def _entry(row: dict[str, str]) -> Entry:
    name, value, colour = (row.get(column, "").strip() for column in ("name", "value", "colour"))
    number = whole_number(value)
    if value and (number is None or number < 0):
        raise ValueError(f"the value {value!r} is not a whole number of 0 or more")
    if not name or not (value or colour):
        raise ValueError(
            f"the row of {name or value or colour!r} needs a name, and a value or colour"
        )
    red, green, blue = ImageColor.getrgb(colour or "black")[:3]
    return Entry(
        name.removeprefix("'") if _FORMULA.match(name) else name,
        number,
        (red, green, blue) if colour else None,
    )
