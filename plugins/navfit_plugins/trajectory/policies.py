"""From a task's clause outcomes to its verdict."""

from collections.abc import Iterator

from navfit_core import Finding, Policy, Trial
from navfit_core.kit import listed
from navfit_plugins.trajectory.ambiguity import unsettled
from navfit_plugins.trajectory.course import Course
from navfit_plugins.trajectory.following import FAULTS, Following, Outcome
from navfit_plugins.trajectory.geometry import SLACK, flaw_of
from navfit_plugins.trajectory.grounding import Target
from navfit_plugins.trajectory.sentence import head_of
from navfit_plugins.trajectory.settings import TrajectorySettings, radius_key


def without_packet(trial: Trial) -> Finding:
    return _untracked(trial, "no_packet", "there is no track for this task")


def scorable(trial: Trial) -> Finding | None:
    """The track is sound, and the task has an object list and a step to hold it against."""
    if flaw := flaw_of(trial.packet.track):
        return _untracked(trial, "bad_track", f"the track {flaw}")
    if trial.packet.gap:
        return _untracked(trial, "track_gap", f"a part of the track is unknown: {trial.packet.gap}")
    return None if trial.measures["following"] else _unscored(trial, trial.measures["course"])


def instruction(trial: Trial) -> list[Finding]:
    """if_score reaches pass_score; if not, each clause that lost points is named."""
    course: Course = trial.measures["course"]
    following: Following | None = trial.measures["following"]
    if following is None:
        return []
    settings: TrajectorySettings = trial.settings
    clauses = list(zip(course.plan.named.items(), following.outcomes, strict=True))
    findings = [
        _lost(name, target, outcome, settings)
        for (name, target), outcome in clauses
        if outcome.status in FAULTS and following.bounds[1] < settings.pass_score - SLACK
    ]
    findings += [
        _ungrounded(name, target, following)
        for (name, target), outcome in clauses
        if outcome.status == "ungrounded"
    ]
    return findings


def targets(trial: Trial) -> list[Finding]:
    """A clause that several objects can meet is unavailable, unless the reference settles it."""
    course: Course = trial.measures["course"]
    if trial.measures["following"] is None or course.scene is None:
        return []
    findings = []
    for name in unsettled(course, trial.packet.track, trial.settings):
        target = course.plan.named[name]
        if target.gate is None:
            ids = listed([course.scene.ids[place] for place in target.members[0]], 8)
            doubt = f"any of objects {ids} may be meant; pin the one that is"
        else:
            doubt = "several pairs of objects form such a gap; pin the pair that is meant"
        message = f"{name}, {target.clause.text}: {doubt}"
        findings.append(
            Finding("ambiguous_target", message, missing=[_pin(name)], status="unavailable")
        )
    return findings


def _pin(name: str) -> str:
    return f"a pin for {name}"


def _untracked(trial: Trial, kind: str, message: str) -> Finding:
    course: Course = trial.measures["course"]
    if course.scene is None:
        return _unscored(trial, course)
    named = course.plan.named
    lost = [item for name, target in named.items() for item in _stakes(name, target)]
    lost += [_pin(name) for name, target in named.items() if target.ambiguous]
    if kind == "track_gap":
        return Finding(kind, message, missing=lost, status="unavailable")
    return Finding(kind, message, missing=lost, unanswered=kind == "no_packet")


def _unscored(trial: Trial, course: Course) -> Finding:
    if course.scene is None:
        # The last two parts only: a report holds no path of the machine that made it.
        where = "/".join(trial.task.objects.parts[-2:])
        kind, message = "no_object_list", f"{where} does not exist, so no clause can be checked"
    elif course.reading and not course.reading.has_opener:
        kind, message = "no_opener", "the instruction has no words such as 'go to' or 'pass by'"
    elif course.unread:
        words = listed([repr(each[:80]) for each in course.unread], 3)
        kind = "unread_words"
        message = f"{words} may hold a clause that navfit cannot read; reword it, or list `steps`"
    else:
        kind, message = "no_step", "the task names nowhere to go, so there is nothing to score"
    return Finding(kind, message, status="unavailable")


def _stakes(name: str, target: Target) -> Iterator[str]:
    """What a clause can lose, least first, so that a baseline sees half credit turn into none."""
    if target.clause.keepout:
        yield f"clearance from {name}"
    else:
        yield from (f"full credit for {name}", f"any credit for {name}")
    if not target.grounded:
        yield f"an object for {name}"


def _lost(name: str, target: Target, outcome: Outcome, settings: TrajectorySettings) -> Finding:
    kind, closest = target.clause.kind, f"closest {outcome.closest_m:.2f} m"
    limit = radius_key(kind, keepout=target.clause.keepout)
    measured = f"{closest}, {limit} {getattr(settings, limit):g}"
    words = {
        "missed": f"never crossed the gap ({closest})"
        if kind == "between"
        else f"never came close enough ({measured})",
        "out_of_order": f"done out of order ({closest})",
        "not_stopped": f"reached, then left ({closest})",
        "violated": f"entered ({measured})",
    }[outcome.status]
    stakes = list(_stakes(name, target))
    return Finding(
        outcome.status,
        f"{name}, {target.clause.text}: {words}",
        missing=stakes if outcome.status == "missed" else stakes[:1],
    )


def _ungrounded(name: str, target: Target, following: Following) -> Finding:
    unknown = [
        repr(" ".join(head_of(anchor)) or anchor)
        for anchor, members in zip(target.clause.anchors, target.members, strict=False)
        if not members
    ]
    why = f"no object is labelled {' or '.join(unknown)}" if unknown else "no two objects form it"
    low, high = following.bounds
    message = f"{name}, {target.clause.text}: {why}; the estimate is {low:.3g} to {high:.3g}"
    stakes = list(_stakes(name, target))
    return Finding("ungrounded", message, missing=stakes, status="unavailable")


POLICIES = (Policy("instruction", instruction),)
# Guards, so that no choice of policies passes a task with nothing to score, or a guessed object.
GUARDS = (Policy("scorable", scorable), Policy("targets", targets))
