"""A route task's row, and that row in words."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, repeat

import msgspec

from navfit_core import Finding, Trial
from navfit_core.kit import Row, listed, shown_number
from navfit_plugins.route.gold.near_misses import as_passages, near_miss
from navfit_plugins.route.gold.needs import TaskNeeds
from navfit_plugins.route.gold.paths import locate
from navfit_plugins.route.gold.spans import Span
from navfit_plugins.route.model import Graded, RoutePacket, RouteTask, fits, judged_ids

_NO_PACKET = RoutePacket()
_RANKS_SHOWN = 20
_CHUNK_CHARS_SHOWN = 200


def describe(trial: Trial, findings: Mapping[str, Sequence[Finding]]) -> Row:
    task, packet = trial.task, trial.packet or _NO_PACKET
    missing = trial.measures["missing_expected_artifacts"]
    weak = findings.get("scent")
    scented = weak is not None and task.scent_terms
    ranks = _ranks(trial)
    selected, scores = list(packet.ranking), list(packet.scores)
    if (counted := trial.measures.get("selected_ranks")) is not None and len(counted):
        selected, scores = list(compress(selected, counted)), list(compress(scores, counted))
    has_budget = task.written_budget_ms is not None or "transcript" not in trial.measures
    row = {
        "task_prompt": task.task_prompt,
        "family": task.family,
        "route_type": task.route_type,
        "route_role": task.route_role,
        "expected_artifacts": list(task.expected_artifacts),
        "forbidden_first_routes": task.forbidden_first_routes,
        "scent_terms": task.scent_terms,
        "latency_budget_ms": task.latency_budget_ms if has_budget else None,
        "meta": task.meta,
        "first_contact_command": packet.first_contact_command or None,
        "command_used": packet.command_used or packet.first_contact_command or None,
        "timed_out": packet.timed_out,
        "error": packet.error,
        "selected_artifacts": selected,
        "expected_ranks": ranks,
        "found_expected_artifacts": sorted(filter(ranks.get, ranks)),
        "missing_expected_artifacts": missing,
        "forbidden_first_route_hits": [
            hit for f in findings.get("first_route", ()) for hit in f.hits
        ],
        "scent_status": ("fail" if weak else "pass") if scented else "unscored",
        "missing_scent_terms": [term for finding in weak or () for term in finding.missing],
    }
    if scores:
        row["scores"] = scores
    if isinstance(task.expected_artifacts, Graded):
        # [rank, grade] of each returned id that was judged. The ranks of any groups follow theirs.
        grades = task.expected_artifacts.grades.values()
        judged = trial.measures["judged_ranks"]
        row["judged_grades"] = sorted(compress(zip(judged, grades, strict=False), judged))
    if transcript := trial.measures.get("transcript"):
        row["transcript"] = transcript
    if packet.selected_spans:
        row["selected_spans"] = list(map(_chunk, packet.selected_spans))
    if packet.selected_rows and (snippets := _snippets(packet)):
        row["snippets"] = snippets
    for name in ("expected_any", "forbidden_artifacts", "unanswerable"):
        if value := getattr(task, name):
            row[name] = value
    if own := trial.measures.get("needs"):
        row |= _needs(task, own)
        if whole := own.batch.uncut.get(own.task):
            row |= _cut_off(whole, packet)
    row |= trial.measures.get("label_fields", {})
    return row


def _ranks(trial: Trial) -> dict[str, int | None]:
    own: TaskNeeds | None = trial.measures.get("needs")
    if own:
        return own.batch.ranks(own.task)
    expected = trial.task.expected_artifacts
    ranks = trial.measures["judged_ranks"]
    found = dict(compress(zip(judged_ids(expected), ranks, strict=True), ranks))
    return dict(zip(expected, map(found.get, expected), strict=True))


def _snippets(packet: RoutePacket) -> dict[str, str]:
    """What the first rows say of themselves, by the first id of each."""
    rows = reversed(packet.selected_rows[:_RANKS_SHOWN])
    texts = ((each.ids, each.summary or each.title or each.reason) for each in rows)
    return {ids[0]: _shortened(text) for ids, text in texts if ids and text}


def _shortened(text: str) -> str:
    return text if len(text) <= _CHUNK_CHARS_SHOWN else text[:_CHUNK_CHARS_SHOWN] + "…"


def _chunk(chunk: Span) -> Span:
    if chunk.text is None or len(chunk.text) <= _CHUNK_CHARS_SHOWN:
        return chunk
    return msgspec.structs.replace(chunk, text=_shortened(chunk.text))


def _needs(task: RouteTask, own: TaskNeeds) -> Iterator[tuple[str, object]]:
    """The fields that only some tasks have."""
    found, index = own
    if task.expected_spans and found.spans:
        yield "expected_spans", list(found.spans.described(index))
    for name, by_task in (
        ("stale_gold", found.stale),
        ("forbidden_artifact_hits", found.forbidden),
        ("ranks_below_cut", found.below_cut),
    ):
        if index in by_task:
            yield name, by_task[index]


def _cut_off(whole: RoutePacket, kept: RoutePacket) -> Iterator[tuple[str, list[str]]]:
    ids = set(kept.returned)
    if cut := [id_ for id_ in dict.fromkeys(whole.returned) if id_ not in ids]:
        yield "cut_artifacts", cut
    docs = {chunk.doc for chunk in kept.selected_spans}
    if cut := sorted({c.doc for c in whole.selected_spans if c.doc and c.doc not in docs}):
        yield "cut_documents", cut


def identity(trial: Trial) -> object:
    """What the task asks. Labels, `meta`, a list's order and 2.0 for 2 do not redefine it."""
    task, expected = trial.task, trial.task.expected_artifacts
    grades: dict[str, float]
    if isinstance(expected, Graded):
        grades = {id_: grade if grade % 1 else int(grade) for id_, grade in expected.grades.items()}
    else:
        grades = dict.fromkeys(expected, 1)
    asked = sorted(task.forbidden_first_routes), sorted(task.scent_terms)
    known = grades, asked, float(task.latency_budget_ms), task.task_prompt
    if not (
        task.expected_any or task.expected_spans or task.forbidden_artifacts or task.unanswerable
    ):
        return known
    groups, spans = (
        sorted(map(sorted, task.expected_any)),
        sorted(s.name for s in task.expected_spans),
    )
    return known, groups, spans, sorted(task.forbidden_artifacts), task.unanswerable


