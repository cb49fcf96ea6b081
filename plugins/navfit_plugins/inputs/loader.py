"""The `rows` loader: a row for each task, in one file or with the packets in another."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from navfit_core import Batch, Trial
from navfit_core.kit import Faults, Notes, Part, Source
from navfit_plugins.inputs.join import BATCH_SIZE, join
from navfit_plugins.inputs.mapping.flat import RowReader
from navfit_plugins.inputs.mapping.layout import Layout
from navfit_plugins.inputs.mapping.mismatch import refuse_mismatch
from navfit_plugins.inputs.parts import parts, splits
from navfit_plugins.inputs.sides import in_turn, read_packets, read_tasks, read_trials, row_reader


def rows(
    source: Source,
    *,
    delimiter: str | None = None,
    list_separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    long: bool | None = None,
) -> Iterator[Batch | Part]:
    """Rows of JSON, JSON Lines, CSV, TSV, TOML, YAML or Parquet, plain or gzipped."""
    layout = Layout(delimiter=delimiter, list_separator=list_separator, decimal=decimal, long=long)
    notes = Notes()
    if not source.paths:
        if not source.packets and not source.live:
            raise source.origin.error("has `tasks` and no `packets`; add them, or use `path`")
        tasks, packets = read_tasks(source, layout, notes), read_packets(source, layout, notes)
        yield from join(tasks, packets, source, notes)
        return
    reader = row_reader(source, "both", layout, notes)
    refuse_mismatch(source.paths, reader)
    if source.repeats:
        yield from _repeated(reader)
    else:
        total = sum(path.stat().st_size for path in source.paths)
        yield from in_turn(_batches(path, total, reader) for path in source.paths)


def _batches(path: Path, total: int, reader: RowReader) -> Iterator[Batch | Part]:
    if splits(path, reader):
        yield from parts(path, total, reader)
        return
    notes = Notes()
    trials = read_trials(path, RowReader(reader.source, reader.fields, reader.layout, notes))
    batch = list(islice(trials, BATCH_SIZE))
    while following := list(islice(trials, BATCH_SIZE)):
        yield Batch(batch)
        batch = following
    yield Batch(batch, notes=notes)


def _repeated(reader: RowReader) -> Iterator[Batch]:
    """Brings the repeats of each task together."""
    source, faults = reader.source, Faults()
    firsts: dict[str, Trial] = {}
    trials = list(in_turn(read_trials(path, reader) for path in source.paths))
    for trial in trials:
        if (first := firsts.setdefault(trial.task.task_id, trial)).task != trial.task:
            message = f"{trial.task.task_id!r} is also the id of another task, at {first.origin}"
            remedy = "the repeats of a task must ask the same"
            faults.add((trial.origin or source.origin).error(f"{message}; {remedy}", "task_id"))
    faults.check()
    tasks = ((trial.task, trial.origin or source.origin) for trial in firsts.values())
    packets = ((t.task.task_id, t.packet, t.origin or source.origin) for t in trials)
    yield from join(tasks, packets, source, reader.notes)
