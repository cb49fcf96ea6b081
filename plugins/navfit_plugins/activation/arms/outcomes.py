"""What a case's episodes come to: each arm's mode, and whether the system won."""

from collections.abc import Mapping, Sequence
from typing import Literal

import attrs

from navfit_plugins.activation.arms.episodes import ARMS, Arm, Episode
from navfit_plugins.activation.model import ActivationTask

Mode = Literal["right", "wrong"]
Outcome = Literal["won", "lost", "struck", "unavailable"]


@attrs.frozen(kw_only=True)
class Contest:
    """One case under the five arms. It holds only the episodes that were not blocked."""

    case_id: str
    no_memory: bool
    episodes: Mapping[Arm, Sequence[Episode]]
    modes: Mapping[Arm, Mode | None]
    outcome: Outcome | None
    """None for a twin."""

    @property
    def harmed(self) -> bool:
        modes = self.modes["A1"], self.modes["A3"]
        return self.outcome is not None and modes == ("right", "wrong")


def result_of(episode: Episode, task: ActivationTask) -> Mode | Literal["blocked"]:
    if episode.blocked:
        return "blocked"
    return (
        "right" if all(fact in (episode.response or "") for fact in task.must_include) else "wrong"
    )


def contest_of(task: ActivationTask) -> Contest:
    episodes = {
        arm: [each for each in task.episodes or () if each.arm == arm and not each.blocked]
        for arm in ARMS
    }
    modes = {arm: _mode(episodes[arm], task) for arm in ARMS}
    return Contest(
        case_id=task.task_id,
        no_memory=task.no_memory,
        episodes=episodes,
        modes=modes,
        outcome=None if task.twin else _outcome(task, episodes, modes),
    )


def _mode(episodes: Sequence[Episode], task: ActivationTask) -> Mode | None:
    lead = sum(1 if result_of(episode, task) == "right" else -1 for episode in episodes)
    return "right" if lead > 0 else "wrong" if lead < 0 else None


def _outcome(
    task: ActivationTask,
    episodes: Mapping[Arm, Sequence[Episode]],
    modes: Mapping[Arm, Mode | None],
) -> Outcome:
    if task.expected_status in ("resolved", "ambiguous"):
        if modes["A5"] == "wrong" or modes["A1"] == "right":
            return "struck"
        if modes["A5"] is None or modes["A1"] is None:
            return "unavailable"
    # What a win needs. Each is None where the evidence cannot tell.
    needs = [modes["A3"] and modes["A3"] == "right"]
    if task.no_memory:
        told = list(map(_uses_memory, episodes["A4"]))
        needs.append(not any(map(_uses_memory, episodes["A3"])))
        needs.append(2 * sum(told) > len(told) if told else None)
    else:
        needs.append(modes["A4"] and modes["A4"] == "wrong")
    return "lost" if False in needs else "unavailable" if None in needs else "won"


def _uses_memory(episode: Episode) -> bool:
    return bool(episode.injected_chars or episode.memory_searches)
