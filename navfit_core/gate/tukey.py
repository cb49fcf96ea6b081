"""The randomised Tukey HSD test (Carterette 2012; Sakai 2018), and what choosing the best costs."""

from typing import Any

import attrs
import numpy as np

from navfit_core.base.jit import Kernel
from navfit_core.gate.statistics import ALPHA, DRAWS, SEED
from navfit_core.results.columns import Floats

_WORDS_AT_ONCE = 1 << 18
# Python takes about as long over one swap as over this many sums.
_STEPS_IN_A_SWAP = 6
_POWER = 0.8416
"""How many standard errors a gap must clear the threshold by, to show four times in five."""
_SPLITS = 100


@Kernel
def shuffled_sums(values: Any, bits: Any, order: Any, sums: Any) -> None:
    """`sums[draw, system, figure]`, with each unit's `values[unit]` dealt out among the systems."""
    units, systems, figures = values.shape
    for draw in range(len(sums)):
        word = 0
        for unit in range(units):
            for place in range(systems - 1, 0, -1):
                other = (bits[draw, word] * (place + 1)) >> 32
                order[place], order[other] = order[other], order[place]
                word += 1
            for system in range(systems):
                for figure in range(figures):
                    sums[draw, system, figure] += values[unit, order[system], figure]


@attrs.frozen(eq=False)
class Ranges:
    """For one figure, each draw's largest total minus its smallest."""

    drawn: Floats

    def p(self, gap: float) -> float:
        """The share of draws whose range reaches a gap between two systems' totals."""
        return float(np.mean(self.drawn >= abs(gap) * (1 - 1e-9) - 1e-12))

    def detectable(self, gaps: Floats) -> float:
        """The total gap that shows four times in five, where units' gaps spread as these do."""
        error = np.sqrt(len(gaps) * gaps.var(ddof=1))
        return float(np.quantile(self.drawn, 1 - ALPHA) + _POWER * error)


def ranges_of(values: Floats) -> list[Ranges]:
    """`values[unit, system, figure]`, where a unit is a task or the sum of a block."""
    # A unit on which the systems agree adds the same to each, however it is dealt.
    values = np.ascontiguousarray(values[np.ptp(values, axis=1).any(axis=1)])
    units, systems, figures = values.shape
    sums = np.zeros((DRAWS, systems, figures))
    sums[0] = values.sum(axis=0)  # the observed deal counts itself, so no p is 0
    if words := units * (systems - 1):
        bits, order = np.random.SFC64(SEED), np.arange(systems)
        step = max(1, _WORDS_AT_ONCE // words)
        shuffled_sums.expect(DRAWS * units * systems * (figures + _STEPS_IN_A_SWAP))
        for start in range(1, DRAWS, step):
            some = sums[start : start + step]
            random = bits.random_raw((len(some), (words + 1) // 2)).view(np.uint32)
            shuffled_sums.run(0, values, random, order, some)
    return [Ranges(drawn) for drawn in np.ptp(sums, axis=1).T]


def held_out(totals: Floats, counts: Floats, sign: int) -> float | None:
    """The mean on half of the units, of the system that is best on the other half.

    `totals[unit, system]` sums `counts[unit]` tasks. It averages many splits, each both ways.
    """
    if len(totals) < 2:
        return None
    random, whole, means = np.random.default_rng(SEED), totals.sum(axis=0), []
    for _ in range(_SPLITS):
        half = random.permutation(len(totals))[: len(totals) // 2]
        first = totals[half].sum(axis=0)
        second = whole - first
        measured = second[np.argmax(sign * first)] + first[np.argmax(sign * second)]
        means.append(measured / counts.sum())
    return float(np.mean(means))
