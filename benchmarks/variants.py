"""The method with one part taken out, or with one hand-set constant halved or doubled."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.scipy_ward import scipy_ward
from gabor_legion.arrays.grids import enlarge
from gabor_legion.classes import reading
from gabor_legion.classes.marks.perceptron import Training
from gabor_legion.classes.texture.settings import Settings


class Variant(NamedTuple):
    stage: str
    name: str
    target: str
    """A name below the package, or a field of a class of settings."""
    stand_in: object

    @contextmanager
    def applied(self) -> Iterator[None]:
        path, _, name = f"gabor_legion.{self.target}".rpartition(".")
        owner = resolve_name(path)
        with ExitStack() as patches:
            if name in getattr(owner, "_fields", ()):
                defaults = tuple((owner._field_defaults | {name: self.stand_in}).values())
                patches.enter_context(patch.object(owner.__new__, "__defaults__", defaults))
            else:
                for each in [owner, *_importers(owner, name)] if name.isupper() else [owner]:
                    patches.enter_context(patch.object(each, name, self.stand_in))
            yield


def _importers(owner: object, name: str) -> list[object]:
    """The package's other modules that have imported a public constant."""
    modules = [each for key, each in sys.modules.items() if key.startswith("gabor_legion.")]
    same = [each for each in modules if vars(each).get(name) is getattr(owner, name)]
    return [] if name.startswith("_") else same


def _always(value: object) -> Callable[..., object]:
    return lambda *_, **__: value


def _unchanged(first: object, *_: object, **__: object) -> object:
    return first


def _textures_only(features, map):
    return reading.by_texture(features, map, flats=True)


def _the_seeds(textons, seeds, settings):
    return seeds


def _whole_cells(fine, cells, settings, step, least):
    return enlarge(cells.astype(np.int16), step)


def _own_pixels(slope, *_):
    return np.arange(slope.size).reshape(slope.shape)


def _even_weights(marked, classes, names, allowed):
    return allowed.astype(np.float32)


PARTS = {
    "levels": {
        "hot pixels kept": ("features.levels._tame", _always(None)),
        "no logarithm of radar power": ("features.levels._log_floor", _always(None)),
        "the scale fixed at 1": ("features.scale.found_scale", _always(1.0)),
    },
    "reading": {
        "always by texture": ("pipeline.fit", _textures_only),
        "always by tone": ("pipeline.fit", reading.by_tone),
        "both readings always tried": ("classes.reading.CLEAR", np.inf),
        "no flat phases in textures": ("classes.reading.find_flat_phases", _always(None)),
        "small regions kept": ("classes.predict.remove_small_regions", _always(None)),
    },
    "texture": {
        "seeds by scipy's Ward": ("classes.texture.seeds._ward", scipy_ward),
        "no opening round": ("classes.texture.clustering._opening_round", _the_seeds),
        "no labelling between merges": ("classes.texture.clustering.ROUND_SHARE", 0),
        "borders left on the cells": ("classes.texture.predict.refine_borders", _whole_cells),
    },
    "tone": {
        "no smoothing within edges": ("features.tone.smooth_within_edges", _unchanged),
        "rims keep their own tone": ("features.tone.plateaus", _own_pixels),
        "classes of rims kept": ("classes.tone.fit._rims", _always([])),
        "twins in tone kept": ("classes.tone.fit._TWIN_GAP", 0),
        "no relief": ("classes.tone.fit._RELIEF_WEIGHT", 0),
        "no roughness": ("classes.tone.fit._ROUGHNESS_WEIGHT", 0),
        "no allowance for drift": ("classes.tone.fit._drift_whitener", _always(np.eye(3))),
    },
    "shared": {
        "textures also matched and taught": ("classes.folder._merged_textures", _always(None)),
        "exposures not matched": ("features.exposure.Matcher._starts", _always(())),
    },
    "marks": {
        "exposures not matched": ("features.exposure.Matcher._starts", _always(())),
        "no self-training": ("classes.marks.perceptron.Training.supervised", 1),
        "no shifts between images": ("classes.marks.perceptron.Training.shifts", (0, 0)),
        "all features weigh alike": ("classes.marks.fit.relevance", _even_weights),
        "flat phases like any class": ("classes.marks.fit.are_flat_phases", _always(False)),
        "no sharpened borders": ("classes.marks.predict.sharp_borders", lambda _, classes: classes),
        "no smoothing": ("classes.marks.fit._smoothing", _always(0.0)),
        "no textons for the borders": ("classes.marks.predict._WIDE", np.inf),
    },
}
"""By stage. The fitted weights stay as they are, though they were fitted with every part."""

MODULES = {
    "levels": ["features.levels", "features.normalisation", "features.scale"],
    "reading": ["classes.reading", "classes.merging", "classes.predict", "features.flat_phases"],
    "texture": [
        "features.textons",
        *(f"classes.texture.{each}" for each in ("seeds", "clustering", "mean_field", "pairs")),
        *(f"classes.texture.{each}" for each in ("refinement", "settings")),
    ],
    "tone": ["features.tone", "classes.tone.fit", "classes.tone.statistics"],
    "shared": [
        "features.exposure",
        "classes.folder",
        "classes.matching",
        "classes.texture.recognition",
    ],
    "marks": [
        "features.context",
        *(f"classes.marks.{each}" for each in ("sample", "relevance", "fit")),
        *(f"classes.marks.{each}" for each in ("predict", "borders", "novelty")),
    ],
}
SETTINGS = {"texture": Settings, "marks": Training}


def parts() -> Iterator[Variant]:
    for stage, own in PARTS.items():
        yield from (Variant(stage, name, *change) for name, change in own.items())


def constants() -> Iterator[Variant]:
    for stage, modules in MODULES.items():
        values = {f"{each}.{name}": value for each in modules for name, value in _numbers(each)}
        if settings := SETTINGS.get(stage):
            path = f"{settings.__module__.removeprefix('gabor_legion.')}.{settings.__name__}"
            values |= {f"{path}.{name}": each for name, each in settings._field_defaults.items()}
        for target, value in values.items():
            if type(value) in (int, float) and value:
                for new in type(value)(value / 2), 2 * value:
                    yield Variant(stage, f"`{target}` {new:g} for {value:g}", target, new)


def _numbers(name: str) -> list[tuple[str, object]]:
    """A module's own constants, but for those that compiled loops hold and no patch can reach."""
    module = resolve_name(f"gabor_legion.{name}")
    assigned, compiled = [], set()
    for statement in ast.parse(inspect.getsource(module)).body:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        if isinstance(statement, ast.Assign):
            assigned += [node.id for node in names if isinstance(node.ctx, ast.Store)]
        elif any(node.id == "kernel" for node in names):
            compiled |= {node.id for node in names}
    return [(each, vars(module)[each]) for each in assigned if each not in compiled]
