"""A run once its calls are understood, and the packet that stands for it."""

from collections.abc import Sequence

import attrs

from navfit_plugins.route.model import RoutePacket, Unrecorded
from navfit_plugins.route.transcripts.effects import ANY
from navfit_plugins.route.transcripts.model import Run
from navfit_plugins.route.transcripts.names import ListName
from navfit_plugins.route.transcripts.trail import Step


@attrs.frozen(kw_only=True)
class Transcript:
    """What a packet keeps in its `meta`. It holds none of the tools' output."""

    log: str
    format: str | None
    """None for an empty file."""
    run: Run
    """Without its calls."""
    root: str | None
    selected: ListName
    steps: Sequence[Step]
    cut_line: int | None
    unsettled: frozenset[ListName] = frozenset()
    """The lists that lack an expected id which a step that cannot be read may have added."""

    def ids(self, name: ListName) -> list[str]:
        return [id_ for step in self.steps for id_ in step.ids[name]]

    def possible(self, name: ListName) -> list[str]:
        """Paths, perhaps with wildcards, that may belong in the list."""
        if self._lacks_calls or self._gaps(name):
            return [ANY]
        return list(dict.fromkeys(path for step in self.steps for path in step.possible[name]))

    def recorded(self, name: ListName) -> bool:
        """False where the list is empty only for want of the calls' content."""
        return any(step.ids[name] for step in self.steps) or not self._gaps(name)

    def settled(self, name: ListName) -> bool:
        """Whether an expected id that is not in the list is known to have been missed."""
        return self.recorded(name) and name not in self.unsettled

    @property
    def partial(self) -> bool:
        """The agent may have selected more ids than the log shows."""
        return self._lacks_calls or self._gaps(self.selected) or self.selected in self.unsettled

    @property
    def opening(self) -> list[Step]:
        """The steps that go anywhere, up to and with the first that lists or opens."""
        steps = []
        for step in self.steps:
            if step.navigates or step.unfollowed:
                steps.append(step)
            if step.kinds & {"list", "open"}:
                break
        return steps

    @property
    def first_command(self) -> Step | None:
        """None too where the log lacks the text of the first, or the sub-agent that gave it."""
        opening = self.opening
        step = next((step for step in opening if not step.idle), opening[0] if opening else None)
        return step if step and _route(step) else None

    @property
    def _lacks_calls(self) -> bool:
        return self.run.partial or any(step.unfollowed for step in self.steps)

    def _gaps(self, name: ListName) -> bool:
        return any(name in step.unrecorded for step in self.steps)

    def packet(self) -> RoutePacket:
        run, first, ids = self.run, self.first_command, self.ids(self.selected)
        errors = {"stopped": run.ending.reason, "truncated": "transcript truncated"}
        return AgentPacket(
            selected_artifacts=tuple(ids) if self.settled(self.selected) else Unrecorded(ids),
            first_contact_command=_route(first) if first else "",
            wall_ms=None if run.duration_ms is None else round(run.duration_ms),
            timed_out=run.ending.timed_out,
            error=errors.get(run.ending.status),
            summary=run.answer,
            meta={"format": self.format, "ending": run.ending.status, "transcript": self},
        )


def _route(step: Step) -> str:
    """Empty where the log does not say."""
    return "" if step.unfollowed or "shell" in step.kinds else step.command or step.tool


class AgentPacket(RoutePacket):
    """An agent gives many commands, and a harmless one must not hide the route that follows."""

    @property
    def first_routes(self) -> Sequence[str]:
        opening = self.meta["transcript"].opening
        return (self.first_contact_command, *map(_route, opening))
