"""Reviewed cases: the real places that a query or a view must show, and must not."""

import hashlib
import json
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Literal

import attrs
from msgspec import UNSET, UnsetType

from navfit_core.kit import (
    Expected,
    Id,
    Ids,
    Origin,
    Problems,
    keys_of,
    listed,
    reader_for,
    structure,
)
from navfit_plugins.discovery.field_types import Amount, Fraction, Name, Point, Size, Whole

# A key that may be left out is UNSET, which keeps it out of a task's identity and of a report.


def _read_least_results(value: Any, _: Any) -> Any:
    return UNSET if value in (None, UNSET) else reader_for(Whole)(value, Whole)


def _read_source_ids(value: Any, _: Any) -> Any:
    if value in (None, UNSET):
        return UNSET
    if not isinstance(value, list | tuple) or not value:
        raise Expected("a list of one id or more", value)
    return reader_for(Ids)(value, Ids)


@attrs.frozen(kw_only=True)
class Budgets:
    """A case gives each, or leaves it to the suite. There is no default."""

    max_rank: Whole | None = attrs.field(default=None, metadata={"key": "maxRank"})
    minimum_recall: Fraction | None = attrs.field(default=None, metadata={"key": "minimumRecall"})
    max_duplicates: Whole | None = attrs.field(default=None, metadata={"key": "maxDuplicates"})
    max_wrong_branch: Whole | None = attrs.field(default=None, metadata={"key": "maxWrongBranch"})
    max_forbidden_hits: Whole | None = attrs.field(
        default=None, metadata={"key": "maxForbiddenHits"}
    )
    minimum_useful_labels: Whole | None = attrs.field(
        default=None, metadata={"key": "minimumUsefulLabels"}
    )
    max_overlaps: Whole | None = attrs.field(default=None, metadata={"key": "maxOverlaps"})
    max_requests: Whole | None = attrs.field(default=None, metadata={"key": "maxRequests"})
    cold_latency_ms: Amount | None = attrs.field(default=None, metadata={"key": "coldLatencyMs"})
    warm_latency_ms: Amount | None = attrs.field(default=None, metadata={"key": "warmLatencyMs"})
    minimum_results: int | UnsetType = attrs.field(
        default=UNSET, metadata={"key": "minimumResults", "read": _read_least_results}
    )
    """The one that neither need give."""

    def given(self) -> dict[str, float]:
        """Those that are set, under their names in the file."""
        values = {key: getattr(self, field.name) for key, field in keys_of(Budgets).items()}
        return {key: value for key, value in values.items() if value not in (None, UNSET)}


@attrs.frozen(kw_only=True)
class Entity:
    label: Name
    aliases: tuple[Name, ...] = ()
    coordinates: Point
    radius_meters: Size = attrs.field(metadata={"key": "radiusMeters"})
    disposition: Literal["required", "excluded"]
    address: str
    evidence: tuple[str, ...]
    judgment: str
    source_ids: tuple[str, ...] | UnsetType = attrs.field(
        default=UNSET, metadata={"key": "sourceIds", "read": _read_source_ids}
    )

    @property
    def ids(self) -> tuple[str, ...]:
        """Empty where the label and the radius are enough."""
        return () if self.source_ids is UNSET else self.source_ids


@attrs.frozen(kw_only=True)
class ReviewedCase:
    id: Id
    query: str
    center: Point
    zoom: Amount
    assessor: str
    assessed_at: str = attrs.field(metadata={"key": "assessedAt"})
    entities: tuple[Entity, ...]
    budgets: Budgets = attrs.Factory(Budgets)


def budgets_of(case: ReviewedCase, suite: Budgets, origin: Origin) -> dict[str, float]:
    budgets = suite.given() | case.budgets.given()
    if lacking := [key for key in keys_of(Budgets) if key not in (*budgets, "minimumResults")]:
        message = f"lacks {listed(lacking, 10)}; add each here, or to the suite's `budgets`"
        raise origin.error(message, "budgets")
    return budgets


def read_cases(
    records: Iterable[tuple[Any, Origin]], suite: Budgets
) -> dict[str, tuple[ReviewedCase, Origin]]:
    cases: dict[str, tuple[ReviewedCase, Origin]] = {}
    problems = Problems()
    for row, origin in records:
        with problems.gather():
            case = structure(row, ReviewedCase, origin)
            if case.id in cases:
                message = f"{case.id!r} is also the id of {cases[case.id][1]}; rename one"
                raise origin.error(message, "id")
            cases[case.id] = case, origin
            budgets_of(case, suite, origin)
    problems.check()
    return cases


def definition_hash(definitions: Any) -> str:
    """SHA-256 of what JavaScript's JSON.stringify writes, as OpenMapX takes it."""
    return hashlib.sha256(_stringified(definitions).encode(errors="backslashreplace")).hexdigest()


def _stringified(value: Any) -> str:
    if isinstance(value, dict):
        members = (f"{_stringified(key)}:{_stringified(item)}" for key, item in value.items())
        return f"{{{','.join(members)}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_stringified, value))}]"
    if not isinstance(value, float):
        return json.dumps(value, ensure_ascii=False, default=str)
    if value and not 1e-6 <= abs(value) < 1e21:
        return repr(value).replace("e-0", "e-")
    return format(Decimal(repr(value + 0.0)).normalize(), "f")
