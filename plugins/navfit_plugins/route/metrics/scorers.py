"""The measures that every route suite has."""

import re
from collections.abc import Sequence
from itertools import compress, repeat
from operator import not_
from typing import Any

import numpy as np

from navfit_core import Batch, Finding, Scorer, Trial
from navfit_core.kit import Figure, Follows
from navfit_plugins.route.floor import note_gold
from navfit_plugins.route.gold.near_misses import AS_SPANS, NEAR_MISS_COUNT, as_passages, near_miss
from navfit_plugins.route.gold.needs import Needs, TaskNeeds, needs
from navfit_plugins.route.gold.passages import Passages
from navfit_plugins.route.gold.plain import PlainRanks, plain_ranks
from navfit_plugins.route.labels.scoring import label_fields
from navfit_plugins.route.model import Judgements
from navfit_plugins.route.words import absent_terms, folded, has_word, plain, without_echo

_before_marks = re.compile("[:#*]").split

SELECTED_CHARS = "selected_chars"
UNTIMED = "has_untimed_budget"
_STALE = "tasks whose gold is no longer in the corpus, which is no fault of the router: {}"
_PASSAGES = (
    f"tasks that missed an id whose text is in a selected one, or holds one: {{}}; {AS_SPANS}"
)


def recall(batch: Batch) -> dict[str, Any]:
    """Needs that were met, as a share of the task's."""
    if listed := batch.shared(plain_ranks):
        note_gold(batch, is_plain=True)
        return _plain_recall(batch, listed)
    found = batch.shared(needs)
    note_gold(batch, is_plain=not (found.spans or found.ids.has_groups))
    ids = found.ids
    expected = ids.grades >= 1
    missed = expected & (ids.matches.first == 0)
    missing: list[tuple[str, ...]] = [()] * len(batch.trials)
    counts, missed_counts = ids.by_task(expected).tolist(), ids.by_task(missed).tolist()
    names, start = [ids.judged[index] for index in np.flatnonzero(missed).tolist()], 0
    for task, count in enumerate(missed_counts):
        if count:
            missing[task], start = tuple(sorted(names[start : start + count])), start + count
    if names:
        _count_near_misses(batch, missing)
    if found.spans:
        _add_passages(found.spans, counts, missed_counts, missing)
    shares = [(n - m) / n if n else None for n, m in zip(counts, missed_counts, strict=True)]
    for task, stale in found.stale.items():
        missing[task] = tuple(name for name in missing[task] if name not in stale)
    if found.stale:
        batch.notes.count("stale_gold_count", len(found.stale), _STALE)
    ranks, bounds = ids.matches.first.tolist(), ids.wanted.tasks.tolist()
    columns: dict[str, Any] = {
        "recall_at_packet": _measured(shares, found),
        "missing_expected_artifacts": missing,
        "judged_ranks": list(map(ranks.__getitem__, map(slice, bounds, bounds[1:]))),
    }
    if ids.matches.lengths.sum() < len(ids.selected):
        columns["selected_ranks"] = np.split(ids.matches.rank, ids.selected.tasks[1:])[:-1]
    if not found.are_plain:
        columns["needs"] = list(map(TaskNeeds._make, zip(repeat(found), range(len(missing)))))
    return columns | label_fields(batch)


def _plain_recall(batch: Batch, listed: PlainRanks) -> dict[str, Any]:
    missing: list[tuple[str, ...]] = [()] * len(batch.trials)
    shares: list[float | None] = [1.0] * len(batch.trials)
    for index, ranks in enumerate(listed.ranks):
        if not ranks:
            shares[index] = None
        elif 0 in ranks:
            expected = batch.trials[index].task.expected_artifacts
            missing[index] = tuple(sorted(compress(expected, map(not_, ranks))))
            shares[index] = (len(ranks) - len(missing[index])) / len(ranks)
    if any(missing):
        _count_near_misses(batch, missing)
    return {
        "recall_at_packet": shares,
        "missing_expected_artifacts": missing,
        "judged_ranks": listed.ranks,
    }


def _plain_precision(batch: Batch, listed: PlainRanks) -> dict[str, Any]:
    shares = []
    for trial, ranks, selected in zip(batch.trials, listed.ranks, listed.distinct, strict=True):
        if selected:
            shares.append(min((len(ranks) - ranks.count(0)) / selected, 1.0))
        else:
            shares.append(float(trial.packet is not None and not ranks))
    return {"precision_at_packet": shares, "selected_artifact_count": listed.lengths}


def _add_passages(
    spans: Passages, counts: list[int], missed_counts: list[int], missing: list[tuple[str, ...]]
) -> None:
    starts = spans.layout.needs.tasks
    counts[:] = (np.diff(starts) + counts).tolist()
    missed = np.flatnonzero(spans.cover.rank == 0)
    tasks = spans.need_task[missed]
    for task, number in zip(tasks.tolist(), (missed - starts[tasks]).tolist(), strict=True):
        missed_counts[task] += 1
        missing[task] += (spans.wanted[task][number].name,)


