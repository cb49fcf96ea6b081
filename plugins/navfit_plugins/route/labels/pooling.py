"""Gathers the results that have no label, and writes them into the sheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import attrs

from navfit_core import Batch, InputError, SuiteReport
from navfit_core.kit import Origin, Source, Unknowns, atomic_write, printable, structure
from navfit_plugins.inputs import peek
from navfit_plugins.route.gold.prepare import corpus_of
from navfit_plugins.route.labels.scoring import unlabelled
from navfit_plugins.route.labels.sheet import COLUMNS, Entry, id_cell, read_sheet, text_cell
from navfit_plugins.route.model import RoutePacket, RouteTask, judged_ids
from navfit_plugins.route.settings import RouteSettings

# A spreadsheet's cell holds 32,767 characters.
_MOST_CHARS = 10_000


@attrs.frozen(kw_only=True)
class Pool:
    """What a sheet came to."""

    row_count: int
    new_count: int
    graded_count: int
    textless_count: int
    """New rows with nothing to read but the id."""


def write_pool(
    batches: Iterable[Batch], accepted: Iterable[SuiteReport], depth: int, path: Path
) -> Pool:
    """A sheet that exists keeps every row and every cell, and has the new rows mixed in.

    The `accepted` suites' results are listed too, since a run is compared with them.
    """
    earlier: dict[str, set[str]] = {}
    for row in (row for suite in accepted for row in suite.tasks if "unlabelled" in row):
        ranks = structure(row["unlabelled"], Unknowns, Origin("the baseline")).ranks
        earlier.setdefault(row["task_id"], set()).update(i for i in ranks if ranks[i] <= depth)
    if path.exists():
        return _filled(batches, earlier, depth, path)
    _write([], [], path)  # a suite may name it as its `labels` already
    try:
        return _filled(batches, earlier, depth, path)
    except BaseException:
        path.unlink()
        raise


def _filled(batches: Iterable[Batch], earlier: dict[str, set[str]], depth: int, path: Path) -> Pool:
    found: dict[tuple[str, str], Entry] = {}
    source = None
    for batch in batches:
        if not isinstance(batch.settings, RouteSettings) or batch.case:
            continue
        source = batch.source
        for entry in chain(_entries(batch, depth), _earlier_entries(batch, earlier)):
            key = entry.task_id, entry.id
            if key not in found or not found[key].cells["text"]:
                found[key] = entry
    if source is None:
        raise InputError("no suite is of the route family, so there is nothing to pool")
    kept = _existing(path.absolute(), source)
    known = {(entry.task_id, entry.id) for entry in kept}
    new = [entry for key, entry in found.items() if key not in known]
    entries = sorted([*kept, *new], key=lambda entry: entry.place)
    if entries != kept:
        _write(entries, list((kept[0].cells if kept else {}).keys()), path)
    return Pool(
        row_count=len(entries),
        new_count=len(new),
        graded_count=sum(entry.grade is not None for entry in entries),
        textless_count=sum(not entry.cells["text"] for entry in new),
    )


def _existing(path: Path, source: Source) -> list[Entry]:
    if not path.stat().st_size:
        return []
    entries = list(read_sheet(path, source).entries)
    if not entries and "task_id" not in peek(path, source):
        raise Origin(str(path)).error("is no sheet of `navfit pool`; give --out another path")
    return entries


def _entries(batch: Batch, depth: int) -> Iterator[Entry]:
    corpus = corpus_of(batch)
    trials, places, ranks = batch.shared(unlabelled)
    within = ranks <= depth
    for index, place in zip(trials[within].tolist(), places[within].tolist(), strict=True):
        task: RouteTask = batch.trials[index].task
        packet: RoutePacket = batch.trials[index].packet
        if task.unanswerable or task.expected_spans:
            continue
        id_ = packet.returned[place]
        doc = corpus and corpus.id_of(id_)
        text = corpus.text(doc) if corpus and doc else _text_in(packet, place, id_)
        yield _entry(task, id_, text)


def _earlier_entries(batch: Batch, earlier: dict[str, set[str]]) -> Iterator[Entry]:
    corpus = corpus_of(batch)
    for task in (trial.task for trial in batch.trials if trial.task.task_id in earlier):
        for id_ in earlier[task.task_id].difference(judged_ids(task.expected_artifacts)):
            doc = corpus and corpus.id_of(id_)
            yield _entry(task, id_, corpus.text(doc) if corpus and doc else "")


def _entry(task: RouteTask, id_: str, text: str) -> Entry:
    cells = {
        "task_id": id_cell(task.task_id),
        "task_prompt": _readable(task.task_prompt),
        "id": id_cell(id_),
        "text": _readable(text),
    }
    return Entry(task_id=task.task_id, id=id_, cells=cells)


def _text_in(packet: RoutePacket, place: int, id_: str) -> str:
    if len(packet.selected_spans) == len(packet.returned):
        return packet.selected_spans[place].text or ""
    texts = (
        text for row in packet.selected_rows if id_ in row.ids for text in (row.title, row.summary)
    )
    return "\n".join(filter(None, texts))


def _readable(text: str) -> str:
    lines = text[:_MOST_CHARS].expandtabs(4).splitlines()
    return "\n".join(map(printable, lines)) + ("…" if len(text) > _MOST_CHARS else "")


def _write(entries: Sequence[Entry], earlier_columns: Sequence[str], path: Path) -> None:
    columns = list(dict.fromkeys([*earlier_columns, *COLUMNS]))
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
    writer.writerow(columns)
    for entry in entries:
        # A spreadsheet may have dropped the apostrophes. The user's own columns stay as they are.
        cells = dict(entry.cells) | {"task_id": id_cell(entry.task_id), "id": id_cell(entry.id)}
        cells |= {name: text_cell(cells.get(name, "")) for name in ("task_prompt", "text")}
        writer.writerow([cells.get(name, "") for name in columns])
    whole = text.getvalue()
    with atomic_write(path) as file:
        # Without the mark, Excel reads UTF-8 as the system's code page.
        file.write(whole.encode("ascii" if whole.isascii() else "utf-8-sig"))
