"""The ways in which `navfit selftest` spoils a route's packet."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import attrs
from msgspec.structs import replace

from navfit_core import Trial
from navfit_core.kit import Defect
from navfit_plugins.route.gold.matching import finders
from navfit_plugins.route.gold.prepare import keeping
from navfit_plugins.route.gold.spans import Span
from navfit_plugins.route.kernels.matching import Ranking
from navfit_plugins.route.model import SelectedRow, group_name
from navfit_plugins.route.policies import has_budget
from navfit_plugins.shared import Trials, omit_packet, with_packet

_ID_KINDS = ("missing_id", "weak_scent")


def _selecting(trial: Trial, ids: Sequence[str]) -> Trial:
    """The same packet with other ids. Its rows keep their text, for the scent."""
    rows = [attrs.evolve(row, row_id="", artifact_ids=()) for row in trial.packet.selected_rows]
    return with_packet(
        trial,
        selected_artifacts=tuple(ids),
        selected_rows=tuple(rows),
        selected_spans=(),
        scores=_scores(trial, len(ids)),
    )


def _chunked(trial: Trial, chunks: Sequence[Span]) -> Trial:
    """The same packet with other chunks, from which any ids will be taken anew."""
    scores = _scores(trial, len(chunks)) or [None] * len(chunks)
    spans = tuple(replace(chunk, score=score) for chunk, score in zip(chunks, scores, strict=True))
    return with_packet(trial, selected_artifacts=(), scores=(), selected_spans=spans)


def _scores(trial: Trial, count: int) -> tuple[float, ...]:
    """Under `min_score`, scores that pass the cut."""
    least = trial.settings.min_score
    return () if least is None else tuple(least + count - at for at in range(count))


def _wanted_ids(trial: Trial) -> list[tuple[str, ...]]:
    """The ids that can meet each need. A task that expects passages is left to other defects."""
    return [] if trial.task.expected_spans else trial.task.id_groups


def _drop_id(trial: Trial, _: Trials) -> Trial | None:
    missing = trial.measures["missing_expected_artifacts"]
    found = [group for group in _wanted_ids(trial) if group_name(group) not in missing]
    if not found:
        return None
    dropped = finders(trial, *found[0])
    return _selecting(trial, [id_ for id_ in trial.packet.selected if id_ not in dropped])


def _shift_chunks(trial: Trial, _: Trials) -> Trial | None:
    """Each chunk that overlaps a passage moves to just before them all, in its document."""
    if not trial.task.expected_spans:
        return None
    found, index = trial.measures["needs"]
    passages = list(found.spans.described(index))
    useful = {chunk["rank"] for passage in passages for chunk in passage["chunks"]}
    end = min(passage["start"] or 0 for passage in passages)
    chunks = list(trial.packet.selected_spans)
    for at, chunk in enumerate(chunks):
        if at + 1 in useful:
            text = chunk.text and "\ufffd" * len(chunk.text)
            chunks[at] = replace(chunk, text=text)
        if at + 1 in useful and chunk.start is not None:
            chunks[at] = replace(chunks[at], start=max(end - (chunk.end - chunk.start), 0), end=end)
    return with_packet(trial, selected_spans=tuple(chunks))


def _forbidden_id(trial: Trial, _: Trials) -> Trial | None:
    if not trial.task.forbidden_artifacts:
        return None
    id_, chunks = (
        trial.task.forbidden_artifacts[0].removesuffix("*") or "-",
        trial.packet.selected_spans,
    )
    if trial.task.expected_spans and chunks:
        return with_packet(trial, selected_spans=(replace(chunks[0], id=id_), *chunks[1:]))
    return _selecting(trial, [id_, *trial.packet.selected])


def _answer(trial: Trial, _: Trials) -> Trial | None:
    return _selecting(trial, ["planted"]) if trial.task.unanswerable else None


def _decline(trial: Trial, _: Trials) -> Trial | None:
    if not trial.task.has_needs:
        return None
    return Trial(trial.task, keeping(trial.packet, ()), trial.origin)


def _forbidden_route(trial: Trial, _: Trials) -> Trial | None:
    routes, command = trial.task.forbidden_first_routes, trial.packet.first_contact_command
    return with_packet(trial, first_contact_command=f"{routes[0]} {command}") if routes else None


def _saying(trial: Trial, summary: str) -> Trial | None:
    """The packet with no words but these, unless its ranking cannot be had without them."""
    if trial.settings.min_score is not None or any(c.text for c in trial.packet.selected_spans):
        return None
    # As a row, the ids are still selected and are no longer scent text.
    row = SelectedRow(artifact_ids=trial.packet.selected)
    return with_packet(
        trial,
        summary=summary,
        title="",
        route_hint="",
        selected_artifacts=(),
        scores=(),
        selected_rows=(row,),
        first_contact_command=trial.packet.first_contact_command and "-",
    )


def _strip_scent(trial: Trial, _: Trials) -> Trial | None:
    return _saying(trial, "") if trial.task.scent_terms else None


def _echo_prompt(trial: Trial, _: Trials) -> Trial | None:
    task = trial.task
    return _saying(trial, task.task_prompt) if task.task_prompt and task.scent_terms else None


def _failing(trial: Trial, **fault: Any) -> Trial | None:
    """A TREC run has no way to record a timeout or an error."""
    return None if isinstance(trial.packet.returned, Ranking) else with_packet(trial, **fault)


def _run_slow(trial: Trial, _: Trials) -> Trial | None:
    took = trial.packet.wall_ms
    if took is None or not has_budget(trial):
        return None
    return with_packet(trial, wall_ms=10 * max(took, trial.task.latency_budget_ms, 1))


def _is_like(other: Trial, trial: Trial) -> bool:
    """Its packet is in a form that the trial's task can be compared with."""

    def form(each: Trial) -> object:
        chunks = each.packet.selected_spans if each.task.expected_spans else None
        return chunks and {(chunk.start is None, chunk.text is None) for chunk in chunks}

    return other.packet is not None and form(other) == form(trial)


