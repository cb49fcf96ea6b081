"""`[suite.runs]` within one batch: its repeats in order, and none of them lost in the fold."""

import math
from collections.abc import Sequence
from itertools import cycle, groupby, islice
from typing import Any

import attrs
import numpy as np

from navfit_core.base.errors import shown_path
from navfit_core.base.text import listed
from navfit_core.engine.judge import Judged
from navfit_core.engine.studies.settings import Runs, studies_of
from navfit_core.engine.task_rows import encoder, make_row
from navfit_core.model.trial import Batch, Row, Trial
from navfit_core.plugins.plan import Plan
from navfit_core.plugins.rubric import RESERVED, Rubric
from navfit_core.results.columns import Labels, Repeats, Results

UNORDERED = "unordered_task_count"


def meta_value(trial: Trial, key: str) -> Any:
    """Of a row that holds both sides, `meta` may have gone to the task."""
    for side in (trial.packet, trial.task):
        if (value := getattr(side, "meta", {}).get(key)) not in (None, ""):
            return value
    return None


def number_in(value: Any) -> float | None:
    """A sheet's numbers arrive as text."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and not isinstance(value, bool) else None


def packet_files(plan: Plan) -> list[str]:
    return [shown_path(path) for path in plan.source.packets or plan.source.paths]


def seed_of(trial: Trial, key: str, plan: Plan) -> str:
    value = meta_value(trial, key)
    if value is None:
        where = f" in {listed(files, 3)}" if (files := packet_files(plan)) else ""
        problem = f"a packet of task {trial.task.task_id!r}{where} has no meta.{key}"
        raise plan.suite.origin.error(f"{problem}; give every packet its seed", "runs", "seed")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else encoder.encode(value).decode()


@attrs.frozen(eq=False)
class Arrangement:
    seeds: list[str] | None
    """Of each trial, where the suite has seeds."""

    def repeats(self, judged: Judged, each: Results, rubric: Rubric) -> Repeats:
        """`each` has the columns of the trials before they were folded."""
        assert judged.calls
        measures = {n: column for n, column in each.measures.items() if not np.isnan(column).all()}
        return Repeats(
            counts=np.array([len(places) for places in judged.repeats], np.intp),
            results=attrs.evolve(each, measures=measures, labels={}),
            attempted=np.array([trial.packet is not None for trial in judged.calls.trials], bool),
            seeds=None if self.seeds is None else Labels.of(self.seeds),
            totals=rubric.totals,
        )

    def repeat_rows(self, judged: Judged, index: int, rubric: Rubric) -> list[Row]:
        """Each repeat's verdict, with the numbers that it would have in a row of its own.

        Totals are left out, so that a stored run does not average them over its seeds either.
        """
        assert judged.calls
        rows = []
        for at in judged.repeats[index]:
            whole = make_row(judged.calls, at, rubric)
            row: Row = {
                name: value
                for name, value in whole.items()
                if isinstance(value, int | float)
                and not (name in rubric.totals or RESERVED.fullmatch(name))
            }
            row["sufficiency_status"] = whole["sufficiency_status"]
            if judged.calls.trials[at].packet is None:
                row["has_packet"] = False
            rows.append(row if self.seeds is None else row | {"seed": self.seeds[at]})
        return rows


def arrange(batch: Batch, plan: Plan) -> Arrangement:
    """Sorts each task's trials, and gives it one with no packet for each seed that it lacks."""
    runs = studies_of(plan).runs or Runs()
    trials: list[Trial] = []
    seeds: list[str] = []
    unordered = []
    for task_id, group in groupby(batch.trials, lambda trial: trial.task.task_id):
        own = list(group)
        answered = [trial for trial in own if trial.packet is not None]
        if runs.order:
            values = [meta_value(trial, runs.order) for trial in answered]
            if None in values:
                unordered.append(task_id)
            else:
                answered = _sorted(answered, values)
        if runs.seed and plan.suite.seeds:
            present = [seed_of(trial, runs.seed, plan) for trial in answered]
            absent = _unanswered_seeds(own, present, runs.seed, plan)
            trials += [*answered, *(Trial(own[0].task, None, own[0].origin) for _ in absent)]
            seeds += [*present, *absent]
        else:
            trials += [*answered, *(trial for trial in own if trial.packet is None)]
    if unordered:
        warning = f"tasks with a packet that has no meta.{runs.order}: {{}}, such as {unordered[0]}"
        batch.notes.count(UNORDERED, len(unordered), f"{warning}; so no repeat is first or latest")
    batch.trials = trials
    return Arrangement(seeds if plan.suite.seeds else None)


def _unanswered_seeds(
    trials: Sequence[Trial], present: Sequence[str], key: str, plan: Plan
) -> list[str]:
    """A seed for each that the task lacks, and for each of its rows whose packet is null."""
    every = plan.suite.seeds
    blank = [trial for trial in trials if trial.packet is None]
    stated = [seed_of(trial, key, plan) for trial in blank if meta_value(trial, key) is not None]
    stated = [seed for seed in stated if seed in every]
    absent = [seed for seed in every if seed not in present and seed not in stated]
    count = max(len(blank) - len(stated), len(absent))
    return [*stated, *islice(cycle(absent or every), count)]


def _sorted(trials: Sequence[Trial], values: Sequence[Any]) -> list[Trial]:
    # Whole numbers stay whole, since a time in nanoseconds has more digits than a float.
    keys: list[Any] = [value if type(value) is int else number_in(value) for value in values]
    if None in keys:
        keys = list(map(str, values))
    return [trials[at] for at in sorted(range(len(trials)), key=keys.__getitem__)]
