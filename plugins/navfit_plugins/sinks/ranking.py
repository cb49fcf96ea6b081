"""A ranking in words, for every sink that shows one."""

from collections.abc import Iterator

from navfit_core import Report
from navfit_core.kit import Choice, counted, shown_number

_STANDINGS = {
    "best": "best",
    "tied": "cannot tell",
    "worse": "worse",
    "unlabelled": "needs labels",
    "untested": "",
    "unanswered": "leads, with failures",
}


def needs_labels(choice: Choice) -> bool:
    """Whether results with no label leave open which system is best."""
    return any(system.standing == "unlabelled" for system in choice.ranking)


def heading(choice: Choice) -> str:
    tasks = counted(choice.task_count, "task")
    blocks = "" if choice.resampled == "tasks" else f", in blocks by {choice.resampled}"
    return f"{len(choice.ranking):,} systems on {tasks}{blocks}, ranked by {choice.by}"


def heads(choice: Choice) -> list[str]:
    """The columns of `rows`, after the system's name."""
    return [choice.by, "95% interval", *choice.shown[1:], "p", "against the best"]


def rows(choice: Choice) -> Iterator[tuple[str, list[str]]]:
    """Each system's name and its cells."""
    words = _STANDINGS | ({"best": "leads so far"} if needs_labels(choice) else {})
    for system in choice.ranking:
        first, *others = (shown_number(system.figures.get(name)) for name in choice.shown)
        interval = " to ".join(map(shown_number, system.interval or ()))
        p = "" if system.p is None else f"{system.p:.4f}"
        yield system.name, [first, interval, *others, p, words[system.standing]]


def unmet_bounds(report: Report) -> Iterator[str]:
    """A ranking gates nothing, but whoever chooses should know what a system's own gate says."""
    for suite in report.suites:
        for check in suite.checks:
            is_bound = check.name.startswith(("min:", "max:", "pass_rate"))
            if is_bound and check.passed is False:
                yield f"{suite.name}: {check.message}"
