"""From a live suite to its capture file, and to the plan that scores that file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import attrs
import msgspec

from navfit_core.base.files import absolute, json_digest
from navfit_core.base.text import counted
from navfit_core.live.journal import Entry, Key, open_journal, read_capture
from navfit_core.live.router import LiveRouter, router_of
from navfit_core.model.source import Part, Source
from navfit_core.model.trial import Batch, Notes
from navfit_core.plugins.plan import Plan

Progress = Callable[[str, float], None]

_MOST_WARNINGS = 10


@attrs.frozen
class Capture:
    path: Path
    router: LiveRouter
    entries: list[Entry]
    resumed_count: int = 0

    @property
    def startup_ms(self) -> float | None:
        """The slowest start, where the router was started more than once."""
        starts = [entry.stamp.startup_ms for entry in self.entries]
        return max((ms for ms in starts if ms is not None), default=None)

    @property
    def warnings(self) -> list[str]:
        said = dict.fromkeys(text for entry in self.entries for text in entry.stamp.warnings)
        resumed = f"resumed an interrupted capture, keeping {counted(self.resumed_count, 'packet')}"
        return [resumed] * bool(self.resumed_count) + list(said)[:_MOST_WARNINGS]


def captured(plan: Plan, *, progress: Progress, reuse: bool) -> Plan:
    """Live and offline results are the same because both come from the file."""
    result = capture(plan, progress=progress, reuse=reuse)
    about = {"use": result.router.bound.record.name, "startup_ms": result.startup_ms}
    notes = Notes(result.warnings, details={"router": about | attrs.asdict(result.router.common)})

    def load(source: Source) -> Iterator[Batch | Part]:
        items = iter(plan.loader.call(source))
        if (item := next(items, None)) is not None:
            first = item.read(source) if isinstance(item, Part) else item
            first.notes.merge(notes)
            yield first
        yield from items

    source = attrs.evolve(plan.source, packets=(result.path,))
    return attrs.evolve(plan, source=source, loader=attrs.evolve(plan.loader, call=load))


def capture(plan: Plan, *, progress: Progress, reuse: bool = False, fresh: bool = False) -> Capture:
    """`reuse` accepts a finished capture of the same calls. `fresh` drops an unfinished one."""
    router, path = router_of(plan), capture_path(plan)
    requests = _requests(plan, router)
    calls = {
        Key(task_id, repeat, json_digest(request)[:16], router.digest): request
        for task_id, request in requests.items()
        for repeat in range(1, router.repeats + 1)
    }
    finished = read_capture(path)
    if reuse and sorted(entry.key for entry in finished) == sorted(calls):
        return Capture(path, router, finished)
    from navfit_core.live.concurrency import ask_all

    with open_journal(path, fresh=fresh) as journal:

        def record(entry: Entry) -> None:
            journal.add(entry)
            progress(plan.name, 1 / len(calls))

        # A task's repeats are a whole round apart, where a cache is least likely to flatter them.
        unasked = sorted((k for k in calls if k not in journal.entries), key=lambda k: k.repeat)
        resumed_count = len(calls) - len(unasked)
        progress(plan.name, resumed_count / len(calls))
        if unasked:
            ask_all(router, plan.source, [(key, calls[key]) for key in unasked], record)
        journal.finish(calls, path)
    return Capture(path, router, [journal.entries[key] for key in calls], resumed_count)


def capture_path(plan: Plan) -> Path:
    written = plan.suite.keys.packets
    if len(written) > 1 or any(n in ("", "-") or "*" in n or "\0" in n for n in written):
        raise plan.suite.origin.error("beside `router`, name one file to record to", "packets")
    default = f"navfit-out/{quote(plan.name, safe=' +@')}.packets.jsonl"
    return absolute(plan.folder, written[0] if written else default)


def _requests(plan: Plan, router: LiveRouter) -> dict[str, dict[str, Any]]:
    """All tasks are read first, so that a bad one costs no call."""
    tasks = [trial.task for item in plan.load() for trial in plan.read(item).trials]
    if not tasks:
        raise plan.suite.origin.error(f"suite {plan.name!r} has no task", "tasks")
    with plan.rubric.plugin.blamed(f"family {plan.source.family.name!r}"):
        requests = {task.task_id: router.live.request(task) for task in tasks}
        # A task's own data may hold paths, and dates from TOML or YAML.
        plain: dict[str, dict[str, Any]] = msgspec.json.decode(
            msgspec.json.encode(requests, enc_hook=str)
        )
    return plain
