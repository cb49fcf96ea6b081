"""Which ambiguous clauses a task's reference track settles, where no pin does."""

from collections.abc import Iterator

import attrs

from navfit_plugins.trajectory.course import Course, Plan
from navfit_plugins.trajectory.following import follow
from navfit_plugins.trajectory.geometry import Points
from navfit_plugins.trajectory.grounding import Target
from navfit_plugins.trajectory.settings import TrajectorySettings


def unsettled(course: Course, track: Points, settings: TrajectorySettings) -> Iterator[str]:
    """The names of the clauses whose outcome may rest on the wrong object.

    The reference obeys the instruction, so the object that is meant is among those with which it
    loses nothing. A track that does as well with each of them has met the right one.
    """
    plan, reference = course.plan, course.reference
    for at, (name, target) in enumerate(plan.named.items()):
        if not target.ambiguous:
            continue
        if settings.require_pins or reference is None or target.clause.keepout:
            yield name
            continue
        possible = [
            Plan([*plan.steps[:at], each, *plan.steps[at + 1 :]]) for each in _candidates(target)
        ]
        obeyed = _met(plan, reference, settings)
        meant = [each for each in possible if _met(each, reference, settings) == obeyed]
        credit = _met(plan, track, settings)
        known = obeyed[at] == "in_order" and bool(meant)
        if not known or any(_met(each, track, settings) != credit for each in meant):
            yield name


def _candidates(target: Target) -> list[Target]:
    if target.gate is not None:
        return [target]
    return [attrs.evolve(target, boxes=box[None].copy()) for box in target.boxes]


def _met(plan: Plan, track: Points, settings: TrajectorySettings) -> list[str]:
    (following,) = follow(Plan(plan.steps), track, [settings])
    return [outcome.status for outcome in following.outcomes]
