"""Several systems, ranked on the same tasks."""

from typing import Literal

import attrs

Standing = Literal["best", "tied", "worse", "unlabelled", "untested", "unanswered"]


@attrs.frozen(kw_only=True)
class System:
    """One row of a ranking."""

    name: str
    """The name of its suite in the report."""
    figures: dict[str, float | None]
    """Each over the tasks that every system has it for."""
    interval: tuple[float, float] | None = None
    """The 95% interval of the figure that ranks."""
    standing: Standing
    """Against the best: `tied` where the test cannot tell them apart, `unlabelled` where results
    with no label could explain the gap, and `untested` for a figure that has no test. The first
    is `unanswered` in place of `best` where failing to answer could explain its lead."""
    p: float | None = None
    """The p-value of its gap to the best."""
    unbeaten: bool | None = None
    """No other system is as good and as fast, and ahead on one. None without both figures."""


@attrs.frozen(kw_only=True)
class Pair:
    """Two systems on one figure."""

    a: str
    """The one that ranks higher."""
    b: str
    """The one that ranks lower."""
    figure: str
    """Its key in the summary."""
    difference: float
    """`a` minus `b`."""
    p: float
    """By the randomised Tukey HSD test, which allows for every pair having been looked at."""


@attrs.frozen(kw_only=True)
class Choice:
    """What `navfit compare` finds for three or more systems, or for a sweep. It gates nothing."""

    by: str
    """The figure that ranks."""
    better: str
    """`higher` or `lower`."""
    shown: list[str]
    """The figures for a table, with `by` first."""
    latency: str | None = None
    """The figure of time that `unbeaten` goes by."""
    task_count: int
    """The tasks on which every system has `by`."""
    resampled: str
    """What the statistics drew: `tasks`, or the label of the blocks."""
    ranking: list[System]
    """Best first."""
    pairs: list[Pair]
    """For each figure in `shown` that is a mean, other than a timing."""
    conclusion: str
    """The best, and which others cannot be told from it."""
    detectable: float | None = None
    """Where none can be told from the best: the gap that these tasks show four times in five."""
    tasks_needed: int | None = None
    """About how many tasks would show the gap between the first two as often."""
    held_out: float | None = None
    """For a sweep: `by` on half of the tasks, of whichever setting is best on the other half."""
    warnings: list[str] = attrs.Factory(list)
    """What a person should know before trusting the ranking."""
