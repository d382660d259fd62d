import numpy as np
import pytest

from gabor_legion import tukey_fences
from gabor_legion.errors import InputError, UsageError


@pytest.mark.parametrize(("bias", "lower", "upper", "out"), [(1, -1, 8, 1), (1.5, -2.5, 9.5, 0)])
def test_worked_example(bias, lower, upper, out):
    values = [9, 1, 2, 3, 4, 5]
    fences = tukey_fences(values, bias)
    assert (fences.q1, fences.q3, fences.lower, fences.upper) == (2, 5, lower, upper)
    assert fences.outside(values).sum() == out


@pytest.mark.parametrize("count", range(2, 14))
def test_quartiles_agree_with_their_definitions(count):
    values = np.random.default_rng(count).normal(size=count)
    ordered, half = np.sort(values), count // 2
    hinges, interpolated = tukey_fences(values), tukey_fences(values, quartiles="numpy")
    medians = np.median(ordered[:half]), np.median(ordered[-half:])
    assert (hinges.q1, hinges.q3) == pytest.approx(medians)
    assert [interpolated.q1, interpolated.q3] == pytest.approx(np.percentile(values, [25, 75]))


@pytest.mark.parametrize("values", [[5] * 4, [7], [0.3, 0.5, 0.6, 0.6, 0.7, 0.9]])
def test_a_value_on_a_fence_is_kept(values):
    fences = tukey_fences(values)
    assert (fences.lower, fences.upper) == (min(values), max(values))
    assert not fences.outside(values).any()


def test_nan_is_left_out_and_infinity_is_outside():
    values = [1, 2, np.nan, 3, 4, np.inf]
    fences = tukey_fences(values)
    assert fences == tukey_fences([1, 2, 3, 4])
    assert fences.outside(values).tolist() == [False] * 5 + [True]


def test_wrong_calls():
    with pytest.raises(InputError, match="at least one"):
        tukey_fences([np.nan])
    for bias in -1, np.nan:
        with pytest.raises(UsageError, match="bias"):
            tukey_fences([1, 2], bias)


def test_masked_values_are_left_out():
    values = np.ma.masked_equal([1, 2, -9999, 3, -9999, 4, 5, 9], -9999)
    fences = tukey_fences(values)
    assert (fences.q1, fences.q3) == (2, 5)
    assert np.flatnonzero(fences.outside(values)).tolist() == [7]
