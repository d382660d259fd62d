"""The changes that the page may ask for, as it sends them.

Classes are given by name, because another tab may have changed their numbers.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

Index = Annotated[int, Meta(ge=0, le=2**32)]
_Coordinate = Annotated[float, Meta(ge=-(2**20), le=2**21)]


class _Edit(msgspec.Struct, frozen=True, tag_field="kind", tag=str.lower):
    viewed: str
    """The image in view. If each image has classes of its own, the first edit starts from its."""


class Stroke(_Edit, frozen=True):
    """With no `name`, it is the eraser's."""

    name: str | None
    path: Annotated[list[tuple[_Coordinate, _Coordinate]], Meta(min_length=1, max_length=20_000)]
    radius: Annotated[float, Meta(ge=0.5, le=512)]


class Fill(_Edit, frozen=True):
    """Mark the whole region that the page shows at this pixel."""

    name: str
    row: Index
    column: Index


class Spot(_Edit, frozen=True):
    name: str | None
    image: str
    row: Index
    column: Index


class Add(_Edit, frozen=True):
    pass


class Rename(_Edit, frozen=True):
    """To the name of another class, it merges the two."""

    name: str
    to: Annotated[str, Meta(max_length=200)]


class Recolour(_Edit, frozen=True):
    name: str
    colour: Annotated[str, Meta(pattern=r"^#[0-9a-f]{6}\Z")]


class Start(_Edit, frozen=True):
    """Start from the classes that were found, or from the marks alone."""

    found: bool


Edit = Stroke | Fill | Spot | Add | Rename | Recolour | Start
