"""The peers and measures for real images must be right, or their verdicts mean nothing."""

import imageio.v3 as iio
import numpy as np
from click.testing import CliRunner

from benchmarks import forest, intervals, real
from benchmarks.threshold import threshold
from gabor_legion.measure.score import score

TRUTH = np.tile(np.uint8(np.arange(64) >= 16) + 1, (48, 1))
IMAGE = np.uint8(80 * TRUTH + np.random.default_rng(0).integers(0, 30, TRUTH.shape))


def write_set(folder):
    marks = TRUTH * (np.arange(48) == 20)[:, None]
    for kind, picture in ("images", IMAGE), ("truth", TRUTH), ("marks", marks):
        (folder / kind).mkdir(parents=True)
        iio.imwrite(folder / kind / "a.png", picture)


def test_both_peers_split_two_tones(tmp_path):
    write_set(tmp_path)
    forest.main(tmp_path / "images", tmp_path / "marks", tmp_path / "out")
    assert np.mean(iio.imread(tmp_path / "out/a.png") == TRUTH) > 0.97
    assert score(threshold(IMAGE, 2), TRUTH).co > 97


def test_one_class_for_all_scores_the_largest_share(tmp_path):
    write_set(tmp_path / "tones")
    printed = CliRunner().invoke(real.main, [str(tmp_path), "--column", "one-class"]).output
    assert "| tones | 1 | 75.0 / 37.5 / 25.0 |" in printed


def test_points_correct_a_map_that_is_wrong():
    wrong = np.tile(np.uint8(np.arange(64) >= 32) + 1, (48, 1))
    shares, coverage, width, mapped, corrected = intervals.trials([wrong], [TRUTH], 200, 20, 0)
    assert (shares.tolist(), mapped.tolist()) == ([0.25, 0.75], [0.25, 0.25])
    assert coverage.min() >= 0.9
    assert width.max() < 1
    assert corrected.max() < 0.04
