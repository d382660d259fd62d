"""Keep the memory of freed arrays for the next ones."""

from functools import cache

import numpy as np


@cache
def reuse_memory() -> None:
    """glibc hands freed memory back to the system, and fetching it again costs a tenth of the time.

    It keeps twice as much as the largest array that it has freed so far, of up to 32 MiB: see
    M_MMAP_THRESHOLD in mallopt(3). So one such array is freed, without ever being touched.
    """
    np.empty(31 * 2**20, np.uint8)
