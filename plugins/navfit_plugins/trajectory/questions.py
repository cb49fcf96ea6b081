"""Tasks from the CMU VLA Challenge's questions.json, with a folder for each scene beside it."""

import re
from collections.abc import Iterator
from pathlib import Path

import attrs

from navfit_core.kit import Id, Origin, Problems, Source, Text, structure
from navfit_plugins.inputs import peek, read_records
from navfit_plugins.trajectory.model import TrajectoryTask


@attrs.frozen
class _Questions:
    numerical: tuple[str, ...] = ()
    object_reference: tuple[str, ...] = ()
    instruction_following: tuple[str, ...] = ()


@attrs.frozen
class _Entry:
    open_keys = True

    scene: Id
    questions: _Questions


def is_questions(path: Path, source: Source) -> bool:
    head = peek(path, source)
    return bool(re.search(r'"questions"\s*:', head)) and '"task_id"' not in head


def read_questions(path: Path, source: Source) -> Iterator[tuple[TrajectoryTask, Origin]]:
    problems = Problems()
    for row, origin in read_records(path, source):
        with problems.gather():
            entry = structure(row, _Entry, origin)
            questions, folder = entry.questions, path.parent / entry.scene
            first = len(questions.numerical) + len(questions.object_reference) + 1
            for index, sentence in enumerate(questions.instruction_following):
                where = origin.at("questions", "instruction_following", index)
                reference = folder / f"trajectory_q{first + index}.ply"
                task = TrajectoryTask(
                    f"{entry.scene}/q{first + index}",
                    folder / "object_list.txt",
                    reference if reference.exists() else None,
                    instruction=structure(sentence, Text, where),
                    meta={"scene": entry.scene},
                )
                yield task, where
    problems.check()
