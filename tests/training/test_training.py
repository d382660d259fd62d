"""The steps of training, on a stand-in for the labelled sets."""

import shutil

import imageio.v3 as iio
import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.figures import write_samples
from gabor_legion.classes import log_odds
from gabor_legion.classes.log_odds import WEIGHTS_FOLDER, shipped_weights
from tests.scenes import MATERIALS, grains, materials, plate
from training import __main__ as command
from training import decisions
from training.data import FOLDS, MOSAIC_SETS, REAL_SETS, Draw, draws
from training.evaluation import Row
from training.merges import texture_rounds, tone_rounds
from training.outcomes import marks_outcomes, reading_outcomes


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """One folder serves as both DATA and REAL."""
    root, (mosaic, regions) = tmp_path_factory.mktemp("data"), materials(0, 160)
    for name in MOSAIC_SETS:
        image = np.dstack([mosaic] * 3) if name == "prague" else mosaic
        write_samples(root / name, [("one", image if name != "single" else plate("sand"), regions)])
    iio.imwrite(root / "single/truth/one.png", np.ones_like(plate("sand")))
    for name in REAL_SETS:
        write_samples(root / name, [("one", *grains(0, 96))])
    (root / "plates").mkdir()
    for name in MATERIALS:
        iio.imwrite(root / f"plates/{name}.png", plate(name))
    return root


def train(data, *options):
    return CliRunner().invoke(command.main, [*map(str, (data, data, *options))])


def test_the_listing_names_every_set(data):
    lines = train(data, "--list").output.splitlines()
    assert [line.split(":")[0] for line in lines] == [*MOSAIC_SETS, *REAL_SETS]


@pytest.mark.parametrize("missing", ["outex/truth", "uhcs/images", "plates"])
def test_missing_data_stops_the_run(data, tmp_path, missing):
    copy = shutil.copytree(data, tmp_path / "data")
    shutil.rmtree(copy / missing)
    result = train(copy, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert str(copy / missing.split("/")[0]) in result.output


def test_each_kind_of_view_is_repeatable_and_fits_its_truth(data):
    for draw in {each.kind: each for each in draws(data, data, "texture", 0)}.values():
        one, other = draw.example()[0], draw.example()[0]
        assert one.image.shape[:2] == one.truth.shape
        assert np.array_equal(one.image, other.image)


@pytest.mark.parametrize(
    ("decision", "work", "kind"),
    [("texture", texture_rounds, "brodatz"), ("tone", tone_rounds, "sandstone")],
)
def test_rounds_teach_weights_that_could_ship(data, decision, work, kind):
    rounds = [each for seed in range(2) for each in work(Draw(data, data, kind, 0, seed))]
    weights = decisions.fit_merges(decision, rounds)
    shipped = shipped_weights(decision)
    assert list(weights[decision]) == list(shipped)
    assert np.shape([*weights[decision].values()]) == np.shape([*shipped.values()])

    same = np.concatenate([each.same for each in rounds])
    odds = decisions.under(
        weights,
        lambda r: np.concatenate([log_odds.log_odds(decision, e.features) for e in r]),
        rounds,
    )
    assert np.median(odds[same > 0.7]) < np.median(odds[same < 0.3])


def test_outcomes_have_the_features_of_every_other_decision(data):
    draw = Draw(data, data, "sandstone", 0, 0)
    outcomes = [*reading_outcomes(draw), *marks_outcomes(draw)]
    assert {each.decision for each in outcomes} | {"texture", "tone"} == {
        *decisions.load(WEIGHTS_FOLDER)
    }
    for each in outcomes:
        assert list(each.features) == list(shipped_weights(each.decision))
        assert 0 <= each.target <= 1
    assert all(each.target for each in outcomes if each.decision in ("first-look", "reading"))


@pytest.mark.parametrize(
    ("options", "gain", "installed"),
    [([], 5, False), (["--install"], -5, False), (["--install"], 5, True)],
)
def test_weights_are_installed_only_on_request_and_if_no_worse(
    data, tmp_path, monkeypatch, options, gain, installed
):
    new = {"tone": {"constant": [1.5]}}

    def evaluate(pool, data, real, by_fold):
        return [Row("set", False, 80 + gain * (by_fold[0] == new), 0, 0, 0)]

    monkeypatch.setattr(command, "fit_all", lambda *_: [new] * (FOLDS + 1))
    monkeypatch.setattr(command, "evaluate", evaluate)
    monkeypatch.setattr(command, "WEIGHTS_FOLDER", tmp_path / "shipped")
    result = train(data, "--out", tmp_path / "out", *options)
    assert result.exit_code == (gain < 0)
    assert decisions.load(tmp_path / "out") == new
    assert decisions.load(tmp_path / "shipped") == (new if installed else {})
