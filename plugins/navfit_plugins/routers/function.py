"""The `python` router: a function, kept in a process of its own so that it can be ended."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec

from navfit_core import InputError
from navfit_core.kit import Positive, Text
from navfit_plugins.routers.child import Child, launching
from navfit_plugins.routers.placeholders import Request, fill_data
from navfit_plugins.routers.replies import Ask, Json

_WORKER = Path(__file__).with_name("worker.py")


@asynccontextmanager
async def python(
    folder: Path,
    *,
    function: str,
    arguments: list[Any] | dict[str, Any] | None = None,
    env: dict[str, Text] | None = None,
    max_output_mb: Positive = 8,
) -> AsyncIterator[Ask]:
    """A function, plain or async, as "file.py:name" or "module:name"."""
    if not all(function.rpartition(":")):
        raise InputError('write function as "file.py:name" or "module:name"')
    with launching(folder, env, max_output_mb) as launcher:
        async with launcher.start([sys.executable, "-P", str(_WORKER), function]) as child:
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
