from types import SimpleNamespace

import pytest

from gabor_legion.batch.degenerate import split_by, warnings
from gabor_legion.batch.record import Findings


def run(*findings, names=None, classes=None, **options):
    results = [
        SimpleNamespace(name=name, entry=SimpleNamespace(findings=each))
        for name, each in zip("abcde", findings, strict=False)
    ]
    settings = {"links": {"classes": classes}, **options}
    return SimpleNamespace(
        results=results, class_names=names and [*names, "unknown"], settings=settings
    )


def taught(pixels, marked=()):
    return Findings("marks", pixels, list(marked))


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        (run(taught([50, 50], [5, 5]), taught([51, 0, 49]), names=["x", "y"]), None),
        (run(taught([50, 50]), taught([49, 0, 51]), names=["x", "y"]), "Most of b is unknown"),
        (run(taught([100]), names=["x", "{y}"]), "No pixel of any image was given to {y}."),
        (run(taught([95, 5], [5, 5]), names=["x", "y"], marks=True), "marks was given to y."),
        # Whole masks leave nothing to find, and a number that nobody used is no taught class.
        (run(taught([95, 5], [95, 5]), names=["x", "y"], marks=True), None),
        (run(taught([50, 0, 50]), names=["class 1", "class 2", "class 3"], marks=True), None),
        # A result of an earlier release may hold the class.
        (run(taught([100]), None, names=["x", "y"]), None),
        (run(*[Findings("tone", [9, 1])] * 5, classes=3), "found in a, b, c and 2 more."),
        (run(Findings("tone", [9, 1]), classes=2), None),
    ],
)
def test_only_a_degenerate_result_gets_a_warning(folder, expected):
    sentences = warnings(folder)
    assert len(sentences) == bool(expected) and all(expected in each for each in sentences)


def test_mixed_readings_are_counted():
    tone, texture = Findings("tone", [1]), Findings("texture", [1])
    assert split_by(run(tone, texture, texture)) == "texture (2 images), tone (1 image)"
    assert split_by(run(taught([1]))) is None
