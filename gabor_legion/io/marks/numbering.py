"""One numbering of the classes for a whole folder of marks."""

import re
import unicodedata
from collections.abc import Sequence

from gabor_legion.errors import InputError
from gabor_legion.io.marks.legend import UNMARKED

MAX_CLASS = 254
"""With one more for `unknown`, class numbers fit in a byte."""


class Numbering:
    """Hands out class numbers. Ask for the numbered classes first, so that each keeps its own."""

    def __init__(self, known: Sequence[str]) -> None:
        self.names, self.known = list(known), len(known)
        self._numbers = {_key(name): k for k, name in reversed(list(enumerate(known, 1)))}

    def numbered(self, number: int) -> int:
        """Class k stays k, and any numbers skipped before it stay free of marks."""
        if number > MAX_CLASS:
            raise InputError(f"class {number} is above the limit of {MAX_CLASS} classes.")
        self.names += map(_placeholder, range(len(self.names) + 1, number + 1))
        return number

    def named(self, name: str, wish: int | None = None) -> int:
        """The class of this name. A new one takes the number `wish`, unless that has a name."""
        key = _key(name)
        if key == "unknown":
            raise InputError(
                f"a class is called {name!r}, which is reserved for what is unlike every class."
                " Give it another name."
            )
        if key == UNMARKED:
            return 0
        if key in self._numbers:
            return self._numbers[key]
        if number := number_in(name):
            return self.numbered(number)
        if not wish or self.names[wish - 1 : wish] not in ([], [_placeholder(wish)]):
            wish = len(self.names) + 1
        self._numbers[key] = self.numbered(wish)
        self.names[wish - 1] = " ".join(name.split())
        return wish


def number_in(name: str) -> int | None:
    """The number of a class that has no other name than "class 3"."""
    match = re.fullmatch(r"class (\d{1,9})", _key(name))
    return int(match[1]) if match else None


def _placeholder(number: int) -> str:
    return f"class {number}"


def _key(name: str) -> str:
    """Names that differ only in case or spacing are one name."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
