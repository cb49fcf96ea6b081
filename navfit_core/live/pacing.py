"""When a call may begin: within the router's rate, and never while navfit itself is busy."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import attrs


@attrs.define
class Pace:
    """Spaces out the calls to one router, over all its instances."""

    interval_s: float
    next_at: float = 0.0

    def hold(self, seconds: float) -> None:
        self.next_at = max(self.next_at, time.monotonic() + seconds)


@attrs.define
class Traffic:
    """Calls share one event loop with navfit's own work, which must not be in their time."""

    _under_way: int = 0
    _turn: asyncio.Lock = attrs.Factory(asyncio.Lock)
    _call_ended: asyncio.Event = attrs.Factory(asyncio.Event)

    @asynccontextmanager
    async def call(self, pace: Pace) -> AsyncIterator[None]:
        while True:
            async with self._turn:
                wait_s = pace.next_at - time.monotonic()
            if wait_s <= 0:
                break
            await asyncio.sleep(wait_s)
        pace.hold(pace.interval_s)
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1
            self._call_ended.set()

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Lets the calls under way end, and lets no other begin."""
        async with self._turn:
            while self._under_way:
                self._call_ended.clear()
                await self._call_ended.wait()
            yield
