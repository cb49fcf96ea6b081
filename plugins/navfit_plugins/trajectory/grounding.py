"""Ties each clause to the scene's objects: by label, or by the ids of a pin or a task."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs
import numpy as np

from navfit_core.kit import Id, Origin, Source, counted, listed, structure
from navfit_plugins.inputs import read_document
from navfit_plugins.trajectory.geometry import Floats, Points
from navfit_plugins.trajectory.model import Anchors, Keepout, Step
from navfit_plugins.trajectory.scene import Scene
from navfit_plugins.trajectory.sentence import Clause, head_of, means_any

Members = tuple[tuple[int, ...], ...]
"""The candidates for each anchor, as places in the scene."""

_LONGEST_LABEL = 16
"""In words."""


@attrs.frozen(eq=False)
class Target:
    """A clause with the objects that can satisfy it."""

    clause: Clause
    members: Members
    """For a gap that has a gate, its two posts."""
    boxes: Floats
    pinned: bool
    gate: Points | None = None
    ambiguous: bool = False
    """The words mean one of several objects, or gaps, and do not tell navfit which."""

    @property
    def grounded(self) -> bool:
        return self.gate is not None if self.clause.kind == "between" else bool(len(self.boxes))


@attrs.frozen
class Pin:
    """The ids that each clause means. A side that is left out is grounded by label."""

    steps: tuple[Anchors, ...] | None = None
    keepouts: tuple[Anchors, ...] | None = None


def read_pins(path: Path | None, source: Source) -> dict[str, tuple[Pin, Origin]]:
    if path is None:
        return {}
    document, origin = read_document(path, source)
    pins = structure(document, dict[Id, Pin], origin)
    return {task_id: (pin, origin.at(task_id)) for task_id, pin in pins.items()}


def by_label(clause: Clause, scene: Scene) -> Target:
    """A step takes the longest ending that is a label. A keep-out must match whole."""
    members = []
    for head in map(head_of, clause.anchors):
        endings = [head] if clause.keepout else [head[-n:] for n in range(_LONGEST_LABEL, 0, -1)]
        members.append(next(filter(None, map(scene.named, endings)), ()))
    target = _target(clause, tuple(members), scene, pinned=False)
    if clause.kind == "between":
        ambiguous = len({*members[0], *members[-1]}) > 2
    else:  # a track that is clear of every candidate is clear of the one that is meant
        whole = bool(scene.named(head_of(clause.anchors[0])))
        any_will_do = clause.keepout or (whole and means_any(clause.anchors[0]))
        ambiguous = len(members[0]) > 1 and not any_will_do
    return attrs.evolve(target, ambiguous=ambiguous and target.grounded)


def by_pins(
    targets: Sequence[Target], pin: Pin, side: str, scene: Scene, origin: Origin
) -> Sequence[Target]:
    """`side` is `steps` or `keepouts`."""
    pinned = getattr(pin, side)
    if pinned is None:
        return targets
    if len(pinned) != len(targets):
        has = listed([repr(target.clause.text) for target in targets], 8)
        raise origin.error(
            f"pins {counted(len(pinned), 'clause')}, and the task has {len(targets)}"
            + (f": {has}; give one entry for each" if has else "; leave the list empty"),
            side,
        )
    return [
        _target(t.clause, _members(t.clause.kind, ids, scene, origin, side, at), scene, pinned=True)
        for at, (t, ids) in enumerate(zip(targets, pinned, strict=True))
    ]


def by_ids(
    written: Iterable[Step | Keepout], side: str, scene: Scene, origin: Origin
) -> list[Target]:
    targets = []
    for at, each in enumerate(written):
        members = _members(each.kind, each.ids, scene, origin, side, at, "ids")
        names = (" or ".join(f"{scene.labels[p]} {scene.ids[p]}" for p in m) for m in members)
        if each.kind == "between" and len(members) == 1:
            names = (name.replace(" or ", " and ") for name in names)
        clause = Clause(each.kind, side == "keepouts", tuple(names))
        targets.append(_target(clause, members, scene, pinned=True))
    return targets


def _members(kind: str, ids: Anchors, scene: Scene, origin: Origin, *steps: str | int) -> Members:
    if len(ids) > (2 if kind == "between" else 1):
        form = "two anchors, as in [[22], [47]]" if kind == "between" else "one, as in [[22, 47]]"
        raise origin.error(f"has {len(ids)} anchors, and a {kind} clause takes {form}", *steps)
    if unknown := [id_ for anchor in ids for id_ in anchor if id_ not in scene.ids]:
        problem = f"the object list has no id {listed(unknown)}; use those in its first column"
        raise origin.error(problem, *steps)
    return tuple(tuple(sorted({*map(scene.ids.index, anchor)})) for anchor in ids)


def _target(clause: Clause, members: Members, scene: Scene, *, pinned: bool) -> Target:
    gate = None
    if clause.kind == "between" and (posts := _closest_pair(members[0], members[-1], scene)):
        members, gate = ((posts[0],), (posts[1],)), scene.boxes[list(posts), :2].copy()
    boxes = scene.boxes[[place for anchor in members for place in anchor]]
    return Target(clause, members, boxes, pinned, gate)


def _closest_pair(
    firsts: Sequence[int], seconds: Sequence[int], scene: Scene
) -> tuple[int, int] | None:
    best, least = None, np.inf
    others = scene.boxes[list(seconds), :2]
    for first in firsts if seconds else ():
        # Rounded, so that equal gaps tie and the file's order decides.
        gaps = np.hypot(*(others - scene.boxes[first, :2]).T).round(9)
        gaps[gaps <= 1e-6] = np.inf
        if gaps.min() < least:
            best, least = (first, seconds[gaps.argmin()]), gaps.min()
    return best
