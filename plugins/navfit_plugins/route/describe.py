"""A route task's row, and that row in words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, repeat

from navfit_core import Finding, Trial
from navfit_core.kit import Row, listed, shown_number
from navfit_plugins.route.gold.near_misses import mend
from navfit_plugins.route.model import Graded, RoutePacket

_NO_PACKET = RoutePacket()
_RANKS_SHOWN = 20


def describe(trial: Trial, findings: Mapping[str, Sequence[Finding]]) -> Row:
    task, packet = trial.task, trial.packet or _NO_PACKET
    missing = trial.measures["missing_expected_artifacts"]
    weak = findings.get("scent")
    scented = weak is not None and task.scent_terms
    expected = task.expected_artifacts
    judged = expected.grades if isinstance(expected, Graded) else expected
    ranks = dict(zip(judged, trial.measures["judged_ranks"], strict=True))
    selected, scores = list(packet.returned), list(packet.scores)
    if (counted := trial.measures.get("selected_ranks")) is not None:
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
        "expected_ranks": {id_: ranks[id_] or None for id_ in expected},
        "found_expected_artifacts": sorted(set(task.expected_artifacts).difference(missing)),
        "missing_expected_artifacts": missing,
        "forbidden_first_route_hits": [
            hit for f in findings.get("first_route", ()) for hit in f.hits
        ],
        "scent_status": ("fail" if weak else "pass") if scented else "unscored",
        "missing_scent_terms": [term for finding in weak or () for term in finding.missing],
    }
    if scores:
        row["scores"] = scores
    if isinstance(expected, Graded):  # [rank, grade] of each returned id that was judged
        row["judged_grades"] = sorted(
            (ranks[id_], g) for id_, g in expected.grades.items() if ranks[id_]
        )
    if transcript := trial.measures.get("transcript"):
        row["transcript"] = transcript
    return row


def identity(trial: Trial) -> object:
    """What the task asks. Labels, `meta` and the order of a list do not redefine it."""
    task, expected = trial.task, trial.task.expected_artifacts
    grades = expected.grades if isinstance(expected, Graded) else dict.fromkeys(expected, 1)
    asked = sorted(task.forbidden_first_routes), sorted(task.scent_terms)
    return grades, asked, float(task.latency_budget_ms), task.task_prompt


def asks(row: Row) -> dict[str, int | None]:
    """Each expected id with its rank, and the scent terms and the forbidden routes."""
    unranked = dict.fromkeys([*row["scent_terms"], *row["forbidden_first_routes"]])
    ranks: dict[str, int | None] = row["expected_ranks"]
    return unranked | ranks


def explain(row: Row) -> Iterator[tuple[str, str]]:
    if row["task_prompt"]:
        yield "prompt", row["task_prompt"]
    for heading, field in (
        ("found", "found_expected_artifacts"),
        ("missing", "missing_expected_artifacts"),
    ):
        if row[field]:
            yield heading, listed(row[field], 20)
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


def hint(row: Row) -> str | None:
    mends = (mend(id_, row["selected_artifacts"]) for id_ in row["missing_expected_artifacts"][:10])
    return next(filter(None, mends), None)


def _nearest(row: Row) -> Iterator[str]:
    import difflib

    found = set(row["expected_ranks"].values())
    others = [id_ for at, id_ in enumerate(row["selected_artifacts"][:1000], 1) if at not in found]
    for missing in row["missing_expected_artifacts"][:5]:
        if len(missing) <= 500 and (near := difflib.get_close_matches(missing, others, 1, 0.8)):
            yield f"{near[0]} for {missing}"


def _listing(heading: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    return zip(chain([heading], repeat("")), lines, strict=False)


def _ranking(row: Row) -> Iterator[str]:
    """The first ids, and the expected ones further down."""
    selected, found = row["selected_artifacts"], set(row["expected_ranks"].values()) - {None}
    ranks = sorted(found.union(range(1, min(len(selected), _RANKS_SHOWN) + 1)))[: 2 * _RANKS_SHOWN]
    for rank in ranks:
        mark = "  (expected)" if rank in found else ""
        yield f"{rank}. {selected[rank - 1]}{mark}"
    if len(selected) > len(ranks):
        yield f"and {len(selected) - len(ranks):,} more"
    elif not selected:
        yield "nothing"
