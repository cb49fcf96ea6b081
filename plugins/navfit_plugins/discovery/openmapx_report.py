"""OpenMapX's report as a baseline: scored again, and refused if its stored results differ."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import attrs

from navfit_core import Batch, Trial
from navfit_core.kit import Origin, Source, structure
from navfit_plugins.discovery.cases import definition_hash
from navfit_plugins.discovery.loader import batch_of, task_records
from navfit_plugins.discovery.policies import (
    findings_of,
    status_of,
)
from navfit_plugins.discovery.reading import METRICS, read
from navfit_plugins.discovery.settings import DiscoverySettings
from navfit_plugins.discovery.vitest import is_vitest

_ALTERED = "the baseline was altered; make it again"


@attrs.frozen(kw_only=True)
class _Reviewed:
    """What the report embeds."""

    open_keys: ClassVar[bool] = True
    version: Literal[1]
    definition_hash: str = attrs.field(metadata={"key": "definitionHash"})
    definitions: list[Any]
    manifest: dict[str, Any] | None


def _scored_again(
    reviewed: Any, origin: Origin, settings: DiscoverySettings, definitions_now: Sequence[Any]
) -> Batch:
    stored = structure(reviewed, _Reviewed, origin, show_values=False)
    hashes = {definition_hash(stored.definitions)}
    if stored.definitions == definitions_now:  # a formatter may have sorted the baseline's keys
        hashes.add(definition_hash(definitions_now))
    if stored.definition_hash not in hashes:
        raise origin.error(f"is not the hash of its definitions: {_ALTERED}", "definitionHash")
    records = [(row, origin.at("definitions", n)) for n, row in enumerate(stored.definitions)]
    manifests = [] if stored.manifest is None else [(stored.manifest, origin.at("manifest"))]
    return batch_of(records, manifests, settings)


def read_report(document: Any, origin: Origin, source: Source) -> list[Batch] | None:
    """The trials of an OpenMapX `report.json`."""
    ours = not source.paths and not is_vitest(source)
    if not (ours and isinstance(document, dict) and "protocolVersion" in document):
        return None
    if document["protocolVersion"] != 2:
        raise origin.error("the baseline is incompatible: expected 2", "protocolVersion")
    reviewed, origin = document.get("reviewed"), origin.at("reviewed")
    if not isinstance(reviewed, dict):
        raise origin.error("is required, as an object", "reviewed")
    batch = _scored_again(reviewed, origin, source.settings, [r for r, _ in task_records(source)])
    results = {t.task.task_id: _result(t, source.settings) for t in batch.trials if t.packet}
    observations = (reviewed["manifest"] or {"observations": []})["observations"]
    recomputed = {
        "results": [results[f"{each['caseId']}/{each['layer']}"] for each in observations],
        "unavailable": [
            {"caseId": trial.task.case.id, "layer": trial.task.layer}
            for trial in batch.trials
            if trial.packet is None
        ],
    }
    for key, expected in recomputed.items():
        if (steps := _difference(reviewed.get(key), expected)) is not None:
            raise origin.error(f"does not follow from the manifest: {_ALTERED}", key, *steps)
    return [batch]


def _result(trial: Trial, settings: DiscoverySettings) -> dict[str, Any]:
    observation = trial.packet.observation
    reading = read(trial.task.case, observation, settings)
    return {
        "caseId": observation.case_id,
        **{name: getattr(observation, name) for name in ("layer", "stage", "kind", "cache")},
        "status": status_of(findings_of(reading)),
        "metrics": {name: reading.metrics[name] for name in METRICS},
    }


def _difference(stored: Any, expected: Any) -> tuple[str | int, ...] | None:
    """The path to the first place where two JSON values differ."""
    pairs: list[tuple[Any, Any, Any]]
    if isinstance(stored, dict) and isinstance(expected, dict) and stored.keys() == expected.keys():
        pairs = [(key, stored[key], expected[key]) for key in expected]
    elif isinstance(stored, list) and isinstance(expected, list) and len(stored) == len(expected):
        pairs = list(zip(range(len(stored)), stored, expected, strict=True))
    else:
        same = stored == expected and isinstance(stored, bool) == isinstance(expected, bool)
        return None if same else ()
    for step, was, now in pairs:
        if (rest := _difference(was, now)) is not None:
            return (step, *rest)
    return None
