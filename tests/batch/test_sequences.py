"""Random sequences of runs, edits, moves, removals and kills, against one output folder.

Each picture has stripes of its own, and a stand-in for the segmentation labels it by its own
pixels and the model. So a map tells which picture and which model it was made from, and the test
is quick. Everything else is the real batch. A kill is a child process that ends, with no clean-up,
at a random one of its changes to the disk.
"""

import os
import random
import shutil
import sys
import zlib
from collections import Counter
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tifffile
from PIL import Image

from gabor_legion.batch import Resources, Selection, classes, runner
from gabor_legion.batch import segment as segmenting
from gabor_legion.batch.outputs import write_outputs
from gabor_legion.batch.request import Request
from gabor_legion.batch.results import open_run
from gabor_legion.batch.worker import attempt
from gabor_legion.errors import GaborLegionError, UsageError
from gabor_legion.result import Regions
from tests.commands import contents, rows

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")

SIDE, KILLED = 16, 9
DONE, FAILED, REFUSED = range(3)


def stripes(number):
    return np.repeat([(number >> np.arange(SIDE) & 1).astype(np.uint8)], SIDE, axis=0)


def class_map(pixels, model):
    """The first row spells the model, and the others the picture."""
    return np.vstack([stripes(zlib.crc32(model))[:1], pixels[1:]]).astype(np.int32) + 1


def stand_in(config, model, task):
    source = task.source()
    labels = class_map(source.pixels, model)
    regions = Regions(np.arange(3), *np.ones((3, 3)))
    tiles = [(np.s_[0:SIDE, 0:SIDE], labels)]
    result = SimpleNamespace(shape=labels.shape, regions=regions, tiles=lambda: iter(tiles))
    result.by, result.doubt = "tone", 0.0
    return write_outputs(task, source, result, None)


def learn(batch, config):
    """A model that differs with the pictures that could be read."""
    sums = batch.each(lambda task: zlib.crc32(task.page.read()[0]), batch.items, "")
    encoded = str(sorted(sums.values())).encode()
    return SimpleNamespace(names=["dark", "bright"], to_json=lambda: encoded) if sums else None


def read_model(path):
    return path.read_bytes(), SimpleNamespace(names=["dark", "bright"])


@pytest.fixture(autouse=True)
def quick_batch(monkeypatch):
    def in_this_process(self, work, tasks, alone):
        return ((task, attempt(work, task)) for task in tasks)

    monkeypatch.setattr(runner.Runner, "each", in_this_process)
    monkeypatch.setattr(segmenting, "segment_image", stand_in)
    monkeypatch.setattr(classes, "read_model", read_model)
    monkeypatch.setattr(classes, "find_in_all", learn)
    monkeypatch.setattr(classes.Classes, "_warn_of_unused_settings", lambda *_: None)


def run(request, out, overwrite):
    try:
        failures = segmenting.segment_folder(request, out, Resources(), overwrite=overwrite)
    except UsageError:
        return REFUSED
    except GaborLegionError:
        return FAILED
    return FAILED if failures else DONE


def run_and_die(step, *arguments):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    steps, code = count(), 99

    def die_in_time(event, details):
        if event in ("os.rename", "os.remove") and next(steps) == step:
            os._exit(KILLED)

    try:
        sys.addaudithook(die_in_time)
        code = run(*arguments)
    finally:
        os._exit(code)


