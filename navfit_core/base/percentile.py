"""Percentiles of sorted values under weights, so that one rule serves summaries and resampling."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navfit_core.base.jit import Kernel

Floats = NDArray[np.float64]


@Kernel
def _values_at(values: Any, weights: Any, ranks: Any, out: Any) -> None:
    """The value at each draw's 1-based rank, where a value stands as often as its weight."""
    for draw in range(len(ranks)):
        left = ranks[draw]
        for index in range(len(values)):
            left -= weights[draw, index]
            if left <= 0:
                out[draw] = values[index]
                break


def _at(values: Floats, weights: NDArray[np.int32], ranks: NDArray[np.int64]) -> Floats:
    out = np.full(len(ranks), np.nan)
    _values_at.run(weights.size, values, np.ascontiguousarray(weights), np.maximum(ranks, 1), out)
    return out


def _share(percent: float) -> Fraction:
    """Exact, since in floats 7% of 100 is a little over 7."""
    return Fraction(str(percent)).limit_denominator(10**6) / 100


def nearest_rank(values: Floats, weights: NDArray[np.int32], percent: float) -> Floats:
    """The value at rank ⌈percent·n/100⌉, at least 1. NaN for a draw with no weight."""
    share, counts = _share(percent), weights.sum(axis=1, dtype=np.int64)
    return _at(values, weights, -(-counts * share.numerator // share.denominator))


def interpolated(values: Floats, weights: NDArray[np.int32], percent: float) -> Floats:
    """Linear between the values on either side of position (n − 1)·percent/100, from 0."""
    share, counts = _share(percent), weights.sum(axis=1, dtype=np.int64)
    below, rest = np.divmod((counts - 1) * share.numerator, share.denominator)
    low, high = _at(values, weights, below + 1), _at(values, weights, below + 1 + (rest > 0))
    result: Floats = low + rest / share.denominator * (high - low)
    return result
