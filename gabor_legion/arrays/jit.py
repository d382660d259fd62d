"""The one way in which the package compiles its inner loops: `numba.njit`, with a disk cache."""

import logging
import os
import stat
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)
_settings: Any = numba.config
_njit: Any = partial(
    numba.njit, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"}
)
_SCIPY_BLAS = "scipy.linalg.cython_blas"


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let threads run it side by side.

    Numba keeps it in NUMBA_CACHE_DIR, beside the source, or in the user's cache folder. If it can
    write to none of these, a temporary folder is tried. Without that, every run compiles.
    """
    with suppress(RuntimeError):
        return _njit(function, cache=True)
    usual = _settings.CACHE_DIR
    try:
        _settings.CACHE_DIR = _private_temporary_folder()
        return _njit(function, cache=True)
    except (OSError, RuntimeError):
        return _njit(function)
    finally:
        _settings.CACHE_DIR = usual


def _private_temporary_folder() -> str:
    """The cache is code that will be run, so nobody else may be able to write there."""
    owner = 0 if sys.platform == "win32" else os.getuid()
    folder = Path(tempfile.gettempdir(), f"gabor-legion-{owner}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != owner or status.st_mode != stat.S_IFDIR | 0o700:
        raise PermissionError(folder)
    return str(folder)


def _start_numba_without_scipy() -> None:
    """Keep numba from importing scipy.linalg, which would add a tenth to a small image's run.

    Numba does so before its first kernel, only to choose a way for `np.convolve`. The module is
    hidden for that moment, unless another thread could be about to import it.
    """
    if _SCIPY_BLAS not in sys.modules and threading.active_count() == 1:
        sys.modules[_SCIPY_BLAS] = None  # type: ignore[assignment]
        try:
            kernel(lambda: None)()
        finally:
            del sys.modules[_SCIPY_BLAS]


class _CompileListener(event.Listener):
    """Numba calls this when it finds nothing in its cache, for the caller's functions too."""

    def on_start(self, compiling: event.Event) -> None:
        if str(compiling.data["dispatcher"].py_func.__module__).startswith("gabor_legion."):
            _explain_the_wait()

    def on_end(self, compiling: event.Event) -> None:
        pass


@cache
def _explain_the_wait() -> None:
    log.info("Compiling for this machine. This takes some seconds, once for each kind of work.")


_start_numba_without_scipy()
event.register("numba:compile", _CompileListener())
