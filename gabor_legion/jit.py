"""The one way in which the package compiles its inner loops."""

import logging
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let threads run it side by side."""
    fastmath = {"contract", "reassoc", "nsz"}
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy", fastmath=fastmath)
    try:
        # Numba tries NUMBA_CACHE_DIR, the folder of the source, and the user's cache folder.
        compiled.enable_caching()
    except RuntimeError:
        _cache_in_temporary_folder(compiled)
    except AttributeError:  # With NUMBA_DISABLE_JIT it is a plain function.
        pass
    return cast(Function, compiled)


def _cache_in_temporary_folder(compiled: Any) -> None:
    """For a read-only install with no home folder. If this fails too, every run compiles."""
    settings: Any = numba.config
    usual = settings.CACHE_DIR
    with suppress(OSError, RuntimeError, AttributeError):
        folder = Path(tempfile.gettempdir(), f"gabor-legion-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        # The cache is code that will be run, so nobody else may be able to write there.
        status = folder.lstat()
        if status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700:
            settings.CACHE_DIR = str(folder)
            compiled.enable_caching()
    settings.CACHE_DIR = usual


class _FirstCompile(event.Listener):
    """Explains the wait. Numba sends no event for a kernel that it loads from disk."""

    told = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.told and compiling.data["dispatcher"].__module__.startswith("gabor_legion"):
            self.told = True
            log.info("Compiling for this machine. This takes some seconds, and is done only once.")

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompile())
