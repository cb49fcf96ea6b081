"""Pairs a loader's tasks with the suite's routes, or with an audit where it has none."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import attrs

from navfit_core import Batch, Trial
from navfit_core.kit import Id, Notes, Origin, Part, Source, structure
from navfit_plugins.inputs import join, peek, read_lines, read_packets
from navfit_plugins.terrain.cells import cells_in_lines
from navfit_plugins.terrain.ground import Atlas
from navfit_plugins.terrain.model import Audit, Portion, TerrainTask

PART_SIZE = 100

Tasks = Iterable[tuple[TerrainTask, Origin]]

_AUDITING = "no routes were given, so this audits the benchmark's stored optima, and no planner"


def is_asking(source: Source) -> bool:
    """Whether the tasks are wanted for a live planner that has not run yet."""
    return source.live and not source.packets


def with_routes(tasks: Tasks, source: Source, notes: Notes) -> Iterator[Part]:
    batches = list(join(tasks, _routes(source, notes), source, notes))
    trials = [trial for batch in batches for trial in batch.trials]
    if is_asking(source):  # a faulty task should stop the run before the planner is started
        Atlas(source.settings, source).visit(trials, lambda ground, indices: None)
    elif not source.packets:
        notes.warnings.append(_AUDITING)
        trials = [Trial(trial.task, Audit(), trial.origin) for trial in trials]
    return _parts(trials, notes)


def _parts(trials: Sequence[Trial], notes: Notes) -> Iterator[Part]:
    """The work is in the search and not the reading, so parts are read already, and small."""
    part: list[Trial] = []
    for trial in trials:
        if len(part) >= PART_SIZE and trial.task is not part[-1].task:
            yield _part(Portion(part, len(part) / len(trials)))
            part = []
        origin = trial.origin and trial.origin._replace(locate=None)  # it would not pickle
        part.append(Trial(trial.task, trial.packet, origin))
    yield _part(Portion(part, len(part) / max(len(trials), 1), notes=notes))


def _part(batch: Portion) -> Part:
    return Part(partial(_itself, batch), batch.share)


def _itself(batch: Batch, _: Source) -> Batch:
    return batch


def _routes(source: Source, notes: Notes) -> Iterator[tuple[str, Any, Origin]]:
    bare = [path for path in source.packets if path.is_dir() or _is_one_route(path, source)]
    tables = tuple(path for path in source.packets if path not in bare)
    return chain(
        read_packets(attrs.evolve(source, packets=tables), notes=notes) if tables else (),
        *(_csv_routes(path, source, notes) for path in bare),
    )


def _is_one_route(path: Path, source: Source) -> bool:
    id_column = source.fields.get("packet_task_id", source.fields.get("task_id", "task_id"))
    return path.suffix.lower() == ".csv" and id_column not in peek(path, source)


def _csv_routes(path: Path, source: Source, notes: Notes) -> Iterator[tuple[str, Any, Origin]]:
    """Each file is named for its task; `arena/3` is `arena/3.csv`."""
    folder, files = path.parent, [path]
    if path.is_dir():
        folder, files = path, sorted(f for f in path.rglob("*") if f.suffix.lower() == ".csv")
    if not files:
        raise Origin(str(path)).error("holds no route; name each file <task_id>.csv")
    for file in files:
        origin = Origin(str(file))
        task_id = structure(file.relative_to(folder).as_posix()[: -len(".csv")], Id, origin)
        cells = cells_in_lines(line for line, _ in read_lines(file, source))
        notes.inputs.add(file)
        yield task_id, source.packet({"path": cells}, origin), origin
