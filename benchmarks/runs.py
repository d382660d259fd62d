"""What the benchmarks share: running the command, timing, and printing Markdown tables."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

COMMAND = sys.executable, "-m", "gabor_legion"


def run(*words: object) -> str:
    """What a program prints. Its failure ends the benchmark."""
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(f"{' '.join(done.args[:8])} failed:\n{done.stderr}")
    return done.stdout


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="gabor-legion-benchmark-") as folder:
        yield Path(folder)


def run_afresh(*words: object, command: Sequence[str] = COMMAND) -> None:
    """Run the command into a new folder, where it finds no results to keep."""
    with scratch() as out:
        run(*command, *words, "-o", out)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(*works: Callable[[], object], rounds: int) -> list[float]:
    """The best wall time of each. They take turns, so a busy spell hits all alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [min(each) for each in zip(*times, strict=True)]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
