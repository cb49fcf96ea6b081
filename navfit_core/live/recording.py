"""One suite's calls, and what becomes of each outcome."""

import re
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import attrs

from navfit_core.base.secrets import Secrets
from navfit_core.live.instance import Outcome, Request
from navfit_core.live.journal import Journal, Key, Stamp, line_of
from navfit_core.live.packets import message_of, packet_of
from navfit_core.live.router import LiveRouter
from navfit_core.model.calls import Unreadable
from navfit_core.model.source import Source

OUTAGE_CALLS = 5
"""So many like failures, with no answer among them, show an outage and not a bad result."""


@attrs.define(kw_only=True, eq=False)
class Recording:
    name: str
    router: LiveRouter
    source: Source
    calls: dict[Key, Request]
    secrets: Secrets
    """Those that can be hidden in a reply without changing its score."""
    journal: Journal
    progress: Callable[[str, float], None]
    answered: bool = False
    _held: list[tuple[str, Stamp, bytes]] = attrs.Factory(list)
    """Failures before the first answer. An outage must not leave them for a capture to resume."""
    _failures: Counter[str] = attrs.Factory(Counter)

    @property
    def unasked(self) -> list[Key]:
        return [key for key in self.calls if key not in self.journal.entries]

    @property
    def failed_from_the_start(self) -> int:
        return 0 if self.answered else len(self._held)

    def record(
        self, key: Key, outcome: Outcome, startup_ms: float | None, warned: Callable[[], list[str]]
    ) -> None:
        router = self.router

        def row(packet: dict[str, Any], outcome: Outcome) -> tuple[str, Stamp, bytes]:
            stamp = Stamp(
                repeat=key.repeat,
                request_digest=key.request,
                router_digest=key.router,
                asked_at=int(time.time()),
                startup_ms=startup_ms,
                retries=outcome.retries or None,
                fault=outcome.failure,
                warnings=tuple(dict.fromkeys(router.secrets.hide(warned()))),
            )
            timed = packet | {"wall_ms": outcome.wall_ms}
            return key.task_id, stamp, line_of(key.task_id, timed, stamp)

        if not outcome.failure:
            try:
                packet = packet_of(outcome.returned, key.task_id, router, self.source, self.secrets)
                self._held.append(self._fitting(row(packet, outcome)))
                self.answered = True
            except Unreadable as error:
                problem = message_of(ValueError(str(error)), router)
                raise router.origin.error(f"task {key.task_id!r}: {problem}") from None
            except Exception as error:  # a reader, or the family, may raise anything at rubbish
                message = message_of(error, router)
                outcome = Outcome(failure="error", message=message, retries=outcome.retries)
        if outcome.failure:
            packet = router.live.fault(outcome.message, outcome.failure == "timeout")
            self._held.append(row(packet, outcome))
        self.progress(self.name, 1 / len(self.calls))
        if self.answered:
            self.flush()
        else:
            self._stop_at_an_outage(outcome.message)

    def flush(self) -> None:
        for row in self._held:
            self.journal.add(*row)
        self._held.clear()

    def _fitting(self, row: tuple[str, Stamp, bytes]) -> tuple[str, Stamp, bytes]:
        most_mb = self.source.limits.record_mb
        if len(row[2]) > most_mb * 2**20:
            raise ValueError(f"the reply's row is over {most_mb:g} MB (limits.record_mb)")
        return row

    def _stop_at_an_outage(self, message: str) -> None:
        # What follows the first clause, and any quotation or long number, may be the task's own.
        kind = re.sub(r"""(['"]).*\1|\w*\d\w{3,}""", "", message.partition(": ")[0])
        self._failures[kind] += 1
        if self._failures[kind] >= OUTAGE_CALLS or len(self._held) >= 4 * OUTAGE_CALLS:
            raise self.router.origin.error(
                f"the router of {self.name!r} answered none of its first {len(self._held)} calls, "
                f"so nothing was scored; the last failed with: {message}"
            )
