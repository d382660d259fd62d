"""The default method on small generated pictures, whose truth is known."""

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.figures import five_regions
from benchmarks.mosaics import Mosaic
from benchmarks.textures import photograph, texture
from gabor_legion import GaborLegionError, segment
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.measure.score import score
from gabor_legion.pipeline import segment_source
from tests.scenes import discs, grating, painted, settings


@pytest.fixture(scope="module")
def mosaic():
    return Mosaic(256, 4, seed=3)


@pytest.mark.parametrize("seed", range(3))
def test_the_papers_image_has_five_regions(seed):
    image, truth = five_regions(seed=seed)
    marks = score(segment(image).labels, truth)
    assert (marks.segments, marks.co >= 95) == (5, True)


@pytest.mark.parametrize(("shape", "regions"), [(160, 3), (256, 4), ((200, 470), 5), (512, 8)])
def test_mosaics_come_out_with_their_count_and_borders(shape, regions):
    mosaic = Mosaic(shape, regions, seed=regions)
    marks = score(segment(mosaic.image).labels, mosaic.labels)
    assert marks.segments == regions
    assert marks.co > 98
    assert marks.border_error < 1.5


@pytest.mark.parametrize("name", ["grass", "gravel", "sand", "cells", "maze"])
@pytest.mark.parametrize("side", [128, 800])
def test_one_texture_is_one_region(name, side):
    plate = photograph(name) if name in ("grass", "gravel") else texture(name)
    assert np.all(segment(np.pad(plate, (0, side), "symmetric")[:side, :side]).labels == 1)


def test_patches_of_one_texture_share_a_class():
    truth = discs(384, 96, 28)
    result = segment(painted(truth, "cells", "fibres"))
    assert result.labels.max() == 17
    assert np.mean(result.classes == truth + 1) > 0.97


def test_a_strong_texture_does_not_spread_into_a_flat_one():
    truth = discs(192, 192, 60)
    labels = segment(np.where(truth, texture("sand")[:192, :192], 128)).labels
    assert score(labels, truth).border_error < 1


def test_colour_alone_parts_regions(mosaic):
    tints = np.array([[0, 0, 0], [1, 1, 1], [1.3, 0.85, 1], [0.8, 1.1, 1], [1, 0.9, 1.4]])
    image = texture("sand")[:256, :256, None] * tints[mosaic.labels]
    assert score(segment(image).labels, mosaic.labels).co > 98


@pytest.mark.parametrize(("bands", "telling"), [(2, 1), (5, 0), (13, 9)])
def test_any_band_can_hold_the_texture(mosaic, bands, telling):
    image = np.random.default_rng(0).normal(size=(256, 256, bands))
    image[..., telling] = mosaic.image
    assert score(segment(image).labels, mosaic.labels).co > 96


@pytest.mark.parametrize(
    "change", [np.fliplr, np.rot90, np.transpose], ids=["flip", "quarter turn", "transpose"]
)
def test_the_answer_turns_with_the_image(mosaic, change):
    turned = segment(change(mosaic.image)).labels
    assert score(turned, change(segment(mosaic.image).labels)).co > 99


@pytest.mark.parametrize(("gain", "offset"), [(0.1, 100), (257, 0), (1e-9, 0), (1e20, -1e22)])
def test_the_range_of_values_changes_nothing(mosaic, gain, offset):
    scaled = segment(mosaic.image * float(gain) + offset).labels
    assert score(scaled, segment(mosaic.image).labels).co > 99.9


@pytest.mark.parametrize("seed", range(4))
def test_labels_are_the_connected_groups_of_oscillators(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(60, 220, 2).tolist())
    result = segment(Mosaic(shape, int(rng.integers(1, 7)), seed=seed).image)
    assert np.array_equal(np.unique(result.labels), np.arange(result.firing.count) + 1)
    for label in range(1, result.firing.count + 1):
        assert ndimage.label(result.labels == label)[1] == 1
    corners = result.labels[:: result.cell, :: result.cell]
    assert np.mean(corners == result.firing.groups) > 0.85


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (2, 2), (7, 9), (16, 16), (400, 3), (9, 900)])
def test_tiny_and_thin_noise_is_one_region(shape):
    assert np.all(segment(np.random.default_rng(0).random(shape)).labels == 1)


