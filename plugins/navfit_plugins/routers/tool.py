"""The `mcp` router: one tool of an MCP server."""

from functools import partial
from pathlib import Path
from typing import Any

from navfit_core import InputError
from navfit_core.kit import Positive, Text, import_extra
from navfit_plugins.routers.network import check_url, checked_headers
from navfit_plugins.routers.replies import Started


def mcp(
    folder: Path,
    *,
    tool: str,
    arguments: dict[str, Any],
    argv: tuple[str, ...] | None = None,
    env: dict[str, Text] | None = None,
    url: str | None = None,
    headers: dict[str, Text] | None = None,
    max_output_mb: Positive = 8,
) -> Started:
    """A tool of an MCP server, started by `argv` or reached at `url`."""
    if (argv is None) == (url is None) or (headers if url is None else env):
        raise InputError("give either `argv` (with any `env`) or `url` (with any `headers`)")
    import_extra("mcp", "mcp")
    from navfit_plugins.routers.mcp_session import session
    from navfit_plugins.routers.mcp_transports import over_http, over_stdio

    if url is None:
        connect = partial(over_stdio, folder, argv or (), env, max_output_mb)
    else:
        check_url(url)
        connect = partial(over_http, url, checked_headers(headers), max_output_mb)
    return session(connect, tool, arguments, remote=url is not None)
