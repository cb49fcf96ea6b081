"""What `navfit selftest` plants in a suite with seeds or removals, whatever its family."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from navfit_core.engine.studies.arrangement import seed_of
from navfit_core.engine.studies.removals import without
from navfit_core.engine.studies.settings import studies_of
from navfit_core.model.family import Defect
from navfit_core.model.trial import Trial
from navfit_core.plugins.plan import Plan

Place = tuple[str, str | None]
"""A task's id and a seed."""


def study_defects(plan: Plan) -> Iterator[Defect]:
    """`plan` knows the suite's seeds."""
    asked = studies_of(plan)
    seed = asked.runs.seed if asked.runs else None
    if seed and len(plan.suite.seeds) > 1:
        yield Defect("lose a seed's packets", partial(_lose_seed, seed, plan))
    for number, removal in enumerate(asked.removal):
        own = without(plan, number, removal)
        packets = {
            _place(seed, own, trial): trial.packet
            for batch in map(own.read, own.load())
            for trial in batch.trials
            if trial.packet is not None
        }
        spoil = partial(_replace_packet, packets, seed, plan)
        yield Defect(f"switch off {removal.name}", spoil, figures=[removal.name])


def _lose_seed(key: str, plan: Plan, trial: Trial, _: Sequence[Trial]) -> Trial | None:
    if seed_of(trial, key, plan) != plan.suite.seeds[-1]:
        return None
    return Trial(trial.task, None, trial.origin)


def _place(key: str | None, plan: Plan, trial: Trial) -> Place:
    return trial.task.task_id, key and seed_of(trial, key, plan)


def _replace_packet(
    packets: Mapping[Place, Any], key: str | None, plan: Plan, trial: Trial, _: Sequence[Trial]
) -> Trial | None:
    packet = packets.get(_place(key, plan, trial))
    return None if packet is None else Trial(trial.task, packet, trial.origin)
