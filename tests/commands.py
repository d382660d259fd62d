"""Run the command as a user does, and look at what it leaves."""

import csv
import json
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from click.testing import CliRunner
from PIL import Image

from benchmarks.mosaics import Mosaic
from gabor_legion.cli import main

COMMAND = [sys.executable, "-m", "gabor_legion"]


def segment(arguments="in -o out", code=0):
    """What `gabor-legion segment` prints, run in this process."""
    result = CliRunner().invoke(main, ["segment", *shlex.split(arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


@contextmanager
def started(arguments, program=(*COMMAND, "segment"), stderr=subprocess.PIPE, **options):
    """The same in a process of its own, which does not outlive the block."""
    words = [*program, *shlex.split(arguments)]
    with psutil.Popen(words, stderr=stderr, text=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def draw(*paths, side=64, seed=0):
    """A different mosaic at each path."""
    for number, path in enumerate(map(Path, paths), seed):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(Mosaic(side, 2, seed=number).image).save(path)


def contents(folder):
    """Every file's bytes by its path below the folder, but for the record with its times."""
    files = [path for path in Path(folder).rglob("*") if path.is_file() and path.name != "run.json"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def names(folder="out/labels"):
    return sorted(contents(folder))


def record(folder="out"):
    return json.loads(Path(folder, "run.json").read_text())


def rows(table="out/images.csv"):
    with Path(table).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
