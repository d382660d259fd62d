"""Worker processes on this machine."""

import gc
import logging
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Lock
from typing import Any

import loky


class LocalProcesses:
    """An `Executor` on loky's pool. A worker's death breaks the pool, which is then replaced."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._pool: loky.ProcessPoolExecutor | None = None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        if self._pool is not None:
            with suppress(BrokenExecutor):
                return self._pool.submit(function, *arguments)
            self._pool.shutdown()
        # A forked worker starts at once, with all that is loaded here. Threads make it unsafe.
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        context = multiprocessing.get_context("fork") if can_fork else loky.backend.get_context()
        level = logging.getLogger("gabor_legion").getEffectiveLevel()
        self._pool = loky.ProcessPoolExecutor(
            self.slots,
            context=context,
            initializer=_prepare,
            initargs=(*self._lifeline, level, context.Lock()),
        )
        gc.freeze()  # The workers then leave these objects alone, and share their memory.
        try:
            return self._pool.submit(function, *arguments)
        finally:
            gc.unfreeze()

    def check(self) -> None:
        """A pool that breaks is replaced, so waiting always has a point."""

    def last_words(self, error: BrokenExecutor) -> str:
        ending = re.search(r"\{(\w+)\((-?\d+)\)", str(error))
        if ending is None:
            return "its worker died."
        hint = ", most often for lack of memory" if ending[1] == "SIGKILL" else ""
        return f"its worker died ({ending[1]}, code {ending[2]}{hint})."

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
        for end in self._lifeline:
            end.close()


def _prepare(lifeline: Connection, parents_end: Connection, level: int, first_word: Lock) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the main process ends its workers.
    parents_end.close()
    threading.Thread(target=_follow_parent, args=(lifeline,), daemon=True).start()
    # loky needs a real file there, which a caller's stand-in for standard error may not be.
    sys.stderr = sys.__stderr__
    # Warnings travel back with each result. A note, as of compiling, is of use only at once.
    # All workers would give the same one, so only the first does.
    notes = logging.StreamHandler()
    notes.addFilter(lambda record: record.levelno < logging.WARNING)
    notes.addFilter(lambda record: record.levelno < logging.INFO or first_word.acquire(False))
    log = logging.getLogger("gabor_legion")
    log.handlers, log.propagate = [notes], False
    log.setLevel(level)


def _follow_parent(lifeline: Connection) -> None:
    """Do not work on once the main process has been killed."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)
