import csv
import io

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from gabor_legion.io.tables.results import write_images, write_regions
from tests.label_maps import blobs, measure, regions_of

HALVES = np.repeat([[1, 1, 1, 2]], 2, axis=0)


def table(write, images, class_names=None):
    stream = io.StringIO(newline="")
    write(stream, images, class_names)
    return list(csv.DictReader(io.StringIO(stream.getvalue().removeprefix("\ufeff"), newline="")))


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


def test_new_columns_follow_those_of_the_first_release():
    grey, colour = (measure(HALVES, pixels=np.ones((2, 4, n)) * range(n)) for n in (1, 3))
    rows = table(write_regions, [grey, colour])
    assert ",".join(rows[0]) == (
        "image,label,class,class_name,pixels,area,centroid_x,centroid_y,box_x,box_y,box_width,"
        "box_height,perimeter,orientation,wavelength,confidence,unit,"
        "equivalent_diameter,touches_edge,mean_1,mean_2,mean_3"
    )
    assert [row["mean_3"] for row in rows] == ["", "", "2", "2"]
    (row,) = table(write_images, [replace(grey, by="tone", doubt=0.25)])
    assert list(row.items())[-4:-1] == [("saturation", ""), ("by", "tone"), ("doubt", "0.25")]


@pytest.mark.parametrize("write", [write_regions, write_images])
def test_a_byte_order_mark_tells_excel_of_text_beyond_ascii(write):
    def start(names=None, **options):
        stream = io.StringIO()
        write(stream, [measure(HALVES), measure(HALVES, **options)], names)
        return stream.getvalue()[0]

    assert start() == "i"
    marked = start(pixel_size=(1, 1), unit="µm"), start(name="Größe"), start(["a", "é"])
    assert set(marked) == {"\N{BYTE ORDER MARK}"}


@pytest.mark.parametrize("size", [3e-7, 1, 7e4])
def test_the_file_and_the_table_in_memory_agree_to_ten_digits(size):
    labels = blobs(0, (300, 400), 0.5)
    regions = regions_of(labels)
    regions.confidence[1] = np.nan
    pixels = np.random.default_rng(0).normal(0, size, labels.shape)
    image = measure(labels, regions=regions, pixels=pixels, pixel_size=(size, size), unit="m")
    stream, names = io.StringIO(), ["a", 'b, "c"', "null"]
    write_regions(stream, [image], names)
    stream.seek(0)
    written = pd.read_csv(stream, keep_default_na=False, na_values="")
    expected = pd.DataFrame(image.table(names))
    assert len(expected) > 10_000
    pd.testing.assert_frame_equal(written, expected, check_dtype=False, rtol=1e-9, atol=0)
