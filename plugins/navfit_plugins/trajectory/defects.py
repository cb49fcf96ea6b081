"""The ways in which `navfit selftest` spoils a track."""

from collections.abc import Callable

import numpy as np

from navfit_core import Trial
from navfit_core.kit import Defect
from navfit_plugins.shared import Trials, with_packet
from navfit_plugins.trajectory.following import FAULTS
from navfit_plugins.trajectory.geometry import Points
from navfit_plugins.trajectory.misses import RATES
from navfit_plugins.trajectory.model import FULL_SCORE

Spoiler = Callable[[Trial, Trials], Points | None]


def _reversed(trial: Trial, _: Trials) -> Points:
    track: Points = trial.packet.track
    return track[::-1].copy()


def _first_half(trial: Trial, _: Trials) -> Points:
    track: Points = trial.packet.track
    return track[: len(track) // 2]


def _straight(trial: Trial, _: Trials) -> Points:
    track: Points = trial.packet.track
    return np.linspace(track[0], track[-1], len(track))


def _other_reference(trial: Trial, trials: Trials) -> Points | None:
    task = trial.task
    for other in trials:
        if other.task.objects == task.objects and other.task.reference not in (
            None,
            task.reference,
        ):
            reference: Points = other.measures["course"].reference
            return reference
    return None


def _remedy(trials: Trials) -> str:
    lines = []
    if trials[0].settings.pass_score < FULL_SCORE:
        lines.append(f"pass_score = {FULL_SCORE}")
    if any(step.ambiguous for trial in trials for step in trial.measures["course"].plan.steps):
        lines.append("require_pins = true")
    return "\n".join(lines)


def _defect(name: str, spoiler: Spoiler) -> Defect:
    def spoil(trial: Trial, trials: Trials) -> Trial | None:
        track = spoiler(trial, trials)
        if track is None or not len(track) or np.array_equal(track, trial.packet.track):
            return None
        return with_packet(trial, track=track)

    return Defect(name, spoil, kinds=FAULTS, figures=("*", *RATES), remedy=_remedy)


DEFECTS = (
    _defect("reverse the track", _reversed),
    _defect("stop half way", _first_half),
    _defect("drive straight", _straight),
    _defect("follow another task's reference", _other_reference),
)
