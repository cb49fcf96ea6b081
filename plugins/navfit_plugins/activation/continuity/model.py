"""A continuity case, and the parts of a packet that only it reads."""

from typing import ClassVar

import attrs

from navfit_core.kit import Id
from navfit_plugins.activation.model import ActivationTask, Filled, Status, Texts


@attrs.frozen
class Recent:
    page: Filled
    why: Filled

    def __str__(self) -> str:
        return f"{self.page} ({self.why})"


@attrs.frozen(kw_only=True)
class Case:
    task_id: Id = attrs.field(metadata={"key": "case_id"})
    turn: Filled
    expected_status: Filled
    """`resolved`, or the reason for which the packet must abstain."""
    referents: Texts = ()
    must_not_resolve: Texts = ()
    carried_by: Filled | None = None
    recent_lead: Recent | None = None
    recent_includes: tuple[Recent, ...] = ()

    def __attrs_post_init__(self) -> None:
        if both := sorted({*self.referents} & {*self.must_not_resolve}):
            raise ValueError(f"{both[0]!r} is in both referents and must_not_resolve; keep one")


@attrs.frozen(kw_only=True)
class ContinuityTask(ActivationTask):
    """What it asks is in `case`. No rule for gold and poison reads it."""

    case: Case
    reminder_turn: str = ""
    gold: tuple[str, ...] = ()
    expected_status: Status = "unresolved"


@attrs.frozen
class Grounds:
    """Why an anchor was chosen."""

    open_keys: ClassVar[bool] = True
    evidence: tuple[str, ...] = ()


@attrs.frozen
class RecentEntry:
    open_keys: ClassVar[bool] = True
    path: str = ""
    why: str = ""


@attrs.frozen
class Generation:
    open_keys: ClassVar[bool] = True
    carried_by: str | None = None


@attrs.frozen
class Context:
    """What a packet says of the earlier work."""

    open_keys: ClassVar[bool] = True
    recent_context: tuple[RecentEntry, ...] = ()
    generation: Generation = Generation()
