"""What a command asks of a batch, and what the batch hands to it for each picture."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gabor_legion.arrays.sources import ArraySource, Map, Source
from gabor_legion.config import Config
from gabor_legion.io.page import Page


@dataclass(frozen=True, slots=True)
class Item:
    """One picture of the input, and the NAME of its outputs."""

    name: str
    page: Page
    number: int | None = None
    """Its place in a stack, from 1."""


@dataclass(frozen=True, slots=True)
class Failure:
    """An input that gave no result."""

    name: str
    source: Path
    cause: str
    """A sentence that starts with the path."""


class Output:
    """One kind of file for each picture: FOLDER/NAME and a suffix, the usual one first."""

    def __init__(self, folder: str, *suffixes: str) -> None:
        self.folder, self.suffixes = folder, suffixes

    def paths(self, name: str) -> list[str]:
        return [f"{self.folder}/{name}{suffix}" for suffix in self.suffixes]


@dataclass(frozen=True, slots=True)
class Task:
    """The work on one picture."""

    item: Item
    wanted: Mapping[str, Output] = field(default_factory=dict)
    """The kinds of output to write."""
    draft: str = ""
    """How the paths of those outputs start, until the batch moves them into place."""
    tile_size: int | None = None
    """None if the picture is to be taken in one piece."""
    map: Map = map
    """Maps a picklable function over tiles: in order, lazily and in parallel."""

    @property
    def name(self) -> str:
        return self.item.name

    @property
    def page(self) -> Page:
        return self.item.page

    def source(self) -> Source:
        """The picture: read now if it is taken in one piece, else window by window."""
        return self.page if self.tile_size else ArraySource(*self.page.read())

    def path(self, kind: str, suffix: str | None = None) -> Path:
        """Where to write an output."""
        return Path(f"{self.draft}.{kind}{suffix or self.wanted[kind].suffixes[0]}")


@dataclass(frozen=True)
class Job:
    """What a command writes, and all that its results depend on."""

    command: str
    outputs: Mapping[str, Output]
    config: Config
    options: Mapping[str, Any]
    """Whatever else changes the results, as plain JSON values."""
    bytes_per_pixel: Callable[[Page], float]
    """The working memory for a piece of a page."""
    summaries: Sequence[str] = ()
    """The files for the folder as a whole that the command will publish."""
    reads: Sequence[Path] = ()
    """Files and folders beside the input that the command reads: never inputs, never replaced."""
    joint: bool = False
    """Whether each result depends on all the inputs, as with shared classes."""
