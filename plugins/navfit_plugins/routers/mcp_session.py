"""Calls to an MCP tool, through the official SDK."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar

from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types import CallToolResult, EmbeddedResource, ResourceLink, TextContent, Tool
from pydantic import ValidationError

from navfit_core import InputError
from navfit_core.kit import TryAgain, choices
from navfit_plugins.routers.mcp_transports import Lost, ending_session
from navfit_plugins.routers.network import network_failure
from navfit_plugins.routers.placeholders import Request, fill_data
from navfit_plugins.routers.reader import Blocks
from navfit_plugins.routers.replies import Ask

T = TypeVar("T")

_CLOSING_S = 2

# With no handler, logging prints the SDK's tracebacks, and in them whatever a server echoed.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


@asynccontextmanager
async def session(
    connect: Callable[[Lost], Any], tool: str, arguments: dict[str, Any], *, remote: bool
) -> AsyncIterator[Ask]:
    """A server that is away fails its tasks; a program that will not start is a bad config."""
    async with AsyncExitStack() as stack:
        try:
            ask = await stack.enter_async_context(_session(connect, tool, arguments, "auto"))
        except ConnectionError:
            if remote:
                raise
            try:  # servers on some older SDKs exit when they are probed for the newer protocol
                ask = await stack.enter_async_context(_session(connect, tool, arguments, "legacy"))
            except ConnectionError as error:
                raise InputError(str(error)) from None
        yield ask


@asynccontextmanager
async def _session(
    connect: Callable[[Lost], Any], tool: str, arguments: dict[str, Any], mode: str
) -> AsyncIterator[Ask]:
    loop = asyncio.get_running_loop()
    opened: asyncio.Future[Client] = loop.create_future()
    loss: asyncio.Future[Exception] = loop.create_future()
    finished = asyncio.Event()

    def lose(reason: Exception) -> None:
        if not loss.done():
            loss.set_result(reason)

    async def hold() -> None:
        """The SDK cancels the task that opened it when a transport fails, so it gets its own."""
        try:
            # Checking a result against its schema is not the router's time.
            async with Client(
                connect(lose), mode=mode, cache=None, validate_tool_results=False
            ) as client:
                _check_tool(await _tools(client, tool), tool, arguments)
                opened.set_result(client)
                await finished.wait()
        except Exception as error:
            lose(_worded(error))

    async def unless_lost(work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        either: list[asyncio.Future[Any]] = [task, loss]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if task.done() and not task.exception():
                return task.result()
            if task.done() and isinstance(task.exception(), ConnectionClosedError):
                await asyncio.wait([loss], timeout=0.1)  # the transport knows why
            if loss.done():
                raise loss.result()
            return task.result()
        finally:
            task.cancel()

    async def ask(request: Request) -> Blocks:
        try:
            result = await unless_lost(client.call_tool(tool, fill_data(arguments, request)))
        except (ConnectionClosedError, SessionNotFoundError) as error:
            raise TryAgain(str(error), restart=True) from None
        except (MCPError, ValidationError) as error:
            raise RuntimeError(_described(error)) from None
        return blocks_of(result)

    holder = asyncio.create_task(hold())
    try:
        client = await unless_lost(asyncio.shield(opened))
        yield ask
    finally:
        finished.set()
        try:
            await asyncio.wait([holder], timeout=_CLOSING_S if opened.done() else 0)
        finally:
            holder.cancel()
            await asyncio.wait([holder])


def _worded(error: BaseException) -> Exception:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, InputError):
        return error
    failure = network_failure(error)
    return ending_session(
        failure if isinstance(failure, TryAgain) else RuntimeError(_described(error))
    )


def _described(error: BaseException) -> str:
    # pydantic quotes its input cut short, and half a secret would not be recognised.
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"the reply is not valid MCP: {'.'.join(map(str, first['loc']))}: {first['msg']}"
    if isinstance(error, MCPError):
        return f"MCP error {error.code}: {str(error).partition('input_value=')[0]}"
    return str(network_failure(error))


async def _tools(client: Client, wanted: str) -> dict[str, Tool]:
    """Up to the page with the wanted one. An empty cursor is a cursor, until it comes again."""
    tools: dict[str, Tool] = {}
    cursors: list[str | None] = [None]
    while True:
        page = await client.list_tools(cursor=cursors[-1])
        tools |= {tool.name: tool for tool in page.tools}
        if wanted in tools or page.next_cursor in cursors:
            return tools
        cursors.append(page.next_cursor)


def _check_tool(tools: dict[str, Tool], name: str, arguments: dict[str, Any]) -> None:
    if name not in tools:
        raise InputError(f"the server has no tool {name!r}; {choices(name, tools)}")
    for needed in tools[name].input_schema.get("required", ()):
        if needed not in arguments:
            raise InputError(f"the tool {name!r} needs {needed!r}; add it to `arguments`")


def blocks_of(result: CallToolResult) -> Blocks:
    texts = [block.text for block in result.content if isinstance(block, TextContent)]
    if result.is_error:
        raise RuntimeError(f"the tool reported an error: {' '.join(texts)}".removesuffix(": "))
    links = [
        str(block.uri if isinstance(block, ResourceLink) else block.resource.uri)
        for block in result.content
        if isinstance(block, ResourceLink | EmbeddedResource)
    ]
    if result.content and not (texts or links) and result.structured_content is None:
        raise ValueError("the reply has no text or structured content")
    return Blocks(texts, result.structured_content, links)
