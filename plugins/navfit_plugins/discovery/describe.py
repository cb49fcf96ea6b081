"""A discovery task's row, and that row in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from navfit_core import Finding, Trial
from navfit_core.kit import Row, listed, shown_number
from navfit_plugins.discovery.policies import status_of, without_packet
from navfit_plugins.discovery.reading import METRICS, Reading, Sighting


def describe(trial: Trial, findings: Mapping[str, Sequence[Finding]]) -> Row:
    task, packet = trial.task, trial.packet
    found = [f for each in findings.values() for f in each] if packet else [without_packet(trial)]
    if entry := task.entry:
        return {
            "status": status_of(found),
            "test_file": entry.suite,
            "knownGap": bool(entry.known_gap),
            "tests": packet and attrs.asdict(packet.tests),
        }
    reading: Reading | None = trial.measures["reading"]
    return {
        "status": status_of(found),
        "caseId": task.case.id,
        "query": task.case.query,
        "stage": reading and reading.observation.stage,
        "cache": reading and reading.observation.cache,
        "reasons": [finding.kind for finding in found if finding.status == "fail"],
        "entities": [_entity(each, reading) for each in reading.sightings] if reading else [],
    }


def asks(row: Row) -> dict[str, int | None]:
    return {each["label"]: each["rank"] for each in row.get("entities", ())}


def evidence(row: Row) -> Iterator[str]:
    """Withdrawing an observation, a measurement or a test must not make a failure go away."""
    for digest in (row.get("tests") or {}).get("name_digests", ()):
        yield f"the test whose name has the digest {digest[:8]}"
    if row.get("stage"):
        yield f"the observation at {row['stage']}"
        yield from (name for name in METRICS if name != "firstRank" and row.get(name) is not None)
        if row["cache"] != "uncontrolled" and row.get("latencyMs") is not None:
            yield "a timing with a controlled cache"


def _entity(sighting: Sighting, reading: Reading) -> dict[str, Any]:
    entity, nearest = sighting.entity, None
    if sighting.nearest:
        metres, position = sighting.nearest
        label = reading.observation.results[position - 1].label
        nearest = {"position": position, "label": label, "distanceMeters": round(metres, 1)}
    identified = {
        "sourceIds": list(entity.ids),
        "rowsWithNoId": list(sighting.unidentified),
        "rowsWithAnotherId": list(sighting.impostors),
    }
    return {
        "label": entity.label,
        "disposition": entity.disposition,
        "radiusMeters": entity.radius_meters,
        "rank": sighting.rank,
        "missed": sighting in reading.missed,
        "matches": list(sighting.matches),
        "nearest": nearest,
        **(identified if entity.ids else {}),
    }


def _whereabouts(entity: Mapping[str, Any]) -> str:
    nearest = entity["nearest"]
    if entity["rank"]:
        words = f"is at rank {entity['rank']}"
        if entity["missed"]:
            words += ", past maxRank"
        if len(entity["matches"]) > 1:
            words += f"; rows {listed([*map(str, entity['matches'])])} match"
        return words
    if entity["matches"]:
        return f"is shown as closed, in row {entity['matches'][0]}"
    if rows := entity.get("rowsWithNoId"):
        return f"may be row {rows[0]}, which has no sourceId"
    if rows := entity.get("rowsWithAnotherId"):
        return f"is not row {rows[0]}, whose sourceId is not {listed(entity['sourceIds'], 3)}"
    if nearest is None:
        return "is in no row's label"
    return (
        f"is not within {shown_number(entity['radiusMeters'])} m; the nearest is row "
        f"{nearest['position']}, {nearest['label']!r}, {nearest['distanceMeters']:,} m away"
    )


def explain(row: Row) -> Iterator[tuple[str, str]]:
    yield "status", row["status"]
    if tests := row.get("tests"):
        yield "file", row["test_file"]
        yield (
            "tests",
            f"{tests['passed']} passed, {tests['failed']} failed, {tests['not_run']} not run",
        )
    if row.get("query"):
        yield "query", row["query"]
    if row.get("stage"):
        yield "observed", f"{row['kind']}, at {row['stage']}, cache {row['cache']}"
    for entity in row.get("entities", ()):
        yield entity["disposition"], f"{entity['label']} {_whereabouts(entity)}"


def hint(row: Row) -> str | None:
    missed = [entity for entity in row.get("entities", ()) if entity["missed"]]
    if missed and row["status"] == "failed":
        return f"{missed[0]['label']} {_whereabouts(missed[0])}"
    return None
