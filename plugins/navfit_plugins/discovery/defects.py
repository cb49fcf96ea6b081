"""The ways in which `navfit selftest` spoils an observation, or the outcome of a test."""

from collections.abc import Callable
from typing import Any

import attrs

from navfit_core import Trial
from navfit_core.kit import Defect
from navfit_plugins.discovery.manifest import Observation, Place
from navfit_plugins.discovery.reading import Reading, Sighting
from navfit_plugins.shared import Trials, omit_packet, with_packet

Spoiler = Callable[[Reading], Observation | None]


def _of_observation(name: str, spoiler: Spoiler, *kinds: str) -> Defect:
    def spoil(trial: Trial, _: Trials) -> Trial | None:
        reading = trial.measures["reading"]
        if reading is None or (spoilt := spoiler(reading)) is None:
            return None
        return with_packet(trial, observation=spoilt)

    return Defect(name, spoil, kinds)


def _opt_in(name: str, spoiler: Spoiler, kind: str) -> Defect:
    """For a key that few cases have."""
    defect = _of_observation(name, spoiler, kind)
    return attrs.evolve(defect, asked=lambda trial: defect.spoil(trial, ()) is not None)


def _of_tests(name: str, count: str, kind: str) -> Defect:
    def spoil(trial: Trial, _: Trials) -> Trial | None:
        if (tests := trial.packet.tests) is None:
            return None
        spoilt = attrs.evolve(tests, passed=tests.passed - 1, **{count: 1})
        return with_packet(trial, tests=spoilt)

    return Defect(name, spoil, [kind])


def _showing(reading: Reading, *places: Place) -> Observation:
    return attrs.evolve(reading.observation, results=places)


def _measuring(reading: Reading, **values: Any) -> Observation:
    observation = reading.observation
    return attrs.evolve(observation, measurements=attrs.evolve(observation.measurements, **values))


def _sightings(reading: Reading, disposition: str) -> list[Sighting]:
    return [each for each in reading.sightings if each.entity.disposition == disposition]


def _antipode(place: Place) -> Place:
    longitude, latitude = place.coordinates
    across = longitude - 180 if longitude > 0 else longitude + 180
    return attrs.evolve(place, coordinates=(across, -latitude))


def _place(sighting: Sighting) -> Place:
    entity = sighting.entity
    return Place(entity.label, entity.coordinates, False, min(entity.ids, default=None))


def _with_source_id(reading: Reading, source_id: str | None) -> Observation | None:
    if not any(each.entity.ids and each.rank for each in _sightings(reading, "required")):
        return None
    places = (attrs.evolve(place, source_id=source_id) for place in reading.observation.results)
    return _showing(reading, *places)


def _too_few(reading: Reading) -> Observation | None:
    least = int(reading.budgets.get("minimumResults", 0))
    return _showing(reading, *reading.observation.results[: least - 1]) if least else None


def _drop_places(reading: Reading) -> Observation | None:
    return _showing(reading) if reading.metrics["recall"] else None


def _move_places(reading: Reading) -> Observation | None:
    """Every name is right, and every location wrong."""
    moved = map(_antipode, reading.observation.results)
    return _showing(reading, *moved) if reading.metrics["recall"] else None


def _bury(reading: Reading) -> Observation | None:
    if reading.browsing or not reading.metrics["recall"]:
        return None
    filler = [Place("\ufffd", (0, 0), False)] * int(reading.budgets["maxRank"])
    return _showing(reading, *filler, *reading.observation.results)


def _wrong_branch(reading: Reading) -> Observation | None:
    if reading.browsing or not (required := _sightings(reading, "required")):
        return None
    return _showing(reading, _antipode(_place(required[0])), *reading.observation.results)


def _repeated(reading: Reading, disposition: str, count: float) -> Observation | None:
    if not (sightings := _sightings(reading, disposition)):
        return None
    return _showing(reading, *reading.observation.results, *[_place(sightings[0])] * int(count))


def _slow(reading: Reading) -> Observation | None:
    budget = reading.budgets.get(f"{reading.observation.cache}LatencyMs")
    return None if budget is None else _measuring(reading, latency_ms=budget + 1)


def _blank_map(reading: Reading) -> Observation | None:
    return _measuring(reading, useful_labels=0) if reading.map_view else None


def _crowd_map(reading: Reading) -> Observation | None:
    overlaps = reading.budgets["maxOverlaps"] + 1
    return _measuring(reading, overlaps=overlaps) if reading.map_view else None


def _lose_measurement(reading: Reading) -> Observation | None:
    if reading.metrics["requests"] is None and reading.metrics["latencyMs"] is None:
        return None
    return _measuring(reading, requests=None, latency_ms=None)


DEFECTS = (
    _of_observation("drop the places", _drop_places, "recall"),
    _of_observation("move the places", _move_places, "recall"),
    _of_observation("bury the places", _bury, "recall"),
    _of_observation("lead with the wrong branch", _wrong_branch, "wrongBranch"),
    _of_observation(
        "repeat a place",
        lambda reading: _repeated(reading, "required", reading.budgets["maxDuplicates"] + 2),
        "duplicates",
    ),
    _of_observation(
        "show an excluded place",
        lambda reading: _repeated(reading, "excluded", reading.budgets["maxForbiddenHits"] + 1),
        "forbiddenHits",
    ),
    _of_observation(
        "make an extra request",
        lambda reading: _measuring(reading, requests=reading.budgets["maxRequests"] + 1),
        "requests",
    ),
    _opt_in("show a namesake", lambda reading: _with_source_id(reading, "\ufffd"), "recall"),
    _opt_in(
        "withhold the source ids", lambda reading: _with_source_id(reading, None), "no_sourceId"
    ),
    _opt_in("return too few rows", _too_few, "resultCount"),
    _of_observation("run slow", _slow, "latencyMs"),
    _of_observation("blank the map", _blank_map, "usefulLabels"),
    _of_observation("crowd the map", _crowd_map, "overlaps"),
    _of_observation("lose a measurement", _lose_measurement, "evidence_lost"),
    Defect(
        "omit the packet",
        lambda trial, trials: omit_packet(trial, trials) if trial.task.case else None,
        ["unobserved"],
    ),
    _of_tests("fail a test", "failed", "test_failed"),
    _of_tests("skip a test", "not_run", "test_not_run"),
)
