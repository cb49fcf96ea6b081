from collections.abc import Iterator

from navfit_core import hookimpl
from navfit_core.kit import Router


@hookimpl
def navfit_routers() -> Iterator[Router]:
    from navfit_plugins.routers import command, endpoint, function, tool
    from navfit_plugins.routers.reader import reader

    yield Router("command", command.command, reader=reader)
    yield Router("python", function.python, reader=function.python_reader)
    yield Router("http", endpoint.http, reader=reader)
    yield Router("mcp", tool.mcp, reader=reader)
