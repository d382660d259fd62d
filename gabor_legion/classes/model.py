"""Named classes that hold for many images."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from msgspec import structs

from gabor_legion.classes.marks.fit import Taught
from gabor_legion.classes.patches import Patch, fullest
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.config import BankConfig, Config, TextonsConfig
from gabor_legion.errors import UsageError
from gabor_legion.features.normalisation import Normalisation

UNKNOWN = "unknown"


@dataclass(frozen=True, eq=False, repr=False)
class ClassModel:
    """Class k is `names[k - 1]`, and the number after the last stands for the unknown.

    The classes are Gaussian models of textures, or are taught to a perceptron. Where marks have
    corrected a model of textures, it has both.
    """

    names: list[str]
    normalisation: Normalisation
    bank: BankConfig
    textons: TextonsConfig
    by: str = "marks"
    """What the classes go by: "tone", "texture", "tone and texture" or "marks"."""
    textures: TextureStatistics | None = None
    numbers: list[int] = field(default_factory=list)
    """The class of each of the textures."""
    taught: Taught | None = None
    corrected: list[int] = field(default_factory=list)
    """The marked classes. Where one of them is taught, it overrules the textures."""
    patches: list[Patch] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    """The fingerprints of the images that the classes were found in. Nothing there is unknown."""

    def __repr__(self) -> str:
        return f"ClassModel({self.names})"

    @property
    def smoothing(self) -> float:
        """The widest radius of smoothing, in pixels, that its classes survive."""
        return self.taught.smoothing if self.taught else np.inf

    def adjust(self, config: Config) -> Config:
        """The settings under which an image's features can be compared with the classes."""
        return structs.replace(config.with_classes(None), bank=self.bank, textons=self.textons)

    def renamed(self, names: Sequence[str]) -> Self:
        """With a new name for each class. Classes that get the same name become one."""
        if len(names) != len(self.names):
            raise UsageError(f"there are {len(names)} names for {len(self.names)} classes.")
        check_names(names)
        distinct = list(dict.fromkeys(names))
        new = np.array([0, *(distinct.index(name) + 1 for name in names)], np.int32)
        taught = self.taught and replace(
            self.taught, numbers=new[self.taught.numbers], row_numbers=new[self.taught.row_numbers]
        )
        return replace(
            self,
            names=distinct,
            numbers=new[self.numbers].tolist(),
            taught=taught,
            corrected=sorted({*new[self.corrected].tolist()}),
            patches=fullest(each._replace(number=int(new[each.number])) for each in self.patches),
        )

    def to_json(self) -> bytes:
        from gabor_legion.classes.model_file import encode

        return encode(self)

    @staticmethod
    def from_json(encoded: bytes | str) -> "ClassModel":
        from gabor_legion.classes.model_file import decode

        return decode(encoded)


def overrule(found: np.ndarray, taught: np.ndarray, corrected: list[int]) -> None:
    """Put the taught class in place of the found one. A pixel moves only to a marked class."""
    np.copyto(found, taught, where=np.isin(taught, corrected))


def require_classes(config: Config) -> None:
    if config.links.method != "adaptive":
        raise UsageError("a model needs links.method adaptive: the angle link has no classes.")


def check_names(names: Sequence[str]) -> None:
    if any(name.strip().casefold() in ("", UNKNOWN) for name in names):
        raise UsageError(
            f"a class cannot be called {UNKNOWN!r}, which stands for what is unlike every class,"
            " and its name cannot be empty. Choose another name."
        )
