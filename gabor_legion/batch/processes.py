"""Worker processes on this machine.

The standard pool fails every task when one worker dies, and cannot say which task killed it.
Here each worker has a pipe of its own, so a death costs one task and one new process.
"""

import ctypes
import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from queue import SimpleQueue
from types import SimpleNamespace
from typing import Any

from gabor_legion.batch.executor import WorkerLostError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class _Worker:
    def __init__(self, method: str) -> None:
        context: Any = multiprocessing.get_context(method)
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,), daemon=True)
        self.process.start()
        far_end.close()

    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        try:
            self.pipe.send((function, argument))
            while isinstance(answer := self.pipe.recv(), logging.LogRecord):
                logging.getLogger(answer.name).handle(answer)
        except (EOFError, OSError):
            self.process.join()
            raise WorkerLostError(_last_words(self.process.exitcode)) from None
        result, error = answer
        if error is not None:
            raise error
        return result


class LocalProcesses:
    """An `Executor` with a thread to wait on each worker."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        # Forked workers start with all that this process has loaded. Frozen objects stay shared.
        gc.freeze()
        self._workers = [
            _Worker("fork" if sys.platform == "linux" else "spawn") for _ in range(slots)
        ]
        gc.unfreeze()
        self._idle: SimpleQueue[int] = SimpleQueue()
        for slot in range(slots):
            self._idle.put(slot)
        self._threads = ThreadPoolExecutor(slots)
        self._changing = threading.Lock()
        self._closed = False

    def submit(self, function: Callable[[Any], Any], argument: Any) -> Future[Any]:
        return self._threads.submit(self._call, function, argument)

    def check(self) -> None:
        """A worker that dies is replaced, so waiting always has a point."""

    def close(self) -> None:
        with self._changing:
            self._closed = True
            for worker in self._workers:
                worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.process.join()
            worker.pipe.close()

    def _call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        slot = self._idle.get()
        try:
            with self._changing:
                if not self._closed and not self._workers[slot].process.is_alive():
                    self._workers[slot].pipe.close()
                    # Forking is not safe now that there are threads.
                    self._workers[slot] = _Worker("spawn")
            return self._workers[slot].call(function, argument)
        finally:
            self._idle.put(slot)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the main process ends its workers.
    threading.Thread(target=_follow_parent, daemon=True).start()
    _reuse_memory()
    messages: Any = SimpleNamespace(put_nowait=pipe.send)
    logging.getLogger("gabor_legion").handlers = [QueueHandler(messages)]
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_outcome(*pipe.recv()))
            gc.collect(0)  # Collections are rare otherwise, and a cycle may hold an image.


def _reuse_memory() -> None:
    """glibc returns freed arrays to the system, and fetching them again costs 5% of the time."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**27)


def _outcome(function: Callable[[Any], Any], argument: Any) -> tuple[Any, Exception | None]:
    try:
        return function(argument), None
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        return None, error


def _follow_parent() -> None:
    """After `kill -9` of the main process, do not work on."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _last_words(exit_code: int | None) -> str:
    if exit_code is None or exit_code >= 0:
        return f"its worker ended with code {exit_code}."
    hint = ", most often for lack of memory" if -exit_code == signal.SIGKILL else ""
    return f"its worker died ({signal.strsignal(-exit_code)}, signal {-exit_code}{hint})."
