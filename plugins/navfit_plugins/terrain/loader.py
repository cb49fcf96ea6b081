"""The `terrain` loader: tasks in navfit's own fields."""

from collections.abc import Iterator

import attrs

from navfit_core import Batch
from navfit_core.kit import Notes, Origin, Part, Source, keys_of
from navfit_plugins.inputs import peek, read_records, read_tasks, rows
from navfit_plugins.terrain.model import TerrainPacket, TerrainTask
from navfit_plugins.terrain.routes import with_routes

_ROUTE_KEYS = keys_of(TerrainPacket).keys() - keys_of(TerrainTask).keys()


def terrain(source: Source) -> Iterator[Batch | Part]:
    """A row for each task, with routes as rows or as a folder of <task_id>.csv."""
    for path in (*source.paths, *source.tasks):
        if peek(path, source).lstrip().startswith("type octile"):
            raise Origin(str(path)).error("is a map; give the .scen or the tasks that name it")
    if source.paths and _holds_routes(source):
        yield from rows(source)
    else:
        source = attrs.evolve(source, tasks=source.tasks or source.paths, paths=())
        notes = Notes()
        yield from with_routes(read_tasks(source, notes=notes), source, notes)


def _holds_routes(source: Source) -> bool:
    if source.fields:
        return not _ROUTE_KEYS.isdisjoint(source.fields)
    return any(
        isinstance(row, dict) and ("task" in row or not _ROUTE_KEYS.isdisjoint(row))
        for path in source.paths
        for row, _ in read_records(path, source)
    )