def asks(row: Row) -> dict[str, int | None]:
    """Each need with its rank, and the scent terms and all that is forbidden."""
    unranked = dict.fromkeys([*row["scent_terms"], *row["forbidden_first_routes"]])
    unranked |= dict.fromkeys(row.get("forbidden_artifacts", ()))
    ranks: dict[str, int | None] = row["expected_ranks"]
    return unranked | ranks


def overlap(was: str, now: str) -> bool:
    """Two needs share an id, a file or some words, or one is a prefix of the other."""
    if " " in was and " " in now and " or " not in was + now:  # passages, named by their text
        return not set(was.split()).isdisjoint(now.split())
    earlier, later = ({locate(id_).path for id_ in name.split(" or ")} for name in (was, now))
    return any(fits(a, b) or fits(b, a) for a in earlier for b in later)


def holds(row: Row, name: str) -> bool:
    """A passage is named by its text, which a row has only in part, so it counts as held."""
    if "expected_spans" in row and " " in name:
        return True
    # The suite's `ids` may allow another case, or a root before the path.
    wanted = [locate(id_).path.casefold() for id_ in name.split(" or ")]
    selected = [locate(id_).path.casefold() for id_ in row["selected_artifacts"]]
    return any(
        fits(path, each) or (path.startswith("/") and path.endswith(f"/{each}"))
        for path in selected
        for each in wanted
    )


