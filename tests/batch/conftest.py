import pytest

from tests.commands import draw, segment


@pytest.fixture(scope="session", autouse=True)
def loaded_kernels(tmp_path_factory):
    """A lone image is done in this process. Forked workers then need not load the kernels again."""
    folder = tmp_path_factory.mktemp("kernels")
    draw(folder / "examples/a.png", folder / "examples/b.png", side=128)
    for name, options in (
        ("own", ""),
        ("shared", "--shared"),
        ("taught", f"--examples {folder}/examples"),
    ):
        segment(f"{folder}/examples/a.png -o {folder}/{name} {options}")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
