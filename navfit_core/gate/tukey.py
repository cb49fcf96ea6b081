"""The randomised Tukey HSD test (Carterette 2012; Sakai 2018), and what choosing the best costs."""

from itertools import permutations
from math import factorial

import attrs
import numpy as np

from navfit_core.gate.statistics import ALPHA, DRAWS, SEED
from navfit_core.results.columns import Floats, Indices

_POWER = 0.8416
"""How many standard errors a gap must clear the threshold by, to show four times in five."""
_SPLITS = 100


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
    values = values[np.ptp(values, axis=1).any(axis=1)]
    random = np.random.default_rng(SEED)
    deals, sums = _deals(values.shape[1], random), np.zeros((DRAWS, *values.shape[1:]))
    for unit in values:
        # Shuffled first, so that every deal is as likely even where `deals` has only some.
        dealt = random.permutation(unit).take(deals, axis=0)
        sums += dealt.take(random.integers(len(deals), size=DRAWS), axis=0)
    sums[0] = values.sum(axis=0)  # the observed deal counts itself, so no p is 0
    return [Ranges(drawn) for drawn in np.ptp(sums, axis=1).T]


def _deals(systems: int, random: np.random.Generator) -> Indices:
    """Every order of the systems, or one for each draw where there are more."""
    if factorial(systems) <= DRAWS:
        return np.array(list(permutations(range(systems))))
    return random.permuted(np.tile(np.arange(systems), (DRAWS, 1)), axis=1)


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
