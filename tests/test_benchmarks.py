"""The benchmarks' own measures and peer must be right, or their verdicts mean nothing."""

import imageio.v3 as iio
import numpy as np
from click.testing import CliRunner

from benchmarks import brodatz, kmeans
from benchmarks.large import seam_borders
from benchmarks.mosaics import Mosaic
from benchmarks.speed import faster, within
from gabor_legion.measure.score import score


def test_the_kmeans_peer_segments_a_mosaic(tmp_path):
    mosaic = Mosaic(192, 3)
    iio.imwrite(tmp_path / "in.tif", mosaic.image)
    kmeans.cluster(tmp_path / "in.tif", 3, tmp_path)
    assert score(iio.imread(tmp_path / "in.png"), mosaic.labels).co > 90


def test_only_a_border_that_tiles_add_counts_as_a_seam():
    down, right = np.indices((64, 64))
    assert seam_borders(right // 32, right // 34, 32) == 0
    assert seam_borders(right // 32, down // 34, 32) == 64
    assert seam_borders(down // 32, 0 * down, 32) == 64


def test_a_ratio_is_judged_against_its_target():
    assert [faster("", 1, "", theirs, 3)[-1].split()[-1] for theirs in (2, 4)] == ["MISSED", "met"]
    assert [within("", ours, "", 1, 2)[-1].split()[-1] for ours in (1, 3)] == ["met", "MISSED"]


def test_without_plates_the_sample_textures_stand_in_and_it_says_so(tmp_path):
    result = CliRunner().invoke(brodatz.main, [str(tmp_path)], catch_exceptions=False)
    assert "uses the sample textures" in result.output
    truth = sorted((tmp_path / "truth").iterdir())
    assert [np.unique(iio.imread(path)).size for path in truth] == [2, 3, 5, 7, 2]
