import subprocess
import sys
from importlib.metadata import version

import pytest
from click.testing import CliRunner

from gabor_legion.cli import COMMANDS, main
from tests.commands import COMMAND, draw


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_loads_no_numerical_library():
    modules = imported_by("--help")
    assert "click" in modules and not modules & {"numba", "scipy"}


def test_a_plain_run_does_not_import_dask(tmp_path):
    draw(tmp_path / "a.png")
    modules = imported_by("segment", tmp_path / "a.png", "-o", tmp_path / "out")
    assert "numba" in modules and not modules & {"dask", "distributed"}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example(command):
    printed = CliRunner().invoke(main, [command, "-h"]).output
    assert f"gabor-legion {command}" in printed.partition("Example")[2]


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'segment'?" in CliRunner().invoke(main, ["segmnt"]).output


def test_version():
    assert version("gabor-legion") in CliRunner().invoke(main, ["--version"]).output


@pytest.mark.parametrize(("typed", "offered"), [("seg", "segment"), ("segment --sha", "--shared")])
def test_shell_completion(typed, offered):
    shell = {
        "_GABOR_LEGION_COMPLETE": "bash_complete",
        "COMP_WORDS": f"gabor-legion {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    result = CliRunner().invoke(main, env=shell, prog_name="gabor-legion")
    assert result.output.split() == [f"plain,{offered}"]
