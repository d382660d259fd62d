import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401 (it brings a second BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from gabor_legion.arrays.threads import one_blas_thread, thread_map


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def three_threads():
    with threadpool_limits(3, "blas"):
        yield


def test_the_callers_threads_come_back_after_nested_calls_and_errors():
    @one_blas_thread()
    def fail():
        raise ValueError(blas_threads())

    with one_blas_thread():
        with pytest.raises(ValueError, match=r"\{1}"):
            fail()
        assert blas_threads() == {1}
    assert blas_threads() == {3}


def test_the_limit_holds_until_the_last_thread_leaves():
    inside, first_left = threading.Event(), threading.Event()

    @one_blas_thread()
    def outstay():
        inside.set()
        first_left.wait()
        return blas_threads()

    with ThreadPoolExecutor(1) as pool:
        with one_blas_thread():
            second = pool.submit(outstay)
            inside.wait()
        first_left.set()
    assert second.result() == {1}
    assert blas_threads() == {3}


def test_the_map_works_side_by_side_in_order_and_not_far_ahead():
    both, taken = threading.Barrier(2, timeout=60), []

    def square(number):
        if number < 2:
            both.wait()
        return number**2

    with thread_map(2) as mapped:
        squares = mapped(square, (taken.append(k) or k for k in range(50)))
        assert next(squares) == 0
        assert len(taken) < 10
        assert list(squares) == [k**2 for k in range(1, 50)]
