"""The process of a `python` router. It is run as a script, and imports nothing of navfit.

Its arguments are the function, and the attributes to look for on objects in a reply.

Each line in is the arguments of a call, and each line out is its reply as JSON, or `!` and why it
failed. The first call is only checked against the function's signature.
"""

import dataclasses
import importlib
import importlib.util
import inspect
import json
import os
import sys
import traceback
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial, reduce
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


def plain(names: Sequence[str], value: Any) -> Any:
    """For what msgspec cannot write itself: paths, arrays, frames, generators, any object."""
    if isinstance(value, os.PathLike | str):
        return str(os.fspath(value))
    for method in ("tolist", "to_dicts", "to_pylist"):
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "itertuples"):  # a pandas frame, which iterates over its columns' names
        return value.to_dict("records")
    if hasattr(value, "model_dump"):
        return value.model_dump() | _attributes(value, names)
    if isinstance(value, Iterable):
        return dict(value) if isinstance(value, Mapping) else list(value)
    public = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}
    if fields := _simple(public) | _attributes(value, names):
        return fields
    raise TypeError(f"the reply holds a {type(value).__name__}, which is not JSON data")


def _attributes(value: Any, names: Iterable[str]) -> dict[str, Any]:
    """Properties too, which no dump of an object has."""
    found = {name: getattr(value, name, None) for name in names if not name.startswith("_")}
    return {name: each for name, each in found.items() if each is not None and not callable(each)}


def _simple(fields: Mapping[Any, Any], depth: int = 2) -> dict[str, Any]:
    """What no mapping names is only there to be shown, and may be a client or a lock."""
    simple: dict[str, Any] = {}
    for name, value in fields.items():
        items = value if type(value) in (list, tuple) else [value]
        if all(type(each) in (str, int, float, bool) for each in items):
            simple[str(name)] = value
        elif type(value) is dict and depth:
            simple[str(name)] = _simple(value, depth - 1)
    return simple


def _hit(value: Any, names: Sequence[str]) -> Any:
    """msgspec would write a named tuple as a list, and a dataclass without its properties."""
    if type(value) in (tuple, list) and len(value) == 2:
        return [_hit(value[0], names), value[1]]
    if hasattr(value, "_asdict") and (len(value) != 2 or value._fields[0] in names):
        return value._asdict()
    if dataclasses.is_dataclass(value) or hasattr(value, "__attrs_attrs__"):
        declared = getattr(value, "__attrs_attrs__", None) or dataclasses.fields(value)
        fields = {field.name: getattr(value, field.name) for field in declared}
        return _simple(fields) | _attributes(value, names)
    return value


def _may_be_scores(value: Any) -> bool:
    """A pandas series whose ids may be in its index, as after `value_counts()`."""
    index: Any = getattr(value, "index", None)
    if not hasattr(index, "dtype") or getattr(value, "ndim", None) != 1 or len(index) == 0:
        return False
    labelled = index.name is not None or index.dtype.kind not in "iu" or value.name == "count"
    return labelled and value.dtype.kind in "iuf"


def _key(key: Any) -> Any:
    """pandas makes 7.0 of the id 7 once its column has a gap."""
    return int(key) if isinstance(key, float) and key.is_integer() else key


def encoded(reply: Any, names: Sequence[str]) -> bytes:
    if isinstance(reply, set | frozenset):
        raise TypeError("a set has no order to rank by; return a list")
    if _may_be_scores(reply):
        raise TypeError(
            "a series of numbers with an index of its own may be ids or their scores; "
            "return its .tolist() or its .to_dict()"
        )
    if isinstance(reply, Mapping):
        reply = {_key(key): value for key, value in reply.items()}
    if isinstance(reply, list | Iterator) or type(reply) is tuple:
        reply = [each if type(each) is str else _hit(each, names) for each in reply]
    data = msgspec.to_builtins(reply, enc_hook=partial(plain, names), str_keys=True)
    try:
        return msgspec.json.encode(data)
    except UnicodeEncodeError:  # half a character, which only an escape can carry
        return json.dumps(data).encode()


def failure_of(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    here = Path(__file__).parent
    own = [f for f in frames if Path(f.filename).parent != here and not f.filename.startswith("<")]
    place = f" ({Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
    text = f"{type(error).__name__}: {error}{place}"
    return text.encode(errors="backslashreplace").decode()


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
    target, *names = sys.argv[1:]
    del sys.argv[1:]
    function, runner = None, None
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
            answer = encoded(reply, names)
        except BaseException as error:
            answer = b"!" + msgspec.json.encode(failure_of(error))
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
