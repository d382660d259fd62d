import shutil

import pytest
from PIL import Image

from tests.commands import segment
from tests.viewing import picture, serving


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Two images, with a run of shared classes and one of each image's own."""
    root = tmp_path_factory.mktemp("made")
    (root / "in").mkdir()
    for seed, name in enumerate("ab"):
        Image.fromarray(picture(seed)).save(root / "in" / f"{name}.png")
    segment(f"{root}/in -o {root}/out --shared --classes 2 -j 1")
    segment(f"{root}/in -o {root}/own --classes 2 -j 1")
    # Once it has moved, each copy finds its sources beside it, and not in the first place.
    return root.rename(root.with_name("finished"))


@pytest.fixture
def project(finished, tmp_path, monkeypatch):
    """The working folder is a copy of it."""
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "project"))


@pytest.fixture
def viewer(project):
    with serving("out") as client:
        yield client
