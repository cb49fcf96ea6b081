"""The process of a `python` router. It is run as a script, and imports nothing of navfit.

Each line in is the arguments of a call, and each line out is its reply as JSON, or `!` and why it
failed. The first call is only checked against the function's signature.
"""

import importlib
import importlib.util
import inspect
import json
import os
import sys
import traceback
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from types import TracebackType
from typing import Any

import msgspec


def load(target: str) -> Callable[..., Any]:
    where, _, name = target.rpartition(":")
    sys.path.insert(0, str(Path.cwd()))
    if where.endswith(".py"):
        path = Path(where).expanduser().absolute()
        sys.path.insert(0, str(path.parent))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(path.stem, module)
        spec.loader.exec_module(module)
    else:
        module = importlib.import_module(where)
    function: Any = reduce(getattr, name.split("."), module)
    if not callable(function):
        raise TypeError(f"{name} is not a function")
    return function  # type: ignore[no-any-return]


def call(function: Callable[..., Any], arguments: Any) -> Any:
    return function(**arguments) if isinstance(arguments, dict) else function(*arguments)


def check(function: Callable[..., Any], arguments: Any) -> None:
    try:
        call(inspect.signature(function).bind, arguments)
    except ValueError:  # a compiled function may have no signature
        pass
    except TypeError as error:
        raise TypeError(f"{error}; set the router's `arguments` to what it takes") from None


async def awaited(reply: Any) -> Any:
    return [item async for item in reply] if isinstance(reply, AsyncIterator) else await reply


def plain(value: Any) -> Any:
    """For what msgspec cannot write itself: paths, numpy values, pydantic models, generators."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    for method in ("tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, Iterable):
        return dict(value) if isinstance(value, Mapping) else list(value)
    raise TypeError(f"the reply holds a {type(value).__name__}, which is not JSON data")


def encoded(reply: Any) -> bytes:
    data = msgspec.to_builtins(reply, enc_hook=plain, str_keys=True)
    try:
        return msgspec.json.encode(data)
    except UnicodeEncodeError:  # half a character, which only an escape can carry
        return json.dumps(data).encode()


def failure_of(error: BaseException) -> bytes:
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if f.filename != __file__ and not f.filename.startswith("<")]
    place = f" ({Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
    text = f"{type(error).__name__}: {error}{place}"
    return b"!" + msgspec.json.encode(text.encode(errors="backslashreplace").decode())


def _past_this_file(frames: TracebackType | None) -> TracebackType | None:
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    return frames


def main() -> None:
    # What the function prints, or reads, must not touch the exchange with navfit.
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    target, function, runner = sys.argv.pop(), None, None
    for line in calls:
        arguments, reply = msgspec.json.decode(line), None
        try:
            if function is None:
                function = load(target)
                check(function, arguments)
                if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
                    runner = _runner()
            else:
                reply = call(function, arguments)
            if inspect.isawaitable(reply) or isinstance(reply, AsyncIterator):
                runner = runner or _runner()
                reply = runner.run(awaited(reply))
            if isinstance(reply, set | frozenset):
                raise TypeError("a set has no order to rank by; return a list")
            answer = encoded(reply)
        except BaseException as error:
            answer = failure_of(error)
            with suppress(Exception):  # the function may have closed the stream
                traceback.print_exception(type(error), error, _past_this_file(error.__traceback__))
        replies.write(answer + b"\n")
        replies.flush()


def _runner() -> Any:
    """One event loop for all calls, so that the function can keep its connections."""
    import asyncio

    return asyncio.Runner()


if __name__ == "__main__":
    main()
