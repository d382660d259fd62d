"""What a command asks of a batch, and what the batch hands to it for each picture."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

from gabor_legion.arrays.sources import ArraySource, Map, Source
from gabor_legion.batch.digests import checksum_of
from gabor_legion.batch.record import Findings
from gabor_legion.config import Config
from gabor_legion.io.page import Page

if TYPE_CHECKING:
    from gabor_legion.batch.results import Run

Value = TypeVar("Value")
Steps = Generator[object, None, Value]
"""Work that pauses after each of its steps, and returns its value at the end."""


@dataclass(frozen=True, slots=True)
class Item:
    """One picture of the input, and the NAME of its outputs."""

    name: str
    page: Page
    number: int | None = None
    """Its place in a stack, from 1."""
    marks: Source | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    """An input that gave no result."""

    name: str
    source: Path
    cause: str
    """A sentence that starts with the path."""


class Output:
    """One kind of file for each picture: FOLDER/NAME and a suffix, the usual one first."""

    def __init__(self, folder: str, *suffixes: str, optional: bool = False) -> None:
        self.folder, self.suffixes = folder, suffixes
        self.optional = optional
        """Whether a result of an earlier release is complete without it."""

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
    """Maps a picklable function over the picture's parts: in order, lazily and in parallel."""
    threads: int = 1
    """How many cores the picture has to itself."""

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
        return Path(self.file_name(kind, suffix or self.wanted[kind].suffixes[0]))

    def file_name(self, kind: str, suffix: str) -> str:
        return f"{self.draft}.{kind}{suffix}"


@dataclass(frozen=True, slots=True)
class Drafts:
    """The finished files of a task, each by its future path below the output folder."""

    paths: dict[str, str]
    checksums: dict[str, str]
    findings: Findings | None


@dataclass(frozen=True)
class Summary:
    """A file for the folder as a whole, made from some outputs of all its results."""

    needs: Mapping[str, Output]
    write: Callable[[TextIO, "Run"], None]
    wanted: bool
    """One that is not asked for is still kept up to date if the folder has it."""


@dataclass(frozen=True)
class Numbering:
    """The classes that all results of a run share. By default there are none."""

    model: bytes = b""
    """The contents of model.json."""
    names: Sequence[str] = ()
    origin: str = ""
    """A digest of what the model was learnt from, if this run's inputs took part."""
    marks: str = ""
    """A digest of the run's marks."""
    is_correction: bool = False
    """Whether these classes are meant to replace the folder's, and need no --overwrite."""

    @cached_property
    def key(self) -> str:
        return checksum_of(self.model) if self.model else ""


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
    block_bytes: float = 0
    """The working memory for a block, if the work divides a picture into blocks of its own."""
    summaries: Mapping[str, Summary] = field(default_factory=dict)
    """By file name, in the order of writing."""
    reads: Sequence[Path] = ()
    """Files and folders beside the input that the command reads: never inputs, never replaced."""
    method: int = 1
    """Goes up with each release that gives other results for the same settings."""
    request: Mapping[str, Any] = field(default_factory=dict)
    """The call, as plain JSON values, so that it can be repeated."""