class Project:
    def __init__(self, seed):
        self.rng, self.numbers, self.root = random.Random(seed), count(1), Path("project")
        self.shared = self.rng.random() < 0.6
        self.runs, self.was_killed = 0, False
        for _ in range(3):
            self.add_or_edit()

    @property
    def out(self):
        return self.root / "out"

    def some_path(self):
        return self.root / self.rng.choice(["day1", "day2"]) / f"{self.rng.choice('abc')}.png"

    def add_or_edit(self):
        path = self.some_path()
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(stripes(next(self.numbers))).save(path)

    def damage(self):
        if (path := self.some_path()).exists():
            path.write_bytes(path.read_bytes()[: self.rng.choice([0, 50])])

    def remove(self):
        self.some_path().unlink(missing_ok=True)

    def archive(self):
        if (day := self.some_path().parent).exists():
            shutil.move(day, f"archive-{next(self.numbers)}")

    def move(self):
        self.root = Path(shutil.move(self.root, f"project-{next(self.numbers)}"))

    def results(self):
        """By name, the source and the class map of each result."""
        if not (self.out / "run.json").exists():
            return {}
        results = open_run(self.out).results
        return {
            each.name: (each.source, tifffile.imread(each.files["classes"])) for each in results
        }

    def segment(self):
        rng, model = self.rng, self.out / "model.json"
        days = [day for day in sorted(self.root.glob("day*")) if rng.random() < 0.8]
        if not days:
            return
        choice = {"shared": self.shared != (rng.random() < 0.1)}
        if model.exists() and rng.random() < 0.3:
            choice = {"model": model}
        request = Request(Selection(days), save=["classes,tables"], **choice)
        overwrite = rng.random() < 0.25
        before, files = self.results(), contents(self.out)
        if rng.random() < 0.35:
            code = run_and_die(rng.randrange(25), request, self.out, overwrite)
        else:
            code = run(request, self.out, overwrite)
        assert code in (DONE, FAILED, REFUSED, KILLED)
        self.runs += 1
        self.check_nothing_is_lost(before, days, overwrite and code != REFUSED)
        if code == DONE:
            self.check_every_input_has_its_map(days)
            self.check_tables_agree_with_maps(complete=True)
            assert run(request, self.out, False) == DONE
        elif code != KILLED:
            self.check_tables_agree_with_maps(complete=False)
        # A refused run does finish what a killed one had begun.
        if code == REFUSED and not self.was_killed:
            assert contents(self.out) == files
        self.was_killed = code == KILLED

    def check_nothing_is_lost(self, before, days, may_renumber):
        after = self.results()
        assert len({classes[0].tobytes() for _, classes in after.values()}) <= 1
        for name, (source, old) in before.items():
            if name not in after:
                assert may_renumber and all((new[0] != old[0]).any() for _, new in after.values())
            elif not np.array_equal(after[name][1], old):
                assert source.parent in [day.absolute() for day in days]
                assert np.array_equal(after[name][1][1:] - 1, np.array(Image.open(source))[1:])

    def check_every_input_has_its_map(self, days):
        model = self.out / "model.json"
        maps = dict(self.results().values())
        for path in (path for day in days for path in day.iterdir()):
            expected = class_map(
                np.array(Image.open(path)), model.read_bytes() if model.exists() else b""
            )
            assert np.array_equal(maps[path.absolute()], expected)

    def check_tables_agree_with_maps(self, complete):
        """A killed run may leave new maps without rows, until the next one ends."""
        maps = {
            name.removesuffix(".tif"): tifffile.imread(self.out / "classes" / name)
            for name in contents(self.out / "classes")
        }
        assert maps.keys() == self.results().keys()
        if not complete and not (self.out / "images.csv").exists():
            return
        areas = Counter()
        for row in rows(self.out / "regions.csv"):
            areas[row["image"], int(row["class"])] += int(row["pixels"])
        listed = [row["image"] for row in rows(self.out / "images.csv")]
        assert set(listed) == set(maps) if complete else set(listed) <= set(maps)
        assert areas == Counter((name, k) for name in listed for k in maps[name].ravel().tolist())


@pytest.mark.parametrize("seed", range(6))
def test_no_finished_result_is_lost_and_the_tables_agree_with_the_maps(seed):
    project = Project(seed)
    steps = {"segment": 10, "add_or_edit": 5, "damage": 1, "remove": 2, "archive": 1, "move": 1}
    for step in project.rng.choices(list(steps), list(steps.values()), k=40):
        getattr(project, step)()
    assert project.runs > 5


def test_a_run_that_renumbers_can_be_killed_at_any_step():
    day, out = Path("day"), Path("out")
    day.mkdir()
    request = Request(Selection([day]), shared=True, save=["classes,tables"])
    for number in 1, 2, 3:
        Image.fromarray(stripes(number)).save(day / f"{number}.png")
        run(request, Path(f"after-{number}"), False)
    states = [visible("after-2"), visible("after-3")]
    seen = []
    for step in count():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree("after-2", out)
        if run_and_die(step, request, out, False) == DONE:
            break
        # Whoever takes the lock next completes a switch that had begun.
        assert run(Request(Selection([day])), out, False) == REFUSED
        seen.append(states.index(visible(out)))
        assert run(request, out, False) == DONE and contents(out) == contents("after-3")
    assert seen == sorted(seen) and set(seen) == {0, 1}


def visible(folder):
    return {name: data for name, data in contents(folder).items() if not name.startswith(".")}
