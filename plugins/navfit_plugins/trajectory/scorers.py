"""The family's columns. A track that is absent or unusable scores 0 and stays in the means."""

from typing import Any

import attrs

from navfit_core import Batch, Scorer
from navfit_core.kit import Figure
from navfit_plugins.trajectory import geometry
from navfit_plugins.trajectory.course import Course, courses
from navfit_plugins.trajectory.fidelity import Fidelity, fidelity
from navfit_plugins.trajectory.following import Following, follow
from navfit_plugins.trajectory.geometry import Points
from navfit_plugins.trajectory.proxy import proxy_score
from navfit_plugins.trajectory.settings import TrajectorySettings

OTHER_REACHES_M = (0.85, 2.0)
"""The score leans hard on `reach_m`, so it is also given at these."""

_SCORES = ("if_score", *(f"if_score@{reach}" for reach in OTHER_REACHES_M))

Run = tuple[Course, Points | None]


def _runs(batch: Batch) -> list[Run]:
    """Each trial's course, with its track if that can be scored."""
    tracks = [
        None if t.packet is None or geometry.flaw_of(t.packet.track) else t.packet.track
        for t in batch.trials
    ]
    runs = list(zip(courses(batch), tracks, strict=True))
    geometry.expect([(track, course.reference) for course, track in runs if track is not None])
    return runs


def if_score(batch: Batch) -> dict[str, list[Any]]:
    """if_score, an estimate from 0 to 6 of how well the track followed the instruction."""
    return batch.shared(instruction_following)


def instruction_following(batch: Batch) -> dict[str, list[Any]]:
    settings: TrajectorySettings = batch.settings
    variants = [settings, *(attrs.evolve(settings, reach_m=reach) for reach in OTHER_REACHES_M)]
    columns: dict[str, list[Any]] = {name: [] for name in (*_SCORES, "if_score_proxy", "following")}
    runs = batch.shared(_runs)
    for trial, (course, track) in zip(batch.trials, runs, strict=True):
        following: Following | None = None
        proxy = score = 0.0 if course.scene and track is None else None
        scores = [score] * len(variants)
        if track is not None and course.plan.steps and not course.unread and not trial.packet.gap:
            following, *others = follow(course.plan, track, variants)
            scores = [each.score for each in (following, *others)]
            proxy = proxy_score(course.unpinned, track, settings) if course.reading else None
        values = [*scores, proxy if course.reading else None, following]
        for column, value in zip(columns.values(), values, strict=True):
            column.append(value)
    attempted = [int(trial.packet is not None) for trial in batch.trials]
    return columns | {"attempted": attempted, "course": [course for course, _ in runs]}


def path_fidelity(batch: Batch) -> dict[str, list[Any]]:
    """Success, SPL, nDTW and cross-track error, against the reference track."""
    results = [
        Fidelity()
        if track is not None and trial.packet.gap
        else fidelity(track, course.reference, trial.task.shortest_length_m, batch.settings)
        for trial, (course, track) in zip(batch.trials, batch.shared(_runs), strict=True)
    ]
    return {name: [getattr(each, name) for each in results] for name in attrs.fields_dict(Fidelity)}


SCORERS = (
    Scorer(
        "if_score",
        if_score,
        figures=[Figure("attempted_count", "attempted", "sum", better="neither")],
        evidence=["course", "following"],
    ),
    Scorer(
        "path_fidelity",
        path_fidelity,
        figures=[
            Figure("success_rate", "success", share=True),
            *(Figure(name, name, share=True) for name in ("oracle_success", "spl", "ndtw", "sdtw")),
            *(
                Figure(name, name, better="lower")
                for name in attrs.fields_dict(Fidelity)
                if name.endswith("_m")
            ),
        ],
    ),
)
