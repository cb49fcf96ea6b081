"""A task with its files read and its clauses grounded: all that a track is judged against."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import attrs

from navfit_core import Batch
from navfit_core.kit import Origin, Problems, Source
from navfit_plugins.trajectory.geometry import Points, flaw_of
from navfit_plugins.trajectory.grounding import Pin, Target, by_ids, by_label, by_pins, read_pins
from navfit_plugins.trajectory.model import TrajectoryTask
from navfit_plugins.trajectory.ply import read_ply
from navfit_plugins.trajectory.scene import Scene, read_scene
from navfit_plugins.trajectory.sentence import Reading, read_sentence

MOST_CLAUSES = 200


@attrs.frozen(eq=False)
class Plan:
    steps: Sequence[Target] = ()
    keepouts: Sequence[Target] = ()

    @property
    def named(self) -> dict[str, Target]:
        """Every clause, under the name that messages call it by."""
        steps = {f"step {number}": t for number, t in enumerate(self.steps, 1)}
        return steps | {f"keep-out {number}": t for number, t in enumerate(self.keepouts, 1)}


@attrs.frozen(eq=False)
class Course:
    scene: Scene | None
    reference: Points | None
    reading: Reading | None
    """None for a task that lists its clauses."""
    plan: Plan = attrs.Factory(Plan)
    unpinned: Plan = attrs.Factory(Plan)

    @property
    def unread(self) -> Sequence[str]:
        return self.reading.unread if self.reading else ()


def courses(batch: Batch) -> list[Course]:
    """One for each trial. Each file is read once a batch."""
    source: Source = batch.source
    pins = read_pins(batch.settings.pins, source)
    scene_at = cache(partial(_scene, batch=batch))
    reference_at = cache(partial(_reference, batch=batch))
    found: list[Course] = []
    problems = Problems()
    for trial in batch.trials:
        task: TrajectoryTask = trial.task
        with problems.gather():
            reference = reference_at(task.reference) if task.reference else None
            origin = trial.origin or Origin("task")
            found.append(
                _course(task, scene_at(task.objects), reference, pins.get(task.task_id), origin)
            )
    problems.check()
    return found


def _scene(path: Path, batch: Batch) -> Scene | None:
    if not path.exists():
        return None
    scene = read_scene(path, batch.source)
    batch.notes.inputs.add(path)
    batch.notes.details.setdefault("scenes", {})[scene.digest] = [
        [id_, label, *box]
        for id_, label, box in zip(
            scene.ids, scene.labels, scene.boxes.round(4).tolist(), strict=True
        )
    ]
    return scene


def _reference(path: Path, batch: Batch) -> Points:
    track = read_ply(path, batch.source)
    if flaw := flaw_of(track):
        raise Origin(str(path)).error(f"the reference track {flaw}")
    batch.notes.inputs.add(path)
    return track


def _course(
    task: TrajectoryTask,
    scene: Scene | None,
    reference: Points | None,
    pinned: tuple[Pin, Origin] | None,
    origin: Origin,
) -> Course:
    reading = None if task.instruction is None else read_sentence(task.instruction)
    count = len(reading.clauses) if reading else len(task.steps) + len(task.keepouts)
    if count > MOST_CLAUSES:
        raise origin.error(
            f"has {count:,} clauses, and the limit is {MOST_CLAUSES}; split the task"
        )
    if scene is None:
        return Course(None, reference, reading)
    if reading:
        targets = [by_label(clause, scene) for clause in reading.clauses]
        keepouts = [target for target in targets if target.clause.keepout]
        plan = Plan([target for target in targets if not target.clause.keepout], keepouts)
    else:
        steps = by_ids(task.steps, "steps", scene, origin)
        plan = Plan(steps, by_ids(task.keepouts, "keepouts", scene, origin))
    if pinned is None:
        return Course(scene, reference, reading, plan, plan)
    pin, where = pinned
    exact = Plan(
        by_pins(plan.steps, pin, "steps", scene, where),
        by_pins(plan.keepouts, pin, "keepouts", scene, where),
    )
    return Course(scene, reference, reading, exact, plan)
