"""Asks one or more routers each task in turn, as many at once as they allow."""

import asyncio
import random
import warnings
from collections import deque
from collections.abc import Sequence
from contextlib import AsyncExitStack, nullcontext
from typing import Any

import msgspec

from navfit_core.live.instance import Instance
from navfit_core.live.journal import Key
from navfit_core.live.pacing import Pace, Traffic
from navfit_core.live.recording import OUTAGE_CALLS, Recording
from navfit_core.live.threads import run_beside
from navfit_core.model.calls import Function

Turn = list[tuple[Recording, Key]]
"""One repeat of one task, for each router that has it."""

_SMALL_REPLY_BYTES = 1 << 14
"""Reading so little takes about a millisecond."""


def ask_all(recordings: Sequence[Recording]) -> None:
    """Records a packet for each call that is not in its journal yet."""
    unfinished = [each for each in recordings if each.unasked]
    options = (value for each in unfinished for value in each.router.bound.options.values())
    try:
        if _in_event_loop() or any(isinstance(value, Function) for value in options):
            run_beside(lambda: _ask_all(unfinished))
        else:
            asyncio.run(_ask_all(unfinished))
    except ExceptionGroup as group:
        raise group.exceptions[0] from None


def _in_event_loop() -> bool:
    """As in a notebook, where a second loop needs a thread of its own."""
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


async def _ask_all(recordings: Sequence[Recording]) -> None:
    if not recordings:
        return
    waiting, traffic = _turns(recordings), Traffic()
    rates = {each: each.router.common.rate for each in recordings}
    paces = {each: Pace(1 / rate if rate else 0) for each, rate in rates.items()}
    count = min(len(waiting), *(each.router.common.concurrency for each in recordings))
    all_ready = asyncio.Barrier(count)

    def warned() -> list[str]:
        said = [str(each.message) for each in caught if each.category is UserWarning]
        caught.clear()
        return said

    async def work() -> None:
        instances = {each: _instance(each, traffic, paces[each]) for each in recordings}
        async with AsyncExitStack() as stack:
            for instance in instances.values():
                stack.push_async_callback(instance.stop)
                await instance.ready()
            await all_ready.wait()  # one instance's start-up must not be in another's wall time
            while waiting:
                for recording, key in _next_turn(waiting, recordings):
                    instance = instances[recording]
                    outcome = await instance.answer(key.task_id, recording.calls[key])
                    async with nullcontext() if _is_small(outcome.returned) else traffic.paused():
                        recording.record(key, outcome, instance.startup_ms, warned)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        async with asyncio.TaskGroup() as group:
            for _ in range(count):
                group.create_task(work())
    for recording in recordings:
        recording.flush()


def _instance(recording: Recording, traffic: Traffic, pace: Pace) -> Instance:
    requests = list(recording.calls.values())[:: recording.router.repeats]
    warmups = [requests[-1 - n % len(requests)] for n in range(recording.router.common.warmup)]
    return Instance(recording.name, recording.router, traffic, pace, warmups)


def _turns(recordings: Sequence[Recording]) -> deque[Turn]:
    """A task's repeats are a whole round apart, where a cache is least likely to flatter them."""
    turns: dict[tuple[int, str], Turn] = {}
    for recording in recordings:
        for key in recording.unasked:
            turns.setdefault((key.repeat, key.task_id), []).append((recording, key))
    ordered = [turns[place] for place in sorted(turns, key=lambda place: place[0])]
    # Whoever goes second may find a warm cache, so chance decides who does.
    chance = random.Random(0)
    for turn in ordered:
        chance.shuffle(turn)
    return deque(ordered)


def _next_turn(waiting: deque[Turn], recordings: Sequence[Recording]) -> Turn:
    """Before a router is given up, it gets tasks from elsewhere: the first may be the hardest."""
    failed = max(each.failed_from_the_start for each in recordings)
    place = {OUTAGE_CALLS - 2: len(waiting) - 1, OUTAGE_CALLS - 1: len(waiting) // 2}.get(failed, 0)
    turn = waiting[place]
    del waiting[place]
    return turn


def _is_small(returned: Any) -> bool:
    try:
        data = returned if isinstance(returned, bytes) else msgspec.json.encode(returned)
    except (TypeError, ValueError, RecursionError):
        return False
    return len(data) <= _SMALL_REPLY_BYTES
