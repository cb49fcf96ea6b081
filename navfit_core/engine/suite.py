"""One suite, from its batches to its gated report."""

from collections.abc import Iterable, Sequence
from unicodedata import normalize

from navfit_core.base.text import listed
from navfit_core.engine.collect import Collected, collect
from navfit_core.engine.workers import Workers, tallies
from navfit_core.model.report import SuiteReport
from navfit_core.model.source import Part
from navfit_core.model.trial import Batch
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import UNLABELLED, summarise, summarise_groups


def score_suite(
    plan: Plan,
    items: Iterable[Batch | Part],
    *,
    keep_rows: bool = True,
    workers: Workers = Workers(),
) -> tuple[SuiteReport, Collected]:
    """The suite before the gate has seen it."""
    family = plan.rubric.family
    keep_rows = keep_rows or (family.conclude is not None and family.conclude_needs_tasks)
    collected = collect(tallies(plan, items, keep_rows, workers), plan.name, plan.suite.origin)
    return _report_of(collected, plan), collected


def _report_of(collected: Collected, plan: Plan) -> SuiteReport:
    rubric, origin = plan.rubric, plan.suite.origin
    family, table, notes = rubric.family, collected.table, collected.notes
    for label, labels in table.labels.items():
        if labels.values == [UNLABELLED] and label not in family.labels:
            raise origin.error(
                f"no task has the label {label!r}; it must be a task's field, a key of its `meta`, "
                "or a column of the file",
                "group_by",
            )
        if alike := _look_alikes(labels.values) if label != "task_id" else []:
            spellings = listed([repr(value) for value in alike])
            notes.warnings.append(
                f"values of {label} that look alike are grouped apart: {spellings}"
            )
    figures = rubric.figures(table.measures)
    counted = [(text, notes.counts[key]) for key, text in notes.count_warnings.items()]
    with rubric.plugin.blamed(f"family {family.name!r}"):
        suite = SuiteReport(
            name=plan.name,
            family=family.name,
            verdict="measured",
            packets="live" if plan.source.live else "recorded",
            summary=summarise(table, figures, family) | notes.counts,
            groups=summarise_groups(table, figures, family),
            cases=collected.cases,
            warnings=notes.warnings + [text.replace("{}", f"{n:,}") for text, n in counted if n],
            scoring=rubric.scoring(figures, plan.loader),
            details=notes.details,
            tasks=collected.rows,
            definition=family,
        )
        return family.conclude(suite, rubric.settings) if family.conclude else suite


def _look_alikes(values: Sequence[str]) -> list[str]:
    """Values that differ only in letter case, width, outer spaces or a full stop."""
    spellings: dict[str, list[str]] = {}
    for value in sorted(values):
        spellings.setdefault(normalize("NFKC", value).casefold().strip(" ."), []).append(value)
    return [value for alike in spellings.values() if len(alike) > 1 for value in alike]
