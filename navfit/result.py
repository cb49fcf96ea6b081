"""One system, evaluated."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal

import attrs

from navfit.shown import Lines, frame_of, save_report, text_of
from navfit_core import Harness, InputError, Report, SuiteReport, TaskResult
from navfit_core.base.errors import Origin
from navfit_core.base.structure import structure
from navfit_core.base.text import counted, printable, shown_number
from navfit_core.base.values import Id
from navfit_core.run.diagnosis import diagnosis_of, in_words
from navfit_core.run.explain import explanation, find_task
from navfit_core.run.project import Project

# pytest cuts the middle out of a repr of more than 240 characters.
_REPR_LENGTH = 230


@attrs.frozen(eq=False, repr=False)
class Result:
    """What `evaluate` found. It prints as the command's output does, and is true if it `passed`."""

    report: Report
    """The whole report, as sinks get it."""
    _project: Project

    @property
    def suite(self) -> SuiteReport:
        """The report's one suite, with its `checks`, `groups`, `warnings` and `comparison`."""
        return self.report.suites[0]

    @property
    def summary(self) -> dict[str, Any]:
        """The counts and the figures, by name: `summary["R@5"]`. None is unavailable."""
        return self.suite.summary

    @property
    def verdict(self) -> str:
        """`pass`, `fail`, `no_verdict`, or `measured` where nothing was gated."""
        return self.report.verdict

    @property
    def passed(self) -> bool:
        """Whether the command would exit 0: the verdict is `pass` or `measured`."""
        return self.report.passed

    @property
    def tasks(self) -> Sequence[TaskResult]:
        """Each task's row, in order. It can also be indexed by a task's id."""
        return self.suite.tasks

    def explain(self, task_id: str | int | None = None) -> str:
        """Why a task got its verdict or, with none, the causes of misses: see `navfit explain`."""
        if task_id is None:
            return Lines(in_words(self.suite, diagnosis_of(self.suite)))
        matches = find_task(self.report, structure(task_id, Id, Origin("explain")), None)
        return Lines("\n\n".join(explanation(suite, row) for suite, row in matches))

    def to_pandas(self) -> Any:
        """A pandas frame with a row for each task, indexed by its id."""
        return frame_of((task.to_dict() for task in self.tasks), "task_id")

    def save(self, path: str | PathLike[str]) -> None:
        """Writes `.json`, which can be a baseline, or `.html`, `.md`, `.csv`, `.jsonl`, `.xml`."""
        save_report(self.report, self._project, path)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return text_of(self.report)

    def __repr__(self) -> str:
        """One line, which is what a failed `assert result.passed` shows."""
        suite = self.suite
        if self.passed:
            names = suite.scoring.named or suite.scoring.preferred or ["pass_rate"]
            said = [counted(self.summary["task_count"], "task")]
            said += [f"{name} {shown_number(self.summary.get(name))}" for name in names]
        else:
            said = [check.message for check in suite.checks if check.passed is False]
            said += [f"{failure.task_id}: {failure.reason}" for failure in suite.failures]
        line = printable(f"{self.verdict.upper().replace('_', ' ')}: {'; '.join(said)}")
        return f"<{line}>" if len(line) <= _REPR_LENGTH else f"<{line[:_REPR_LENGTH]}…>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from navfit_plugins.sinks.notebook import fragment

        return fragment(self.report)


def evaluate(
    tasks: Any,
    packets: Any = None,
    *,
    baseline: Result | Report | str | PathLike[str] | Literal[False] | None = None,
    plugins: Sequence[object] = (),
    jobs: int | None = 1,
    **suite: Any,
) -> Result:
    """Scores and gates one system, as `navfit run` does. It prints nothing and writes no file.

    `tasks` are a path, an iterable of dicts or objects, a frame, `{id: [ids]}` or
    `{id: {id: grade}}`. `packets` are the same, with `{id: {id: score}}`, or a function of the
    prompt, plain or async. Without `packets` or a `router`, each row holds both sides.

    `baseline` is an earlier result, a saved one, or a git revision. Other keywords are the keys of
    a `[[suite]]`, such as `metrics`, `fields` and `gate`. Bad input raises `InputError`.
    """
    if tasks is None or "path" in suite:
        raise InputError("give the tasks first, or rows that hold both the tasks and the packets")
    has_both = packets is None and suite.get("router") is None
    inputs = {"path": tasks} if has_both else {"tasks": tasks, "packets": packets}
    harness = Harness(plugins=plugins, **inputs, **suite)
    earlier = baseline.report if isinstance(baseline, Result) else baseline
    return Result(harness.run(baseline=earlier, jobs=jobs), harness._project)
