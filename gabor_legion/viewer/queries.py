"""What the page's requests hold, apart from edits."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from gabor_legion.arrays.sources import Window
from gabor_legion.errors import UsageError
from gabor_legion.viewer.edits import Index
from gabor_legion.viewer.pyramid import sampled_shape
from gabor_legion.viewer.session import Session

_MOST_SENT_PIXELS = 2**25


class Named(msgspec.Struct):
    image: str


class Pixel(Named):
    row: Index
    column: Index


class Levels(msgspec.Struct):
    bands: Annotated[str, Meta(pattern=r"^(\d{1,4}(,\d{1,4}){0,2})?\Z")] = ""
    black: Annotated[float, Meta(ge=-1, le=2)] = 0
    white: Annotated[float, Meta(ge=-1, le=2)] = 1

    def arguments(self) -> tuple[list[int], float, float]:
        return [int(band) for band in self.bands.split(",") if band], self.black, self.white


class Part(Named):
    """Every step-th pixel of a window."""

    top: Index
    left: Index
    bottom: Index
    right: Index
    step: Annotated[int, Meta(ge=1, le=2**32)] = 1

    def window(self, session: Session) -> Window:
        window = session.folder.image(self.image).window(
            self.top, self.left, self.bottom, self.right
        )
        if self.step.bit_count() > 1 or self.top % self.step or self.left % self.step:
            raise UsageError("The step must be a power of two, and the corner a multiple of it.")
        if np.prod(sampled_shape(window, self.step)) > _MOST_SENT_PIXELS:
            raise UsageError("That is too many pixels at once. Take a larger step.")
        return window


class Chosen(msgspec.Struct):
    row: int = -1
    column: int = -1


class Reach(Pixel):
    reach: Annotated[int, Meta(ge=1, le=512)]


class Count(msgspec.Struct):
    count: Annotated[int, Meta(ge=1, le=10_000)]


class Answer(Pixel):
    truth: str
