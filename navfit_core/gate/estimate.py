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
    skipped: int = 0
    """Those of `outside` whose place is among the sample's rows.

    They may have been deleted for what they are, which would leave the sample unfair.
    """

    def share(self, skipped: int = 0) -> tuple[float, float]:
        """The beta of the relevant share under Jeffreys' prior, if so many skipped are relevant."""
        relevant = self.relevant + skipped
        return relevant + 0.5, self.sampled + self.skipped - relevant + 0.5

    def drawn(self, random: np.random.Generator, skipped: int = 0) -> np.ndarray:
        """How many of the waiting are relevant."""
        return random.binomial(self.waiting, random.beta(*self.share(skipped), DRAWS))

    @property
    def likely(self) -> float:
        """How many with no grade are relevant, if the skipped are not and the rest are alike."""
        relevant, other = self.share()
        return (self.waiting + self.outside - self.skipped) * relevant / (relevant + other)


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
    # Each end takes the results that the pool does not list at their worst.
    lows = ends[0] + step * (
        before.waiting + after.drawn(random) - before.drawn(random, before.skipped)
    )
    highs = ends[1] - step * (
        after.waiting - after.drawn(random, after.skipped) + before.drawn(random)
    )
    low = round(float(np.quantile(lows, ALPHA / 2, method="inverted_cdf")), 12)
    high = round(float(np.quantile(highs, 1 - ALPHA / 2, method="inverted_cdf")), 12)
    difference = ends[0] + step * (before.waiting + before.outside + after.likely - before.likely)
    # What the whole pool would leave. More of its rows cannot tell where the unlisted cover 0.
    least, most = float(lows.mean()), float(highs.mean())
    needs_unlisted = before.outside + after.outside and least < 0 <= most
    more = None
    if low < 0 <= high and before.waiting + after.waiting and not needs_unlisted:
        # The interval narrows with the root of 1/sampled - 1/pool, until it is clear of 0.
        pool, half = sampled + waiting, max((least - low + high - most) / 2, step)
        clear = min(min(abs(least), abs(most)) / half, 1) * 0.9
        needed = 1 / (1 / pool + (1 / sampled - 1 / pool) * clear**2)
        more = min(rounded_up(max(needed - sampled, LEAST_SAMPLE)), waiting)
    return Estimate(
        figure=figure,
        difference=min(max(difference, low), high),
        low=low,
        high=high,
        labelled=sampled,
        unlabelled=sum(each.waiting + each.outside for each in (before, after)),
        more_needed=more,
    )
