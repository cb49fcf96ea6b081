"""The metrics of each observation, as columns."""

from typing import Any

from navfit_core import Batch, Scorer, Trial
from navfit_core.kit import Figure, Origin, listed
from navfit_plugins.discovery.reading import METRICS, Reading, lookalikes, read
from navfit_plugins.discovery.settings import DiscoverySettings

RANKING = ("Success@1", "RR")
JUDGED = ("resultCount", "relevant", "irrelevant", "unjudged")


def discovery(batch: Batch) -> dict[str, list[Any]]:
    """Recall, rank, duplicates, wrong branches and forbidden hits, with the four measurements."""
    readings = batch.shared(_readings)
    if close := [
        f"{entity.label!r} in row {position} of {reading.observation.task_id}"
        for reading in filter(None, readings)
        for entity, position in lookalikes(reading, batch.settings.label_match)
    ]:
        batch.notes.warnings.append(
            "a label differs only in spacing or letter forms, and is no match: "
            f"{listed(close, 3)}; add the row's spelling to `aliases`"
        )
    if all(trial.task.entry for trial in batch.trials):
        return {"reading": readings}
    columns: dict[str, list[Any]] = {
        name: [reading and reading.metrics[name] for reading in readings] for name in METRICS
    }
    columns["RR"] = [reading and _reciprocal_rank(reading) for reading in readings]
    columns["Success@1"] = [None if rr is None else int(rr == 1) for rr in columns["RR"]]
    return columns | {"reading": readings}


def judged(batch: Batch) -> dict[str, list[Any]]:
    """How many rows came back, and how many of them are relevant, irrelevant or unjudged."""
    readings = batch.shared(_readings)
    return {name: [reading and reading.metrics[name] for reading in readings] for name in JUDGED}


def _readings(batch: Batch) -> list[Reading | None]:
    return [_reading(trial, batch.settings) for trial in batch.trials]


def _reading(trial: Trial, settings: DiscoverySettings) -> Reading | None:
    task, packet, origin = trial.task, trial.packet, trial.origin or Origin("")
    if packet is None or (task.entry and packet.tests):
        return None
    if not (task.case and packet.observation):
        raise origin.error("a `case` needs an `observation`, and an `entry` needs `tests`")
    return read(task.case, packet.observation, settings, origin)


def _reciprocal_rank(reading: Reading) -> float | None:
    if reading.browsing or reading.at_best["recall"] is None or "firstRank" in reading.undecided:
        return None
    rank = reading.metrics["firstRank"]
    return 1 / rank if rank else 0


SCORER = Scorer(
    "discovery",
    discovery,
    optional=True,
    evidence=["reading"],
    figures=[
        *(Figure(name, name, share=True) for name in ("recall", *RANKING)),
        Figure("max_firstRank", "firstRank", "max", better="neither"),
        *(
            Figure(name, name, "sum", better="lower")
            for name in ("duplicates", "wrongBranch", "forbiddenHits")
        ),
        *(
            Figure(f"max_{name}", name, "max", better="neither")
            for name in ("requests", "latencyMs", "overlaps")
        ),
        Figure("usefulLabels", "usefulLabels", better="neither"),
    ],
)
JUDGED_SCORER = Scorer(
    "judged",
    judged,
    figures=[
        Figure("resultCount", "resultCount", "sum", better="neither"),
        Figure("relevant", "relevant", "sum"),
        Figure("irrelevant", "irrelevant", "sum", better="lower"),
        Figure("unjudged", "unjudged", "sum", better="neither"),
    ],
)