def explain(row: Row) -> Iterator[tuple[str, str]]:
    if row["task_prompt"]:
        yield "prompt", row["task_prompt"]
    for heading, field in (
        ("found", "found_expected_artifacts"),
        ("missing", "missing_expected_artifacts"),
    ):
        if row[field]:
            yield heading, listed(row[field], 20)
    passages = row.get("expected_spans", ())
    yield from _listing("passages", (f"{p['name']}: {passage_fate(row, p)}" for p in passages))
    below = row.get("ranks_below_cut", {})
    yield from _listing("below the cut", (f"{name}, at rank {at}" for name, at in below.items()))
    if row.get("unanswerable"):
        yield "expected", "no answer"
    if forbidden := row.get("forbidden_artifacts"):
        yield "forbidden ids", listed(forbidden, 20)
    yield from _listing("nearest", _nearest(row))
    yield from _listing("selected", _ranking(row))
    if row["scent_terms"]:
        yield "scent terms", listed(row["scent_terms"], 20)
    if row["first_contact_command"]:
        yield "first command", row["first_contact_command"]
    if row["forbidden_first_routes"]:
        yield "forbidden", listed(row["forbidden_first_routes"], 20)
    if row["wall_ms"] is not None:
        budget = row["latency_budget_ms"]
        allowed = "" if budget is None else f" of {shown_number(budget)}"
        yield "time", f"{shown_number(row['wall_ms'])} ms{allowed}"
    if "transcript" in row:
        from navfit_plugins.route.transcripts.explain import lines

        yield from lines(row["transcript"])


def passage_fate(row: Row, passage: Row) -> str:
    """What became of one of a row's `expected_spans`."""
    if why := row.get("stale_gold", {}).get(passage["name"]):
        return f"stale: it {why}"
    covered = f"{math.floor(100 * passage['covered'])}% covered"
    return f"met at rank {passage['rank']}, {covered}" if passage["rank"] else f"missed, {covered}"


def _missing_ids(row: Row) -> list[str]:
    """Those of the missing needs that are plain ids."""
    expected = set(row["expected_artifacts"])
    return [name for name in row["missing_expected_artifacts"] if name in expected]


def hint(row: Row) -> str | None:
    selected = row["selected_artifacts"]
    near_misses = (
        near_miss(id_, selected) or as_passages(id_, selected) for id_ in _missing_ids(row)[:10]
    )
    return next(filter(None, near_misses), None)


def _nearest(row: Row) -> Iterator[str]:
    import difflib

    found = set(row["expected_ranks"].values())
    others = [id_ for at, id_ in enumerate(row["selected_artifacts"][:1000], 1) if at not in found]
    names = {id_.rpartition("/")[2] for id_ in others}
    for missing in _missing_ids(row)[:5]:
        if len(missing) > 500:
            continue
        # Any two files of one deep folder look alike, so their own names must too.
        alike = set(difflib.get_close_matches(missing.rpartition("/")[2], names, 20, 0.8))
        namesakes = [id_ for id_ in others if id_.rpartition("/")[2] in alike]
        if near := difflib.get_close_matches(missing, namesakes, 1, 0.8):
            yield f"{near[0]} for {missing}"


def _listing(heading: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    return zip(chain([heading], repeat("")), lines, strict=False)


def short_ranking(row: Row) -> Iterator[str]:
    found = set(row["expected_ranks"].values())
    for rank, id_ in enumerate(row["selected_artifacts"], 1):
        yield f"{id_} *" if rank in found else id_


def _ranking(row: Row) -> Iterator[str]:
    """The first ids, and the expected ones further down."""
    selected, found = row["selected_artifacts"], set(row["expected_ranks"].values()) - {None}
    chunks, scores = row.get("selected_spans", ()), row.get("scores", ())
    ranks = sorted(found.union(range(1, min(len(selected), _RANKS_SHOWN) + 1)))[: 2 * _RANKS_SHOWN]
    for rank in ranks:
        mark = "  (expected)" if rank in found else ""
        chunk = chunks[rank - 1] if len(chunks) == len(selected) else {}
        score = scores[rank - 1] if rank <= len(scores) else chunk.get("score")
        yield f"{rank}. {selected[rank - 1]}{'' if score is None else f'  {score:.6g}'}{mark}"
        text = chunk.get("text") or row.get("snippets", {}).get(selected[rank - 1], "")
        # A chunk that has only a text is named by it already.
        if (words := " ".join(text.split())) and words[:20] not in selected[rank - 1]:
            yield f"   “{words}”"
    if len(selected) > len(ranks):
        yield f"and {len(selected) - len(ranks):,} more"
    elif not selected:
        yield "nothing"
