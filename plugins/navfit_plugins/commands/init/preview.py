"""Reads a suite as `navfit run` will, and words its first task."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from navfit_core import Harness, InputError, Trial
from navfit_core.kit import counted, shown_value
from navfit_plugins.route import Graded, group_name

_MOST_IDS = 5


def first_trial(suite: Mapping[str, Any]) -> Trial:
    """Every file is read to its end, so that no config is written which cannot run."""
    first = None
    try:
        for trial in Harness(**suite).trials():
            if first is None or (first.packet is None and trial.packet is not None):
                first = trial
    except InputError as error:
        lines = list(error.args)
        if any("score_order" in line for line in lines):
            lines.append("`navfit init` writes that key from --score-order")
        elif fields := suite.get("fields"):
            mapping = " ".join(f"{name}={key}" for name, key in fields.items())
            lines.insert(0, f"the files cannot be read as {mapping}; --field changes that")
        raise InputError(*lines) from None
    if first is None:
        raise InputError(f"suite {suite['name']!r} would have no task")
    return first


def described(trial: Trial) -> Iterator[tuple[str, str]]:
    """Labels and their texts."""
    task, expected = trial.task, trial.task.expected_artifacts
    yield "id", shown_value(task.task_id)
    if task.task_prompt and task.task_prompt != task.task_id:
        yield "prompt", shown_value(task.task_prompt)
    grades = expected.grades if isinstance(expected, Graded) else {}
    others = [*map(group_name, task.expected_any), *(span.name for span in task.expected_spans)]
    others += task.expected_patch.files if task.expected_patch else ()
    yield "expected", _ids([*expected, *others], {} if others else grades)
    if rejected := [id_ for id_ in grades if id_ not in expected]:
        yield "not relevant", _ids(rejected, grades)
    if trial.packet is not None:
        yield "returned", _ids(trial.packet.ranking, {})


def _ids(ids: Sequence[str], grades: Mapping[str, float]) -> str:
    shown = [
        f"{shown_value(id_)} (grade {grades[id_]:g})" if grades else shown_value(id_)
        for id_ in islice(ids, _MOST_IDS)
    ]
    if len(ids) > _MOST_IDS:
        shown.append(f"… ({counted(len(ids), 'id')})")
    return ", ".join(shown) or "nothing"
