"""A fixture, the corpus that it is asked of, and the packet that answers it."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal
from unicodedata import normalize

import attrs

from navfit_core.kit import Count, Expected, Id, NonNegative, reader_for
from navfit_plugins.activation.settings import Thresholds
from navfit_plugins.shared.strict import Flag

Status = Literal["resolved", "partial", "ambiguous", "unresolved"]


def _read_filled(value: Any, _: Any = None) -> str:
    if not (text := str(reader_for(str)(value, str))).strip():
        raise Expected("text that is not blank", value)
    return text


def _read_texts(value: Any, _: Any) -> Any:
    if not isinstance(value, list | tuple):
        raise Expected("a list of text", value)
    return reader_for(tuple[Filled, ...])(value, tuple[Filled, ...])


Filled = Annotated[str, _read_filled]
"""Kept as written, since refs match exactly and fixtures are digested."""
Texts = Annotated[tuple[str, ...], _read_texts]


@attrs.frozen(kw_only=True)
class Fixture:
    task_id: Id = attrs.field(metadata={"key": "case_id"})
    pairs_with: Id | None = None
    turn: Filled
    reminder_turn: Filled
    gold: Texts
    poison: Texts = ()
    roles: Texts = ()
    must_include: Texts = ()
    must_exclude: Texts = ()
    expected_status: Status
    oracle_text: str = ""
    distractor_count: Count = 0

    @property
    def twin(self) -> bool:
        return self.pairs_with is not None

    @property
    def no_memory(self) -> bool:
        return not self.twin and not self.gold and self.expected_status == "unresolved"


@attrs.frozen(kw_only=True)
class Projection:
    """Permission for one ref that states an anchor's current state."""

    anchor_key: str
    anchor_ref: Filled
    source_key: str
    source_ref: str
    source_kind: str
    state_field: str
    projection_ref: Filled
    statement: str
    as_of: str | None
    source_path: str
    source_snapshot_digest: str


@attrs.frozen(kw_only=True, slots=False)
class Corpus:
    """How one tree spells the fixtures' keys."""

    key_to_ref: Mapping[str, Filled] = attrs.Factory(dict)
    kinds: Mapping[str, Filled] = attrs.Factory(dict)
    unit_parents: Mapping[str, Filled] | None = None
    projections: tuple[Projection, ...] | None = None
    """None where there is no binding."""

    def ref(self, key: str) -> str:
        return self.key_to_ref.get(key, key)

    @cached_property
    def known_refs(self) -> frozenset[str]:
        """The refs that the suite's own tables show to exist."""
        parents = self.unit_parents or {}
        return frozenset(
            [*self.key_to_ref.values(), *map(self.ref, self.kinds), *parents, *parents.values()]
        )


def _not_here(value: Any, _: Any) -> None:
    raise ValueError("belongs to the [[suite]]; set it there")


@attrs.frozen(kw_only=True)
class ActivationTask(Fixture):
    """A fixture with what the suite's files add to it. A planted case writes its own corpus."""

    corpus: Corpus = Corpus()
    thresholds: Thresholds | None = attrs.field(default=None, metadata={"read": _not_here})
    """Set by the loader alone, which may have read them from a file."""


def _read_anchor_status(value: Any, _: Any) -> str:
    return normalize("NFKC", reader_for(str)(value, str)).strip().rstrip(".").lower()


@attrs.frozen
class Anchor:
    ref: Filled
    status: Annotated[str, _read_anchor_status]
    title: str = ""
    other_keys: dict[Any, Any] = attrs.field(factory=dict, metadata={"rest": True})


@attrs.frozen
class Unit:
    ref: Filled
    role: str = ""
    text: str = ""
    lifecycle: str = "active"
    updated: str = ""
    provenance: dict[str, Any] = attrs.Factory(dict)
    other_keys: dict[Any, Any] = attrs.field(factory=dict, metadata={"rest": True})


@attrs.frozen
class Pointer:
    ref: Filled
    title: str = ""
    why: str = ""
    other_keys: dict[Any, Any] = attrs.field(factory=dict, metadata={"rest": True})


@attrs.frozen
class State:
    anchor: Filled
    source: str = ""
    as_of: str = ""
    statement: str = ""
    other_keys: dict[Any, Any] = attrs.field(factory=dict, metadata={"rest": True})


@attrs.frozen
class Abstention:
    open_keys: ClassVar[bool] = True
    reason: str = ""


@attrs.frozen
class Budget:
    open_keys: ClassVar[bool] = True
    limit_chars: NonNegative | None = None
    used_chars: NonNegative | None = None


def _read_pointer(value: Any, _: Any) -> Any:
    if isinstance(value, str):
        return Pointer(_read_filled(value))
    return reader_for(Pointer)(value, Pointer)


def _read_remark(value: Any, _: Any = None) -> Any:
    if not isinstance(value, str | dict):
        raise Expected("text or a table", value)
    reader_for(str)(_written(value), str)
    return value


def _read_candidate(value: Any, _: Any) -> Any:
    ref = _candidate_ref(_read_remark(value))
    if not isinstance(ref, str) or not ref.strip():
        raise ValueError("needs a ref that is not blank: text, or a table with `ref`")
    return value


def _candidate_ref(candidate: Any) -> Any:
    return candidate.get("ref") if isinstance(candidate, dict) else candidate


def _written(remark: Any) -> str:
    if isinstance(remark, str):
        return remark
    return json.dumps(
        remark, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str
    )


def _never_null(value: Any, kind: Any) -> Any:
    return reader_for(kind)(value, kind)


@attrs.frozen(kw_only=True, slots=False)
class ActivationPacket:
    anchors: tuple[Anchor, ...] = ()
    units: tuple[Unit, ...] = ()
    pointers: tuple[Annotated[Pointer, _read_pointer], ...] = ()
    current_state: tuple[State, ...] = ()
    missing: tuple[Annotated[Any, _read_remark], ...] = attrs.field(
        default=(), metadata={"read": _never_null}
    )
    ambiguity: tuple[Annotated[Any, _read_candidate], ...] = attrs.field(
        default=(), metadata={"read": _never_null}
    )
    abstained: Flag = False
    abstention: Abstention = Abstention()
    budget: Budget = Budget()
    latency_ms: NonNegative | None = None
    working_set_ms: NonNegative | None = None
    distractor_count: Count | None = None
    error: Any = None
    """What the memory system failed with, in any form."""
    timed_out: bool = False
    other_keys: dict[Any, Any] = attrs.field(factory=dict, metadata={"rest": True})

    @cached_property
    def text(self) -> str:
        """What would be injected. Its size is measured here; `budget` is only a claim."""
        parts = [
            *(anchor.title for anchor in self.anchors),
            *(unit.text for unit in self.units),
            *(f"{pointer.title} {pointer.why}".strip() for pointer in self.pointers),
            *map(_written, (*self.missing, *self.ambiguity)),
            *(state.statement for state in self.current_state),
        ]
        return "\n".join(filter(None, parts))

    @property
    def candidates(self) -> frozenset[str]:
        return frozenset(map(_candidate_ref, self.ambiguity))

    def anchored(self, *statuses: str) -> frozenset[str]:
        """The refs of the anchors with one of these statuses, or of all."""
        return frozenset(a.ref for a in self.anchors if not statuses or a.status in statuses)

    @property
    def status(self) -> Status:
        if self.abstained and self.abstention.reason not in ("", "ambiguous"):
            return "unresolved"
        if self.ambiguity:
            return "ambiguous"
        if self.abstained:
            return "unresolved"
        if self.anchored("resolved"):
            return "resolved"
        return "partial" if self.anchored("partial") else "unresolved"
