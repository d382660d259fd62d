import numpy as np
import pytest
from scipy import ndimage

from gabor_legion import legion, load_config
from gabor_legion.config import LegionConfig
from gabor_legion.errors import UsageError
from gabor_legion.legion import pixels


def by_scipy(class_map, neighbours):
    """Label each class apart, then number the regions in raster order."""
    structure = ndimage.generate_binary_structure(2, neighbours // 4)
    labels = np.zeros(class_map.shape, int)
    for value in np.setdiff1d(class_map, 0):
        found = ndimage.label(class_map == value, structure)[0]
        labels += np.where(found, found + labels.max(), 0)
    firsts = np.unique(np.r_[0, labels.ravel()], return_index=True)[1]
    return np.argsort(np.argsort(firsts))[labels]


def random_map(rng):
    """Anything from specks of one pixel to large blobs, some of it without data."""
    noise = ndimage.gaussian_filter(rng.normal(size=rng.integers(1, 50, 2)), rng.choice([0, 1, 3]))
    classes = np.digitize(noise, np.quantile(noise, np.sort(rng.random(rng.integers(1, 4)))))
    dtype = rng.choice([np.uint8, np.uint16])
    return rng.permutation([0, 1, 2, 7, np.iinfo(dtype).max])[classes].astype(dtype)


def regions_of(class_map, cell, neighbours=4, **settings):
    links = legion.link_pixels(class_map, cell, neighbours)
    return legion.LabelMap(links, legion.run(links, LegionConfig(**settings)))


@pytest.mark.parametrize("neighbours", [4, 8])
def test_regions_are_the_connected_components_whatever_the_cell(neighbours, monkeypatch):
    monkeypatch.setattr(pixels, "BAND_PIXELS", 200)
    for seed in range(150):
        rng = np.random.default_rng(seed)
        class_map, cell = random_map(rng), int(rng.choice([1, 2, 3, 4, 7, 16, 64]))
        expected = by_scipy(class_map, neighbours)
        regions = regions_of(class_map, cell, neighbours, seed=seed)
        np.testing.assert_array_equal(regions.labels(), expected.astype(np.int32), strict=True)
        np.testing.assert_array_equal(regions.classes[expected], class_map)
        np.testing.assert_array_equal(regions.firing.groups, expected[::cell, ::cell])
        np.testing.assert_array_equal(legion.connected_components(class_map, neighbours), expected)
        window = tuple(slice(*sorted(rng.integers(0, side + 1, 2))) for side in class_map.shape)
        np.testing.assert_array_equal(regions.labels(window), expected[window])


def test_labels_come_from_the_firing():
    links = legion.link_pixels(np.array([[1, 2, 2, 1, 3]]), cell=2)
    firing = legion.run(links, LegionConfig(), leaders=links.classes != 2)
    assert legion.LabelMap(links, firing).labels().tolist() == [[1, 0, 0, 2, 3]]


@pytest.mark.parametrize("engine", ["event", "ode"])
def test_a_region_of_one_pixel_has_its_own_turn_and_trace(engine):
    class_map = np.ones((16, 16), np.uint8)
    class_map[5, 6] = class_map[:, 9] = 2
    regions = regions_of(class_map, 4, engine=engine)
    np.testing.assert_array_equal(regions.labels(), by_scipy(class_map, 4))
    firing = regions.firing
    active = [np.interp(firing.moments, *firing.trace(group)) > 0 for group in (1, 2, 3, 4)]
    np.testing.assert_array_equal(active, np.eye(4))


def test_the_ode_engine_keeps_an_oscillator_with_many_links_in_step():
    comb = np.zeros((64, 192), np.uint8)
    comb[:, 64:128] = comb[::2] = 1
    assert legion.link_pixels(comb, 64).degree.max() == 64
    np.testing.assert_array_equal(regions_of(comb, 64, engine="ode").labels(), comb)


def test_a_checkerboard_has_as_many_regions_as_pixels():
    board = np.indices((300, 300)).sum(axis=0) % 2 + 1
    regions = regions_of(board, 4)
    np.testing.assert_array_equal(regions.labels().ravel(), np.arange(board.size) + 1)
    assert regions.firing.trace(board.size)[1].max() > 1


def test_cells_grow_with_the_image_but_not_for_the_ode_engine():
    default, ode = load_config(), load_config(None, ["legion.engine=ode"])
    assert legion.cell_size((512, 300), default) == default.textons.cell
    assert legion.cell_size((100, 16384), default) == 64
    assert legion.cell_size((100, 16384), ode) == ode.textons.cell


@pytest.mark.parametrize(
    "arguments", [(np.ones((4, 4)),), (np.ones(4, int),), ([[1]], 0), ([[1]], 4, 6)]
)
def test_a_wrong_class_map_or_cell_is_refused(arguments):
    with pytest.raises(UsageError, match="Give"):
        legion.link_pixels(*arguments)
