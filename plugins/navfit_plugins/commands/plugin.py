from collections.abc import Iterator

from navfit_core import hookimpl
from navfit_core.kit import Command


@hookimpl
def navfit_commands() -> Iterator[Command]:
    from navfit_plugins.commands import new_plugin, tasks
    from navfit_plugins.commands.init import command as init

    yield Command("init", init.command)
    yield Command("tasks", tasks.command)
    yield Command("new-plugin", new_plugin.command)