def precision(batch: Batch) -> dict[str, Any]:
    """Expected ids found, as a share of the different ids selected; for passages, characters."""
    if listed := batch.shared(plain_ranks):
        return _plain_precision(batch, listed)
    found = batch.shared(needs)
    ids = found.ids
    met, selected = ids.by_task((ids.grades >= 1) & (ids.matches.first > 0)), ids.matches.distinct
    shares, lengths = np.minimum(met / np.maximum(selected, 1), 1), ids.matches.lengths
    for index, useful in ids.useful.items():
        shares[index] = min(useful / selected[index], 1)
    columns: dict[str, Any] = {}
    if spans := found.spans:
        _, hit, chars = spans.characters()
        shares = np.where(spans.asked, hit / np.maximum(chars, 1), shares)
        lengths = np.maximum(lengths, np.diff(spans.layout.chunk_tasks))
        columns[SELECTED_CHARS] = [
            n if asked else None
            for n, asked in zip(chars.tolist(), spans.asked.tolist(), strict=True)
        ]
    for index in np.flatnonzero(lengths == 0).tolist():
        trial = batch.trials[index]
        shares[index] = trial.packet is not None and not trial.task.has_needs
    counts = lengths.tolist()
    for index in ids.unmeasured:
        counts[index] = None
    precisions = _measured(shares.tolist(), found)
    return {"precision_at_packet": precisions, "selected_artifact_count": counts, **columns}


def _measured(column: list[Any], found: Needs) -> list[Any]:
    for index in found.unmeasured:
        column[index] = None
    return column


def _count_near_misses(batch: Batch, missing: list[tuple[str, ...]]) -> None:
    """Counts the tasks whose first missing id was selected under another spelling."""
    if isinstance(batch.trials[0].task.expected_artifacts, Judgements):
        return
    count = 0
    for index in compress(range(len(missing)), missing):
        packet = batch.trials[index].packet
        if " " in missing[index][0] and packet and as_passages(missing[index][0], packet.returned):
            batch.notes.count("passage_as_id_count", 1, _PASSAGES)
        name = _before_marks(missing[index][0].replace("\\", "/").rpartition("/")[2].lower())[0]
        # Few tasks have the file's name anywhere in their selected ids; only those are looked into.
        if packet and (not name.isascii() or name in "".join(packet.returned).lower()):
            count += bool(near_miss(missing[index][0], packet.returned))
    if count:
        batch.notes.count(NEAR_MISS_COUNT, count)


def scent_coverage(batch: Batch) -> dict[str, Any]:
    """Scent terms that the packet's text holds, as a share of the task's."""
    coverage: list[float | None] = []
    absent: list[list[str]] = []
    for trial in batch.trials:
        terms = trial.task.scent_terms
        lacking = _absent(trial) if terms and trial.packet else list(terms)
        absent.append(lacking)
        coverage.append((len(terms) - len(lacking)) / len(terms) if terms else None)
    return {"scent_coverage": coverage, "absent_scent_terms": absent}


def _absent(trial: Trial) -> list[str]:
    task, packet = trial.task, trial.packet
    # The summary usually has them all, and is a fraction of the text.
    summary = without_echo(plain(packet.summary), plain(task.task_prompt))
    spaced, others = f" {summary} ", []
    for term in task.scent_terms:
        if f" {term} " not in spaced and not has_word(summary, folded(term)):
            others.append(term)
    if not others:
        return []
    ids = packet.selected_artifacts
    return absent_terms(others, packet.prose(), ids, task.task_prompt, whole=True)


def _coverage_by_policy(trial: Trial, findings: Sequence[Finding]) -> float | None:
    if not findings:
        return 1.0
    terms = trial.task.scent_terms
    missing = {term for finding in findings for term in finding.missing}
    if missing.isdisjoint(terms):  # the policy does not say which terms it lacks
        coverage: float | None = trial.measures["scent_coverage"]
        return coverage
    return sum(term not in missing for term in terms) / len(terms)


def wall_ms(batch: Batch) -> dict[str, Any]:
    """How long the router took."""
    times = [trial.packet and trial.packet.wall_ms for trial in batch.trials]
    untimed = (trial for trial, time in zip(batch.trials, times, strict=True) if time is None)
    if None in times and any(trial.task.written_budget_ms is not None for trial in untimed):
        batch.notes.details[UNTIMED] = True
    return {"wall_ms": times}


SCORERS = (
    Scorer(
        "recall_at_packet",
        recall,
        figures=[Figure("recall_at_packet", "recall_at_packet", share=True)],
        evidence=[
            "missing_expected_artifacts",
            "judged_ranks",
            "selected_ranks",
            "needs",
            "label_fields",
        ],
    ),
    Scorer(
        "precision_at_packet",
        precision,
        figures=[
            Figure("precision_at_packet", "precision_at_packet", share=True),
            Figure(
                "selected_artifact_count",
                "selected_artifact_count",
                better="neither",
                of_packet=True,
            ),
            Figure(SELECTED_CHARS, SELECTED_CHARS, better="neither"),
        ],
    ),
    Scorer(
        "scent_coverage",
        scent_coverage,
        figures=[Figure("scent_coverage", "scent_coverage", share=True)],
        evidence=["absent_scent_terms"],
        follows=Follows("scent", "scent_coverage", _coverage_by_policy),
    ),
    Scorer(
        "wall_ms",
        wall_ms,
        figures=[
            Figure(
                f"p{percent}_wall_ms",
                "wall_ms",
                "percentile",
                percent,
                better="lower",
                axis="latency",
            )
            for percent in (50, 95)
        ],
    ),
)
