"""Tracks from PLY files, run folders and rows, named singly or found under a folder."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

import attrs
import numpy as np

from navfit_core.kit import Notes, Origin, Problems, Source, Text, listed, structure
from navfit_plugins.inputs import read_document, read_packets, read_records
from navfit_plugins.trajectory.model import Track, TrajectoryPacket, TrajectoryTask
from navfit_plugins.trajectory.ply import read_ply

Answer = tuple[str, TrajectoryPacket | None, Origin]

_NUMBERED = re.compile(r"trajectory_(q\d+)\.ply", re.IGNORECASE)
_RUN_FILES = ("plan.json", "steps.jsonl")
_DRIFT_M = 1.0
"""How far a robot that stood still may seem to have moved."""


@attrs.frozen
class _RunPlan:
    open_keys = True

    question: Text


@attrs.frozen
class _Drive:
    open_keys = True

    track: Track | None = None


@attrs.frozen
class _RunStep:
    open_keys = True

    drive: _Drive | None = None


def read_tracks(
    source: Source, tasks: Sequence[TrajectoryTask], left_out: set[str], notes: Notes
) -> Iterator[Answer]:
    """A run answers a task in `left_out` only where no other task has its instruction."""
    ids = {task.task_id for task in tasks}
    asking: dict[str, list[str]] = {}
    for task in tasks:
        asking.setdefault(_collapsed(task.instruction or ""), []).append(task.task_id)
    asking = {q: [i for i in same if i not in left_out] or same[:1] for q, same in asking.items()}
    places = _once(place for named in source.packets for place in _places(named, ids, source))
    references = {task.reference for task in tasks if task.task_id not in left_out}
    if own := sum(place in references for place in places):
        notes.warnings.append(
            f"tracks that are the reference files themselves were scored: {own:,}"
        )
    if not places:
        notes.warnings.append(
            "the packets hold no SCENE/trajectory_qN.ply, TASK_ID.ply, .jsonl file or run folder"
        )
    problems, rows = Problems(), []
    for place in places:
        with problems.gather():
            if place.is_dir():
                yield _run(place, asking, source, notes)
            elif place.suffix.lower() == ".ply":
                notes.inputs.add(place)
                packet = TrajectoryPacket(read_ply(place, source))
                yield _task_of(place, ids), packet, Origin(str(place))
            else:
                rows.append(place)
    if rows:
        notes.inputs.update(rows)
        with problems.gather():
            yield from read_packets(attrs.evolve(source, packets=tuple(rows)), notes=notes)
    problems.check()


def _once(places: Iterable[Path]) -> list[Path]:
    """A link such as `latest` must not make a repeat of the folder that it points to."""
    real: dict[Path, Path] = {}
    for place in places:
        key = place.resolve() if place.is_dir() else place.parent.resolve() / place.name
        real.setdefault(key, place)
    return list(real.values())


def _places(named: Path, ids: set[str], source: Source) -> Iterator[Path]:
    """Each file of tracks, and each run folder. Other PLYs in a folder are maps or point clouds."""
    if not named.is_dir():
        in_run = named.name in _RUN_FILES and (named.parent / _RUN_FILES[0]).exists()
        yield named.parent if in_run else named
        return
    for folder, inner, files in os.walk(named, onerror=_unreadable, followlinks=True):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        if any(name in files for name in _RUN_FILES):
            inner.clear()
            yield Path(folder)
            continue
        for path in sorted(Path(folder, name) for name in files if not name.startswith(".")):
            if path.suffix.lower() == ".ply":
                if _NUMBERED.fullmatch(path.name) or _task_of(path, ids) in ids:
                    yield path
            elif path.suffix.lower() == ".jsonl" and path not in source.tasks:
                yield path


def _unreadable(error: OSError) -> None:
    raise Origin(str(error.filename)).error(f"cannot be read: {error.strerror}")


def _task_of(ply: Path, ids: set[str]) -> str:
    """`loft/trajectory_q4.ply` and `loft/q4.ply` both answer `loft/q4`."""
    numbered = _NUMBERED.fullmatch(ply.name)
    parts = [*ply.parent.parts, numbered[1].lower() if numbered else ply.stem]
    endings = [normalize("NFC", "/".join(parts[start:])) for start in range(len(parts))]
    return next((id_ for id_ in endings if id_ in ids), endings[-2 if numbered else -1])


def _run(folder: Path, asking: Mapping[str, list[str]], source: Source, notes: Notes) -> Answer:
    """A run that never drove has no packet, so it counts as 0 among the task's repeats."""
    plan, steps = (folder / name for name in _RUN_FILES)
    document, origin = read_document(plan, source)
    question = _collapsed(structure(document, _RunPlan, origin).question)
    task_id, *others = (question and asking.get(question)) or [repr(question)]
    if others:
        raise origin.error(
            f"is the instruction of several tasks ({listed([task_id, *others])}); "
            "choose one with `scenes`, or give the track as a row with its task_id",
            "question",
        )
    notes.inputs.update(path for path in (plan, steps) if path.exists())
    drives, problems = [], Problems()
    with problems.gather():
        for row, where in read_records(steps, source) if steps.exists() else ():
            with problems.gather():
                drives.append((structure(row, _RunStep, where).drive, where))
    problems.check()
    legs = [drive.track for drive, _ in drives if drive and drive.track is not None]
    packet = TrajectoryPacket(np.concatenate(legs), gap=_gap(drives)) if legs else None
    return task_id, packet, origin


def _gap(drives: Sequence[tuple[_Drive | None, Origin]]) -> str:
    """The first line at which the robot drove, or must have, and left no track."""
    end, idle = None, None
    for drive, where in drives:
        line = f"line {where.line} of {_RUN_FILES[1]}"
        if drive and drive.track is None:
            return f"{line} has a `drive` with no `track`"
        if drive is None or drive.track is None or not len(drive.track):
            idle = idle or line
            continue
        if idle and end is not None and (moved := math.dist(end, drive.track[0])) > _DRIFT_M:
            return f"{idle} has no track, and the robot moved {moved:.1f} m"
        end, idle = drive.track[-1], None
    return ""


def _collapsed(text: str) -> str:
    return " ".join(text.split())
