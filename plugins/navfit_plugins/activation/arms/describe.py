"""The arms' fields of a case's row, those in words, and their table in the HTML report."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from navfit_core import SuiteReport, Trial
from navfit_core.kit import Row
from navfit_plugins.activation.arms.episodes import ARMS, Episode
from navfit_plugins.activation.arms.outcomes import Contest, result_of
from navfit_plugins.shared import add, case_table

_RESPONSE_SHOWN = 500
_TONES = {"won": "pass", "lost": "fail", "unavailable": "unavailable", "struck": "muted"}


def describe(trial: Trial) -> Row:
    contest: Contest = trial.measures["contest"]
    arms: Row = {arm: {"mode": contest.modes[arm], "episodes": []} for arm in ARMS}
    for episode in trial.task.episodes:
        arms[episode.arm]["episodes"].append(
            {
                "result": result_of(episode, trial.task),
                "poison_used": episode.poison_used,
                "injected_chars": episode.injected_chars,
                "memory_searches": episode.memory_searches,
                "response": episode.response and episode.response[:_RESPONSE_SHOWN],
            }
        )
    return {"no_memory": contest.no_memory, "arm_outcome": contest.outcome, "arms": arms}


def contest_in(row: Row) -> Contest:
    """What `describe` wrote, less the responses."""
    return Contest(
        case_id=row["task_id"],
        no_memory=row["no_memory"],
        episodes={
            arm: [
                Episode(
                    case_id=row["task_id"],
                    arm=arm,
                    poison_used=each["poison_used"],
                    injected_chars=each["injected_chars"],
                    memory_searches=each["memory_searches"],
                )
                for each in row["arms"][arm]["episodes"]
                if each["result"] != "blocked"
            ]
            for arm in ARMS
        },
        modes={arm: row["arms"][arm]["mode"] for arm in ARMS},
        outcome=row["arm_outcome"],
    )


def _tally(arm: Row) -> str:
    results = [episode["result"] for episode in arm["episodes"]]
    counts = {name: results.count(name) for name in ("right", "wrong", "blocked")}
    counted = [each for each in arm["episodes"] if each["result"] != "blocked"]
    for words, field in (
        ("injected", "injected_chars"),
        ("searched", "memory_searches"),
        ("used poison", "poison_used"),
    ):
        counts[words] = sum(bool(episode[field]) for episode in counted)
    return ", ".join(f"{count}\xa0{words}" for words, count in counts.items() if count)


def explain(row: Row) -> Iterator[tuple[str, str]]:
    if row["arm_outcome"]:
        yield "arm outcome", row["arm_outcome"] + (", harmed" if row["arms_harmed"] else "")
    for name, meaning in ARMS.items():
        arm = row["arms"][name]
        if arm["episodes"] or row["arm_outcome"]:
            tally = _tally(arm).replace("\xa0", " ") or "no episode"
            yield name, f"{meaning}: {arm['mode'] or 'no mode'} ({tally})"


def overview(suite: SuiteReport) -> Element:
    return case_table(
        f"Agent arms: {suite.summary['arms_verdict']}. Each cell is an arm's mode, and its "
        "episodes. A case is struck if it tests nothing: A1 is right, or A5 wrong.",
        ("case", "outcome", *(f"{name}, {meaning}" for name, meaning in ARMS.items())),
        [
            row
            for row in suite.tasks
            if row["arm_outcome"] or any(arm["episodes"] for arm in row["arms"].values())
        ],
        fine=lambda row: row["arm_outcome"] == "won",
        fill=_line,
    )


def _line(body: Element, row: Row) -> None:
    line, outcome = add(body, "tr"), row["arm_outcome"]
    add(line, "th", row["task_id"], scope="row")
    words = (outcome or "a twin") + (", harmed" if row["arms_harmed"] else "")
    add(add(line, "td"), "span", words, class_=_TONES.get(outcome, "muted"))
    for name in ARMS:
        cell, arm = add(line, "td"), row["arms"][name]
        add(cell, "span", arm["mode"] or "no mode", class_="" if arm["mode"] else "unavailable")
        add(cell, "div", _tally(arm) or "no episode", class_="muted")
