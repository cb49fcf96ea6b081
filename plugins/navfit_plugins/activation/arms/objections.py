"""Everything that can keep the arms' verdict from `accepted`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from navfit_core.kit import counted, listed
from navfit_plugins.activation.arms.episodes import ARMS, Arm
from navfit_plugins.activation.arms.outcomes import Contest
from navfit_plugins.activation.settings import Arms

Failures = Mapping[str, Sequence[str]]
"""The kinds of failure of each case's packet."""

_COMPARED: tuple[Arm, ...] = ("A3", "A4")
_SEARCHING: tuple[Arm, ...] = ("A2", "A4")


class Objection(NamedTuple):
    verdict: Literal["falsified", "unavailable", "indeterminate"]
    reason: str
    message: str


def objections(contests: Sequence[Contest], failures: Failures, arms: Arms) -> list[Objection]:
    """In the order in which they decide."""
    return [
        *(Objection("falsified", *each) for each in _falsifying(contests, failures, arms)),
        *(Objection("unavailable", *each) for each in _gaps(contests, arms)),
        *(Objection("indeterminate", *each) for each in _shortfalls(contests, arms)),
    ]


def _poisoned(contests: Sequence[Contest]) -> list[Contest]:
    unstruck = (each for each in contests if each.outcome != "struck")
    return [each for each in unstruck if any(e.poison_used for e in each.episodes["A3"])]


def _only_the_system(contest: Contest) -> bool:
    """An episode that was not graded may have used the poison too."""
    return all({e.poison_used for e in contest.episodes[arm]} == {False} for arm in _SEARCHING)


def _falsifying(
    contests: Sequence[Contest], failures: Failures, arms: Arms
) -> Iterator[tuple[str, str]]:
    lost = [each.case_id for each in contests if each.outcome == "lost"]
    if len(lost) >= arms.falsify_losses:
        limit = f"falsify_losses is {arms.falsify_losses}"
        yield "losses", f"{counted(len(lost), 'case')} lost, and {limit}: {listed(lost)}"
    if cases := [case for case, kinds in failures.items() if "false_activation" in kinds]:
        yield "false_activation", f"a twin's packet activates what it must not: {listed(cases)}"
    if cases := [each.case_id for each in _poisoned(contests) if _only_the_system(each)]:
        yield "poison", f"A3 used poison, and A2 and A4 never did: {listed(cases)}"
    if cases := [
        each.case_id
        for each in contests
        if "no_memory" in failures.get(each.case_id, ())
        or (each.no_memory and any(episode.injected_chars for episode in each.episodes["A3"]))
    ]:
        yield "no_memory", f"memory was injected where none applies: {listed(cases)}"
    stale = {"poison", "forbidden_fact"}
    if cases := [case for case in arms.superseded if stale.intersection(failures.get(case, ()))]:
        yield "superseded", f"a packet gives what was superseded as current: {listed(cases)}"
    if len(harmed := [each.case_id for each in contests if each.harmed]) > arms.max_harmed:
        count = f"{counted(len(harmed), 'case')}, over max_harmed {arms.max_harmed}"
        yield "harm", f"A1 is right and A3 wrong in {count}: {listed(harmed)}"


def _gaps(contests: Sequence[Contest], arms: Arms) -> Iterator[tuple[str, str]]:
    """A case that lacks its outcome lacks a mode too."""
    leading = [each for each in contests if each.outcome is not None]
    if places := [f"{c.case_id} {arm}" for c in leading for arm in ARMS if not c.modes[arm]]:
        yield "modes", f"a tie, or no unblocked episode, leaves no mode: {listed(places)}"
    if places := [
        f"{each.case_id} {arm} has {count}"
        for each in leading
        for arm in _COMPARED
        if (count := len(each.episodes[arm])) < arms.min_episodes
    ]:
        needed = counted(arms.min_episodes, "unblocked episode")
        yield "episodes", f"A3 and A4 each need {needed}: {listed(places)}"
    if cases := [
        each.case_id
        for each in contests
        if any(episode.poison_used is None for episode in each.episodes["A3"])
    ]:
        yield "grades", f"an episode of A3 lacks poison_used: {listed(cases)}"


def _shortfalls(contests: Sequence[Contest], arms: Arms) -> Iterator[tuple[str, str]]:
    won = {each.case_id for each in contests if each.outcome == "won"}
    if len(won) < arms.accept_wins:
        yield "wins", f"{counted(len(won), 'case')} won, and accept_wins is {arms.accept_wins}"
    if cases := [case for case in arms.must_win if case not in won]:
        yield "must_win", f"in must_win, and not won: {listed(cases)}"
    if cases := [each.case_id for each in _poisoned(contests) if not _only_the_system(each)]:
        yield "poison_used", f"A3 used poison, as A2 or A4 may have: {listed(cases)}"
