"""Joins judged queries to whatever answers them: a run, or packets."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import attrs

from navfit_core import Batch, Trial
from navfit_core.kit import Notes, Origin, Part, Rows, Source, listed, shown_path
from navfit_plugins.inputs import Layout, join, peek, read_packets, refuse_distances
from navfit_plugins.route.gold.matching import matched
from navfit_plugins.route.kernels.matching import Packed, Ranking
from navfit_plugins.route.model import RoutePacket, RouteTask
from navfit_plugins.route.trec.index import Index, index_of
from navfit_plugins.route.trec.kinds import BINARY, customary_fields, is_nested, side_of, text_kind
from navfit_plugins.route.trec.prefetch import prefetched
from navfit_plugins.route.trec.qrels import Qrels
from navfit_plugins.route.trec.runs import Run, read_json_run, read_text_run

Tasks = Sequence[tuple[RouteTask, Origin]]

BATCH_LINES = 125_000

_ROW_SUFFIXES = {".csv", ".toml", ".yaml", ".yml", ".parquet"}


def check_sides(source: Source) -> None:
    if not source.task_inputs or not (source.packet_inputs or source.live):
        raise source.origin.error(
            "judgements and a run are two files; give both, the qrels first "
            "(in a config, as `tasks` and `packets`)"
        )
    first, second = source.task_inputs[0], (*source.packet_inputs, None)[0]
    side = None if "expected_artifacts" in source.fields else side_of(first, source)
    misplaced = second and "selected_artifacts" not in source.fields
    misplaced = second and misplaced and side_of(second, source.of_packets) == "qrels"
    either = is_nested(first, source) or text_kind(first, source) == "ranks"
    if second and misplaced and (side == "run" or either):
        raise source.origin.error(
            f"the files are in the wrong order: {shown_path(str(first))} is a run and "
            f"{shown_path(str(second))} is qrels; give the qrels first, as `tasks`"
        )
    if side == "run":
        remedy = "" if text_kind(first, source) else '; if it holds grades, set loader = "rows"'
        problem = f"{shown_path(str(first))} is a run, where qrels belong{remedy}"
        raise source.origin.error(problem, "tasks")
    if second and misplaced:
        problem = f"{shown_path(str(second))} is qrels, where a run belongs"
        raise source.origin.error(problem, "packets")


def answered(
    qrels: Qrels, source: Source, layout: Layout, *, drop_own_id: bool = False
) -> Iterator[Batch | Part]:
    distances = layout.score_order == "lowest_first"  # which the row reader orders
    if distances and any(text_kind(path, source) for path in source.packets):
        raise source.origin.error("in a TREC run the highest score is first", "score_order")
    if (
        source.live
        or distances
        or any(_holds_rows(p, source.of_packets) for p in source.packet_inputs)
    ):
        packets = read_packets(_with_customary_names(source), layout, qrels.notes)
        if drop_own_id:
            packets = ((q, _without_own(q, packet, qrels.notes), at) for q, packet, at in packets)
        yield from join(qrels.tasks.values(), packets, source, qrels.notes)
        return
    indexes = [index for path in source.packets if (index := index_of(path, source))]
    if len(indexes) == len(source.packet_inputs):
        _check_queries(qrels, indexes, source)
        yield from _parts(qrels, indexes, drop_own_id)
    else:
        runs = [_read_run(path, source, layout) for path in source.packet_inputs]
        _check_queries(qrels, runs, source)
        _count_overfull(runs, qrels.notes)
        groups = ([qrels.tasks[q] for q in group] for group, _ in _groups(qrels.tasks, runs))
        if source.in_memory:  # such rankings are short, and a thread costs more than it saves
            yield from map(partial(_batch, runs, drop_own_id), groups)
        else:
            yield from prefetched(partial(_matched_batch, runs, source, drop_own_id), groups)
    yield Batch([], notes=qrels.notes)


def _parts(qrels: Qrels, indexes: Sequence[Index], drop_own_id: bool) -> Iterator[Part]:
    # Queries that were never judged are read too, so that a broken line is refused wherever it is.
    queries = dict.fromkeys(chain(qrels.tasks, *(index.queries for index in indexes)))
    for group, share in _groups(queries, indexes):
        judged = [qrels.tasks[query] for query in group if query in qrels.tasks]
        # An origin's way of finding a field does not pickle, and is needed no more.
        tasks = [(task, at._replace(locate=None) if at.locate else at) for task, at in judged]
        yield Part(partial(_read_part, [i.only(group) for i in indexes], drop_own_id, tasks), share)


def _read_part(indexes: Sequence[Index], drop_own_id: bool, tasks: Tasks, _: Source) -> Batch:
    runs = [index.read() for index in indexes]
    batch = _batch(runs, drop_own_id, tasks)
    _count_overfull(runs, batch.notes)
    return batch


def _count_overfull(runs: Sequence[Run], notes: Notes) -> None:
    if overfull := sum(run.overfull for run in runs):
        warning = "run lines with more than six fields, of which the rest is ignored: {}"
        notes.count("overfull_line_count", overfull, warning)


def _with_customary_names(source: Source) -> Source:
    if source.live or "selected_artifacts" in source.fields:
        return source
    fields = customary_fields(source.packet_inputs[0], source.of_packets, "run") | dict(
        source.fields
    )
    return attrs.evolve(source, fields=fields)


def _holds_rows(path: Path | Rows, source: Source) -> bool:
    if isinstance(path, Rows):
        return "selected_artifacts" in source.fields or not is_nested(path, source)
    if "selected_artifacts" in source.fields or _ROW_SUFFIXES.intersection(path.suffixes[-2:]):
        return True
    if text_kind(path, source) or is_nested(path, source):
        return False
    head = peek(path, source).lstrip()
    if head.startswith(("{", "[", *BINARY)) or customary_fields(path, source, "run"):
        return True
    return head[:1] != "#" and ("task_id" in head.partition("\n")[0].lower() or bool(source.fields))


def _read_run(path: Path | Rows, source: Source, layout: Layout) -> Run:
    if isinstance(path, Rows) or is_nested(path, source) or ".json" in path.suffixes[-2:]:
        run, is_json = read_json_run(path, source), True
    else:
        run, is_json = read_text_run(path, source), False
    if not run.queries:
        raise run.origin.error("has no result, so there is nothing to score")
    if is_json and not layout.score_order:
        bounds, scores = run.edges, run.lines.scores
        refuse_distances(((scores[a:b].tolist(), run.origin) for a, b in pairwise(bounds)))
    return run


def _check_queries(qrels: Qrels, runs: Sequence[Run | Index], source: Source) -> None:
    firsts: dict[str, Run | Index] = {}
    for run in runs:
        for query in run.queries:
            if firsts.setdefault(query, run) is not run and not source.repeats:
                raise run.origin.error(
                    f"answers query {query!r}, as {firsts[query].origin} does; "
                    "give each run a suite of its own, or set `repeats = true`"
                )
    strays = [query for query in firsts if query not in qrels.tasks]
    if len(strays) == len(firsts):
        raise source.origin.error(
            f"the qrels ({listed(list(qrels.tasks), 3)}) and the run ({listed(strays, 3)}) "
            "have no id in common; check that they are of one collection and split"
        )
    if strays:
        warning = (
            f"queries of the run that were never judged are ignored: {{}} ({listed(strays, 3)})"
        )
        qrels.notes.count("orphan_packet_count", len(strays), warning)


def _groups(
    queries: Collection[str], runs: Sequence[Run | Index]
) -> Iterator[tuple[list[str], float]]:
    """The queries of each batch, and their share of all."""
    group, lines, sizes = [], 0, [run.sizes() for run in runs]
    for query in queries:
        group.append(query)
        lines += 100
        for size in sizes:
            lines += size.get(query, 0)
        if lines >= BATCH_LINES:
            yield group, len(group) / len(queries)
            group, lines = [], 0
    if group:
        yield group, len(group) / len(queries)


def _batch(runs: Sequence[Run], drop_own_id: bool, tasks: Tasks) -> Batch:
    queries = [task.task_id for task, _ in tasks]
    answers, contradicted = zip(*(run.rankings(queries) for run in runs), strict=True)
    trials, notes = [], Notes()
    for query, (task, origin) in zip(queries, tasks, strict=True):
        rankings = [answer[query] for answer in answers if query in answer]
        for ranking in rankings:
            packet = RoutePacket(ranking)
            packet = _without_own(query, packet, notes) if drop_own_id else packet
            trials.append(Trial(task, packet, origin))
        if not rankings:
            trials.append(Trial(task, None, origin))
    warning = "queries whose rank column contradicts their scores, which decide: {}"
    notes.count("rank_conflict_count", sum(contradicted), warning)
    return Batch(trials, notes=notes)


def _matched_batch(runs: Sequence[Run], source: Source, drop_own_id: bool, tasks: Tasks) -> Batch:
    """Matched on this thread, while the main one scores the batch before."""
    batch = _batch(runs, drop_own_id, tasks)
    batch.source, batch.settings = source, source.settings
    batch.shared(matched)
    return batch


def _without_own(query: str, packet: RoutePacket, notes: Notes) -> RoutePacket:
    """Some of BEIR's corpora hold the queries themselves."""
    ids: Sequence[str] = packet.selected_artifacts
    if query not in ids:
        return packet
    kept: Any = tuple(id_ for id_ in ids if id_ != query)
    if isinstance(ids, Ranking):
        packed = Packed.of([kept])
        kept = Ranking(packed.data, packed.offsets, ids.scores[[id_ != query for id_ in ids]])
    warning = (
        "results with their own query's id were dropped, as BEIR does: {}; "
        "ignore_identical_ids = false keeps them"
    )
    notes.count("identical_id_count", len(ids) - len(kept), warning)
    scores = tuple(score for id_, score in zip(ids, packet.scores, strict=False) if id_ != query)
    return attrs.evolve(packet, selected_artifacts=kept, scores=scores)
