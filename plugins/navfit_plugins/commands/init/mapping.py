"""Settles a suite's `fields`: from --field, from the files, or by asking."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import click

from navfit_core.kit import Faults, Origin, choices, keys_of, printable
from navfit_plugins.commands.init import guesses as guess
from navfit_plugins.commands.init.columns import Column, Sample
from navfit_plugins.route.model import RoutePacket, RouteTask

WANTED, RETURNED = "expected_artifacts", "selected_artifacts"

_MEANING = {
    "task_id": "the task's id",
    "packet_task_id": "the id of the task that a row answers",
    "task_prompt": "the text that the router is asked",
    WANTED: "the ids that should be found",
    RETURNED: "the ids that were returned",
}
# In someone else's rows, these are more likely the task's than the router's.
_SET_ASIDE = ("title", "summary")


@attrs.define
class Mapper:
    given: Mapping[str, str]
    needs_prompt: bool
    answers: dict[str, str] = attrs.Factory(dict)
    """What the user said at the terminal, so that the next file need not ask again."""
    faults: Faults = attrs.Factory(Faults)

    def keys(self, tasks: Sample | None, packets: Sample | None) -> dict[str, Any]:
        """The keys of a [[suite]] for these files, which may be one and the same."""
        tasks, packets = (None if s is None or s.paired else s for s in (tasks, packets))
        fields: dict[str, str] = {}
        self._ids(fields, tasks, packets)
        self._lists(fields, tasks, packets)
        self.faults.check()
        keys: dict[str, Any] = {}
        if tasks and (labels := [c.name for c in guess.labels(tasks) if c.name != "route_type"]):
            keys["group_by"] = labels[:1]
        sides = [(s, kind) for s, kind in ((tasks, RouteTask), (packets, RoutePacket)) if s]
        for sample, kind in sides:
            self._others(fields, sample, kind, both=tasks is packets)
        if self.needs_prompt and tasks and "task_prompt" not in fields:
            texts = [c for c in guess.id_lists(tasks, [*fields.values()]) if c.is_scalar]
            self._settle(fields, "task_prompt", tasks, texts, sure=False)
        self._check_given(tasks, packets)
        for (sample, _), name in ((side, n) for side in sides for n in (WANTED, RETURNED)):
            column = sample.columns.get(fields.get(name, ""))
            if sample.cells and column and column.separator:
                long = not sample.columns[_id_in(fields, sample)].is_unique
                keys.setdefault("list_separator", "" if long else column.separator)
        own = {*keys_of(RouteTask), *keys_of(RoutePacket), *keys.get("group_by", ())}
        own |= {*RoutePacket.ignored_keys, "rank", "score", "grade"}
        native = all(sample.keys <= own for sample, _ in sides)
        if native and all(name.removeprefix("meta.") == key for name, key in fields.items()):
            fields = {}
        return keys | ({"fields": fields} if (fields := fields | dict(self.given)) else {})

    def _ids(self, fields: dict[str, str], tasks: Sample | None, packets: Sample | None) -> None:
        known: set[str] = set()
        if tasks and (
            column := self._settle(fields, "task_id", tasks, guess.task_ids(tasks, known))
        ):
            known = column.items
        if packets and packets is not tasks:
            shared = fields.get("task_id", self.given.get("task_id", "task_id"))
            if shared not in packets.columns or "packet_task_id" in self.given:
                self._settle(fields, "packet_task_id", packets, guess.task_ids(packets, known))

    def _lists(self, fields: dict[str, str], tasks: Sample | None, packets: Sample | None) -> None:
        sides = {name: s for name, s in ((WANTED, tasks), (RETURNED, packets)) if s}
        taken = [*fields.values(), *(v for n, v in self.given.items() if n not in sides)]
        taken += [c.name for sample in sides.values() for c in guess.prompts(sample)]
        pools = {name: guess.id_lists(sample, taken) for name, sample in sides.items()}
        named = {name: guess.named_for(name, pools[name], set()) for name in sides}
        for name, sample in sides.items():
            rival = RETURNED if name == WANTED else WANTED
            theirs = named.get(rival, [])
            if (key := fields.get(rival, self.given.get(rival))) and rival in sides:
                theirs = [column for column in pools[rival] if column.name == key]
            other = {item for column in theirs for item in column.items}
            # Rows with a grade name their id once, for both sides.
            apart = tasks is packets and not guess.marks(sample, "grade")
            pool = [c for c in pools[name] if not (apart and len(theirs) == 1 and c in theirs)]
            found = guess.named_for(name, pool, other) or guess.by_values(pool, other)
            self._settle(fields, name, sample, found, sure=bool(named[name] or theirs or not apart))

    def _others(self, fields: dict[str, str], sample: Sample, kind: type, *, both: bool) -> None:
        """What a suite can do without is mapped only where there is no doubt."""
        options = {"wall_ms": guess.wall_times(sample)}
        if kind is RouteTask:
            options = {"task_prompt": guess.prompts(sample)}
        if not sample.columns[_id_in(fields, sample)].is_unique:
            names = ["grade"] if kind is RouteTask else ["rank", "score"]
            options |= {name: guess.marks(sample, name) for name in names}
        for name in keys_of(kind):
            if name in sample.keys and name not in (*fields.values(), *self.given.values()):
                aside = name in _SET_ASIDE and both and fields.get(RETURNED) != RETURNED
                if name != "meta" or kind is RouteTask:
                    fields.setdefault(f"meta.{name}" if aside else name, name)
        for name, columns in options.items():
            if len(columns) == 1:
                self._settle(fields, name, sample, columns)

    def _check_given(self, tasks: Sample | None, packets: Sample | None) -> None:
        for name in self.given:
            answers = name in (*keys_of(RoutePacket), "packet_task_id", "rank", "score")
            if name != "task_id" and (sample := packets if answers else tasks):
                self._settle({}, name, sample, [])
        self.faults.check()

    def _settle(
        self,
        fields: dict[str, str],
        name: str,
        sample: Sample,
        candidates: Sequence[Column],
        sure: bool = True,
    ) -> Column | None:
        file = Origin(str(sample.path))
        key = self.given.get(name) or fields.get(name)
        if key and not sample.has(key):
            problem = f"--field {name}: no row has {key!r}; {choices(key, sample.columns)}"
            self.faults.add(file.error(problem))
            return None
        if not key and self.answers.get(name) in sample.columns:
            key = self.answers[name]
        elif not key and len(candidates) == 1 and sure:
            key = candidates[0].name
        elif not key:
            key = self._ask(name, file, list(candidates or sample.columns.values())[:12], sample)
        if key:
            fields[name] = key
        return sample.columns.get(key or "")

    def _ask(self, name: str, file: Origin, columns: list[Column], sample: Sample) -> str | None:
        question = f"which key holds {_MEANING[name]}"
        if not columns or not sys.stdin.isatty():
            listing = "; ".join(map(str, columns)) or "none"
            flag = shlex.quote(f"{name}={columns[0].name if len(columns) == 1 else 'KEY'}")
            problem = f"cannot tell {question}; say so with --field {flag}. Candidates: {listing}"
            if name == RETURNED:
                problem += ". If it has tasks only, name the results' file too, or add --router"
            self.faults.add(file.error(problem))
            return None
        click.echo(printable(f"In {file}, {question}?"), err=True)
        numbered = {str(number): column for number, column in enumerate(columns, 1)}
        for number, column in numbered.items():
            click.echo(printable(f"  {number}. {column}"), err=True)
        allowed = sample.columns | numbered
        reply = click.prompt(name, type=click.Choice([*allowed]), show_choices=False, err=True)
        self.answers[name] = allowed[reply].name
        return self.answers[name]


def _id_in(fields: Mapping[str, str], sample: Sample) -> str:
    names = (fields.get("packet_task_id"), fields.get("task_id"), "task_id", *sample.columns)
    return next(name for name in names if name in sample.columns and name)
