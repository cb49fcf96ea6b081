"""A reading for each column, and the figures of the one that gates."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from navfit_core import Batch, Scorer, Trial
from navfit_core.kit import Figure, Origin, listed
from navfit_plugins.activation.reading import Reading, read
from navfit_plugins.activation.settings import FILE_KEYS, NEED_UNIT_PARENTS, ActivationSettings
from navfit_plugins.activation.unread import refuse_unread

MEASURES: dict[str, Callable[[Reading], float | None]] = {
    "recall": lambda reading: reading.recall,
    "precision": lambda reading: reading.precision,
    "delivers": lambda reading: int(reading.precision is not None),
    "gold_hits": lambda reading: len(reading.recalled),
    "gold_total": lambda reading: len(reading.gold),
    "poison_hits": lambda reading: len(reading.poison_hits),
    "poison_total": lambda reading: len(reading.poison),
    "false_activation": lambda reading: int(bool(reading.woken)),
    "hedged": lambda reading: int(reading.hedged),
    "packet_chars": lambda reading: len(reading.packet.text),
    "working_set_ms": lambda reading: reading.packet.working_set_ms,
    "latency_ms": lambda reading: reading.packet.latency_ms,
}


def activation(batch: Batch) -> dict[str, list[Any]]:
    """Gold, poison, precision, hedges and size of each packet."""
    settings: ActivationSettings = batch.settings
    if settings.continuity:
        from navfit_plugins.activation.continuity.reading import score

        return score(batch)
    readings = [_readings(trial, settings) for trial in batch.trials]
    gating = [each.get(settings.gate_column) for each in readings]
    columns: dict[str, list[Any]] = {
        name: [reading and measure(reading) for reading in gating]
        for name, measure in MEASURES.items()
    }
    if settings.arms:
        from navfit_plugins.activation.arms import verdict

        columns |= verdict.score(batch)
    hedgers = len({trial.task.task_id for trial in batch.trials if may_hedge(trial)})
    repeats: dict[str, list[Trial]] = {}
    for trial in batch.trials:
        repeats.setdefault(trial.task.task_id, []).append(trial)
    return columns | {
        "readings": readings,
        "possible_hedges": [hedgers] * len(readings),
        "case_trials": [repeats[trial.task.task_id] for trial in batch.trials],
    }


def may_hedge(trial: Trial) -> bool:
    """Whether it is a twin that brings nothing for certain, as it should."""
    passing = trial.packet is not None and trial.packet.status in ("unresolved", "partial")
    return passing and trial.task.twin and trial.task.expected_status == "unresolved"


def _readings(trial: Trial, settings: ActivationSettings) -> Mapping[str, Reading]:
    task, origin = trial.task, trial.origin or Origin("")
    thresholds: Any = task.thresholds or settings.thresholds
    files = [key for key in FILE_KEYS if isinstance(getattr(settings, key), Path)]
    if files and task.thresholds is None:
        raise origin.error(
            f"the files of {listed(files)} are read only for a suite with `tasks` and `packets`; "
            "here, give each task a `corpus`, and write `thresholds` as a table"
        )
    if (needy := sorted(settings.chosen & NEED_UNIT_PARENTS)) and task.corpus.unit_parents is None:
        raise origin.error(
            f"the amendment {needy[0]} needs `unit_parents`, and case {task.task_id!r} has none; "
            "add the table, or drop the amendment"
        )
    if trial.packet is None:
        return {}
    refuse_unread(trial.packet, task.task_id, settings, origin)
    return {
        column: read(task, trial.packet, thresholds, amendments, settings.invalid_twins)
        for column, amendments in settings.columns.items()
    }


SCORER = Scorer(
    "activation",
    activation,
    optional=True,
    evidence=[
        "readings",
        "possible_hedges",
        "case_trials",
        "continuity",
        "contest",
        "episodes_convince",
    ],
    figures=[
        Figure("recall", "recall", share=True),
        Figure("precision", "precision", share=True, given="delivers"),
        Figure("delivering_count", "delivers", "sum", better="neither"),
        Figure("gold_hits", "gold_hits", "sum"),
        Figure("gold_total", "gold_total", "sum", better="neither"),
        Figure("poison_hits", "poison_hits", "sum", better="lower"),
        Figure("poison_total", "poison_total", "sum", better="neither"),
        Figure("false_activation_count", "false_activation", "sum", better="lower"),
        Figure("hedged_count", "hedged", "sum", better="lower"),
        Figure("referent_hits", "referent_hits", "sum"),
        Figure("referent_total", "referent_total", "sum", better="neither"),
        Figure("stray_pages", "stray_pages", "sum", better="lower"),
        Figure("arms_won_count", "arms_won", "sum"),
        Figure("arms_lost_count", "arms_lost", "sum", better="lower"),
        Figure("arms_harmed_count", "arms_harmed", "sum", better="lower"),
        *(
            Figure(f"arms_{name}_count", f"arms_{name}", "sum", better="neither")
            for name in ("struck", "unavailable", "blocked")
        ),
        Figure("max_packet_chars", "packet_chars", "max", better="neither", of_packet=True),
        *(
            Figure(
                f"p{percent}_{name}", name, "percentile", percent, better="lower", axis="latency"
            )
            for name in ("working_set_ms", "latency_ms")
            for percent in (50, 95)
        ),
    ],
)
