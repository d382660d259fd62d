"""The manual's commands and examples run and give right results, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from gabor_legion.cli import main
from tests.commands import rows

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TRUE_SHARES = {
    "README.md": {"out/rock": {"1": 0.540, "2": 0.309, "3": 0.094, "4": 0.057}},
    "marks.md": {"out/taught": {"matrix": 0.63, "grain": 0.25, "ore": 0.06, "pore": 0.07}},
    "classes.md": {
        "out/named": {"brick": 0.5, "grass": 0.5},
        "out/merged": {"wall": 0.5, "ground": 0.5},
    },
}
"""For each page, the folders that its examples make and the true shares of their images."""


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run_in_shell(code):
    """Plain commands run in this process, since starting one takes longer than most examples."""
    lines = [shlex.split(line, comments=True) for line in code.splitlines()]
    if all(words[0] == "gabor-legion" for words in lines):
        for words in lines:
            result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
            assert result.exit_code == 0, code + result.output
    else:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        subprocess.run(["sh", "-ec", code], env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run_and_find_the_true_shares(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_images", tmp_path / "sample_images")
    monkeypatch.chdir(tmp_path)
    for language, code in examples(page):
        if language == "sh":
            run_in_shell(code)
        else:
            exec(code, {})
    for out, shares in TRUE_SHARES.get(page.name, {}).items():
        table = rows(f"{out}/images.csv")
        found = {k: sum(float(row[f"share_{k}"]) for row in table) / len(table) for k in shares}
        assert found == pytest.approx(shares, abs=0.03)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
