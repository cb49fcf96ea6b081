"""What one observation comes to for its case. It decides nothing."""

import math
from collections.abc import Iterator, Mapping
from unicodedata import normalize

import attrs

from navfit_core.kit import Origin
from navfit_plugins.discovery.cases import Entity, ReviewedCase, budgets_of
from navfit_plugins.discovery.labels import LabelMatch, holds
from navfit_plugins.discovery.manifest import Observation, Place
from navfit_plugins.discovery.settings import DiscoverySettings

EARTH_RADIUS_M = 6_371_000
_NOWHERE = Origin("")
METRICS = (
    "recall",
    "firstRank",
    "duplicates",
    "wrongBranch",
    "forbiddenHits",
    "requests",
    "latencyMs",
    "usefulLabels",
    "overlaps",
)


@attrs.frozen
class Sighting:
    """Where one entity stands among the results. Positions count from 1."""

    entity: Entity
    matches: tuple[int, ...]
    open_matches: tuple[int, ...]
    nearest: tuple[float, int] | None
    """The distance and the position of the nearest row that has its label."""
    unidentified: tuple[int, ...] = ()
    """Rows that would match, but have no `sourceId` to hold against the entity's."""
    impostors: tuple[int, ...] = ()
    """Rows that would match, but have another `sourceId`."""

    @property
    def rank(self) -> int | None:
        return self.open_matches[0] if self.open_matches else None


@attrs.frozen(kw_only=True)
class Reading:
    observation: Observation
    budgets: Mapping[str, float]
    browsing: bool
    sightings: tuple[Sighting, ...]
    missed: tuple[Sighting, ...]
    """The required entities that are missed, whatever the unidentified rows are."""
    metrics: Mapping[str, float | None]
    """None for one that an unidentified row leaves open."""
    at_best: Mapping[str, float | None]
    """The same, with each that is open at its best: what can be held against a budget."""
    undecided: frozenset[str]
    """The metrics that are open."""

    @property
    def map_view(self) -> bool:
        """Whether the labels on the screen are judged."""
        return self.browsing and self.observation.layer == "presentation"


def distance_m(a: tuple[float, float], b: tuple[float, float]) -> float:
    """By the haversine formula, between two (longitude, latitude) points."""
    across, up = math.radians(b[0] - a[0]), math.radians(b[1] - a[1])
    shrink = math.cos(math.radians(a[1])) * math.cos(math.radians(b[1]))
    root = math.sqrt(math.sin(up / 2) ** 2 + shrink * math.sin(across / 2) ** 2)
    return 2 * EARTH_RADIUS_M * math.asin(min(1, root))


def _names(place: Place, match: LabelMatch, *labels: str) -> bool:
    shown = normalize("NFC", place.label).lower()
    return any(holds(shown, normalize("NFC", label).lower(), match) for label in labels)


def lookalikes(reading: Reading, match: LabelMatch) -> Iterator[tuple[Entity, int]]:
    """Rows that miss an entity only by spacing or letter forms, such as a no-break space."""

    def folded(label: str) -> str:
        return " ".join(normalize("NFKC", label).casefold().split())

    for each in reading.sightings:
        entity = each.entity
        labels = [folded(label) for label in (entity.label, *entity.aliases)]
        for position, place in enumerate(() if each.matches else reading.observation.results, 1):
            near = distance_m(place.coordinates, entity.coordinates) <= entity.radius_meters
            alike = any(holds(folded(place.label), label, match) for label in labels)
            if near and alike and position not in (*each.unidentified, *each.impostors):
                yield entity, position


def _sighting(
    entity: Entity, places: tuple[Place, ...], match: LabelMatch, *, trusting: bool = False
) -> Sighting:
    """`trusting` takes an unidentified row for a match."""
    namesakes = [
        (distance_m(place.coordinates, entity.coordinates), position)
        for position, place in enumerate(places, 1)
        if _names(place, match, entity.label, *entity.aliases)
    ]
    ids = {
        at: places[at - 1].source_id for metres, at in namesakes if metres <= entity.radius_meters
    }
    strangers = [at for at in ids if entity.ids and ids[at] not in entity.ids]
    unidentified = tuple(at for at in strangers if ids[at] is None)
    impostors = tuple(at for at in strangers if ids[at] is not None)
    refused = set(impostors if trusting else strangers)
    matches = tuple(at for at in ids if at not in refused)
    still_open = tuple(position for position in matches if not places[position - 1].closed)
    nearest = min(namesakes, default=None)
    return Sighting(entity, matches, still_open, nearest, unidentified, impostors)


def read(
    case: ReviewedCase,
    observation: Observation,
    settings: DiscoverySettings,
    origin: Origin = _NOWHERE,
) -> Reading:
    places, measured, match = observation.results, observation.measurements, settings.label_match
    budgets = budgets_of(case, settings.budgets, origin)
    browsing = case.id.startswith(settings.browsing_prefix)
    deepest = math.inf if browsing else budgets["maxRank"]
    sightings = trusted = tuple(_sighting(entity, places, match) for entity in case.entities)
    low = high = _matching_metrics(sightings, places, deepest, match)
    if any(each.unidentified for each in sightings):
        trusted = tuple(_sighting(entity, places, match, trusting=True) for entity in case.entities)
        high = _matching_metrics(trusted, places, deepest, match)
    undecided = frozenset(name for name in low if low[name] != high[name])
    at_best = low | {
        "recall": high["recall"],
        "wrongBranch": high["wrongBranch"],
        "resultCount": len(places),
        "requests": measured.requests,
        "latencyMs": measured.latency_ms,
        "usefulLabels": measured.useful_labels,
        "overlaps": measured.overlaps,
    }
    return Reading(
        observation=observation,
        budgets=budgets,
        browsing=browsing,
        sightings=sightings,
        missed=tuple(
            each for each, best in zip(sightings, trusted, strict=True) if _is_missed(best, deepest)
        ),
        metrics=at_best | dict.fromkeys(undecided),
        at_best=at_best,
        undecided=undecided,
    )


def _is_missed(sighting: Sighting, deepest: float) -> bool:
    rank = sighting.rank
    return sighting.entity.disposition == "required" and (rank is None or rank > deepest)


def _matching_metrics(
    sightings: tuple[Sighting, ...], places: tuple[Place, ...], deepest: float, match: LabelMatch
) -> dict[str, float | None]:
    """`deepest` is infinite in a map view, which has no ranks."""
    ranked = deepest < math.inf
    required = [each for each in sightings if each.entity.disposition == "required"]
    excluded = [each for each in sightings if each.entity.disposition == "excluded"]
    found = sum(not _is_missed(each, deepest) for each in required)
    relevant = {position for each in required for position in each.matches}
    irrelevant = {position for each in excluded for position in each.matches} - relevant
    wrong_branch = (
        ranked
        and bool(places)
        and _names(places[0], match, *(each.entity.label for each in required))
        and 1 not in relevant
    )
    return {
        "recall": found / len(required) if required else None,
        "firstRank": required[0].rank if required and ranked else None,
        "duplicates": sum(max(0, len(each.matches) - 1) for each in required),
        "wrongBranch": int(wrong_branch),
        "forbiddenHits": len({position for each in excluded for position in each.open_matches}),
        "relevant": len(relevant),
        "irrelevant": len(irrelevant),
        "unjudged": len(places) - len(relevant) - len(irrelevant),
    }
