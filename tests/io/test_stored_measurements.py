import msgspec
import numpy as np
import pytest

from gabor_legion.errors import InputError
from gabor_legion.io.stored_measurements import load_measurements, save_measurements
from tests.label_maps import blobs, measure, regions_of


@pytest.fixture
def measured():
    labels = blobs(1)
    regions = regions_of(labels)
    regions.confidence[1] = np.nan
    return measure(labels, regions=regions, pixel_size=(0.3, 0.7), unit="µm", summary={"a": 0.5})


@pytest.mark.parametrize("empty", [False, True])
def test_what_is_saved_is_loaded(tmp_path, measured, empty):
    measured = measure(np.zeros((3, 3), int)) if empty else measured
    save_measurements(tmp_path / "m", measured)
    loaded = load_measurements(tmp_path / "m")
    np.testing.assert_equal(msgspec.structs.asdict(loaded), msgspec.structs.asdict(measured))
    slim = load_measurements(tmp_path / "m", regions=False)
    assert (slim.regions, slim.region_count) == ({}, measured.region_count)


def test_the_first_releases_file_opens_with_all_that_follows_from_it(tmp_path, measured):
    records = list(measured.records())
    old = {key: getattr(measured, key) for key in ("name", "shape", "pixel_size", "unit", "shares")}
    columns = {key: [row[key] for row in records] for key in list(records[0])[:14]}
    (tmp_path / "m").write_bytes(msgspec.msgpack.encode(old | {"summary": {}, "regions": columns}))
    loaded = load_measurements(tmp_path / "m")
    assert columns["confidence"][:2] == [None, 0.9]
    assert (loaded.doubt, loaded.bands, loaded.area) == (None, 0, measured.area)
    del measured.regions["mean_1"]
    np.testing.assert_equal(loaded.regions, measured.regions)


def test_a_damaged_or_newer_file_is_named(tmp_path, measured):
    path = tmp_path / "m"
    save_measurements(path, measured)
    whole = path.read_bytes()
    for content in b"", whole[:40], whole[:-9], b"\x80", b"\x81\xa7regions\x01":
        path.write_bytes(content)
        with pytest.raises(InputError, match="m: damaged or cut short"):
            load_measurements(path)
    path.write_bytes(msgspec.msgpack.encode({"version": 3}))
    with pytest.raises(InputError, match="newer"):
        load_measurements(path)
