"""Percentiles of sorted values under weights, so that one rule serves summaries and resampling."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Weights = NDArray[np.integer[Any]]


def _at(values: Floats, weights: Weights, ranks: NDArray[np.int64]) -> Floats:
    """The value at each draw's 1-based rank, where a value stands as often as its weight."""
    passed = np.count_nonzero(weights.cumsum(axis=1) < np.maximum(ranks, 1)[:, None], axis=1)
    found: Floats = np.append(values, np.nan).take(passed)
    return found


def _share(percent: float) -> Fraction:
    """Exact, since in floats 7% of 100 is a little over 7."""
    return Fraction(str(percent)).limit_denominator(10**6) / 100


def nearest_rank(values: Floats, weights: Weights, percent: float) -> Floats:
    """The value at rank ⌈percent·n/100⌉, at least 1. NaN for a draw with no weight."""
    share, counts = _share(percent), weights.sum(axis=1, dtype=np.int64)
    return _at(values, weights, -(-counts * share.numerator // share.denominator))


def interpolated(values: Floats, weights: Weights, percent: float) -> Floats:
    """Linear between the values on either side of position (n − 1)·percent/100, from 0."""
    share, counts = _share(percent), weights.sum(axis=1, dtype=np.int64)
    below, rest = np.divmod((counts - 1) * share.numerator, share.denominator)
    low, high = _at(values, weights, below + 1), _at(values, weights, below + 1 + (rest > 0))
    result: Floats = low + rest / share.denominator * (high - low)
    return result
