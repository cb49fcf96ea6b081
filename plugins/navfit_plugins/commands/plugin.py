from collections.abc import Iterator

from navfit_core import hookimpl
from navfit_core.kit import Command


@hookimpl
def navfit_commands() -> Iterator[Command]:
    from navfit_plugins.commands import new_plugin, pool
    from navfit_plugins.commands.init import command as init
    from navfit_plugins.commands.tasks import command as tasks

    yield Command("init", init.command)
    yield Command("tasks", tasks.command)
    yield Command("pool", pool.command)
    yield Command("new-plugin", new_plugin.command)
