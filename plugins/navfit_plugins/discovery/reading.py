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
    metrics: Mapping[str, float | None]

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
            if near and any(holds(folded(place.label), label, match) for label in labels):
                yield entity, position


def _sighting(entity: Entity, places: tuple[Place, ...], match: LabelMatch) -> Sighting:
    namesakes = [
        (distance_m(place.coordinates, entity.coordinates), position)
        for position, place in enumerate(places, 1)
        if _names(place, match, entity.label, *entity.aliases)
    ]
    matches = tuple(position for metres, position in namesakes if metres <= entity.radius_meters)
    still_open = tuple(position for position in matches if not places[position - 1].closed)
    return Sighting(entity, matches, still_open, min(namesakes, default=None))


def read(
    case: ReviewedCase,
    observation: Observation,
    settings: DiscoverySettings,
    origin: Origin = _NOWHERE,
) -> Reading:
    places, measured = observation.results, observation.measurements
    budgets = budgets_of(case, settings.budgets, origin)
    browsing = case.id.startswith(settings.browsing_prefix)
    sightings = tuple(_sighting(entity, places, settings.label_match) for entity in case.entities)
    required = [each for each in sightings if each.entity.disposition == "required"]
    excluded = [each for each in sightings if each.entity.disposition == "excluded"]
    deepest = math.inf if browsing else budgets["maxRank"]
    missed = tuple(each for each in required if each.rank is None or each.rank > deepest)
    wrong_branch = (
        not browsing
        and bool(places)
        and _names(places[0], settings.label_match, *(each.entity.label for each in required))
        and not any(1 in each.matches for each in required)
    )
    metrics = {
        "recall": (len(required) - len(missed)) / len(required) if required else None,
        "firstRank": required[0].rank if required and not browsing else None,
        "duplicates": sum(max(0, len(each.matches) - 1) for each in required),
        "wrongBranch": int(wrong_branch),
        "forbiddenHits": len({position for each in excluded for position in each.open_matches}),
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
        missed=missed,
        metrics=metrics,
    )
