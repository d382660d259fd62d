"""The package's use of threads: none inside BLAS, and its own for the parts of a large image."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

from gabor_legion.arrays.sources import Map

_lock = threading.Lock()
_calls_inside = 0
_callers_threads: dict[str, tuple[LibController, int]] = {}
"""By the path of each BLAS library, what it was set to before the first of those calls."""


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS at one thread, then restore the caller's settings. It is also a decorator.

    BLAS rounds its sums differently for each number of threads, which would move borders. On a
    busy machine its threads also spend most of their time waiting for one another. Calls may be
    nested, and may overlap in several threads.
    """
    global _calls_inside
    with _lock:
        per_thread, per_process = _blas_libraries("scipy.linalg" in sys.modules)
        for library in per_process:
            if library.filepath not in _callers_threads:
                _callers_threads[library.filepath] = library, library.num_threads
                _set_threads(library, 1)
        _calls_inside += 1
    try:
        with per_thread.limit(limits=1):
            yield
    finally:
        with _lock:
            _calls_inside -= 1
            while _callers_threads and not _calls_inside:
                _set_threads(*_callers_threads.popitem()[1])


def _set_threads(library: LibController, threads: int) -> None:
    """threadpoolctl obeys only the thread that set OpenBLAS first, and any of ours may be last."""
    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(threads)
    OpenBLASController.clear_controlling_thread()


@cache
def _blas_libraries(with_scipy: bool) -> tuple[ThreadpoolController, list[LibController]]:
    """Those with a setting for each thread, and those with one for the whole process.

    The search takes milliseconds, so it is repeated only once scipy has loaded its own BLAS.
    """
    blas = ThreadpoolController().select(user_api="blas")
    per_thread = blas.select(internal_api="mkl", threading_layer="openmp")  # Either will do.
    return per_thread, [
        one for one in blas.lib_controllers if one not in per_thread.lib_controllers
    ]


@contextmanager
def thread_map(workers: int | None = None) -> Iterator[Map]:
    """An ordered `map` that works on `workers` threads, by default one for each core.

    It works only a little ahead of its reader, so that unread results do not fill the memory.
    """
    from loky import cpu_count

    threads = workers or cpu_count()

    def ordered(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        pending: deque[Future[Any]] = deque()
        for item in items:
            pending.append(pool.submit(one_blas_thread()(function), item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    pool = ThreadPoolExecutor(threads)
    try:
        yield ordered
    finally:
        pool.shutdown(cancel_futures=True)
