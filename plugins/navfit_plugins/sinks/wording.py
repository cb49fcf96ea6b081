"""What the sinks for people show, and in which words."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from navfit_core import Report, SuiteReport
from navfit_core.kit import (
    FIGURE_TABLES,
    Change,
    Difference,
    Row,
    counted,
    listed,
    printable,
    shown_number,
)

CENSORED = "falls among failures"
STATUSES = ("pass", "fail", "unavailable")
SHIFT_HEADS = ("before", "after", "change", "95% interval", "win/loss/tie", "p")
TOO_FEW = "too few tasks to tell"

_SHOWN_APART = {"task_count", "pass_rate", "debt_candidate_count"} | {
    f"{axis}_{status}_count" for axis in ("sufficiency", "latency") for status in STATUSES
}
_BY_STATUS = ("same", "moved", "fixed", "broken", "worse")
_OUTCOMES = {
    "better": "better",
    "worse": "worse",
    "no_clear_change": "no clear change",
    "too_few_tasks": TOO_FEW,
    "unlabelled": "cannot tell",
}


def readable(text: object) -> str:
    """`printable`, but for text that may keep its line breaks."""
    if (plain := str(text)).isprintable():
        return plain
    return "\n".join(map(printable, plain.replace("\r\n", "\n").split("\n")))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def conclusion(report: Report) -> str:
    """What follows the run's verdict; nothing for a whole run's pass."""
    if report.passed and any(suite.partial for suite in report.suites):
        return "a partial run, which says nothing of the other tasks"
    names = listed([suite.name for suite in report.suites if suite.verdict == report.verdict])
    return {
        "pass": "",
        "fail": names,
        "no_verdict": f"the evidence cannot tell in {names}",
        "measured": "nothing was gated; run `navfit accept`, or add a [suite.gate] bound",
    }[report.verdict]


def status_counts(summary: Mapping[str, Any], axis: str = "sufficiency") -> dict[str, int]:
    return {status: summary[f"{axis}_{status}_count"] for status in STATUSES}


def axes(suite: SuiteReport) -> list[str]:
    """Latency is one only where a task has a verdict on it, or a figure asks for one."""
    judged = suite.summary["latency_pass_count"] or suite.summary["latency_fail_count"]
    timed = judged or any(figure.axis == "latency" for figure in suite.scoring.figures)
    is_shown = timed and "latency" not in suite.view.unasked(suite)
    return ["sufficiency", "latency"] if is_shown else ["sufficiency"]


def figure_names(suite: SuiteReport) -> tuple[list[str], list[str]]:
    """The figures that have a value, and those that were asked for and are unavailable."""
    tabled = _tabled(suite)
    names = [figure.name for figure in suite.scoring.figures if figure.name not in tabled]
    known = [name for name in names if suite.summary.get(name) is not None]
    unsaid = {*known, *suite.view.unasked(suite)}
    return known, [name for name in names if name not in unsaid]


def _tabled(suite: SuiteReport) -> set[str]:
    tables = suite.details.get(FIGURE_TABLES, {}).values()
    return {
        key for table in tables for row in (*table["rows"].values(), table["hidden"]) for key in row
    }


def figure_tables(suite: SuiteReport) -> Iterator[tuple[list[list[str]], str]]:
    """Each table that a study or a family laid out, headings first, with its note."""
    for title, table in suite.details.get(FIGURE_TABLES, {}).items():
        rows = [
            [name, *("" if key is None else value_in(suite.summary, key) for key in keys)]
            for name, keys in table["rows"].items()
        ]
        yield [[title, *table["columns"]], *rows], table["note"]


def extra_names(suite: SuiteReport) -> list[str]:
    """The scalars that a family or a loader added to the summary."""
    taken = _SHOWN_APART | _tabled(suite) | {figure.name for figure in suite.scoring.figures}
    return [
        name
        for name, value in suite.summary.items()
        if name not in taken and not isinstance(value, list | tuple | dict)
    ]


def shown_extras(suite: SuiteReport) -> list[str]:
    """Beside figures, a count that matters has a warning, so only judgements keep theirs."""
    counts = suite.scoring.judgements or not figure_names(suite)[0]
    names = (name for name in extra_names(suite) if counts or not name.endswith("_count"))
    return [name for name in names if not is_idle_count(suite.summary, name)]


def is_idle_count(summary: Mapping[str, Any], name: str) -> bool:
    return name.endswith("_count") and summary.get(name) == 0


def remark(suite: SuiteReport) -> str | None:
    return suite.view.remark(suite)


def is_censored(summary: Mapping[str, Any], name: str) -> bool:
    return name in (summary.get("censored") or ())


def value_in(summary: Mapping[str, Any], name: str) -> str:
    value = summary.get(name)
    if is_censored(summary, name):
        return CENSORED
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else shown_number(value)


def signed(value: float | None) -> str:
    return ("+" if value and value > 0 else "") + shown_number(value)


@attrs.frozen(kw_only=True)
class Shift:
    """A difference in words. A side that is censored leaves no change to tell."""

    figure: str
    before: str
    after: str
    change: str
    interval: str
    record: str
    p_value: str
    outcome: str
    source: Difference | None
    """The numbers, where they may be shown."""

    @property
    def cells(self) -> list[str]:
        """Under `SHIFT_HEADS`."""
        return [self.before, self.after, self.change, self.interval, self.record, self.p_value]

    @property
    def direction(self) -> str:
        if not (self.source and self.source.difference):
            return "level"
        return "fell" if self.source.fell else "rose"

    @property
    def tone(self) -> str:
        """The direction, unless the test puts it down to chance, or it is an untested timing."""
        unclear = "", _OUTCOMES["no_clear_change"], _OUTCOMES["unlabelled"]
        return "level" if self.outcome in unclear else self.direction


def _interval(each: Difference) -> str:
    whole = isinstance(each.difference, int)
    ends = (int(end) if whole and float(end).is_integer() else end for end in each.interval or ())
    return " to ".join(map(signed, ends))


def is_open(each: Difference) -> bool:
    """Whether results with no label bear on the difference."""
    return each.outcome == "unlabelled" or (
        each.range is not None and each.range[0] < each.range[1]
    )


def shift(each: Difference) -> Shift:
    censored, p_value = each.censored_before or each.censored_after, each.p_corrected
    interval, outcome = _interval(each), _OUTCOMES.get(each.outcome or "", "")
    if is_open(each):  # the test took each result with no label for a wrong one
        ends = " to ".join(f"{end:+.2f}" for end in each.range or ())
        p_value, interval = None, f"range {ends}" if ends and each.outcome == "unlabelled" else ""
        if each.outcome == "better" and each.fell:
            outcome = "better once labelled"
        elif each.outcome == "worse" and not each.fell:
            outcome = "worse once labelled"
        each = attrs.evolve(each, interval=None)
    return Shift(
        figure=each.figure,
        before=CENSORED if each.censored_before else shown_number(each.before),
        after=CENSORED if each.censored_after else shown_number(each.after),
        change="" if censored or each.difference is None else signed(each.difference),
        interval="" if censored else interval,
        record=f"{each.wins}/{each.losses}/{each.ties}" if each.task_count else "",
        p_value="" if p_value is None else f"{p_value:.4f}",
        outcome=outcome,
        source=None if censored else each,
    )


def shifts(suite: SuiteReport) -> list[Shift]:
    if not suite.comparison:
        return []
    return list(map(shift, suite.comparison.differences))


def slice_shifts(suite: SuiteReport) -> dict[str, dict[str, list[Shift]]]:
    slices = suite.comparison.slices if suite.comparison else {}
    return {
        label: {value: list(map(shift, differences)) for value, differences in values.items()}
        for label, values in slices.items()
    }


def most_fallen(slices: Mapping[str, list[Shift]]) -> list[tuple[str, list[Shift]]]:
    """A label's slices, those that fell on the most figures first."""
    return sorted(slices.items(), key=lambda item: -sum(s.direction == "fell" for s in item[1]))


