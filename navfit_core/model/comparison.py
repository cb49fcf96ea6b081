"""How a run differs from its baseline."""

from typing import Any, Literal

import attrs

ChangeKind = Literal[
    "broken", "worse", "absent", "evidence_lost", "redefined", "fixed", "new", "moved", "retired"
]
Outcome = Literal["better", "worse", "no_clear_change", "too_few_tasks", "unlabelled"]


@attrs.frozen
class Change:
    """How one task differs from the baseline."""

    task_id: str
    case_id: str | None
    change: ChangeKind
    regression: bool
    """Whether it fails the run."""
    reason: str

    @property
    def words(self) -> str:
        """The reason, with the kind of change."""
        return f"{self.reason} ({self.change.replace('_', ' ')})"


@attrs.frozen(kw_only=True)
class Difference:
    """One figure before and after, over the tasks that both runs have."""

    figure: str
    better: str
    """`higher` or `lower`."""
    task_count: int
    """Tasks that have the figure's measure on both sides."""
    before: float | None
    after: float | None
    difference: float | None
    """After minus before."""
    wins: int
    losses: int
    ties: int
    censored_before: bool = False
    """The figure falls among failed tasks, so it has no value."""
    censored_after: bool = False
    interval: tuple[float, float] | None = None
    """The difference's 95% interval."""
    p_value: float | None = None
    p_corrected: float | None = None
    """Allowing for the number of figures tested."""
    outcome: Outcome | None = None
    """What the corrected test says. Slices, and timings from separate runs, are not tested.

    It is `unlabelled` where results with no label leave the difference open.
    """
    range: tuple[float, float] | None = None
    """The least and the most that the difference could be, if those results had labels."""

    @property
    def fall(self) -> float:
        """How far the figure moved in its worse direction; negative for a gain."""
        change = self.difference or 0
        return -change if self.better == "higher" else change

    @property
    def fell(self) -> bool:
        """Whether the figure moved in its worse direction."""
        return self.fall > 0 or (self.censored_after and self.before is not None)


@attrs.frozen(kw_only=True)
class Estimate:
    """The difference that full labels would give on these tasks, from a sample of the pool."""

    figure: str
    difference: float
    """After minus before."""
    low: float
    high: float
    """Its 95% interval, for the labels that are still missing."""
    labelled: int
    """The grades in the sample."""
    unlabelled: int
    """The results that one side alone has in reach, and that have no label yet."""
    more_needed: int | None = None
    """While the interval includes 0: about how many more rows of the pool would tell."""


@attrs.frozen(kw_only=True)
class Comparison:
    """A suite against its baseline."""

    baseline: str
    """The name of the suite that it is compared with."""
    counts: dict[str, int]
    """Tasks by kind of change, and `same`."""
    changes: list[Change]
    """Regressions first."""
    differences: list[Difference]
    """A difference for each figure that both sides have."""
    slices: dict[str, dict[str, list[Difference]]]
    """By label, then by its value."""
    resampled: str
    """What the statistics drew: `tasks`, or the label of the blocks."""
    deciding: str | None = None
    """The figure that decides under `significant`, and by which a task counts as better."""
    estimate: Estimate | None = None
    unanswered_before: int = 0
    """Tasks at which the baseline's router crashed, timed out or left no packet."""
    unanswered_after: int = 0
    scoring_changes: list[str] = attrs.Factory(list)
    """How the policies, or a metric's options, differ from the baseline's."""
    changed_inputs: list[str] = attrs.Factory(list)
    warnings: list[str] = attrs.Factory(list)
    details: dict[str, Any] = attrs.Factory(dict)
    """The family's own additions."""
