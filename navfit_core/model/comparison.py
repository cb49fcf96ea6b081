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
    """The task that changed."""
    case_id: str | None
    """Its planted case, if it is in one."""
    change: ChangeKind
    """The kind of change."""
    regression: bool
    """Whether it fails the run."""
    reason: str
    """What changed, in a line."""

    @property
    def words(self) -> str:
        """The reason, with the kind of change."""
        return f"{self.reason} ({self.change.replace('_', ' ')})"


@attrs.frozen(kw_only=True)
class Difference:
    """One figure before and after, over the tasks that both runs have."""

    figure: str
    """Its key in the summary."""
    better: str
    """`higher` or `lower`."""
    task_count: int
    """Tasks that have the figure's measure on both sides."""
    before: float | None
    """Its value in the baseline."""
    after: float | None
    """Its value in this run."""
    difference: float | None
    """After minus before."""
    wins: int
    """Tasks whose measure got better."""
    losses: int
    """Tasks whose measure got worse."""
    ties: int
    """Tasks whose measure stayed."""
    censored_before: bool = False
    """In the baseline the figure falls among failed tasks, so it has no value."""
    censored_after: bool = False
    """The same for this run."""
    interval: tuple[float, float] | None = None
    """The difference's 95% interval."""
    p_value: float | None = None
    """Of the paired test, before any correction."""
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
    """Its key in the summary."""
    difference: float
    """After minus before."""
    low: float
    """The lower end of its 95% interval, for the labels that are still missing."""
    high: float
    """The upper end."""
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
    """What full labels would show, where a sample of the pool has been graded."""
    unanswered_before: int = 0
    """Tasks at which the baseline's router crashed, timed out or left no packet."""
    unanswered_after: int = 0
    """The same count for this run."""
    scoring_changes: list[str] = attrs.Factory(list)
    """How the policies, or a metric's options, differ from the baseline's."""
    changed_inputs: list[str] = attrs.Factory(list)
    """Files whose digest is not the baseline's."""
    warnings: list[str] = attrs.Factory(list)
    """What a person should know before trusting the comparison."""
    details: dict[str, Any] = attrs.Factory(dict)
    """The family's own additions."""
