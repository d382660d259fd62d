import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile

from gabor_legion.batch import resources
from gabor_legion.batch.resources import Resources
from gabor_legion.io.arrays import RawRaster
from gabor_legion.io.page import Page
from tests.commands import draw, names, segment, started

GIGABYTE = 2**30


def page(side):
    return Page.of(Path("a.npy"), RawRaster.packed((side, side, 1), np.dtype("u1"), 0))


def write_png_header(path, side):
    chunks = b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0), b"IDAT", b"IEND"
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def capped(arguments):
    """The exit code and the messages of a run under `ulimit -v`."""
    limits = int(1.5 * GIGABYTE), resource.RLIM_INFINITY
    with started(
        arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limits)
    ) as run:
        printed = run.communicate()[1]
    assert "Traceback" not in printed
    return run.returncode, printed


def test_images_past_a_limit_are_refused_from_their_headers_under_a_memory_cap():
    draw("in/good.png")
    write_png_header("in/vast.png", 100_000)
    write_png_header("in/wide.png", 30_000)
    write_png_header("in/heavy.png", 20_000)
    code, printed = capped("in -o out")
    assert code == 1 and names() == ["good.tif"]
    assert "vast.png: 100000 x 100000 pixels is above the limit" in printed
    assert "wide.png: 30000 x 30000 pixels would be decoded in one piece" in printed
    assert "heavy.png: 20000 x 20000 pixels need" in printed


@pytest.mark.parametrize(
    "text",
    [
        "# padding\n" * 100_000,
        "bank: " + "[" * 5000 + "]" * 5000,
        "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    ],
    ids=["long", "deep", "aliases"],
)
def test_configs_past_a_limit_are_refused_under_a_memory_cap(text):
    draw("in/a.png")
    Path("big.yaml").write_text(text)
    code, printed = capped("in -o out -c big.yaml")
    assert code == 2 and printed.startswith("Error: big.yaml")
    assert not Path("out").exists()


def test_workers_are_as_many_as_cores_images_and_memory_allow(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 64)

    def workers(count, side, **allowed):
        machine = Resources(**allowed)
        return machine.workers([machine.fit(page(side), 100)] * count)

    assert workers(1000, 512, memory=256 * GIGABYTE) == 64
    assert workers(1000, 512, memory=256 * GIGABYTE, jobs=3) == 3
    assert workers(5, 512, memory=256 * GIGABYTE) == 5
    assert (
        1 < workers(1000, 2048, memory=4 * GIGABYTE) < workers(1000, 512, memory=4 * GIGABYTE) < 20
    )
    monkeypatch.setattr(resources, "_container_limits", lambda: [GIGABYTE])
    assert workers(1000, 512) < 5


def test_cores_with_no_image_of_their_own_become_threads_as_far_as_memory_allows():
    def threads(count, **allowed):
        machine = Resources(jobs=8, **allowed)
        fits = [machine.fit(page(2048), 100)] * count
        return machine.threads(fits, machine.workers(fits), GIGABYTE // 4)

    assert [threads(count, memory=64 * GIGABYTE) for count in (1, 3, 8)] == [8, 2, 1]
    assert threads(1, memory=3 * GIGABYTE // 2) == 3


def test_tiles_come_by_themselves_for_a_large_image_or_little_memory():
    plenty, little = Resources(memory=64 * GIGABYTE), Resources(memory=GIGABYTE // 2)
    assert plenty.fit(page(2048), 100).tile_size is None
    assert plenty.fit(page(20_000), 100).tile_size
    assert little.fit(page(2048), 100).tile_size


def test_only_a_file_that_must_be_decoded_whole_is_told_to_become_tiled():
    write_png_header("a.png", 10_000)
    assert "save it as a tiled TIFF" in segment("a.png -o out --memory 600MB", code=1)
    tifffile.imwrite("a.tif", shape=(10_000, 10_000), dtype="u1")
    assert "Allow more with --memory." in segment("a.tif -o out --memory 600MB", code=1)


def test_too_little_memory_is_a_wrong_call():
    tifffile.imwrite("a.tif", np.zeros((32, 32), np.uint8))
    assert "--memory must be at least" in segment("a.tif -o out --memory 100MB", code=2)
    assert "such as 4GB" in segment("a.tif -o out --memory 4", code=2)
