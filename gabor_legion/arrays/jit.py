"""The one way in which the package compiles its inner loops.

It is `numba.njit(cache=True)`, but it starts sooner, works from a read-only install, and lets
processes share one compilation.
"""

import logging
import os
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)
_settings: Any = numba.config


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let threads run it side by side."""
    if _settings.DISABLE_JIT:
        return function
    fastmath = {"contract", "reassoc", "nsz"}
    options = {"nopython": True, "nogil": True, "error_model": "numpy", "fastmath": fastmath}
    compiled: Any = _Kernel(function, targetoptions=options)
    with suppress(OSError, RuntimeError):  # With no folder to write to, every run compiles.
        compiled._cache = _open_cache(function)
    return cast(Function, compiled)


class _Kernel(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        """Processes take turns, so the first compiles and the others load what it saved."""
        with global_compiler_lock, ExitStack() as turn:
            rtsys.initialize(self.targetctx)
            if sys.platform != "win32" and self.stats.cache_path:
                import fcntl

                with suppress(OSError):  # Some network file systems have no locks.
                    lock = Path(self.stats.cache_path, f"{self.py_func.__name__}.lock")
                    fcntl.lockf(turn.enter_context(lock.open("w")), fcntl.LOCK_EX)
            return super().compile(sig)


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first load its whole compiler, which takes as long as an image does."""
        compiled = self._load_overload(sig, target_context)
        if compiled is None:
            _explain_the_wait()
        return compiled


@cache
def _explain_the_wait() -> None:
    log.info("Compiling for this machine. This takes some seconds, and is done only once.")


def _open_cache(function: Callable[..., Any]) -> _Cache:
    """Numba tries NUMBA_CACHE_DIR, the source's folder and the user's cache; last comes /tmp."""
    with suppress(RuntimeError):
        return _Cache(function)
    usual, _settings.CACHE_DIR = _settings.CACHE_DIR, _private_temporary_folder()
    try:
        return _Cache(function)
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
