"""The `trajectory` loader: joins questions or native tasks to the tracks that were driven."""

from collections.abc import Iterator, Sequence

import attrs

from navfit_core import Batch
from navfit_core.kit import Notes, Origin, Source, choices, listed
from navfit_plugins.inputs import join, read_tasks
from navfit_plugins.trajectory.grounding import read_pins
from navfit_plugins.trajectory.model import TrajectoryTask
from navfit_plugins.trajectory.questions import is_questions, read_questions
from navfit_plugins.trajectory.tracks import read_tracks

Placed = tuple[TrajectoryTask, Origin]


def is_trajectory(source: Source) -> bool:
    return bool(source.tasks) or is_questions(source.paths[0], source)


def trajectory(source: Source, *, scenes: Sequence[str] = ()) -> Iterator[Batch]:
    """questions.json or task rows, with tracks as PLY files, run folders or rows."""
    if not source.packets:
        raise source.origin.error(
            "the tasks need tracks beside them: name both, as `tasks` and `packets` in a config "
            "or as TASKS and PACKETS on the command line"
        )
    notes = Notes()
    known = _tasks(source, notes)
    ids = {task.task_id for task, _ in known}
    if strays := [id_ for id_ in read_pins(source.settings.pins, source) if id_ not in ids]:
        notes.warnings.append(f"pins that name no task were ignored: {listed(strays, 3)}")
    chosen = _within(known, scenes, source) if scenes else known
    left_out = ids - {task.task_id for task, _ in chosen}
    answers = read_tracks(source, [task for task, _ in known], left_out, notes)
    yield from join(chosen, (each for each in answers if each[0] not in left_out), source, notes)


def _tasks(source: Source, notes: Notes) -> list[Placed]:
    questions = [path for path in source.tasks if is_questions(path, source)]
    tasks = [placed for path in questions for placed in read_questions(path, source)]
    if native := tuple(path for path in source.tasks if path not in questions):
        tasks += read_tasks(attrs.evolve(source, tasks=native), notes=notes)
    return tasks


def _within(tasks: list[Placed], scenes: Sequence[str], source: Source) -> list[Placed]:
    """A task's scene is the folder that its object list is in."""
    names = {task.objects.parent.name for task, _ in tasks}
    for scene in scenes:
        if scene not in names:
            raise source.origin.error(f"no scene {scene!r}; {choices(scene, names)}", "scenes")
    return [(task, origin) for task, origin in tasks if task.objects.parent.name in scenes]