def test_a_flat_image_is_one_region_without_a_wavelength():
    result = segment(np.full((90, 70, 3), 7, np.uint8))
    assert np.all(result.labels == 1)
    assert np.isnan(result.regions.wavelength[1])


@pytest.mark.parametrize("gap", [np.nan, np.inf, -3.4e38])
def test_missing_data_is_label_0_and_leaves_no_rim(mosaic, gap):
    missing = discs(256, 256, 41).astype(bool)
    labels = segment(np.where(missing, gap, mosaic.image)).labels
    assert np.array_equal(labels == 0, missing)
    assert score(labels, mosaic.labels * ~missing).co > 98


@pytest.mark.parametrize(
    "array", [np.zeros(5), np.zeros((0, 4)), np.zeros((4, 4), complex), np.full((9, 9), np.nan)]
)
def test_what_is_no_image_is_refused(array):
    with pytest.raises(GaborLegionError):
        segment(array)


def test_a_region_reports_its_wave():
    regions = segment(grating(128, 9, 30)).regions
    assert regions.orientation[1] == pytest.approx(30, abs=3)
    assert regions.wavelength[1] == pytest.approx(9, rel=0.08)


@pytest.mark.parametrize("count", [1, 2, 4, 7])
def test_classes_gives_that_many_textures(mosaic, count):
    classes = segment(mosaic.image, settings(f"links.classes={count}")).classes
    assert np.array_equal(np.unique(classes), np.arange(count) + 1)


@pytest.mark.parametrize("seed", range(3))
def test_refining_borders_ends_no_class_that_was_asked_for(seed):
    image = Mosaic(256, 4, seed=seed).image
    assert len(np.unique(segment(image, settings("links.classes=7")).classes)) == 7


def test_detail_moves_from_coarse_to_fine():
    fading = photograph("gravel")[:256, :256] * np.repeat([0.8, 0.9, 1, 1.1], 64)
    image = np.vstack([fading, photograph("grass")[:128, :256]])
    counts = [segment(image, settings(f"links.detail={d}")).classes.max() for d in (-5, 0, 5)]
    assert counts[0] <= counts[1] < counts[2]


def test_min_area_keeps_or_drops_patches_16_pixels_wide():
    truth = discs(256, 64, 8)
    image = painted(truth, "sand", "weave")
    kept = segment(image, settings("links.min_area=100"))
    assert kept.labels.max() == 17
    assert np.mean(kept.classes[truth == 1] == 2) > 0.8
    assert segment(image, settings("links.min_area=2000")).labels.max() == 1


def test_the_scale_is_found_or_can_be_given(mosaic):
    large = ndimage.zoom(mosaic.image, 4, order=3)
    truth = mosaic.labels.repeat(4, 0).repeat(4, 1)
    found, given = segment(large), segment(large, settings("textons.scale=4"))
    assert Normalisation.of(ArraySource(large), None).scale > 1
    assert min(score(each.labels, truth).co for each in (found, given)) > 97


def test_any_angle_sees_one_material_in_turned_grains():
    grains = Mosaic(256, 5, seed=1).labels
    turned = [ndimage.rotate(texture("fibres"), a, reshape=False) for a in (0, 40, 75, 130)]
    plates = [texture("dots"), *turned]
    image = np.choose(grains - 1, [plate[128:384, 128:384] for plate in plates])
    assert segment(image).classes.max() == 5
    assert score(segment(image, settings(preset="any-angle")).classes, grains == 1).co > 97


def test_tiles_give_the_labels_of_one_piece():
    mosaic = Mosaic((800, 1000), 12, seed=2)
    whole = segment(mosaic.image).labels
    tiled = segment_source(ArraySource(mosaic.image[..., None]), settings(), tile_size=300)
    for window, labels in tiled.tiles():
        assert np.mean(labels == whole[window]) > 0.999
    marks = score(whole, mosaic.labels)
    assert (marks.segments, marks.co > 99) == (12, True)
