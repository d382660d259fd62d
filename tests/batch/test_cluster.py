"""Runs on a real Dask scheduler, with two worker processes on loopback."""

import json
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks.mosaics import Mosaic
from tests.commands import contents, draw, record, segment, started, wait_for

pytest.importorskip("distributed")

# On these workers no map fits a PNG, and a doomed one dies as it finishes its second task.
MISHAPS = """
import os, signal, types
from gabor_legion.io import writing

writing.MAX_PNG_LABEL = 0
finished = []

def transition(key, start, finish, **details):
    if finish == "memory" and os.path.exists(f"doomed-{os.getpid()}"):
        finished.append(key)
        if len(finished) == 2:
            os.kill(os.getpid(), signal.SIGKILL)

def dask_setup(worker):
    worker.plugins["death"] = types.SimpleNamespace(transition=transition)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, the workers' processes and their working folder."""
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    (folder / "mishaps.py").write_text(MISHAPS)
    local = (
        f"--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file {file}"
    )
    with ExitStack() as stack:

        def dask(arguments):
            options = {"program": (sys.executable, "-m", "dask"), "cwd": folder}
            log = stack.enter_context((folder / "log").open("a"))
            return stack.enter_context(started(f"{arguments} {local}", stderr=log, **options))

        dask("scheduler --port 0")
        workers = [dask("worker --nthreads 1 --no-nanny --preload mishaps.py") for _ in range(2)]
        wait_for(lambda: (folder / "log").read_text().count("Registered to") == 2)
        yield json.loads(file.read_text())["address"], workers, folder


def on_cluster(arguments, address):
    with started(f"{arguments} --scheduler {address}") as run:
        printed = run.communicate()[1]
    assert "Traceback" not in printed, printed
    return run.returncode, printed


@pytest.mark.parametrize("classes", ["--shared", "--marks marks --save classes,tables"])
def test_one_numbering_tiles_and_failures_are_as_on_one_machine(cluster, classes):
    draw("in/a.png", "in/b.png", side=96)
    draw("in/large.png", side=(160, 800))
    Path("in/cut.png").write_bytes(Path("in/a.png").read_bytes()[:900])
    Path("marks").mkdir()
    strokes = Mosaic((160, 800), 2, seed=0).classes.astype(np.uint8)
    strokes[np.arange(160) % 20 > 0] = 0
    Image.fromarray(strokes).save("marks/large.png")
    segment(f"in -o local {classes} --tile-size 256", code=1)
    code, printed = on_cluster(f"in -o out {classes} --tile-size 256", cluster[0])
    assert code == 1 and "cut.png: damaged" in printed
    assert contents("out") == contents("local")


def test_a_workers_warning_reaches_the_user(cluster):
    draw("in/a.png")
    code, printed = on_cluster("in -o out --format png --save labels", cluster[0])
    assert code == 0 and "a: PNG cannot hold its labels" in printed


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs by process")
def test_workers_must_see_the_same_files(cluster):
    draw("in/a.png")
    code, printed = on_cluster("/proc/self/cwd/in -o out", cluster[0])
    assert code == 2 and "cannot read" in printed and "shared file system" in printed
    assert not Path("out").exists()


def test_a_worker_that_is_killed_midway_costs_only_its_tasks(cluster):
    address, workers, folder = cluster
    (folder / f"doomed-{workers[0].pid}").touch()
    draw(*(f"in/{number}.png" for number in range(20)), side=128)
    segment("in -o local --save labels")
    assert on_cluster("in -o out --save labels", address)[0] == 0
    assert workers[0].wait(60) == -signal.SIGKILL
    assert contents("out") == contents("local")
    assert {entry["outcome"] for entry in record()["inputs"].values()} == {"done"}