def hidden_losses(suite: SuiteReport) -> Iterator[str]:
    """Slices that fell on a figure that did not fall overall. Timings jitter, and are left out."""
    left_out = {each.figure for each in shifts(suite) if each.direction == "fell"}
    left_out |= {figure.name for figure in suite.scoring.figures if figure.axis == "latency"}
    for label, slices in slice_shifts(suite).items():
        for value, moves in slices.items():
            falls = [
                f"{each.figure} {each.before} to {each.after}"
                for each in moves
                if each.direction == "fell"
                and each.before != each.after
                and each.figure not in left_out
            ]
            if falls:
                yield f"{label} {value} fell: {listed(falls, 4)}"


def change_counts(suite: SuiteReport) -> str:
    """Judged queries neither pass nor fail, so the deciding figure says which are better."""
    assert suite.comparison
    counts, deciding = suite.comparison.counts, suite.comparison.deciding
    parts = []
    for each in suite.comparison.differences:
        if suite.scoring.judgements and each.figure == deciding:
            parts = [
                f"{each.wins:,} better, {each.losses:,} worse, {each.ties:,} tied by {deciding}"
            ]
            if is_open(each):
                parts[0] += " with the labels so far"
            counts = {kind: count for kind, count in counts.items() if kind not in _BY_STATUS}
    parts += [f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts.items() if count]
    return ", ".join(parts)


