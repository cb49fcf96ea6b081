"""The two ways to an MCP server, each with a bound on what it may send.

The SDK's own stdio transport buffers a line of any length, and leaves the children of a server
that exits by itself. So here the SDK speaks the protocol, and navfit holds the process.
"""

import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from navfit_core.kit import TryAgain
from navfit_plugins.routers.child import Child, launching
from navfit_plugins.routers.command import program_of
from navfit_plugins.routers.network import http_client, status_failure
from navfit_plugins.routers.replies import flooded, whole_characters

Lost = Callable[[Exception], None]
"""Told why the server can answer no more."""

_CLAIMS_MCP = re.compile(rb'\s*\{.*?"jsonrpc"\s*:')


@asynccontextmanager
async def over_stdio(
    folder: Path, argv: Sequence[str], env: Mapping[str, str] | None, most_mb: float, lost: Lost
) -> AsyncIterator[Any]:
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()

    async def receive(child: Child) -> None:
        with to_client, suppress(anyio.BrokenResourceError):
            try:
                while True:
                    if message := _message(await child.line()):
                        child.show_printed()
                        await to_client.send(message)
            except ConnectionError as error:
                lost(error)

    async def send(child: Child) -> None:
        async for each in from_client:
            text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            child.send(f"{text}\n".encode())

    with to_client, incoming, outgoing, from_client, launching(folder, env, most_mb) as launcher:
        async with launcher.start([program_of(argv, launcher), *argv[1:]]) as child:
            async with anyio.create_task_group() as pumps:
                pumps.start_soon(receive, child)
                pumps.start_soon(send, child)
                yield incoming, outgoing
                pumps.cancel_scope.cancel()
            await child.dismiss()


def _message(line: bytes) -> SessionMessage | None:
    """Many servers log on standard output, so what does not claim to be MCP is passed over."""
    if not _CLAIMS_MCP.match(line):
        return None
    try:
        data = whole_characters(line)
        return SessionMessage(jsonrpc_message_adapter.validate_json(data, by_name=False))
    except ValueError:
        text = line.decode(errors="replace")
        raise ConnectionError(f"the reply is not valid MCP: {text}") from None


class _Checked(httpx2.AsyncByteStream):
    """A response within its bound, passed on in whole lines so that no escape is split."""

    def __init__(self, stream: Any, most_mb: float, lost: Lost) -> None:
        self._stream, self._most_mb, self._lost = stream, most_mb, lost

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size, held = 0, bytearray()
        async for chunk in self._stream:
            if (size := size + len(chunk)) > self._most_mb * 2**20:
                self._lost(ConnectionError(flooded(self._most_mb)))
                raise httpx2.ReadError(flooded(self._most_mb))
            if end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1:
                yield whole_characters(bytes(held) + chunk[:end])
                held.clear()
            held += chunk[end:]
        yield whole_characters(bytes(held))

    async def aclose(self) -> None:
        await self._stream.aclose()


@asynccontextmanager
async def over_http(
    url: str, headers: Mapping[str, str], most_mb: float, lost: Lost
) -> AsyncIterator[Any]:
    async def watch(response: httpx2.Response) -> None:
        # A GET is the server's own stream of notifications, which lasts as long as the session.
        if response.request.method == "POST":
            response.stream = _Checked(response.stream, most_mb, lost)
            # The SDK words every such status alike, as "an error response".
            if response.status_code in (401, 403, 429) or response.status_code > 500:
                lost(ending_session(status_failure(response)))

    sent = {"accept-encoding": "identity", **headers}
    async with (
        http_client(url, sent, event_hooks={"response": [watch]}) as client,
        streamable_http_client(url, http_client=client, max_sse_event_size=None) as streams,
    ):
        yield streams


def ending_session(failure: Exception) -> Exception:
    """The same failure, as one after which the core starts a new session."""
    if isinstance(failure, TryAgain):
        return TryAgain(str(failure), after_s=failure.after_s, restart=True)
    return ConnectionError(str(failure))
