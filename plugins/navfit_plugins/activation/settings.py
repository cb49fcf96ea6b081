"""The activation family's own keys of a `[[suite]]`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import attrs

from navfit_core.kit import Count, Id, Ids, NonNegative, Share, choices

RAW = "raw"

Amendment = Literal[
    "unit_page",
    "unit_parent_recall",
    "carried_gold",
    "partial_abstain_hedge",
    "hedged_poison",
    "ambiguity_precision",
    "agent_choice",
    "invalid_twin",
]
NEED_UNIT_PARENTS = frozenset(["unit_page", "unit_parent_recall", "carried_gold"])
FILE_KEYS = ("manifest", "binding", "key_to_ref", "unit_parents", "trees", "kinds", "thresholds")


@attrs.frozen(kw_only=True)
class Thresholds:
    gold_recall_floor: Share = 0.9
    precision_floor: Share = 0.8
    padding_precision_floor: Share = 0.8
    statement_max_chars: Count = 200
    hedged_twins_ceiling: Count = 1
    token_p50_ceiling: NonNegative = 900
    token_p95_ceiling: NonNegative = 1500
    token_hard_cap: NonNegative = 2000
    working_set_p50_ms_ceiling: NonNegative | None = None
    working_set_p95_ms_ceiling: NonNegative | None = None
    end_to_end_p50_ms_ceiling: NonNegative | None = None
    end_to_end_p95_ms_ceiling: NonNegative | None = None

    def in_force(self) -> dict[str, float]:
        return attrs.asdict(self, filter=lambda _, value: value is not None)


@attrs.frozen
class PaddingPair:
    padded: Id
    base: Id


@attrs.frozen(kw_only=True)
class Arms:
    """`[suite.arms]`."""

    episodes: Path
    """Relative to the config."""
    accept_wins: Count = 7
    must_win: Ids = ()
    falsify_losses: Count = 5
    max_harmed: Count = 1
    min_episodes: Count = 5
    superseded: Ids = ()

    def __attrs_post_init__(self) -> None:
        for key in ("accept_wins", "falsify_losses", "min_episodes"):
            if getattr(self, key) < 1:
                raise ValueError(f"{key}: expected 1 or more")


@attrs.frozen(kw_only=True)
class ActivationSettings:
    manifest: Path | None = None
    binding: Path | None = None
    key_to_ref: Path | None = None
    unit_parents: Path | None = None
    trees: Path | None = None
    kinds: Path | None = None
    thresholds: Path | Thresholds = Thresholds()
    amendments: Mapping[Id, tuple[Amendment, ...]] = attrs.Factory(dict)
    """The amendments of each column beside the raw one."""
    gate_column: Id = RAW
    invalid_twins: Ids = ()
    not_injected: Ids = attrs.field(default=(), metadata={"compared": False})
    """Keys of a packet that are not injected, such as `trace_id` or `units.author`."""
    other_statuses: Ids = attrs.field(default=(), metadata={"compared": False})
    """Statuses of an anchor, in lower case, that activate nothing."""
    padding: tuple[PaddingPair, ...] = attrs.field(default=(), metadata={"compared": False})
    skip_gates: tuple[Literal["tokens", "hedges", "latency", "padding"], ...] = attrs.field(
        default=(), metadata={"compared": False}
    )
    continuity: bool = attrs.field(default=False, metadata={"compared": False})
    arms: Arms | None = attrs.field(default=None, metadata={"compared": False})

    def __attrs_post_init__(self) -> None:
        if RAW in self.amendments:
            raise ValueError(f"amendments: {RAW!r} is the column with none; choose another name")
        if self.gate_column not in self.columns:
            raise ValueError(
                f"gate_column: no such column; {choices(self.gate_column, self.columns)}"
            )
        if bool(self.invalid_twins) != ("invalid_twin" in self.chosen):
            raise ValueError("the amendment invalid_twin and `invalid_twins` need each other")
        if self.binding and self.key_to_ref:
            raise ValueError("key_to_ref: the binding holds its own; keep one of the two")
        for key in ("manifest", "binding", "key_to_ref", "unit_parents"):
            if self.trees and getattr(self, key):
                raise ValueError(
                    f"{key}: with `trees`, each tree holds its own; keep one of the two"
                )

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        return {RAW: (), **self.amendments}

    @property
    def chosen(self) -> frozenset[str]:
        return frozenset().union(*self.amendments.values())
