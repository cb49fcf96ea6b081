"""An event loop on a thread of its own, while the caller's thread makes the calls it is sent."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any

from navfit_core.model.calls import CALLER

_Call = tuple[Callable[[], Any], Future[Any]]


def run_beside(main: Callable[[], Awaitable[None]]) -> None:
    """An interrupt of the caller cancels `main`, and is raised once that has ended."""
    calls: SimpleQueue[_Call | None] = SimpleQueue()
    cancel: Future[Callable[[], object]] = Future()

    def send(work: Callable[[], Any]) -> Any:
        answer: Future[Any] = Future()
        calls.put((work, answer))
        return answer.result()

    async def run() -> None:
        task = asyncio.current_task()
        assert task
        cancel.set_result(partial(task.get_loop().call_soon_threadsafe, task.cancel))
        CALLER.set(send)
        await main()

    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(copy_context().run, lambda: asyncio.run(run()))
        ended.add_done_callback(lambda _: calls.put(None))
        call = None
        try:
            while call := calls.get():
                _make(*call)
        except BaseException:
            with suppress(RuntimeError):  # the loop has closed
                cancel.result()()
            call = call or calls.get()
            while call:
                if not call[1].done():
                    call[1].set_exception(asyncio.CancelledError())
                call = calls.get()
            raise
        ended.result()


def _make(work: Callable[[], Any], answer: Future[Any]) -> None:
    try:
        answer.set_result(work())
    except Exception as error:
        answer.set_exception(error)
