"""What a run cost, and how soon it came to an expected id."""

from collections.abc import Mapping, Sequence
from typing import Any

from navfit_core import Batch, Trial
from navfit_core.kit import Row
from navfit_plugins.route.gold.matching import match_ids
from navfit_plugins.route.model import RoutePacket
from navfit_plugins.route.transcripts.names import LISTS, ListName
from navfit_plugins.route.transcripts.trail import Step
from navfit_plugins.route.transcripts.transcript import Transcript

Firsts = Mapping[ListName, Step]

_LONGEST_COMMAND = 300
_MOST_STEPS = 60


def columns(batch: Batch, names: Sequence[str]) -> dict[str, list[Any]]:
    kept = [trial.packet and trial.packet.meta.get("transcript") for trial in batch.trials]
    transcripts = [each if isinstance(each, Transcript) else None for each in kept]
    rows: list[Row] = []
    for trial, transcript, firsts in zip(
        batch.trials, transcripts, _firsts(batch, transcripts), strict=True
    ):
        asks = bool(trial.task.expected_artifacts or trial.task.expected_any)
        if transcript:
            rows.append(_costs(transcript) | {"transcript": _evidence(transcript, firsts)})
            rows[-1] |= _reach(transcript, firsts) if asks else {}
        else:  # A task with no log reached nothing, and stays in the denominator.
            missed = asks and trial.packet is None
            rows.append({f"reached_{name}": 0 for name in LISTS if missed})
    return {name: [row.get(name) for row in rows] for name in names}


def _firsts(batch: Batch, transcripts: Sequence[Transcript | None]) -> list[Firsts]:
    """Each step's ids go through the verdict's own matching, as a packet of their own."""
    places = [
        (index, name, step)
        for index, transcript in enumerate(transcripts)
        for step in (transcript.steps if transcript else ())
        for name in LISTS
        if step.ids[name]
    ]
    firsts: list[dict[ListName, Step]] = [{} for _ in transcripts]
    if places:
        steps = Batch(
            [Trial(batch.trials[i].task, RoutePacket(tuple(s.ids[name]))) for i, name, s in places]
        )
        steps.settings = batch.settings
        ids = match_ids(steps)
        found = ids.by_task((ids.grades >= 1) & (ids.matches.first > 0))
        for (index, name, step), count in zip(places, found, strict=True):
            if count:
                firsts[index].setdefault(name, step)
    return list(firsts)


def _costs(transcript: Transcript) -> Row:
    steps = transcript.steps
    # A delegation's time is that of its sub-agent's calls, and of the requests between them.
    times = [
        step.duration_ms
        for step in steps
        if step.answered
        and "delegate" not in step.kinds
        and (step.kinds != {"ignore"} or step.duration_ms is not None)
    ]
    timed = times and None not in times and transcript.run.ending.status != "truncated"
    unfollowed = transcript.run.partial or any(step.unfollowed for step in steps)
    inner = sum(step.by_subagent for step in steps)
    return {
        "tool_calls": len(steps),
        "subagent_calls": None if unfollowed and not inner else inner,
        "failed_calls": sum(step.failed for step in steps),
        "input_tokens": transcript.run.input_tokens,
        "output_tokens": transcript.run.output_tokens,
        "tool_time_ms": round(sum(filter(None, times))) if timed else None,
        "first_lookup_step": next((s.number for s in steps if s.kinds & {"list", "open"}), None),
    }


def _reach(transcript: Transcript, firsts: Firsts) -> Row:
    row: Row = {}
    for name in LISTS:
        step = firsts.get(name)
        if step is None and transcript.settled(name):
            row[f"reached_{name}"] = 0
        elif step:
            row[f"reached_{name}"] = 1
            row |= {f"steps_to_{name}": step.number, f"tokens_to_{name}": step.input_tokens}
    return row


def _evidence(transcript: Transcript, firsts: Firsts) -> Row:
    def call(step: Step | None) -> Row | None:
        if step is None:
            return None
        command = step.command
        if command and len(command) > _LONGEST_COMMAND:
            # Between words, since half a secret could no longer be recognised and hidden.
            command = f"{command[:_LONGEST_COMMAND].rpartition(' ')[0]} …"
        return {"step": step.number, "tool": step.tool, "command": command}

    def told(step: Step) -> Row:
        ids = list(dict.fromkeys(id_ for name in LISTS for id_ in step.ids[name]))
        return (call(step) or {}) | {"ids": ids[:3], "id_count": len(ids)}

    ending, useful = transcript.run.ending, list(firsts.values())
    return {
        "log": transcript.log,
        "format": transcript.format,
        "ending": ending.status,
        "cut_line": transcript.cut_line,
        "selected": transcript.selected,
        "partial": transcript.partial,
        "id_counts": {n: len(transcript.ids(n)) if transcript.recorded(n) else None for n in LISTS},
        "first_command": call(transcript.first_command),
        "first_expected": {name: call(firsts.get(name)) for name in LISTS},
        "trail": [told(s) for s in transcript.steps if s.number <= _MOST_STEPS or s in useful],
        "ignored_steps": [s.number for s in transcript.steps if s.kinds == {"ignore"}],
        "failed_steps": [step.number for step in transcript.steps if step.failed],
        "unsettled": [name for name in LISTS if name in transcript.unsettled],
        "unparsed_steps": [step.number for step in transcript.steps if step.unparsed],
    }
