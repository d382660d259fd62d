import csv
import io

import numpy as np
import pytest

from gabor_legion.io.measurements import write_images, write_regions
from tests.label_maps import measure

HALVES = np.repeat([[1, 1, 1, 2]], 2, axis=0)


def table(write, images, class_names=None):
    stream = io.StringIO(newline="")
    write(stream, iter(images), class_names)
    stream.seek(0)
    return list(csv.DictReader(stream))


def test_regions_carry_their_image_class_and_unit():
    image = measure(HALVES, name="a/b", pixel_size=(0.1, 0.1), unit="µm")
    first, second = table(write_regions, [image], ["ferrite", "pearlite"])
    assert (first["image"], first["area"], first["unit"]) == ("a/b", "0.06", "µm")
    assert (second["label"], second["class_name"], second["box_x"]) == ("2", "pearlite", "0.3")


def test_every_image_has_a_share_of_every_class():
    flat = measure(np.ones((2, 2), int), summary={"contrast": 0.0})
    images = [flat, measure(HALVES, summary={"contrast": 0.1, "sharpness": 0.5})]
    rows = table(write_images, images)
    assert [(row["share_1"], row["share_2"]) for row in rows] == [("1", "0"), ("0.75", "0.25")]
    assert [row["sharpness"] for row in rows] == ["", "0.5"]
    named = table(write_images, images, ["class 1", "b", "unknown"])[1]
    assert [named[f"share_{name}"] for name in ("1", "b", "unknown")] == ["0.75", "0.25", "0"]


@pytest.mark.parametrize("write", [write_regions, write_images])
def test_names_stay_text(write):
    names = ["=1+1", "@SUM(A1)", "-2", " +3", 'a,"b"\nc']
    rows = table(write, [measure(np.ones((2, 2), int), name=name) for name in names])
    assert [row["image"] for row in rows] == ["'=1+1", "'@SUM(A1)", "'-2", "' +3", 'a,"b"\nc']
