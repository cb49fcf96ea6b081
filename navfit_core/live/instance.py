"""One instance of a router, which is asked one thing at a time.

So a call that hangs can be ended with its instance, and takes no other call with it.
"""

import asyncio
import copy
import logging
import time
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, nullcontext, suppress
from typing import Any, Literal

import attrs

from navfit_core.base.errors import NavfitError
from navfit_core.base.text import printable
from navfit_core.live.pacing import Pace, Traffic
from navfit_core.live.packets import message_of
from navfit_core.live.router import LiveRouter
from navfit_core.model.calls import PRINTED, TryAgain

Request = dict[str, Any]

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.25, 60

_log = logging.getLogger("navfit")


@attrs.frozen(kw_only=True)
class Outcome:
    returned: Any = None
    wall_ms: float | None = None
    """None for an error: how soon a call failed is no latency."""
    failure: Literal["timeout", "error"] | None = None
    message: str = ""
    again: TryAgain | None = None
    retries: int = 0


@attrs.define
class Instance:
    name: str
    router: LiveRouter
    traffic: Traffic
    pace: Pace
    warmups: list[Request]
    startup_ms: float | None = None
    _ask: Callable[[Any], Awaitable[Any]] | None = None
    _stack: AsyncExitStack = attrs.Factory(AsyncExitStack)
    _has_run: bool = False
    _printed: list[str] = attrs.Factory(list)

    async def answer(self, task_id: str, request: Request) -> Outcome:
        """The last attempt. A timeout is never tried again, since it may have had its effect."""
        retries = 0
        while True:
            outcome = await self.ready(restart=True) or await self._timed(task_id, request)
            outcome = attrs.evolve(outcome, retries=retries)
            if outcome.again is None:
                return outcome
            asked_s = outcome.again.after_s or 0
            if asked_s > _LONGEST_WAIT_S:
                refusal = f"it asks for a wait of {asked_s:,.0f} s, which is too long"
                return attrs.evolve(outcome, message=f"{outcome.message}; {refusal}")
            self.pace.hold(asked_s)
            if retries == self.router.common.retries:
                return outcome
            await asyncio.sleep(min(_FIRST_WAIT_S * 2**retries, _LONGEST_WAIT_S))
            retries += 1

    async def ready(self, *, restart: bool = False) -> Outcome | None:
        """Starts and warms an instance unless one is running. Gives the failure to do so."""
        while self._ask is None:
            await asyncio.sleep(self.pace.next_at - time.monotonic())
            async with self.traffic.paused() if restart else nullcontext():
                if failure := await self._start():
                    return failure
            for request in self.warmups:
                await self._timed("warm-up", request)
                if self._ask is None:  # it would end the next instance too
                    self.warmups = [each for each in self.warmups if each != request]
                    break
        return None

    async def stop(self) -> None:
        self._ask = None
        # Whatever the router does on its way out, its answers stand.
        with suppress(Exception):
            async with asyncio.timeout(self.router.common.startup_timeout_ms / 1000):
                await self._stack.aclose()

    async def _start(self) -> Outcome | None:
        router, limit = self.router, self.router.common.startup_timeout_ms
        deadline, self.startup_ms = asyncio.timeout(limit / 1000), None
        try:
            with self._debugging("start-up"):
                context = router.bound.call(router.folder)
                began = time.perf_counter()
                async with deadline:
                    self._ask = await self._stack.enter_async_context(context)
        except (Exception, SystemExit) as error:
            reason = message_of(error, router)
            if deadline.expired():
                reason = f"not ready after {limit:g} ms (startup_timeout_ms)"
            if self._has_run or isinstance(error, ConnectionError | TryAgain):
                return _failed(error, f"could not start: {reason}")
            raise router.origin.error(f"{router.bound} cannot start: {reason}") from None
        self.startup_ms, self._has_run = _ms_since(began), True
        return None

    async def _timed(self, label: str, request: Request) -> Outcome:
        assert self._ask
        router, limit, request = self.router, self.router.common.timeout_ms, copy.deepcopy(request)
        returned, failure = None, None
        with self._debugging(label) as printed:
            async with self.traffic.call(self.pace):
                deadline, began = asyncio.timeout(limit / 1000), time.perf_counter()
                try:
                    async with deadline:
                        returned = await self._ask(request)
                except NavfitError as error:
                    reason = message_of(error, router)
                    raise router.origin.error(f"{router.bound}: {reason}") from None
                except (Exception, SystemExit) as error:
                    failure = error
                wall_ms = _ms_since(began)
            if failure is not None and not printed and _log.isEnabledFor(logging.DEBUG):
                printed += traceback.format_exception(failure)
        # A router that blocks the event loop is not interrupted, but is late all the same.
        late = deadline.expired() or wall_ms > limit
        broken = isinstance(failure, TryAgain) and failure.restart
        if late or broken or isinstance(failure, ConnectionError):
            await self.stop()
        if late:
            return Outcome(wall_ms=wall_ms, failure="timeout", message=f"no reply in {limit:g} ms")
        if failure is not None:
            return _failed(failure, message_of(failure, router))
        return Outcome(returned=returned, wall_ms=wall_ms)

    @contextmanager
    def _debugging(self, label: str) -> Iterator[list[str]]:
        printed = self._printed  # always the same list, for tasks that the instance began earlier
        PRINTED.set(printed)
        try:
            yield printed
        finally:
            if _log.isEnabledFor(logging.DEBUG):
                for line in self.router.secrets.hide("".join(printed)).splitlines():
                    _log.debug("%s", printable(f"{self.name}: {label}: {line}"))
            printed.clear()


def _failed(error: BaseException, message: str) -> Outcome:
    again = error if isinstance(error, TryAgain) else None
    return Outcome(failure="error", message=message, again=again)


def _ms_since(began: float) -> float:
    return round((time.perf_counter() - began) * 1000, 3)
