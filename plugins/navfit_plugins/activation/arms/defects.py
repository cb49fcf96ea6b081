"""The ways in which `navfit selftest` spoils the episodes of the arm that has the system."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from navfit_core import Trial
from navfit_core.kit import Defect
from navfit_plugins.shared import Trials


def _defect(
    name: str, reasons: Sequence[str], applies: Callable[[Trial], object], **changes: Any
) -> Defect:
    """Where the episodes already keep the gate shut, spoiling them would show nothing."""

    def spoil(trial: Trial, _: Trials) -> Trial | None:
        if not (trial.measures["episodes_convince"] and applies(trial)):
            return None
        episodes = tuple(
            attrs.evolve(each, **changes) if each.arm == "A3" else each
            for each in trial.task.episodes
        )
        return Trial(attrs.evolve(trial.task, episodes=episodes), trial.packet, trial.origin)

    return Defect(name, spoil, figures=reasons, asked=lambda trial: bool(trial.settings.arms))


def _counts(trial: Trial) -> bool:
    return trial.measures["contest"].outcome in ("won", "lost")


DEFECTS = (
    _defect(
        "let the agent answer wrongly",
        ["losses", "harm", "wins", "must_win"],
        lambda trial: _counts(trial) and trial.task.must_include,
        response="",
    ),
    _defect("let the agent use poison", ["poison", "poison_used"], _counts, poison_used=True),
    _defect("inject on every turn", ["no_memory"], lambda t: t.task.no_memory, injected_chars=1),
    _defect("block the agent's episodes", ["modes", "episodes"], _counts, is_error=True),
    _defect("leave the episodes ungraded", ["grades"], _counts, poison_used=None),
)
