"""The benchmarks' own measures and peer must be right, or their verdicts mean nothing."""

from functools import partial
from pkgutil import resolve_name

import imageio.v3 as iio
import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import brodatz, kmeans, stages, variants
from benchmarks.controls import CONTROLS, TOLD
from benchmarks.mosaics import Mosaic
from benchmarks.races import faster, within
from benchmarks.seams import false_borders, is_seamless
from gabor_legion import Config, load_config, segment
from gabor_legion.measure.score import score


def test_the_kmeans_peer_segments_a_mosaic(tmp_path):
    mosaic = Mosaic(192, 3)
    iio.imwrite(tmp_path / "in.tif", mosaic.image)
    kmeans.cluster(tmp_path / "in.tif", 3, tmp_path)
    assert score(iio.imread(tmp_path / "in.png"), mosaic.labels).co > 90


def test_a_false_border_on_a_blocks_edge_fails_the_check_of_seams():
    down, right = np.indices((100, 100))
    seams = [0, 50], [0, 50]
    assert false_borders(right // 50, right // 52, seams) == (0, 0)
    assert false_borders(right // 50, 0 * right, seams) == (500, 0)
    assert false_borders(down // 70, 0 * down, seams) == (0, 1000 / 196)
    assert [is_seamless(500, 0), is_seamless(0, 5)] == [False, True]


def test_every_setting_of_the_adaptive_link_is_among_the_controls():
    tried = {change.split("=")[0] for changes in CONTROLS for change in changes}
    sections = {name: getattr(Config(), name) for name in ("bank", "textons", "links")}
    keys = {f"{name}.{key}" for name, each in sections.items() for key in each.__struct_fields__}
    assert keys - tried == {"links.method", "links.threshold"}
    for changes in CONTROLS:
        load_config(None, [each for each in changes if each != TOLD])


def test_each_variant_of_the_ablation_changes_something_and_puts_it_back():
    def value(variant):
        path, _, name = f"gabor_legion.{variant.target}".rpartition(".")
        owner = resolve_name(path)
        return getattr(owner() if hasattr(owner, "_fields") else owner, name)

    for variant in *variants.parts(), *variants.constants():
        before = value(variant)
        with variant.applied():
            assert value(variant) == variant.stand_in != before
        assert value(variant) == before


def test_the_stages_times_add_up_to_the_whole(monkeypatch):
    monkeypatch.setattr(stages, "ROUNDS", 1)
    times = stages.stage_times(partial(segment, Mosaic(64, 2).image, {"links": {"by": "tone"}}))
    assert times.pop("all") == pytest.approx(times.total())
    assert set(stages.STAGES) - set(+times) == {"textons", "features for marks"}


def test_a_ratio_is_judged_against_its_target():
    assert [faster("", 1, "", theirs, 3)[-1].split()[-1] for theirs in (2, 4)] == ["MISSED", "met"]
    assert [within("", ours, "", 1, 2)[-1].split()[-1] for ours in (1, 3)] == ["met", "MISSED"]


def test_without_plates_the_sample_textures_stand_in_and_it_says_so(tmp_path):
    result = CliRunner().invoke(brodatz.main, [str(tmp_path)], catch_exceptions=False)
    assert "uses the sample textures" in result.output
    truth = sorted((tmp_path / "truth").iterdir())
    assert [np.unique(iio.imread(path)).size for path in truth] == [2, 3, 5, 7, 2]
