"""Whatever stops a batch, nothing is lost."""

import os
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest
import tifffile
from PIL import Image

from gabor_legion.batch import segment as segmenting
from gabor_legion.batch.runner import Runner
from gabor_legion.batch.segment import segment_image
from gabor_legion.batch.worker import attempt
from tests.commands import contents, draw, names, record, segment, started, wait_for

COUNT = 16


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """A folder of inputs, and the outputs of a run that nothing stopped."""
    folder = tmp_path_factory.mktemp("unbroken")
    draw(*(folder / f"in/{number:02}.png" for number in range(COUNT)), side=128)
    segment(f"{folder}/in -o {folder}/out")
    return folder / "in", contents(folder / "out")


def after(mishap, name, config, model, task):
    findings = yield from segment_image(config, model, task)
    if task.name == name:
        mishap(task)
    return findings


@pytest.fixture
def arrange(monkeypatch):
    """Let something befall the worker that has the picture of this name."""
    return lambda *what: monkeypatch.setattr(segmenting, "segment_image", partial(after, *what))


def die(task):
    os.kill(os.getpid(), signal.SIGKILL)


def die_once(task):
    if not Path("died").exists():
        Path("died").touch()
        die(task)


def divide_by_zero(task):
    return 1 / 0


def fill_the_disk(task):
    Path("/dev/full").write_text("more")


def test_bad_files_are_named_and_the_rest_finish():
    draw("in/1-good.png", "in/3-cut.png", "in/6-good.png")
    Image.new("L", (64, 64), 90).save("in/2-flat.png")
    Path("in/3-cut.png").write_bytes(Path("in/3-cut.png").read_bytes()[:900])
    Path("in/4-empty.tif").touch()
    Path("in/5-link.png").symlink_to("nowhere")
    printed = segment(code=1)
    assert "3-cut.png: damaged or cut short" in printed
    assert "4-empty.tif: the file is empty" in printed
    assert "5-link.png: No such file" in printed
    assert "3 done, 0 kept, 3 failed" in printed
    assert names() == ["1-good.tif", "2-flat.tif", "6-good.tif"]
    assert (tifffile.imread("out/labels/2-flat.tif") == 1).all()
    assert "3-cut" in Path("out/report.html").read_text()
    assert "0 done, 3 kept, 3 failed" in segment(code=1)


@pytest.mark.parametrize(
    ("mishap", "cause"), [(die, "its worker died (SIGKILL"), (divide_by_zero, "ZeroDivisionError")]
)
def test_a_file_that_ends_its_worker_costs_no_other(arrange, mishap, cause):
    draw("in/a.png", "in/b.png", "in/c.png")
    arrange(mishap, "a")
    printed = segment("in -o out --save labels", code=1)
    assert f"a.png: {cause}" in printed and "Traceback" not in printed
    assert names() == ["b.tif", "c.tif"]
    assert cause in record()["inputs"]["a"]["cause"]


def test_a_worker_that_is_killed_from_outside_costs_nothing(unbroken, arrange):
    inputs, expected = unbroken
    arrange(die_once, "03")
    assert "Trying its images again" in segment(f"{inputs} -o out")
    assert contents("out") == expected


def test_a_finished_task_that_is_run_again_does_not_spoil_its_result(unbroken, monkeypatch):
    """Dask does so when the worker that holds the result dies, even if it was fetched."""

    def half_written(config, model, task):
        task.path("labels").write_bytes(b"II*")

    def twice(self, work, tasks, alone):
        for task in tasks:
            outcome = attempt(work, task)
            attempt(partial(work.func, partial(half_written, *work.args[0].args)), task)
            yield task, outcome

    monkeypatch.setattr(Runner, "each", twice)
    segment(f"{unbroken[0]}/00.png -o out --save labels")
    assert Path("out/labels/00.tif").read_bytes() == unbroken[1]["labels/00.tif"]


def finishes_the_rest(inputs, expected):
    there = {name: data for name, data in contents("out").items() if not name.startswith(".")}
    assert there.items() < expected.items()
    done = len(names("out/previews"))
    assert 0 < done < COUNT
    assert f"{COUNT - done} done, {done} kept, 0 failed" in segment(f"{inputs} -o out")
    assert contents("out") == expected


def test_ctrl_c_stops_quietly(unbroken):
    # A suite that runs in the background of a script has Ctrl-C ignored, and would hand that on.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    words = f"{unbroken[0]} -o out -j 1 -q"
    with started(words, start_new_session=True, preexec_fn=listening) as run:
        wait_for(Path("out/previews/01.jpg").exists)
        os.killpg(run.pid, signal.SIGINT)
        assert run.communicate()[1].strip() == "Interrupted. The same command finishes the rest."
        assert run.returncode == 130
    finishes_the_rest(*unbroken)


def test_kill_9_leaves_no_worker_and_no_broken_file(unbroken):
    with started(f"{unbroken[0]} -o out -j 2") as run:
        wait_for(Path("out/previews/01.jpg").exists)
        workers = run.children()
        run.kill()
        run.communicate()  # The pipe ends when the last worker does.
    assert len(workers) == 2
    with Path("out/.gabor-legion/run.jsonl").open("a") as journal:
        journal.write('["inputs", "cut sh')
    finishes_the_rest(*unbroken)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
def test_a_full_disk_stops_the_run(unbroken, arrange, monkeypatch):
    arrange(fill_the_disk, "05")
    assert "no space left on the disk of out" in segment(f"{unbroken[0]} -o out -j 1", code=1)
    monkeypatch.setattr(segmenting, "segment_image", segment_image)
    finishes_the_rest(*unbroken)


def test_two_runs_do_not_share_a_folder(unbroken, monkeypatch):
    monkeypatch.setattr("gabor_legion.batch.folder._LOCK_PATIENCE", 0.1)
    with started(f"{unbroken[0]} -o out -j 1") as run:
        wait_for(Path("out/config.yaml").exists)
        run.suspend()
        assert "another run is writing" in segment(f"{unbroken[0]} -o out", code=2)


def test_memory_does_not_grow_with_the_number_of_images():
    draw("one.png", side=256)
    Path("in").mkdir()
    for number in range(60):
        shutil.copy("one.png", f"in/{number:02}.png")
    used = []
    with started("in -o out -j 1") as run:
        for name in "10", "50":
            wait_for(Path(f"out/labels/{name}.tif").exists)
            peaks = (
                Path(f"/proc/{each.pid}/status").read_text() for each in (run, *run.children())
            )
            used.append(sum(int(text.split("VmHWM:")[1].split()[0]) for text in peaks))
    assert used[1] - used[0] < 40 * 64  # In kilobytes: less than the forty images' own pixels.
