"""The `python` router. A function that a config names has a process of its own, so that it can be
ended. One that a program gives is called where it lives.
"""

import asyncio
import inspect
import re
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from navfit_core import InputError
from navfit_core.kit import Function, Positive, Source, Text, Unreadable, keys_of, on_callers_thread
from navfit_plugins.inputs import ID_KEYS, UnnamedHits
from navfit_plugins.routers import worker
from navfit_plugins.routers.child import Child, launching
from navfit_plugins.routers.placeholders import Request, fill_data
from navfit_plugins.routers.reader import reader
from navfit_plugins.routers.replies import Ask, Json

Arguments = list[Any] | dict[str, Any]


@asynccontextmanager
async def python(
    folder: Path,
    *,
    function: Any,
    arguments: list[Any] | dict[str, Any] | None = None,
    fields: dict[str, Any] | None = None,
    env: dict[str, Text] | None = None,
    max_output_mb: Positive = 8,
    concurrency: int = 1,
) -> AsyncIterator[Ask]:
    """A function, plain or async, as "file.py:name" or "module:name"."""
    if isinstance(function, Function):
        if env:
            raise InputError("`env` is for a function in a process of its own; set os.environ")
        with _calling_here(function, arguments, concurrency) as ask_here:
            yield ask_here
        return
    if not isinstance(function, str) or not all(function.rpartition(":")):
        raise InputError('write function as "file.py:name" or "module:name"')
    argv = [sys.executable, "-P", worker.__file__, function, *_attribute_names(fields)]
    with launching(folder, env, max_output_mb) as launcher:
        async with launcher.start(argv) as child:
            try:
                await _exchange(child, [{}] if arguments is None else arguments)
            except (ConnectionError, RuntimeError) as error:
                raise InputError(f"{function}: {error}") from None

            async def ask(request: Request) -> Json:
                given = [request] if arguments is None else fill_data(arguments, request)
                return await _exchange(child, given)

            yield ask
            await child.dismiss()


async def _exchange(child: Child, arguments: Any) -> Json:
    child.send(msgspec.json.encode(arguments) + b"\n")
    try:
        line = await child.line()
    finally:
        child.show_printed()
    if line.startswith(b"!"):
        raise RuntimeError(msgspec.json.decode(line[1:]))
    return Json(line)


def _attribute_names(fields: dict[str, Any] | None) -> list[str]:
    """Each step of each name that may be asked of an object in a reply."""
    names = ["score", "error", "timed_out", *(() if fields else ID_KEYS)]
    for key in (fields or {}).values():
        names += _attribute_names(key) if isinstance(key, dict) else re.findall(r"\w+", str(key))
    return list(dict.fromkeys(names))


@contextmanager
def _calling_here(
    function: Function, arguments: Arguments | None, concurrency: int
) -> Iterator[Ask]:
    try:
        worker.check(function.call, [""] if arguments is None else arguments)
    except TypeError as error:
        raise InputError(f"{function!r}: {error}") from None
    thread = ThreadPoolExecutor(1)

    async def ask(request: Request) -> Any:
        given = [_prompt(request, function)] if arguments is None else fill_data(arguments, request)

        def call() -> Any:
            with _as_failure():
                reply = worker.call(function.call, given)
                return list(reply) if isinstance(reply, Iterator) else reply

        if inspect.iscoroutinefunction(function.call):
            reply = call()
        elif concurrency == 1:
            reply = on_callers_thread(call)
        else:
            reply = await asyncio.get_running_loop().run_in_executor(thread, call)
        if inspect.isawaitable(reply) or isinstance(reply, AsyncIterator):
            with _as_failure():
                reply = await worker.awaited(reply)
        return reply

    try:
        yield ask
    finally:
        thread.shutdown(wait=False)


@contextmanager
def _as_failure() -> Iterator[None]:
    """Whatever the function raises fails its task alone, even an error of navfit's own."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise RuntimeError(worker.failure_of(error)) from error


def _prompt(request: Request, function: Function) -> Any:
    if "task_prompt" not in request:
        return request
    if not request["task_prompt"] and not function.tasks_by_id:
        raise InputError(
            f"task {request['task_id']!r} has no prompt to call the function with; map one, as in "
            'fields={"task_prompt": "question"}, or pass router={"arguments": ["{task_id}"]}'
        )
    return request["task_prompt"] or request["task_id"]


def python_reader(
    source: Source,
    *,
    function: Any,
    fields: dict[str, Any] | None = None,
    pattern: str | None = None,
) -> Callable[[Any], Any]:
    """A program has one `fields` for both sides, so a reply is read by the packet's part of it."""
    if not isinstance(function, Function):
        return reader(source, fields=fields, pattern=pattern)
    packet = keys_of(source.family.packet).keys() - keys_of(source.family.task).keys()
    own = {*packet, "rank", "score", *(f"meta.{name}" for name in source.measured)}
    fields = {name: key for name, key in source.fields.items() if name in own} | (fields or {})
    read, names = reader(source, fields=fields, pattern=pattern), _attribute_names(fields)

    def read_objects(reply: Any) -> Any:
        try:
            return read(Json(worker.encoded(reply, names)))
        except UnnamedHits as error:
            raise Unreadable(str(error)) from None
        except TypeError as error:
            remedy = "a hit is an id, an (id, score) pair, a dict, or an object with an id"
            raise Unreadable(f"{error}; {remedy}") from None

    return read_objects
