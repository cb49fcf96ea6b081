"""Asks the router. Each lane has an instance of its own, which is asked one thing at a time.

So a call that hangs can be ended with its instance, and takes no other call with it.
"""

import asyncio
import copy
import time
import warnings
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from typing import Any, Literal

import attrs

from navfit_core.base.errors import NavfitError
from navfit_core.live.journal import Entry, Key, Stamp, entry_of
from navfit_core.live.packets import message_of, packet_of
from navfit_core.live.router import LiveRouter
from navfit_core.model.source import Source

Request = dict[str, Any]


@attrs.frozen
class Outcome:
    wall_ms: float | None
    reply: Any = None
    fault: Literal["timeout", "error"] | None = None
    message: str = ""


@attrs.define
class Lane:
    router: LiveRouter
    warmups: list[Request]
    startup_ms: float | None = None
    _ask: Callable[[Any], Awaitable[Any]] | None = None
    _stack: AsyncExitStack = attrs.Factory(AsyncExitStack)
    _has_run: bool = False

    async def answer(self, request: Request) -> Outcome:
        return await self.ready() or await self._timed(request)

    async def ready(self) -> Outcome | None:
        """Starts and warms an instance unless one is running. Gives the failure to do so."""
        while self._ask is None:
            if failure := await self._start():
                return failure
            for request in self.warmups:
                await self._timed(request)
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
            context = router.bound.call(router.folder)
            began = time.perf_counter()
            async with deadline:
                self._ask = await self._stack.enter_async_context(context)
        except (Exception, SystemExit) as error:
            reason = message_of(error, router)
            if deadline.expired():
                reason = f"not ready after {limit:g} ms (startup_timeout_ms)"
            if self._has_run or isinstance(error, ConnectionError):
                return Outcome(None, fault="error", message=f"could not start: {reason}")
            raise router.origin.error(f"{router.bound} cannot start: {reason}") from None
        self.startup_ms, self._has_run = _ms_since(began), True
        return None

    async def _timed(self, request: Request) -> Outcome:
        assert self._ask
        router, limit, request = self.router, self.router.common.timeout_ms, copy.deepcopy(request)
        deadline, began = asyncio.timeout(limit / 1000), time.perf_counter()
        reply, failure = None, None
        try:
            async with deadline:
                reply = await self._ask(request)
        except NavfitError as error:
            raise router.origin.error(f"{router.bound}: {message_of(error, router)}") from None
        except (Exception, SystemExit) as error:
            failure = error
        wall_ms = _ms_since(began)
        # A router that blocks the event loop is not interrupted, but is late all the same.
        late = deadline.expired() or wall_ms > limit
        if late or isinstance(failure, ConnectionError):
            await self.stop()
        if late:
            return Outcome(wall_ms, fault="timeout", message=f"no reply in {limit:g} ms")
        if failure is not None:
            return Outcome(wall_ms, fault="error", message=message_of(failure, router))
        return Outcome(wall_ms, reply)


def _ms_since(began: float) -> float:
    return round((time.perf_counter() - began) * 1000, 3)


def ask_all(
    router: LiveRouter,
    source: Source,
    calls: Sequence[tuple[Key, Request]],
    record: Callable[[Entry], None],
) -> None:
    """Records a packet for each call, as it comes."""
    waiting = deque(calls)
    warmups = [calls[-1 - n % len(calls)][1] for n in range(router.common.warmup)]

    async def work(warned: list[warnings.WarningMessage], all_ready: asyncio.Barrier) -> None:
        lane = Lane(router, warmups)
        try:
            await lane.ready()
            await all_ready.wait()  # one lane's start-up must not be in another's wall time
            while waiting:
                key, request = waiting.popleft()
                outcome = await lane.answer(request)
                record(_entry(key, outcome, lane, source, warned))
        finally:
            await lane.stop()

    async def work_all() -> None:
        lanes = asyncio.Barrier(min(router.common.concurrency, len(calls)))
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always", UserWarning)
            async with asyncio.TaskGroup() as group:
                for _ in range(lanes.parties):
                    group.create_task(work(warned, lanes))

    def run() -> None:
        try:
            asyncio.run(work_all())
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    if _in_event_loop():
        with ThreadPoolExecutor(1) as thread:
            thread.submit(run).result()
    else:
        run()


def _in_event_loop() -> bool:
    """As in a notebook, where a second loop needs a thread of its own."""
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _entry(
    key: Key, outcome: Outcome, lane: Lane, source: Source, warned: list[warnings.WarningMessage]
) -> Entry:
    router, fault, message = lane.router, outcome.fault, outcome.message
    if not fault:
        try:
            packet = packet_of(outcome.reply, router, source)
        except Exception as error:  # the family's own conversion may raise anything at rubbish
            fault, message = "error", message_of(error, router)
    if fault:
        packet = router.live.fault(message, fault == "timeout")
    said = [str(each.message) for each in warned if each.category is UserWarning]
    warned.clear()
    stamp = Stamp(
        repeat=key.repeat,
        request_digest=key.request,
        router_digest=key.router,
        startup_ms=lane.startup_ms,
        fault=fault,
        warnings=tuple(dict.fromkeys(map(router.secrets.hide, said))),
    )
    return entry_of(key.task_id, packet | {"wall_ms": outcome.wall_ms}, stamp)
