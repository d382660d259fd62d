"""How many workers and what size of tile fit the cores and the memory."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil

from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.page import Page

MEGABYTE = 2**20
PROCESS_BYTES = 200 * MEGABYTE
"""A process with its libraries and compiled kernels, before it holds an image."""
MAX_WHOLE_PIXELS = 4096**2
TILE_SIZES = (2048, 1024, 512, 256)

_SHARE_OF_FREE_MEMORY = 0.75
_LIBRARY_ADDRESSES = 700 * MEGABYTE  # What the libraries count against `ulimit -v`.
_HALO = 128  # A generous allowance for what a tile reads beyond each edge.
_KEPT_PER_PIXEL = 3  # What the main process keeps for a whole tiled image, in bytes.
_WRITING_PER_PIXEL = 30  # And what it needs for the tile whose outputs it writes.
_DECODING_COPIES = 3


@dataclass(frozen=True, slots=True)
class Fit:
    """How a page is to be cut, and the bytes that this takes."""

    tile_size: int | None
    in_worker: float
    in_main: float = 0


@dataclass(frozen=True)
class Resources:
    """What the user allows a run. None leaves the choice to the machine."""

    jobs: int | None = None
    memory: int | None = None
    tile_size: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        least = 2 * PROCESS_BYTES + 50 * MEGABYTE
        if self.memory is not None and self.memory < least:
            raise UsageError(f"--memory must be at least {least // MEGABYTE}MB.")

    @cached_property
    def budget(self) -> float:
        """Bytes for the whole run."""
        free = min([psutil.virtual_memory().available, *_container_limits()])
        return self.memory or max(_SHARE_OF_FREE_MEMORY * free, 2.25 * PROCESS_BYTES)

    @cached_property
    def cores(self) -> int:
        """By default, those that this process may use, within a container's quota."""
        from loky import cpu_count

        return self.jobs or cpu_count()

    def fit(self, page: Page, bytes_per_pixel: float | None, block_bytes: float = 0) -> Fit:
        """One piece if that fits, else the largest tile that does.

        The number of workers plays no part, so that it cannot change a result. Work that states
        no `bytes_per_pixel` reads small windows of its own choosing. Work that states
        `block_bytes` hands the workers blocks that take so much, whatever the size of the tiles.
        """
        room = min(self.budget - 2 * PROCESS_BYTES, _address_room())
        pixels = math.prod(page.shape)
        decoding = math.prod(page.raster.chunk) * page.bytes_per_pixel * _DECODING_COPIES
        if bytes_per_pixel is None:
            choices = [Fit(None, decoding)]
        else:
            cost = bytes_per_pixel + page.bytes_per_pixel
            choices = [
                Fit(
                    side,
                    max(decoding, min(block_bytes, cost * pixels) or cost * _piece(page, side)),
                    pixels * _KEPT_PER_PIXEL + side**2 * _WRITING_PER_PIXEL,
                )
                for side in ([self.tile_size] if self.tile_size else TILE_SIZES)
                if side < max(page.shape)
            ]
            if not choices or (self.tile_size is None and pixels <= MAX_WHOLE_PIXELS):
                choices.insert(0, Fit(None, max(decoding, cost * pixels)))
        for choice in choices:
            if choice.in_worker + choice.in_main <= room:
                return choice
        need = min(choice.in_worker + choice.in_main for choice in choices) + 2 * PROCESS_BYTES
        remedy = ", or lower --tile-size" if self.tile_size else ""
        if decoding >= min(choice.in_worker for choice in choices):
            remedy = ", or save it as a tiled TIFF"
        raise InputError(
            f"{page.path}: {page.shape[1]} x {page.shape[0]} pixels need {need / MEGABYTE:,.0f} MB"
            f" of memory, and the run has {(max(room, 0) + 2 * PROCESS_BYTES) / MEGABYTE:,.0f} MB."
            f" Allow more with --memory{remedy}."
        )

    def workers(self, fits: list[Fit]) -> int:
        """As many as there are cores and pieces, and as can work on the largest piece at once."""
        spare = self.budget - PROCESS_BYTES - max(fit.in_main for fit in fits)
        affordable = int(spare // (PROCESS_BYTES + max(fit.in_worker for fit in fits)))
        limits = [self.cores, affordable]
        if not any(fit.tile_size for fit in fits):
            limits.append(len(fits))
        return max(1, min(limits))

    def threads(self, fits: list[Fit], workers: int, block_bytes: float) -> int:
        """For each worker: its share of the cores, as far as each has memory for a block."""
        if self.scheduler:
            return 1
        spare = (self.budget - PROCESS_BYTES) / workers - PROCESS_BYTES
        spare = min(spare, _address_room()) - max(fit.in_worker for fit in fits)
        affordable = 1 + int(spare // block_bytes) if block_bytes else self.cores
        return max(1, min(self.cores // workers, affordable))


def _piece(page: Page, side: int) -> int:
    return math.prod(min(length, side + 2 * _HALO) for length in page.shape)


def _container_limits() -> Iterator[int]:
    """The memory limits of this process's control groups, as Docker and Slurm set them."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                file = "memory.limit_in_bytes" if controllers else "memory.max"
                for folder in (Path(group), *Path(group).parents):
                    with suppress(OSError, ValueError):  # No limit is written as "max".
                        yield int(Path(f"/sys/fs/cgroup/{controllers}/{folder}/{file}").read_text())


def _address_room() -> float:
    """What `ulimit -v` leaves to each process."""
    if sys.platform == "win32":
        return math.inf
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit == resource.RLIM_INFINITY:
        return math.inf
    return max(limit - _LIBRARY_ADDRESSES, 50 * MEGABYTE)
