"""Settles a suite's `fields`: from --field, from the files, or by asking."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from navfit_core import InputError
from navfit_core.kit import Origin, Problems, choices, keys_of, listed
from navfit_plugins.commands.init import guesses as guess
from navfit_plugins.commands.init import needs
from navfit_plugins.commands.init.columns import Column, Sample
from navfit_plugins.commands.init.questions import RETURNED, WANTED, ask, ask_separator
from navfit_plugins.route import RoutePacket, RouteTask

Fields = dict[str, str]

# In someone else's rows, these are more likely the task's than the router's.
_SET_ASIDE = ("title", "summary")


@attrs.define
class Mapper:
    given: Mapping[str, str]
    """From --field. An empty value says that no key holds the field."""
    needs_prompt: bool
    list_separator: str | None = None
    answers: dict[str, str] = attrs.Factory(dict)
    """What the user said at the terminal, so that the next file need not ask again."""
    problems: Problems = attrs.Factory(Problems)

    def keys(self, tasks: Sample | None, packets: Sample | None) -> dict[str, Any]:
        """The keys of a [[suite]] for these files, which may be one and the same."""
        tasks, packets = (None if s is None or s.paired else s for s in (tasks, packets))
        fields: Fields = {}
        self._ids(fields, tasks, packets)
        self.problems.check()
        held = {name: s for name, s in ((WANTED, tasks), (RETURNED, packets)) if s}
        fields |= needs.other_forms(held, self.given)
        self._lists(fields, tasks, packets)
        self.problems.check()
        keys: dict[str, Any] = {}
        if tasks:
            self._grade(fields, tasks, holds_results=tasks is packets)
            labels = [
                c for c in guess.labels(tasks) if c.name not in ("route_type", *fields.values())
            ]
            if labels := [c for c in labels if not _varies_within_tasks(c, fields, tasks)]:
                keys["group_by"] = [labels[0].name]
        if packets:
            self._order(fields, packets)
            if guess.is_distance(fields.get("score", "")):
                keys["score_order"] = "lowest_first"
        needs.as_passages(fields, held, self.given)
        fields |= needs.scores_of_answers(fields, held)
        keys |= needs.suite_keys(fields, tasks)
        sides = [(s, kind) for s, kind in ((tasks, RouteTask), (packets, RoutePacket)) if s]
        for sample, kind in sides:
            self._others(fields, sample, kind, both=tasks is packets)
        if self.needs_prompt and tasks and "task_prompt" not in fields:
            texts = [c for c in guess.id_lists(tasks, [*fields.values()]) if c.is_scalar]
            self._settle(fields, "task_prompt", tasks, texts, sure=False)
        self._check_given(tasks, packets)
        if tasks and tasks is packets:
            _refuse_one_side(fields, tasks)
        if (separator := self._separator(fields, tasks, packets)) is not None:
            keys["list_separator"] = separator
        own = {*keys_of(RouteTask), *keys_of(RoutePacket), *keys.get("group_by", ())}
        own |= {*RoutePacket.ignored_keys, "rank", "score", "grade"}
        native = all(sample.keys <= own for sample, _ in sides)
        if native and all(name.removeprefix("meta.") == key for name, key in fields.items()):
            fields = {}
        fields |= {name: key for name, key in self.given.items() if key}
        return keys | ({"fields": fields} if fields else {})

    def _ids(self, fields: Fields, tasks: Sample | None, packets: Sample | None) -> None:
        known: set[str] = set()
        if tasks and (
            column := self._settle(fields, "task_id", tasks, guess.task_ids(tasks, known))
        ):
            known = column.entries
        if packets and packets is not tasks:
            shared = fields.get("task_id", self.given.get("task_id", "task_id"))
            if shared not in packets.columns or "packet_task_id" in self.given:
                self._settle(fields, "packet_task_id", packets, guess.task_ids(packets, known))

    def _lists(self, fields: Fields, tasks: Sample | None, packets: Sample | None) -> None:
        sides = {name: s for name, s in ((WANTED, tasks), (RETURNED, packets)) if s}
        sides = {
            name: sample
            for name, sample in sides.items()
            if name in self.given or name in sample.columns or not needs.is_settled(name, fields)
        }
        taken = [*fields.values(), *(v for n, v in self.given.items() if n not in sides)]
        taken += [c.name for sample in sides.values() for c in guess.prompts(sample)]
        pools = {name: guess.id_lists(sample, taken) for name, sample in sides.items()}
        every = [column for pool in pools.values() for column in pool]
        replies = {name: guess.replies(sides[name], pools[name], every) for name in sides}
        pools = {name: [c for c in pools[name] if c not in replies[name]] for name in sides}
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
            found = guess.with_numbered(name, found, pool)
            likely = bool(named[name]) or any(guess.looks_like_ids(c, other) for c in found)
            if name == WANTED and replies[name] and name not in self.given:
                lists = [column for column in pools[name] if guess.looks_like_ids(column, other)]
                if not named[name] and (not likely or (apart and len(lists) < 2)):
                    self.problems.add(_no_gold(sample, replies[name]))
                    return
            sure = likely and bool(named[name] or theirs or not apart)
            self._settle(fields, name, sample, found, sure=sure)

    def _grade(self, fields: Fields, sample: Sample, *, holds_results: bool) -> None:
        wanted = sample.columns.get(fields.get(WANTED, ""))
        if wanted is None or wanted.is_graded:
            return
        columns = [c for c in sample.columns.values() if c.name not in fields.values()]
        returned = sample.columns.get(fields.get(RETURNED, "")) if holds_results else None
        if returned and returned.parent != wanted.parent:
            columns = [c for c in columns if not c.parent or c.parent != returned.parent]
        found, sure = guess.grades(sample, wanted, columns, holds_results=holds_results)
        if wanted.is_scalar and not sure:
            worded = [column for column in found if not column.is_number and not column.is_flag]
            found = [c for c in found if _varies_within_tasks(c, fields, sample)] or (
                [] if holds_results else worded
            )
        if wanted.is_scalar and holds_results and not _is_long(fields, sample):
            # Beside one result, a flag or a rating is as likely the verdict on it.
            sure = sure and returned is wanted
        if found:
            self._settle(fields, "grade", sample, found, sure=sure)

    def _order(self, fields: Fields, sample: Sample) -> None:
        """A list is in rank order, unless its own ranks deny it. Rows may be in any order."""
        returned = sample.columns.get(fields.get(RETURNED, ""))
        if returned and returned.is_list and returned.parent:
            ranks = [c for c in guess.marks(sample, "rank") if c.parent == returned.parent]
            if ranks := [column for column in ranks if not column.lists_rise]:
                self._settle(fields, "rank", sample, ranks)
        if not (returned and returned.is_scalar and _is_long(fields, sample)):
            return
        marks = {name: guess.marks(sample, name) for name in ("rank", "score")}
        for name, columns in marks.items():
            if columns := [c for c in columns if c.name != fields.get("grade") or name == "score"]:
                self._settle(fields, name, sample, columns)
        if not any(marks.values()) and "rank" not in self.given:
            numbers = [c for c in sample.columns.values() if c.is_number and c.has_fractions]
            numbers = [c for c in numbers if c.name not in fields.values()]
            if numbers := [c for c in numbers if _varies_within_tasks(c, fields, sample)]:
                self._settle(fields, "score", sample, numbers, sure=False)

    def _others(self, fields: Fields, sample: Sample, kind: type, *, both: bool) -> None:
        """What a suite can do without is mapped only where there is no doubt."""
        options = {"wall_ms": guess.wall_times(sample)}
        if kind is RouteTask:
            options = {"task_prompt": guess.prompts(sample)}
        for name in keys_of(kind):
            if name in sample.keys and name not in (
                *(n.partition(".")[0] for n in fields if "." in n),
                *fields.values(),
                *self.given.values(),
            ):
                aside = name in _SET_ASIDE and both and fields.get(RETURNED) != RETURNED
                column = sample.columns.get(name)
                if column and _varies_within_tasks(column, fields, sample):
                    continue  # it is about the row's document
                if name != "meta" or kind is RouteTask:
                    fields.setdefault(f"meta.{name}" if aside else name, name)
        for name, columns in options.items():
            if len(columns) == 1:
                self._settle(fields, name, sample, columns)

    def _separator(
        self, fields: Fields, tasks: Sample | None, packets: Sample | None
    ) -> str | None:
        if self.list_separator is not None:
            return self.list_separator
        lists = [
            (sample, sample.columns[fields[name]])
            for sample, name in ((tasks, WANTED), (packets, RETURNED))
            if sample and fields.get(name) in sample.columns
        ]
        whole = {entry for _, column in lists for entry in column.entries}
        in_lists = {entry for _, column in lists if column.is_list for entry in column.entries}
        for sample, column in lists:
            if not sample.cells or (mark := column.separator) is None:
                continue
            cells = {cell for cell in column.entries if mark in cell}
            if _is_long(fields, sample) or cells & in_lists:
                return ""
            parts = {part.strip() for cell in cells for part in cell.split(mark)}
            spaced = any(f"{mark} " in cell for cell in cells)
            wordy = any(re.fullmatch(r"[^\W\d_]+|.* .*", part) for part in parts)
            if spaced and wordy and mark != "|" and not parts & whole:
                self.list_separator = ask_separator(column, mark, sample)
                return self.list_separator
            return mark
        return None

    def _check_given(self, tasks: Sample | None, packets: Sample | None) -> None:
        for name in filter(self.given.get, self.given):
            answers = name.partition(".")[0] in (
                *(keys_of(RoutePacket).keys() - {"meta"}),
                "packet_task_id",
                "rank",
                "score",
            )
            if name != "task_id" and (sample := packets if answers else tasks):
                self._settle({}, name, sample, [])
        self.problems.check()

    def _settle(
        self,
        fields: Fields,
        name: str,
        sample: Sample,
        candidates: Sequence[Column],
        sure: bool = True,
    ) -> Column | None:
        key = self.given.get(name, fields.get(name))
        if key and not sample.has(key):
            problem = f"--field {name}: no row has {key!r}; {choices(key, sample.columns)}"
            self.problems.add(Origin(str(sample.path)).error(problem))
            return None
        if key is None and self.answers.get(name) in ("", *sample.columns):
            key = self.answers[name]
        elif key is None and len(candidates) == 1 and sure:
            key = candidates[0].name
        elif key is None:
            with self.problems.gather():
                shown = list(candidates or sample.columns.values())
                key = self.answers[name] = ask(name, shown, sample)
        if key:
            fields[name] = key
        return sample.columns.get(key or "")


def _id_column(fields: Mapping[str, str], sample: Sample) -> Column:
    names = (fields.get("packet_task_id"), fields.get("task_id"), "task_id", *sample.columns)
    return next(sample.columns[name] for name in names if name in sample.columns and name)


def _is_long(fields: Mapping[str, str], sample: Sample) -> bool:
    return not _id_column(fields, sample).is_unique


def _varies_within_tasks(column: Column, fields: Mapping[str, str], sample: Sample) -> bool:
    ids = _id_column(fields, sample).cells
    pairs = zip(map(str, ids), column.cells, strict=True)
    seen = {(id_, str(cell)) for id_, cell in pairs if cell is not None}
    return len(seen) > len({id_ for id_, _ in seen})


def _no_gold(sample: Sample, replies: Sequence[Column]) -> InputError:
    return Origin(str(sample.path)).error(
        f"has no gold for retrieval: {listed([repr(c.name) for c in replies])} can only judge an "
        "answer, and navfit scores what was retrieved. Add a column of the ids or passages that "
        f"should be found; if one is there, name it with --field {WANTED}=KEY"
    )


def _refuse_one_side(fields: Mapping[str, str], sample: Sample) -> None:
    """One column may serve both sides only with a grade for one and an order for the other."""
    if WANTED not in fields or fields[WANTED] != fields.get(RETURNED):
        return
    file, column = Origin(str(sample.path)), sample.columns.get(fields[WANTED])
    if "grade" not in fields:
        raise file.error("says what was returned, and not what was expected; name the tasks too")
    if column and column.is_scalar and not {"rank", "score"}.intersection(fields):
        raise file.error("holds judgements; name a run too, or add --router")
