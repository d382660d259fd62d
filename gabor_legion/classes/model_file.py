"""model.json. Each array is its type, its shape and its bytes in base 64, so nothing is rounded."""

import math
from dataclasses import replace
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct

from gabor_legion.classes.marks.novelty import compared_features
from gabor_legion.classes.model import UNKNOWN, ClassModel
from gabor_legion.classes.model_version_1 import migrate
from gabor_legion.classes.texture.borders import Borders
from gabor_legion.config.schema import MOST_CLASSES
from gabor_legion.errors import UsageError
from gabor_legion.features import image as feature_set
from gabor_legion.features.histograms import BINS
from gabor_legion.features.layout import Layout

VERSION = 2
_LARGEST = 1e18
"""No array of a model that was fitted holds a larger number, except in its normalisation."""


class _Array(Struct, forbid_unknown_fields=True):
    type: Literal["<f2", "<f4", "<f8", "<i4", "<i8", "|b1"]
    shape: list[int]
    data: bytes


class _Header(Struct):
    format: Literal["gabor-legion classes"]
    version: int


class _FeatureSet(Struct):
    name: str
    version: int


class _File(_Header, forbid_unknown_fields=True):
    features: _FeatureSet
    model: ClassModel


def encode(model: ClassModel) -> bytes:
    features = _FeatureSet(feature_set.NAME, feature_set.VERSION)
    file = _File("gabor-legion classes", VERSION, features, model)
    return msgspec.json.format(msgspec.json.encode(file, enc_hook=_from_array), indent=1) + b"\n"


def decode(encoded: bytes | str) -> ClassModel:
    try:
        version = msgspec.json.decode(encoded, type=_Header).version
        if version > VERSION:
            raise UsageError(f"the model is of version {version}. Upgrade gabor-legion.")
        if version == 1:
            model = migrate(encoded)
            _check(model)
            # Version 1 let two classes share a name, and let one have the unknown's.
            names = [f"{n} (taught)" if n.strip().casefold() == UNKNOWN else n for n in model.names]
            return (
                replace(model, names=names) if len({*names}) == len(names) else model.renamed(names)
            )
        file = msgspec.json.decode(encoded, type=_File, dec_hook=_to_array)
        if file.features != _FeatureSet(feature_set.NAME, feature_set.VERSION):
            raise UsageError(
                f"the model was made with the features {file.features.name!r}, version"
                f" {file.features.version}, which this release lacks. Upgrade gabor-legion."
            )
        _check(file.model)
    except (msgspec.DecodeError, ValueError, IndexError, TypeError, RecursionError) as error:
        raise UsageError(f"it is not a sound model of gabor-legion's classes: {error}") from error
    return file.model


def _from_array(array: np.ndarray) -> _Array:
    return _Array(array.dtype.str, list(array.shape), array.tobytes())  # type: ignore[arg-type]


def _to_array(_: type, fields: Any) -> np.ndarray:
    array = msgspec.convert(fields, _Array)
    values = np.frombuffer(array.data, array.type).reshape(array.shape).copy()
    if not np.isfinite(values).all():
        raise ValueError("a value is not a number")
    return values


def _check(model: ClassModel) -> None:
    """Compiled loops trust their arrays, so every shape and index is checked here."""
    normalisation, count = model.normalisation, len(model.names)
    bands, channels = len(normalisation.levels.mean), normalisation.levels.count
    _require(0 < count <= MOST_CLASSES, f"it must have 1 to {MOST_CLASSES} classes")
    _require(_positive(np.array(normalisation.levels.covariance)), "a covariance is negative")
    _require(_positive(normalisation.noise), "a covariance is negative")
    tone, contrast = normalisation.landmarks
    shapes = [(normalisation.noise, bands, bands), (normalisation.typical, 2, bands)]
    shapes += [(tone, len(tone), bands), (contrast, len(tone), 5)]
    _require(all(a.shape == tuple(shape) for a, *shape in shapes), "its levels do not fit")
    _require(bool((contrast >= 0).all()), "a contrast is negative")

    found, floats = len(model.numbers), list[tuple[Any, ...]]()
    numbers = [*model.numbers, *model.corrected, *(patch.number for patch in model.patches)]
    _require(bool(model.textures) == bool(found), "its classes are missing")
    _require(bool(found or model.taught), "its classes are missing")
    if textures := model.textures:
        layout, models = Layout.of(model.bank, model.textons, channels=channels), textures.models
        size = layout.size
        _require(textures.layout == layout, f"its settings need textons of {size} entries")
        floats += [(models.count, found), (models.mean, found, size)]
        floats += [(models.scatter, found, size, size), (textures.unevenness, found, size)]
        floats += [(textures.colours, found, BINS)]
        for stored, empty in zip(textures.borders, Borders.none(size), strict=True):
            _require(stored.shape == empty.shape, "its textures have borders")
        sizes = models.count, textures.colours.sum(axis=1)
        _require(all((each > 0).all() for each in sizes), "a class is empty")
        _require(min(textures.colours.min(), textures.unevenness.min()) >= 0, "a count is negative")
        _require(all(map(_positive, models.scatter)), "a covariance is negative")
    if taught := model.taught:
        net, size, outputs = taught.perceptron, len(taught.features), len(taught.numbers)
        hidden, compared = len(net.first_bias), len(compared_features(taught.features)[0])
        floats += [(net.first, size, hidden), (net.first_bias, hidden)]
        floats += [(net.second, hidden, outputs), (net.second_bias, outputs)]
        prototypes, limits = taught.novelty.prototypes, taught.novelty.limits
        floats += [(prototypes, len(limits), compared), (limits, len(prototypes))]
        _require(limits.min() > 0, "a limit is negative")
        _require(taught.rows.shape == (len(taught.row_numbers), size), "its samples do not fit")
        _require(outputs > 0 and 0 <= taught.smoothing < math.inf, "its marks do not fit")
        numbers += [*taught.numbers.tolist(), *taught.row_numbers.tolist()]
    _require(
        all(a.shape == tuple(shape) and a.dtype == np.float32 for a, *shape in floats),
        "the sizes of its arrays do not fit its settings",
    )
    _require(all(np.abs(a).max() < _LARGEST for a, *_ in floats), "a value is too large")
    _require(all(type(k) is int and 0 < k <= count for k in numbers), "a class has no name")


def _positive(covariance: np.ndarray) -> bool:
    """Whether no variance is negative by more than rounding."""
    values = np.linalg.eigvalsh(covariance.astype(float))
    return bool(values[0] >= -1e-3 * values[-1] - 1e-30)


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
