"""The evidence manifest: what came back at each layer, and under which conditions."""

from collections.abc import Collection
from typing import Any, Literal

import attrs

from navfit_core.kit import Id, Origin, Problems, choices, keys_of, structure
from navfit_plugins.discovery.field_types import Amount, Date, Point, Short, Size, Whole
from navfit_plugins.shared import Flag

Layer = Literal["data", "provider", "normalization", "presentation", "runtime"]
STAGES: dict[Layer, tuple[str, ...]] = {
    "data": ("source",),
    "provider": ("raw-upstream",),
    "normalization": ("adapted-api", "client-ranking"),
    "presentation": ("final-ui",),
    "runtime": ("engine-replay", "installed-device"),
}


@attrs.frozen
class Place:
    label: Short
    coordinates: Point
    closed: Flag
    source_id: Id | None = attrs.field(default=None, metadata={"key": "sourceId"})


@attrs.frozen
class Measurements:
    requests: Whole | None
    latency_ms: Amount | None = attrs.field(metadata={"key": "latencyMs"})
    useful_labels: Whole | None = attrs.field(metadata={"key": "usefulLabels"})
    overlaps: Whole | None = attrs.field()


@attrs.frozen(kw_only=True)
class Observation:
    case_id: Id = attrs.field(metadata={"key": "caseId"})
    layer: Layer
    stage: str
    kind: Literal["live", "recorded", "synthetic"]
    cache: Literal["cold", "warm", "uncontrolled"]
    results: tuple[Place, ...]
    measurements: Measurements

    def __attrs_post_init__(self) -> None:
        if self.stage not in STAGES[self.layer]:
            stages = " or ".join(STAGES[self.layer])
            raise ValueError(f"the stage must be {stages} in the layer {self.layer}")

    @property
    def task_id(self) -> str:
        return f"{self.case_id}/{self.layer}"

    @property
    def evidence(self) -> set[str]:
        """What it gives the rules to judge, in words."""
        measured = {
            key
            for key, field in keys_of(Measurements).items()
            if getattr(self.measurements, field.name) is not None
        }
        controlled = () if self.cache == "uncontrolled" else ("a controlled cache",)
        return {f"the stage {self.stage}", *measured, *controlled}


@attrs.frozen
class Revision:
    value: Short | None
    reason: Short | None

    def __attrs_post_init__(self) -> None:
        if (self.value is None) == (self.reason is None):
            raise ValueError("give a value, or the reason why there is none; the other is null")


@attrs.frozen
class Provider:
    id: Short
    capabilities: tuple[Short, ...]


@attrs.frozen
class Configuration:
    language: Short
    theme: Literal["light", "dark"]
    viewport: tuple[Size, Size]
    dpr: Size


@attrs.frozen(kw_only=True)
class Context:
    query_order: tuple[Id, ...] = attrs.field(metadata={"key": "queryOrder"})
    cache_isolation: Literal["isolated", "shared", "unknown"] = attrs.field(
        metadata={"key": "cacheIsolation"}
    )
    region: Short
    extract_date: Revision = attrs.field(metadata={"key": "extractDate"})
    style: Revision
    deployment: Revision
    sources: dict[str, Revision]
    provider: Provider
    configuration: Configuration


@attrs.frozen(kw_only=True)
class Manifest:
    version: Literal[1]
    assessed_at: Date = attrs.field(metadata={"key": "assessedAt"})
    assessor: Short
    context: Context
    observations: tuple[Observation, ...]
    meta: dict[str, Any] = attrs.Factory(dict)


def read_manifest(
    document: Any, origin: Origin, case_ids: Collection[str], sources: Collection[str]
) -> Manifest:
    """No message holds a rejected value, which could be a credential pasted by mistake."""
    manifest = structure(document, Manifest, origin, show_values=False)
    context, problems = manifest.context, Problems()

    def refuse(message: str, *steps: str | int) -> None:
        problems.add(origin.error(message, *steps))

    for name in sorted(context.sources.keys() ^ set(sources)):
        problem = "is required; add it" if name in sources else "unknown key; remove it"
        refuse(f"{problem}, or change the suite's `sources`", "context", "sources", name)
    for index, case_id in enumerate(context.query_order):
        if case_id not in case_ids:
            refuse(f"is not a case; {choices(case_id, case_ids)}", "context", "queryOrder", index)
    firsts: dict[str, int] = {}
    for index, each in enumerate(manifest.observations):
        if each.case_id not in case_ids:
            problem = f"is not a case; {choices(each.case_id, case_ids)}"
            refuse(problem, "observations", index, "caseId")
        elif (first := firsts.setdefault(each.task_id, index)) != index:
            problem = f"has the case and layer of observations[{first}]; keep one"
            refuse(problem, "observations", index)
        if each.cache != "uncontrolled" and context.cache_isolation != "isolated":
            problem = "must be uncontrolled, unless context.cacheIsolation is isolated"
            refuse(problem, "observations", index, "cache")
    problems.check()
    return manifest
