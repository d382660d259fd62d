"""Unsupervised texture segmentation with Gabor filters and LEGION oscillators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gabor_legion.classes.model import ClassModel as ClassModel
    from gabor_legion.config import Config as Config
    from gabor_legion.config import load_config as load_config
    from gabor_legion.errors import GaborLegionError as GaborLegionError
    from gabor_legion.gabor import GaborBank as GaborBank
    from gabor_legion.library import find_classes as find_classes
    from gabor_legion.library import learn_classes as learn_classes
    from gabor_legion.library import learn_marks as learn_marks
    from gabor_legion.library import segment as segment
    from gabor_legion.library.arguments import read_image as read_image
    from gabor_legion.library.segmentation import Segmentation as Segmentation
    from gabor_legion.outliers.tukey import tukey_fences as tukey_fences

# Public names load on first use, so that `--help` does not wait for numba.
_HOMES = {
    "ClassModel": "classes.model",
    "Config": "config",
    "GaborBank": "gabor",
    "GaborLegionError": "errors",
    "Segmentation": "library.segmentation",
    "find_classes": "library",
    "learn_classes": "library",
    "learn_marks": "library",
    "load_config": "config",
    "read_image": "library.arguments",
    "segment": "library",
    "tukey_fences": "outliers.tukey",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "legion":
        return import_module(f"{__name__}.legion")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    """A notebook completes these names."""
    return sorted({*globals(), *__all__, "legion"})
