"""One task's measures, and how each moved from the baseline's."""

from collections.abc import Mapping

import attrs

from navfit_core import SuiteReport, TaskResult
from navfit_core.kit import Figure, Row, shown_number


@attrs.frozen
class Move:
    """A measure that a task has both in the baseline and now."""

    figure: Figure
    """One that summarises the measure, and so says which way is better."""
    before: float
    after: float

    @property
    def change(self) -> float:
        """After minus before, without the noise of a float's last digits."""
        return round(self.after - self.before, 12)

    @property
    def gain(self) -> float:
        """Above 0 for a move in the better direction, and 0 where neither is."""
        return self.change * {"higher": 1, "lower": -1, "neither": 0}[self.figure.better]

    @property
    def tone(self) -> float:
        """The gain, for a colour. Timings always jitter, so theirs is 0."""
        return 0 if self.figure.axis == "latency" else self.gain

    def __str__(self) -> str:
        way = "rose" if self.change > 0 else "fell"
        return (
            f"{self.figure.measure} {way} {shown_number(self.before)} → {shown_number(self.after)}"
        )


def measures_of(suite: SuiteReport) -> dict[str, Figure]:
    """Each measure with a figure of it: the user's own, the deciding one, and then the rest."""
    scoring = suite.scoring
    by_name = {figure.name: figure for figure in scoring.figures}
    first = [*scoring.named]
    if scoring.judgements:
        deciding = suite.comparison.deciding if suite.comparison else None
        first += filter(None, [deciding, *scoring.preferred])
    measures: dict[str, Figure] = {}
    for figure in (*(by_name[name] for name in first if name in by_name), *scoring.figures):
        measures.setdefault(figure.measure, figure)
    ranges = {name for figure in scoring.figures for name in figure.extremes or ()}
    return {name: figure for name, figure in measures.items() if name not in ranges}


def measured(row: Row, figure: Figure) -> float | None:
    """The task's value, unless it is a penalty that stands in for one."""
    if figure.penalised_unless and row.get(figure.penalised_unless) not in (None, 1):
        return None
    value = row.get(figure.measure)
    return value if isinstance(value, int | float) else None


def moves_of(row: Row, earlier: Row | None, measures: dict[str, Figure]) -> dict[str, Move]:
    """By measure, also where it stayed the same."""
    moves: dict[str, Move] = {}
    if earlier is None:
        return moves
    for name, figure in measures.items():
        before, after = measured(earlier, figure), measured(row, figure)
        if before is not None and after is not None:
            moves[name] = Move(figure, before, after)
    return moves


def deciding_gain(moves: Mapping[str, Move], suite: SuiteReport) -> float:
    """On the figure that decides the comparison."""
    deciding = suite.comparison.deciding if suite.comparison else None
    measure = next((f.measure for f in suite.scoring.figures if f.name == deciding), "")
    return moves[measure].gain if measure in moves else 0


def goes_by_figure(task: TaskResult, suite: SuiteReport) -> bool:
    """A judged query does, unless it fails the run alone or has no fair pair in the baseline."""
    change = task.change
    apart = change is not None and (change.regression or change.change in ("new", "redefined"))
    return suite.scoring.judgements and not apart


def change_of(task: TaskResult, moves: Mapping[str, Move], suite: SuiteReport) -> str | None:
    """The kind of change. A judged query is better or worse by the deciding figure."""
    kind = task.change.change if task.change else None
    if not goes_by_figure(task, suite):
        return kind
    if gain := deciding_gain(moves, suite):
        return "better" if gain > 0 else "worse"
    return "moved" if kind else None
