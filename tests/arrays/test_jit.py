import os
import subprocess
import sys

import pytest

PROGRAM = """
import logging
import sys
import gabor_legion.errors
from gabor_legion.arrays.jit import kernel

logging.basicConfig(level=logging.INFO)

def triangle(n):
    total = 0
    for k in range(n + 1):
        total += k
    return total

triangle.__module__ = "gabor_legion.errors"  # The wait is explained only for the package's kernels.
total = kernel(triangle)(100)
assert not any(name.startswith("scipy.linalg") for name in sys.modules)
print(total)
"""


@pytest.fixture
def start(tmp_path):
    """Runs a kernel where neither its own folder nor a home folder can take a cache."""
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()
    places = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": ""}
    environment = os.environ | places | {"TMPDIR": str(tmp_path), "NUMBA_DISABLE_JIT": "0"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = [sys.executable, tmp_path / "program.py"]
    return lambda: subprocess.Popen(command, env=environment, **pipes)


def test_a_read_only_install_compiles_once_and_says_so(start):
    printed = [start().communicate()[0] for _ in range(2)]
    assert all(text.endswith("5050\n") for text in printed)
    assert ["Compiling" in text for text in printed] == [True, False]


def test_a_temporary_folder_that_others_can_write_to_is_not_used(start, tmp_path):
    folder = tmp_path / f"gabor-legion-{os.getuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    assert start().communicate()[0].endswith("5050\n")
    assert not any(folder.iterdir())
