"""Pairs the rows of points.csv with the points that were drawn, and reads their answers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from unicodedata import normalize

import numpy as np

from gabor_legion.batch.check.design import Design, Place
from gabor_legion.io.cells import as_text
from gabor_legion.io.tables.numbers import whole_number
from gabor_legion.io.tables.points import PointsFile, Row, is_undecoded
from gabor_legion.measure.estimate import UNANSWERED

_EMPTY = {"", "?", "-", "na", "n/a", "nan"}


def rows_by_place(file: PointsFile, design: Design) -> dict[Place, Row]:
    """In the file's order. A point whose row was deleted has none."""
    images = defaultdict(list)
    for point in design.points:
        images[point.row, point.column].append(point.image)
    rows: dict[Place, Row] = {}
    for row in file.rows():
        # A spreadsheet turns a name such as 007 or 3-1 into a number or a date, so a name that is
        # no image's counts only where two points have the same row and column.
        names = images[row.row, row.column]
        if len(names) > 1 or row.image in design.frames:
            names = [name for name in names if _same_name(row.image, name)]
        if len(names) > 1:
            names = [name for name in names if name == row.image]
        if len(names) != 1:
            raise file.error(
                row.line,
                f"{row.image[:60]!r}, row {row.row}, column {row.column} is not a point that was"
                " drawn. Only those are a random sample: restore the line, or delete it.",
            )
        place = names[0], row.row, row.column
        earlier = rows.get(place)
        if earlier and earlier.truth and row.truth and earlier.truth != row.truth:
            raise file.error(
                row.line, f"line {earlier.line + 1} has another answer for this point."
            )
        if not (earlier and earlier.truth):
            rows[place] = row
    return rows


class Answers:
    """The words that may stand in `truth`. A class's name goes before another class's number."""

    def __init__(self, names: Sequence[str], former_names: Mapping[str, int] | None = None) -> None:
        self.choices = ["no data" if "none" in map(_folded, names) else "none", *names]
        """The answer for a point off the specimen, and then that for each class."""
        self._numbers = dict.fromkeys(_EMPTY, UNANSWERED)
        for k in range(len(self.choices)):
            self._numbers[str(k)] = self._numbers[f"class {k}"] = k
        self._numbers |= {_folded(name): k for name, k in (former_names or {}).items()}
        self._numbers |= {_folded(name): k for k, name in enumerate(self.choices)}

    def number(self, truth: str) -> int | None:
        """None if the text is no answer."""
        if truth in self.choices:
            return self.choices.index(truth)
        return self._numbers.get(_folded(truth), self._numbers.get(str(whole_number(truth))))

    def read(self, file: PointsFile, design: Design) -> np.ndarray:
        """The truth of each of the design's points."""
        truth = {}
        for place, row in rows_by_place(file, design).items():
            truth[place] = self.number(row.truth)
            if truth[place] is None:
                raise file.error(row.line, self.refusal(row.truth))
        return np.array([truth.get(point.place, UNANSWERED) for point in design.points])

    def refusal(self, truth: str) -> str:
        if is_undecoded(truth):
            return (
                "the answer is not UTF-8. Save the sheet as CSV UTF-8, or use the class's number."
            )
        choices = ", ".join(f"{k} or {name!r}" for k, name in enumerate(self.choices[:40]))
        return f"{truth[:60]!r} is not a class. The answers are {choices}."


def _folded(text: str) -> str:
    return normalize("NFKC", text).removeprefix("'").strip().casefold()


def _same_name(cell: str, name: str) -> bool:
    number = whole_number(cell)
    return cell in (name.strip(), as_text(name)) or (
        number is not None and number == whole_number(name)
    )
