import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navfit_core.base.percentile import interpolated, nearest_rank

percents = st.sampled_from([0, 0.1, 7, 14, 28, 50, 95, 99.9, 100])
samples = st.lists(
    st.tuples(st.floats(0, 1e6), st.integers(0, 30), st.integers(0, 1)), max_size=12
).map(sorted)


def arrays(sample):
    weights = [[row[draw] for row in sample] for draw in (1, 2)]
    return np.array([row[0] for row in sample], float), np.array(weights, np.int32)


@given(sample=samples, percent=percents)
def test_nearest_rank_picks_from_the_repeated_values(sample, percent):
    values, weights = arrays(sample)
    for value, row in zip(nearest_rank(values, weights, percent), weights, strict=True):
        repeated = np.repeat(values, row)
        rank = max(1, math.ceil(Fraction(str(percent)) * len(repeated) / 100))
        assert value == repeated[rank - 1] if len(repeated) else math.isnan(value)


@given(sample=samples, percent=percents)
def test_interpolated_equals_numpy(sample, percent):
    values, weights = arrays(sample)
    for value, row in zip(interpolated(values, weights, percent), weights, strict=True):
        expected = np.percentile(np.repeat(values, row), percent) if row.any() else math.nan
        assert value == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_each_whole_percent_of_a_hundred_is_that_rank(jit):
    values, weights = np.arange(1.0, 101), np.ones((1, 100), np.int32)
    assert [nearest_rank(values, weights, p)[0] for p in range(1, 101)] == values.tolist()
