"""The difference that full labels would give, from a random sample of those that are missing."""

from collections.abc import Iterable

import attrs
import numpy as np

from navfit_core.gate.regressions import rounded_up
from navfit_core.gate.statistics import ALPHA, DRAWS, SEED
from navfit_core.model.comparison import Estimate

LEAST_SAMPLE = 10


@attrs.frozen(kw_only=True)
class Stratum:
    """The results that one side alone has, and that the tasks' own labels do not cover."""

    sampled: int
    relevant: int
    """Of the sampled."""
    waiting: int
    """In the pool with no grade, so that the sample speaks for them."""
    outside: int
    """Not in the pool, so that it does not."""

    def drawn(self, random: np.random.Generator) -> np.ndarray:
        """How many of the waiting are relevant: beta-binomial, under Jeffreys' prior."""
        shares = random.beta(self.relevant + 0.5, self.sampled - self.relevant + 0.5, DRAWS)
        return random.binomial(self.waiting, shares)


def estimate_of(
    figure: str,
    ends: tuple[float, float],
    strata: Iterable[Stratum],
    *,
    step: float,
    sampled: int,
    waiting: int,
) -> Estimate | None:
    """Narrows the range `ends`, in which each relevant result moves the difference by `step`.

    `strata` are the first side's and the second's. `sampled` and `waiting` count the whole pool.
    """
    if sampled < LEAST_SAMPLE:
        return None
    before, after = strata
    random = np.random.default_rng(SEED)
    gained = after.drawn(random) - before.drawn(random)
    least, most = np.quantile(gained, [ALPHA / 2, 1 - ALPHA / 2], method="inverted_cdf").tolist()
    low = round(ends[0] + step * (before.waiting + least), 12)
    high = round(ends[1] - step * (after.waiting - most), 12)
    difference = ends[0] + step * (before.waiting + before.outside + float(gained.mean()))
    more = None
    if low < 0 <= high and before.waiting + after.waiting:
        # The interval narrows with the root of 1/sampled - 1/pool, until it is clear of 0.
        pool, half = sampled + waiting, max(step * (most - least) / 2, step)
        clear = min(abs(difference) / half, 1) * 0.9
        needed = 1 / (1 / pool + (1 / sampled - 1 / pool) * clear**2)
        more = min(rounded_up(max(needed - sampled, LEAST_SAMPLE)), waiting)
    return Estimate(
        figure=figure,
        difference=difference,
        low=low,
        high=high,
        labelled=sampled,
        unlabelled=sum(each.waiting + each.outside for each in (before, after)),
        more_needed=more,
    )
