import numpy as np
import pytest
from scipy.stats import binomtest

from gabor_legion.measure.estimate import OFF_SPECIMEN, UNANSWERED, Sample, estimate_shares
from gabor_legion.measure.intervals import score_interval
from gabor_legion.measure.sampling import allocate

# Table 8 of Olofsson et al. (2014): points by mapped and true class, and mapped hectares.
COUNTS = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
HECTARES = np.array([18_000, 13_500, 288_000, 580_500])


def estimate(counts, areas, truths=None):
    """`counts` has a row for each mapped class, and a column for each of the `truths`."""
    rows, columns = (
        np.repeat(each.ravel(), np.ravel(counts)) for each in np.indices(np.shape(counts))
    )
    areas = np.r_[0, areas]
    truth = np.take(truths or range(1, len(areas)), columns)
    sample = Sample(areas / areas.sum(), rows + 1, rows + 1, truth)
    return estimate_shares(sample, list("abcdefgh"[: len(areas) - 1]), areas, "hm")


def column(figures, name):
    return np.array([getattr(each, name) for each in figures.classes.values()])


def test_the_worked_example_of_olofsson():
    figures = estimate(COUNTS, HECTARES)
    margins = [6158, 3756, 15_510, 16_282]
    assert column(figures, "area") == pytest.approx([21_158, 11_686, 285_770, 581_386], abs=1)
    assert 1.96 * 900_000 * column(figures, "standard_error") == pytest.approx(margins, abs=1)
    assert column(figures, "users_accuracy") == pytest.approx([0.88, 0.73, 0.93, 0.96], abs=0.005)
    assert column(figures, "producers_accuracy") == pytest.approx(
        [0.75, 0.85, 0.93, 0.96], abs=0.005
    )
    assert figures.accuracy == pytest.approx(0.947, abs=0.001)
    assert figures.confusion == COUNTS.tolist()
    widths = column(figures, "area_high") - column(figures, "area_low")
    # Where a class is large, the score interval is only a little wider than the paper's.
    assert widths[2:] / 2 / margins[2:] == pytest.approx([1.1, 1.1], abs=0.05)


def test_strata_that_differ_from_the_classes_of_the_map():
    """The sample of Stehman (2014), against sums by hand."""
    mapped = "AAAAAAABBB" "ABBBBBBBBB" "BBCCCCCCBB" "DDDDDDDDDD"  # fmt: skip
    truth = "AAAAACBABC" "ABBBBBAABB" "CCCCCDDBBA" "DDDDDDDCCB"  # fmt: skip
    mapped, truth = (np.array([ord(k) - ord("@") for k in each]) for each in (mapped, truth))
    sample = Sample(np.array([0.4, 0.3, 0.2, 0.1]), np.arange(40) // 10, mapped, truth)
    figures = estimate_shares(sample, "ABCD", np.arange(5), "px")
    assert column(figures, "share") == pytest.approx([0.35, 0.34, 0.2, 0.11])
    assert figures.accuracy == pytest.approx(0.63)
    assert figures.classes[2].users_accuracy == pytest.approx(0.27 / 0.47)
    assert figures.classes[2].producers_accuracy == pytest.approx(0.27 / 0.34)


@pytest.mark.parametrize(("hits", "points"), [(0, 20), (1, 200), (7, 30), (29, 30), (2, 2)])
def test_one_stratum_gives_wilsons_interval(hits, points):
    expected = binomtest(hits, points).proportion_ci(method="wilsoncc")
    found = score_interval(np.ones(1), np.array([hits]), np.array([points]))
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_intervals_cover_rare_and_common_classes(seed):
    random = np.random.default_rng(seed)
    areas = random.dirichlet([4, 2, 0.5, 0.2]) + 0.001
    rates = 0.8 * np.eye(4) + 0.2 * random.dirichlet([4, 2, 0.3, 0.1], 4)
    points = allocate(areas, np.zeros(4, int), np.full(4, 200), 200)
    hits = random.multinomial(points, rates, (1000, 4)).transpose(0, 2, 1)
    low, high = score_interval(areas / areas.sum(), hits, points)
    true = areas / areas.sum() @ rates
    assert ((low <= true) & (true <= high)).mean(axis=0).min() >= 0.935
    large = true > 0.2
    plain = 2 * 1.96 * np.sqrt(true * (1 - true) / 200)
    assert ((high - low).mean(axis=0) < plain)[large].all()


def test_points_off_the_specimen_shrink_their_stratum():
    figures = estimate([[50, 50, 0], [0, 0, 100]], [600, 400], [OFF_SPECIMEN, 1, 2])
    assert column(figures, "share") == pytest.approx([3 / 7, 4 / 7])
    assert column(figures, "area") == pytest.approx([300, 400])
    # Half of a stratum is known only to within 0.1, which moves the share by 0.05.
    assert figures.classes[1].low < 3 / 7 - 0.045 < 3 / 7 + 0.045 < figures.classes[1].high


def test_empty_answers_are_left_out_and_a_stratum_without_any_may_be_anything():
    figures = estimate([[90, 10, 5], [0, 0, 7]], [800, 200], [1, 2, UNANSWERED])
    assert (figures.answered, figures.unanswered) == (100, 12)
    assert column(figures, "share") == pytest.approx([0.72, 0.28])
    low, high = binomtest(90, 100).proportion_ci(method="wilsoncc")
    first = figures.classes[1]
    assert (first.low, first.high) == pytest.approx((0.8 * low, 0.8 * high + 0.2), abs=1e-6)


def test_the_interval_allows_for_skipped_points_that_show_no_class():
    counts = [[50, 50, 0], [0, 0, 100]]
    first = estimate(counts, [600, 400], [UNANSWERED, 1, 2]).classes[1]
    assert first.share == pytest.approx(0.6)
    assert first.low == estimate(counts, [600, 400], [OFF_SPECIMEN, 1, 2]).classes[1].low < 3 / 7


@pytest.mark.parametrize("counts", [[[80, 20], [30, 70]], [[100, 0], [0, 100]]])
def test_the_points_that_are_asked_for_halve_the_interval(counts):
    before = estimate(counts, [1, 1])
    after = estimate(np.rint(np.array(counts) * (1 + before.more_points / 200)).astype(int), [1, 1])
    widths = [each.classes[1].high - each.classes[1].low for each in (before, after)]
    assert widths[1] == pytest.approx(widths[0] / 2, rel=0.04)
