"""A task is one layer of one case, or one entry of a catalog of automated tests."""

from typing import Any, ClassVar

import attrs

from navfit_core.kit import Count, Id
from navfit_plugins.discovery.cases import ReviewedCase
from navfit_plugins.discovery.field_types import Name
from navfit_plugins.discovery.manifest import Layer, Observation


@attrs.frozen(kw_only=True)
class Entry:
    """The automated tests that stand for one behaviour."""

    open_keys: ClassVar[bool] = True
    id: Id
    layer: Name
    suite: Name | None = None
    assertions: tuple[Name, ...] = ()
    known_gap: Any = attrs.field(default=None, metadata={"key": "knownGap"})
    unavailable: Any = None


@attrs.frozen(kw_only=True)
class Outcome:
    """What is kept of an entry's tests: never a name, a stack or a payload."""

    passed: Count = 0
    failed: Count = 0
    not_run: Count = 0
    broken_files: Count = 0
    """Files that failed with no assertion, as when an import fails."""
    unmatched_selectors: Count = 0
    name_digests: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class DiscoveryTask:
    case: ReviewedCase | None = None
    """A reviewed search, with the places that it must and must not show."""
    case_layer: Layer | None = attrs.field(default=None, metadata={"key": "layer"})
    """The layer at which the case is judged."""
    entry: Entry | None = None
    """In place of a case, an entry of the catalogue."""

    def __attrs_post_init__(self) -> None:
        if (self.case is None) != (self.case_layer is None) or (self.case is None) == (
            self.entry is None
        ):
            raise ValueError("give `case` with `layer`, or else `entry`")

    @property
    def task_id(self) -> str:
        if self.case:
            return f"{self.case.id}/{self.layer}"
        assert self.entry
        return self.entry.id

    @property
    def layer(self) -> str | None:
        return self.entry.layer if self.entry else self.case_layer


@attrs.frozen(kw_only=True)
class DiscoveryPacket:
    observation: Observation | None = None
    """What the evidence manifest records for the case and layer."""
    tests: Outcome | None = None
    """For an entry, the outcome of its tests."""
    meta: dict[str, Any] = attrs.Factory(dict)
    """The manifest's own, such as the seed of its run."""

    def __attrs_post_init__(self) -> None:
        if (self.observation is None) == (self.tests is None):
            raise ValueError("give `observation`, or else `tests`")

    @property
    def task_id(self) -> str | None:
        return self.observation.task_id if self.observation else None

    @property
    def kind(self) -> str:
        return self.observation.kind if self.observation else "automated"
