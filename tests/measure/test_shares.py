import numpy as np
import pytest

from gabor_legion.measure.shares import ClassShare, folder_shares
from tests.label_maps import measure

SMALL, LARGE = np.array([[1, 2]]), np.ones((3, 6), int)


def test_the_share_by_area_is_not_the_mean_of_the_images():
    images = [measure(SMALL), measure(LARGE), measure(2 * LARGE, name="empty"), measure(0 * LARGE)]
    folder = folder_shares(images, 3, blank={2})
    assert folder.classes[2] == ClassShare(0.05, 1, 0.25, pytest.approx(0.125**0.5), 1)
    assert folder.classes[3] == ClassShare(0, 0, 0, 0, 0)
    assert (folder.images, folder.blank, folder.unit) == (2, ["empty"], "px")


@pytest.mark.parametrize(("unit", "share", "mixed"), [("µm", 0.25, False), ("m", 0.05, True)])
def test_pixel_sizes_count_where_the_units_agree(unit, share, mixed):
    images = [
        measure(SMALL, pixel_size=(3, 3), unit="µm"),
        measure(LARGE, pixel_size=(1, 1), unit=unit),
    ]
    folder = folder_shares(images, 2)
    assert (folder.classes[2].by_area, folder.mixed_units) == (share, mixed)


def test_one_image_has_no_deviation_and_none_has_no_share():
    assert folder_shares([measure(SMALL)], 1).classes[1] == ClassShare(0.5, 1, 0.5, None, 1)
    assert folder_shares([], 1).classes[1] == ClassShare(0, 0, 0, None, 0)
