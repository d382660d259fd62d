import numpy as np
import pytest
import tifffile

from gabor_legion.io.images import open_image
from gabor_legion.viewer import pyramid


@pytest.mark.parametrize("layout", [{"tile": (64, 64)}, {"rowsperstrip": 16}])
def test_an_image_too_large_to_hold_reads_as_its_every_nth_pixel(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(pyramid, "_HELD_BYTES", 2**18)
    monkeypatch.setattr(pyramid, "_PIECE_BYTES", 2**19)
    rng = np.random.default_rng(0)
    pixels = rng.random((700, 531), np.float32)
    pixels[100:300, 50:90] = np.nan
    tifffile.imwrite(tmp_path / "large.tif", pixels, compression="zlib", **layout)
    large = pyramid.Pyramid(open_image(tmp_path / "large.tif")[0])
    assert not large.is_held
    for step in 1, 2, 4, 8, 64:
        top, left = rng.integers(0, 200, 2) // step * step
        window = np.s_[top:700, left : rng.integers(300, 532)]
        values, has_data = large.read(window, step)
        expected = pixels[window][::step, ::step]
        np.testing.assert_array_equal(has_data, np.isfinite(expected))
        np.testing.assert_array_equal(values[has_data], expected[has_data])
