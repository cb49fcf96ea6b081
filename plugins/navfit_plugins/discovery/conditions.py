"""What differs between two runs besides the application: the data, the context and the capture."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from navfit_core import SuiteReport
from navfit_core.kit import Change, Notes, Row, listed
from navfit_plugins.discovery.reading import METRICS


def comparison_notes(before: SuiteReport, after: SuiteReport, changes: Sequence[Change]) -> Notes:
    if after.cases or not before.details:  # the committed baseline keeps no conditions
        return Notes()
    old = {task["task_id"]: task for task in before.tasks}
    moves = [
        move
        for task in after.tasks
        if task["task_id"] in old
        for move in _moves(old[task["task_id"]], task)
    ]
    regressions = [change.task_id for change in changes if change.regression]
    details = {"changes": moves, "regressions": regressions, **_conditions(before, after)}
    return Notes(list(_warnings(details)), details=details)


def _moves(old: Row, new: Row) -> list[dict[str, Any]]:
    """The metrics that differ between two observations at the same stage."""
    if not new.get("stage") or old.get("stage") != new["stage"]:
        return []
    place = {"caseId": new["caseId"], "layer": new["layer"]}
    return [
        place | {"metric": name, "before": old[name], "after": new[name]}
        for name in METRICS
        if old[name] != new[name]
    ]


def _conditions(before: SuiteReport, after: SuiteReport) -> dict[str, Any]:
    sides = (before.details, after.details)
    runs = [
        [side["manifest"], *side.get("furtherManifests", ())] if side.get("manifest") else []
        for side in sides
    ]
    was, now = (
        [(f"{o['caseId']}/{o['layer']}", o) for run in side for o in run["observations"]]
        for side in runs
    )
    old, new = map(_inputs, (was, now))
    inputs = [
        task_id for task_id in old | new if _differ(old.get(task_id, []), new.get(task_id, []))
    ]
    captured = [
        {(task_id, each["stage"], each["kind"], each["cache"]) for task_id, each in side}
        for side in (was, now)
    ]
    old_files, new_files = (side.get("fingerprints") or {} for side in sides)
    files = [name for name in old_files | new_files if old_files.get(name) != new_files.get(name)]
    context = _differ(*([run["context"] for run in side] for side in runs))
    clean = all((side.get("git") or {}).get("dirty") is False for side in sides)
    return {
        "changedProviderInputs": inputs,
        "contextChanged": context,
        "captureConditionsChanged": captured[0] != captured[1],
        "changedInputs": sorted(files),
        "appOnlyComparison": clean and not (files or context or was or now),
    }


def _inputs(observations: Sequence[tuple[str, Row]]) -> dict[str, list[Any]]:
    """What the data and the provider gave each task, in each repeat."""
    results: dict[str, list[Any]] = {}
    for task_id, each in observations:
        if each["layer"] in ("data", "provider"):
            results.setdefault(task_id, []).append(each["results"])
    return results


def _differ(was: Sequence[Any], now: Sequence[Any]) -> bool:
    """Neither the order of the repeats nor their number counts."""
    return any(each not in now for each in was) or any(each not in was for each in now)


def _warnings(details: Mapping[str, Any]) -> Iterator[str]:
    if ids := details["changedProviderInputs"]:
        yield f"what the data or the provider gave has changed: {listed(ids, 3)}"
    if details["contextChanged"]:
        yield "the manifest's context differs from the baseline's"
    if details["captureConditionsChanged"]:
        yield "the observations were captured under other conditions than the baseline's"
