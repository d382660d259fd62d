"""Named classes that hold for many images, and the JSON in which they are saved."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct, structs

from gabor_legion.config import BankConfig, Config, TextonsConfig
from gabor_legion.config.schema import MOST_CLASSES
from gabor_legion.errors import UsageError
from gabor_legion.features.histograms import BINS
from gabor_legion.features.layout import Layout
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.models.borders import Borders
from gabor_legion.models.comparison import Comparison
from gabor_legion.models.evidence import weigh
from gabor_legion.models.gaussians import Gaussians
from gabor_legion.models.textures import Textures

VERSION = 1
_STRANGE = 2.0
"""A texture is unknown if the log-odds that it differs from the likeliest class are above this."""
_BLEMISH = 6
"""A texture smaller than this many of the least regions is too little to be called unknown."""

_Bin = Annotated[int, Meta(ge=0, lt=BINS)]
_Entry = Annotated[float, Meta(ge=-1e6, le=1e6)]
_Count = Annotated[float, Meta(gt=0, lt=1e15)]


class _Class(Struct, forbid_unknown_fields=True):
    name: str
    cells: _Count
    mean: list[_Entry]
    unevenness: list[_Entry]
    covariance: list[list[_Entry]]
    colours: Annotated[dict[_Bin, _Count], Meta(min_length=1)]


class _Header(Struct):
    format: Literal["gabor-legion classes"]
    version: int


class _File(_Header, forbid_unknown_fields=True):
    bank: BankConfig
    textons: TextonsConfig
    gauge: Normalisation
    classes: Annotated[list[_Class], Meta(min_length=1, max_length=MOST_CLASSES)]


@dataclass(frozen=True)
class ClassModel:
    """Class k is `names[k - 1]`, and the number after the last stands for an unknown texture."""

    names: list[str]
    textures: Textures
    gauge: Normalisation
    bank: BankConfig
    textons: TextonsConfig

    def adjust(self, config: Config) -> Config:
        """The settings under which an image's textons can be compared with the classes."""
        links = structs.replace(config.links, classes=None)
        return structs.replace(config, bank=self.bank, textons=self.textons, links=links)

    def recognise(self, found: Textures, least: float) -> tuple[Gaussians, np.ndarray]:
        """The known models and then the strange ones, and which of them each found class is."""
        known = len(self.textures)
        both = Textures.stack([self.textures, found.apart()])
        pairs = np.stack(np.meshgrid(range(known), range(known, len(both))), axis=2)
        evidence = weigh(Comparison.of(both, pairs.reshape(-1, 2))).reshape(-1, known)
        sizeable = found.models.count >= _BLEMISH * least
        strange = np.flatnonzero(sizeable & (evidence.min(axis=1) > _STRANGE))
        became = evidence.argmin(axis=1)
        became[strange] = known + np.arange(len(strange))
        return Gaussians.stack([self.textures.models, found.models[strange]]), became

    def to_json(self) -> bytes:
        models = self.textures.models
        covariances = models.scatter / models.count[:, None, None]
        rows = models.count, models.mean, self.textures.unevenness, covariances
        numbers = [each.astype(float).round(6).tolist() for each in rows]
        colours = [{k: n for k, n in enumerate(row) if n} for row in self.textures.colours.tolist()]
        classes = map(_Class, self.names, *numbers, colours)
        file = _File(
            "gabor-legion classes", VERSION, self.bank, self.textons, self.gauge, [*classes]
        )
        return msgspec.json.format(msgspec.json.encode(file), indent=1) + b"\n"

    @classmethod
    def from_json(cls, encoded: bytes) -> Self:
        try:
            version = msgspec.json.decode(encoded, type=_Header).version
            if version > VERSION:
                raise UsageError(f"the model is of version {version}. Upgrade gabor-legion.")
            file = msgspec.json.decode(encoded, type=_File)
            textures = _textures(file)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise UsageError(
                f"it is not a model that --shared or --examples saved: {error}"
            ) from error
        return cls(
            [each.name for each in file.classes], textures, file.gauge, file.bank, file.textons
        )


def _textures(file: _File) -> Textures:
    layout = Layout.of(file.bank, file.textons, planes=file.gauge.levels.mixture().shape[1])
    columns = zip(*(structs.astuple(each)[1:-1] for each in file.classes), strict=True)
    count, mean, unevenness, covariance = (np.array(each, np.float32) for each in columns)
    shape = len(count), layout.size
    if (mean.shape, unevenness.shape, covariance.shape) != (shape, shape, (*shape, layout.size)):
        raise ValueError(f"its settings need textons of {layout.size} entries")
    models = Gaussians(count, mean, count[:, None, None] * covariance)
    colours = np.zeros((len(count), BINS), np.float32)
    for row, each in zip(colours, file.classes, strict=True):
        row[list(each.colours)] = list(each.colours.values())
    return Textures(layout, models, unevenness, colours, Borders.none(layout.size))