def rival(suite: SuiteReport) -> str | None:
    """The suite that this one was compared with, unless that is an earlier run of itself."""
    name = suite.comparison.baseline if suite.comparison else None
    return name if name and name != suite.name else None


def departed(suite: SuiteReport) -> list[Change]:
    """The tasks that only the baseline has."""
    changes = suite.comparison.changes if suite.comparison else []
    gone = [change for change in changes if change.change in ("absent", "retired")]
    here = {task.key for task in suite.tasks} if gone else set()
    return [change for change in gone if (change.case_id, change.task_id) not in here]


def outages(suite: SuiteReport) -> str | None:
    """Said before any figure, since a router that is down looks like one that ranks badly."""
    if not (comparison := suite.comparison):
        return None
    sides = [
        (comparison.unanswered_before, rival(suite) or "the baseline"),
        (comparison.unanswered_after, suite.name if rival(suite) else "this run"),
    ]
    words = [f"{counted(count, 'task')} of {side}" for count, side in sides if count]
    return f"an error, a timeout or no packet in {' and '.join(words)}" if words else None


def balance(suite: SuiteReport) -> str | None:
    """Both sides of a comparison: how its figures moved, and how many tasks broke."""
    if not (comparison := suite.comparison) or any(map(is_open, comparison.differences)):
        return None
    timings = {figure.name for figure in suite.scoring.figures if figure.axis == "latency"}
    moves = [each.direction for each in shifts(suite) if each.figure not in timings]
    words = [
        f"{word} on {moves.count(direction)} of {counted(len(moves), 'figure')}"
        for direction, word in (("rose", "better"), ("fell", "worse"))
        if direction in moves
    ]
    if (broken := comparison.counts.get("broken")) and not suite.scoring.judgements:
        words.append(f"{counted(broken, 'task')} broke")
    return "; ".join(words) or None


def gains(suite: SuiteReport) -> str | None:
    """How a run that regressed nowhere beats its baseline."""
    comparison = suite.comparison
    if comparison is None or suite.verdict != "pass":
        return None
    words = []
    if (fixed := comparison.counts.get("fixed")) and not suite.scoring.judgements:
        words.append(f"{fixed:,} fixed")
    for each in comparison.differences:
        if each.figure == comparison.deciding and each.fall < 0:
            words.append(f"{each.figure} {shown_number(each.before)} → {shown_number(each.after)}")
    if not words:
        return None
    if rival(suite) or suite.partial:
        return f"beats {rival(suite) or 'the baseline'}: {', '.join(words)}"
    return f"beats the baseline: {', '.join(words)}; `navfit accept` keeps the gain"


def trade(suite: SuiteReport) -> str | None:
    """The way on for a run that is clearly better on the whole, and worse on some tasks."""
    comparison = suite.comparison
    if comparison is None or suite.verdict != "fail" or suite.partial or rival(suite):
        return None
    outcomes = {each.figure: each.outcome for each in comparison.differences}
    if outcomes.get(comparison.deciding or "") != "better" or "worse" in outcomes.values():
        return None
    if not any(change.regression for change in comparison.changes):
        return None
    return (
        f"{comparison.deciding} is clearly better; `navfit accept` takes the losses with the gain"
    )


def task_name(case_id: str | None, task_id: str) -> str:
    return f"{case_id}/{task_id}" if case_id else task_id


def explanation(row: Row, suite: SuiteReport) -> list[tuple[str, list[str]]]:
    """The family's evidence by heading. A line with no heading continues the one before."""
    parts: list[tuple[str, list[str]]] = []
    for heading, text in suite.view.explain(row):
        if heading or not parts:
            parts.append((heading, []))
        parts[-1][1].append(str(text))
    return parts