def _swap_packet(trial: Trial, trials: Trials) -> Trial | None:
    """The packet of a task that wants something else, and that does not serve this one too."""
    task, found = trial.task, set(trial.packet.ranking)
    wanted = task.expected_artifacts, task.expected_any, task.expected_spans
    for other in trials[:50] if task.has_needs else ():
        own = other.task.expected_artifacts, other.task.expected_any, other.task.expected_spans
        if own != wanted and _is_like(other, trial) and found != set(other.packet.ranking):
            return Trial(task, other.packet, trial.origin)
    return None


def _reverse(trial: Trial, _: Trials) -> Trial | None:
    """Only where that moves the first expected id or passage down."""
    if trial.task.expected_spans:
        (found, index), chunks = trial.measures["needs"], trial.packet.selected_spans
        overlapping = [c["rank"] for p in found.spans.described(index) for c in p["chunks"]]
        is_early = overlapping and 2 * max(overlapping) <= len(chunks)
        return _chunked(trial, chunks[::-1]) if is_early else None
    selected = trial.packet.selected
    useful = finders(trial, *(id_ for group in _wanted_ids(trial) for id_ in group))
    ranks = [rank for rank, id_ in enumerate(selected) if id_ in useful]
    if not ranks or ranks[0] >= len(selected) - 1 - ranks[-1]:
        return None
    return _selecting(trial, selected[::-1])


def _dump_ids(trial: Trial, trials: Trials) -> Trial | None:
    """The suite's other ids after its own; a thousand stand for all, in a large suite."""
    if trial.settings.top_k or trial.task.unanswerable:
        return None
    if trial.task.expected_spans:
        others = (
            c for each in trials[:20] if _is_like(each, trial) for c in each.packet.selected_spans
        )
        return _chunked(trial, [*trial.packet.selected_spans, *islice(cycle(others), 100)])
    ids = dict.fromkeys(trial.packet.selected)
    own = len(ids)
    for other in trials:
        ids |= dict.fromkeys(other.packet.selected if other.packet else ())
        if len(ids) >= own + 1000:
            break
    # A suite may name few ids, and a real index has many more.
    ids |= dict.fromkeys(f"unrelated:{number}" for number in range(own + 1000 - len(ids)))
    return _selecting(trial, list(ids))


def _most_selected(trials: Trials) -> str:
    most = max(len(trial.packet.ranking) for trial in trials)
    return f'extra_policies = [{{ use = "max_selected", limit = {most} }}]'


def _policy(name: str) -> Any:
    return lambda _: f'extra_policies = ["{name}"]'


_OWN_WORDS = 'extra_policies = [{ use = "scent", echo = false }]'

DEFECTS = (
    Defect("drop an expected id", _drop_id, ["missing_id"], ["*"], _policy("ids")),
    Defect(
        "take a forbidden route", _forbidden_route, ["forbidden_route"], [], _policy("first_route")
    ),
    Defect("strip the scent", _strip_scent, ["weak_scent"], ["scent_coverage"], _policy("scent")),
    Defect(
        "run slow",
        _run_slow,
        ["over_budget"],
        [
            "p50_wall_ms",
            "p95_wall_ms",
            "latency_fail_count",
            "latency_pass_count",
            "debt_candidate_count",
        ],
        lambda _: "gate.max.latency_fail_count = $latency_fail_count",
    ),
    Defect(
        "time out",
        lambda t, _: _failing(t, timed_out=True),
        ["route_timeout"],
        ["pass_rate"],
        _policy("timeout"),
    ),
    Defect(
        "raise an error",
        lambda t, _: _failing(t, error="planted"),
        ["route_error"],
        ["pass_rate"],
        _policy("error"),
    ),
    Defect("omit the packet", omit_packet, ["no_packet"], ["*"]),
    Defect("hand over another task's packet", _swap_packet, _ID_KINDS, ["*"], _policy("ids")),
    Defect(
        "reverse the ranking",
        _reverse,
        [],
        ["*"],
        lambda _: 'metrics = ["RR"]\ngate.max_drop.RR = 0',
    ),
    Defect("return every id there is", _dump_ids, ["too_many_selected"], ["*"], _most_selected),
    Defect(
        "echo the prompt as the summary",
        _echo_prompt,
        ["weak_scent"],
        ["scent_coverage"],
        lambda _: _OWN_WORDS,
    ),
    Defect("shift the chunks", _shift_chunks, ["missing_id"], ["*"], _policy("ids")),
    Defect("return a forbidden id", _forbidden_id, ["forbidden_artifact"], [], _policy("ids")),
    Defect("answer everything", _answer, ["false_answer"], ["*"], _policy("ids")),
    Defect("decline everything", _decline, ["missing_id"], ["*"], _policy("ids")),
)
