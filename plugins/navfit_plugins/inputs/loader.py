"""The `rows` loader: a row for each task, in one file or with the packets in another.

This process only cuts the input into parts, and finds which rows belong together. Whoever scores
a part reads it.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Literal

from navfit_core import Batch, Trial
from navfit_core.kit import Notes, Part, Problems, Rows, Source
from navfit_plugins.inputs.building import each, identified_packets, tasks, trials
from navfit_plugins.inputs.formats.pieces import PIECE_ROWS, Gathered, Piece, in_turn
from navfit_plugins.inputs.index import entries
from navfit_plugins.inputs.joining import Entry, Matcher
from navfit_plugins.inputs.mapping.layout import Layout, ScoreOrder
from navfit_plugins.inputs.mapping.mismatch import refuse_mismatch
from navfit_plugins.inputs.mapping.reader import Input, RowReader, row_reader
from navfit_plugins.inputs.sides import packet_rows, task_pieces

# A file's first piece is short, so with two a small input needs no other process.
_PARTS_READ_HERE = 2


def rows(
    source: Source,
    *,
    delimiter: str | None = None,
    list_separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    long: bool | None = None,
    score_order: ScoreOrder | None = None,
) -> Iterator[Batch | Part]:
    """Rows of JSON, JSON Lines, CSV, TSV, TOML, YAML or Parquet, plain or gzipped."""
    layout = Layout(
        delimiter=delimiter,
        list_separator=list_separator,
        decimal=decimal,
        long=long,
        score_order=score_order,
    )
    notes = Notes()
    if source.paths or source.rows is not None:
        reader = row_reader(source, "both", layout, notes)
        parts = _repeated_parts(reader) if source.repeats else _parts(reader)
    elif source.packets or source.packet_rows is not None or source.live:
        parts = _joined_parts(source, layout, notes)
    else:
        raise source.origin.error("has `tasks` and no `packets`; add them, or use `path`")
    yield from _handed_on(parts, source, notes)


def _handed_on(parts: Iterable[Part], source: Source, notes: Notes) -> Iterator[Batch | Part]:
    """The last parts are read here, as one batch that carries what the cutting noted."""
    held: deque[Part] = deque()
    last, problems, cutting = Batch([], notes=Notes()), Problems(), Problems()
    with cutting.gather():
        for part in parts:
            held.append(part)
            if len(held) > _PARTS_READ_HERE:
                yield held.popleft()
    for part in held:
        with problems.gather():
            batch = part.read(source)
            last.trials = [*last.trials, *batch.trials]
            last.notes.merge(batch.notes)
    with problems.gather():
        cutting.check()
    problems.check()
    last.notes.merge(notes)
    yield last


def _weights(inputs: Sequence[Input]) -> list[float]:
    sizes = [len(held.items) if isinstance(held, Rows) else held.stat().st_size for held in inputs]
    total = sum(sizes) or 1
    return [size / total for size in sizes]


def _parts(reader: RowReader) -> Iterator[Part]:
    def of_input(held: Input, weight: float) -> Iterator[Part]:
        for piece in task_pieces(held, reader):
            yield Part(partial(_read_part, piece, reader.layout), piece.share * weight)

    refuse_mismatch(reader)
    return in_turn(map(of_input, reader.inputs, _weights(reader.inputs)))


def _read_part(piece: Piece, layout: Layout, source: Source) -> Batch:
    reader = row_reader(source, "both", layout, None)
    return Batch(list(each(reader.read(piece), trials, reader)), notes=reader.notes)


def _gathered(found: Sequence[Entry]) -> Gathered:
    return Gathered([entry[1] for entry in found], [entry[2] for entry in found])


def _repeated_parts(reader: RowReader) -> Iterator[Part]:
    """Brings the repeats of each task together."""
    by_id: dict[str, list[Entry]] = {}
    for entry in entries(reader, lambda row, at: trials([row], [at], reader)[0].task.task_id, []):
        by_id.setdefault(entry[0], []).append(entry)
    groups = iter(by_id.values())
    while some := list(islice(groups, PIECE_ROWS // 4)):
        piece = _gathered([entry for group in some for entry in group])
        yield Part(partial(_read_repeats, piece, reader.layout), len(some) / len(by_id))


def _read_repeats(piece: Piece, layout: Layout, source: Source) -> Batch:
    batch, problems = _read_part(piece, layout, source), Problems()
    firsts: dict[str, Trial] = {}
    for trial in batch.trials:
        if (first := firsts.setdefault(trial.task.task_id, trial)).task != trial.task:
            message = f"{trial.task.task_id!r} is also the id of another task, at {first.origin}"
            remedy = "the repeats of a task must ask the same"
            problems.add((trial.origin or source.origin).error(f"{message}; {remedy}", "task_id"))
        trial.task, trial.origin = first.task, first.origin
    problems.check()
    return batch


def _joined_parts(source: Source, layout: Layout, notes: Notes) -> Iterator[Part]:
    asking, answering = _readers(source, layout, notes)
    shares: list[float] = []
    asked = entries(asking, lambda row, at: tasks([row], [at], asking)[0].task_id, shares)
    packets = entries(
        answering, lambda row, at: identified_packets([row], [at], answering)[0][0], []
    )
    matcher = Matcher(source, packets)
    matches, problems = matcher.match(asked), Problems()
    while True:
        some: list[tuple[Entry, list[Entry]]] = []
        with problems.gather():
            some.extend(islice(matches, PIECE_ROWS))
        if not some:
            break
        answers = _gathered([packet for _, found in some for packet in found])
        counts = [len(found) for _, found in some]
        read = partial(_read_joined, _gathered([task for task, _ in some]), answers, counts, layout)
        yield Part(read, sum(shares) / len(asking.inputs))
        shares.clear()
    problems.check()
    orphans = matcher.orphans(notes)
    for start in range(0, len(orphans), PIECE_ROWS):  # unscored, but a broken one is still refused
        piece = _gathered(orphans[start : start + PIECE_ROWS])
        deque(each(answering.read(piece), identified_packets, answering), maxlen=0)


def _read_joined(
    asked: Gathered, answers: Gathered, counts: list[int], layout: Layout, source: Source
) -> Batch:
    """`counts` are how many of the answers, in order, belong to each task."""
    notes, problems = Notes(), Problems()
    asking, answering = _readers(source, layout, notes)
    with problems.gather():
        made = list(each(asking.read(asked), tasks, asking))
    with problems.gather():
        found = each(answering.read(answers), identified_packets, answering)
        packets = iter([packet for _, packet, _ in found])
    problems.check()
    if counts.count(1) == len(counts):
        return Batch(list(map(Trial, made, packets, asked.origins)), notes=notes)
    joined = [
        Trial(task, packet, origin)
        for task, origin, count in zip(made, asked.origins, counts, strict=True)
        for packet in (islice(packets, count) if count else [None])
    ]
    return Batch(joined, notes=notes)


def _readers(source: Source, layout: Layout, notes: Notes) -> tuple[RowReader, RowReader]:
    return row_reader(source, "tasks", layout, notes), packet_rows(source, layout, notes)
