"""A fixture, the corpus that it is asked of, and the packet that answers it."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal
from unicodedata import normalize

import attrs

from navfit_core.kit import Count, Expected, Id, NonNegative, reader_for
from navfit_plugins.activation.settings import Thresholds
from navfit_plugins.shared import Flag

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
    """Unique in its suite."""
    pairs_with: Id | None = None
    """Makes this the twin of that case."""
    turn: Filled
    """What the user says."""
    reminder_turn: Filled
    """A second wording. It enters only the digest."""
    gold: Texts
    """Keys of the pages that should be activated."""
    poison: Texts = ()
    """Keys of the pages that must not be."""
    roles: Texts = ()
    """They enter only the digest."""
    must_include: Texts = ()
    """Text that the packet must hold, in this letter case."""
    must_exclude: Texts = ()
    """Text that it must not hold."""
    expected_status: Status
    """How far the turn can be resolved."""
    oracle_text: str = ""
    """It enters only the digest."""
    distractor_count: Count = 0
    """Which corpus tree the case is asked of."""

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
    """What binds keys to refs. It comes from the suite's files, except in a planted case."""
    thresholds: Thresholds | None = attrs.field(default=None, metadata={"read": _not_here})
    """Set by the loader alone, which may have read them from a file."""
    episodes: tuple[Any, ...] | None = attrs.field(default=None, metadata={"read": _not_here})
    """Those of this case, where the suite has `arms`."""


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
        raise Expected("text or an object", value)
    reader_for(str)(_written(value), str)
    return value


def _read_candidate(value: Any, _: Any) -> Any:
    ref = _candidate_ref(_read_remark(value))
    if not isinstance(ref, str) or not ref.strip():
        raise ValueError("needs a ref that is not blank: text, or an object with `ref`")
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
    """Each has a `ref`, a `status` and perhaps a `title`."""
    units: tuple[Unit, ...] = ()
    """Injected pieces, each with a `ref` and perhaps its `text`."""
    pointers: tuple[Annotated[Pointer, _read_pointer], ...] = ()
    """Refs that are named and not injected."""
    current_state: tuple[State, ...] = ()
    """Statements of an `anchor`'s present state."""
    missing: tuple[Annotated[Any, _read_remark], ...] = attrs.field(
        default=(), metadata={"read": _never_null}
    )
    """What the system says that it could not find."""
    ambiguity: tuple[Annotated[Any, _read_candidate], ...] = attrs.field(
        default=(), metadata={"read": _never_null}
    )
    """The refs that it could not choose among."""
    abstained: Flag = False
    """It chose to inject nothing."""
    abstention: Abstention = Abstention()
    """The `reason` for that."""
    budget: Budget = Budget()
    """`limit_chars` and `used_chars`: a claim, never taken as the size."""
    latency_ms: NonNegative | None = None
    """How long the packet took."""
    working_set_ms: NonNegative | None = None
    """How long its working set took."""
    distractor_count: Count | None = None
    """The corpus tree that it was made on."""
    error: Any = None
    """What the memory system failed with, in any form."""
    timed_out: bool = False
    """The system ran out of time."""
    other_keys: dict[Any, Any] = attrs.field(factory=dict, metadata={"rest": True})
    """Keys that no rule reads. One that holds text is refused."""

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
    def meta(self) -> dict[str, Any]:
        """What a recorder adds, such as the seed."""
        meta = self.other_keys.get("meta")
        return meta if isinstance(meta, dict) else {}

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
