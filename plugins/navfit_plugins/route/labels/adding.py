"""The suite key `labels`: a sheet's grades join the tasks' own."""

from collections import Counter
from collections.abc import Mapping

import attrs

from navfit_core import Batch
from navfit_core.kit import Problems, shown_path
from navfit_plugins.route.labels.sheet import Entry, Sheet, read_sheet
from navfit_plugins.route.labels.told import GRADES_BY, POOL
from navfit_plugins.route.model import Graded, RouteTask
from navfit_plugins.route.settings import RouteSettings

_RESORTED = (
    "{} is not in the random order that `navfit pool` gave it, so its grades count, but are no "
    "fair sample; `navfit pool` puts the rows back in order, and keeps every grade"
)


def sheet_of(batch: Batch) -> Sheet:
    settings: RouteSettings = batch.settings
    assert settings.labels
    if not settings.sheets:
        settings.sheets.append(read_sheet(settings.labels, batch.source))
    sheet: Sheet = settings.sheets[0]
    return sheet


def add_labels(batch: Batch) -> None:
    """Changes the trials in place."""
    sheet, problems = sheet_of(batch), Problems()
    used: set[Entry] = set()
    for trial in batch.trials:
        entries = sheet.by_task.get(trial.task.task_id, {})
        if graded := {id_: entry for id_, entry in entries.items() if entry.grade is not None}:
            used.update(graded.values())
            with problems.gather():
                trial.task = _with_grades(trial.task, graded)
    problems.check()
    batch.notes.details[GRADES_BY] = Counter(sorted(entry.labelled_by for entry in used))
    batch.notes.details[POOL] = {
        "graded_count": sheet.graded_count,
        "waiting_count": sheet.waiting_count,
        "sample_count": len(sheet.sample),
    }
    if sheet.waiting_count and not sheet.is_in_order:
        batch.notes.warnings.append(_RESORTED.format(shown_path(batch.settings.labels)))


def _with_grades(task: RouteTask, graded: Mapping[str, Entry]) -> RouteTask:
    expected = task.expected_artifacts
    grades = dict(expected.grades) if isinstance(expected, Graded) else dict.fromkeys(expected, 1.0)
    for id_, entry in graded.items():
        grade = entry.grade or 0.0
        # A plain list says that an id is relevant, and not how much.
        agrees = grades.get(id_) == grade if isinstance(expected, Graded) else grade >= 1
        if id_ in grades and not agrees:
            conflict = f"task {task.task_id!r} itself gives {id_} the grade {grades[id_]:g}"
            raise entry.origin.error(f"{conflict}, and this row {grade:g}; correct one", "grade")
        grades[id_] = grade
    kind = type(expected) if isinstance(expected, Graded) else Graded
    try:
        return attrs.evolve(task, expected_artifacts=kind.of(grades))
    except ValueError as error:
        relevant = max(graded.values(), key=lambda entry: entry.grade or 0)
        raise relevant.origin.error(f"task {task.task_id!r}: {error}", "grade") from None
