"""The suites that some files and routers make, and their TOML."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import attrs
import click
import tomlkit
from tomlkit.items import Table

from navfit_core import InputError
from navfit_core.kit import Origin, Source, listed, printable
from navfit_plugins.commands.init import guesses as guess
from navfit_plugins.commands.init.columns import Sample
from navfit_plugins.commands.init.documents import Finder
from navfit_plugins.commands.init.inputs import Input, inputs_of, names_of, together
from navfit_plugins.commands.init.joins import with_joined_ids
from navfit_plugins.commands.init.logs import arms
from navfit_plugins.commands.init.mapping import Mapper
from navfit_plugins.commands.init.questions import RETURNED, WANTED, ask_place
from navfit_plugins.inputs import check_fields, peek
from navfit_plugins.route import is_nested, navfit_families, side_of

Suite = dict[str, Any]
Routers = Mapping[str, list[str]]

_METRICS = {"metrics": ["R@5", "R@10", "RR"]}


def suites_of(
    names: Sequence[str],
    given: Mapping[str, str],
    routers: Routers,
    list_separator: str | None,
    sheets: Sequence[str],
    rows_at: Sequence[str],
) -> list[Suite]:
    family = next(iter(navfit_families()))
    source = Source(family=family, settings=family.settings(), origin=Origin(""))
    check_fields(attrs.evolve(source, fields=given))
    inputs = inputs_of(names, sheets, source)
    finder = Finder(source, rows_at)
    inputs = inputs if sheets else _without_notes(inputs, finder)
    asked = any("{task_prompt}" in word for argv in routers.values() for word in argv)
    mapper = Mapper(given, needs_prompt=asked, list_separator=list_separator)
    suites: list[Suite] = []
    if cases := [each for each in inputs if each.kind == "cases"]:
        suites.append({"name": "cases", "path": together([each.pattern for each in cases])})
    if others := [each for each in inputs if each.kind != "cases"]:
        suites += _suites(others, routers, mapper, finder)
    elif routers:
        raise InputError("case files hold their own packets; --router needs a file of tasks")
    used = {suite.get(key) for suite in suites for key in ("rows_at", "packet_rows_at")}
    if unused := [name for name in rows_at if name not in used]:
        raise InputError(f"--rows-at: no document has rows at {unused[0]!r}")
    for number, suite in enumerate(suites):
        while any(suite["name"] == earlier["name"] for earlier in suites[:number]):
            suite["name"] += f"-{number + 1}"
    return suites


def _without_notes(inputs: list[Input], finder: Finder) -> list[Input]:
    """Less the sheets that name neither side, where their workbook has one that does."""
    useful = []
    for each in (each for each in inputs if each.sheet is not None):
        with suppress(InputError):  # a sheet of notes need not be a table
            (sample,) = finder.samples(each.path, each.sheet, "both")
            useful += [each] if _leaning(sample, {}) else []
    books = {each.path for each in useful}
    notes = [each for each in inputs if each.path in books and each not in useful]
    for each in notes:
        click.echo(printable(f"Leaving out the sheet {each.sheet!r}; --sheet names those to read."))
    return [each for each in inputs if each not in notes]


def _suites(
    inputs: list[Input], routers: Routers, mapper: Mapper, finder: Finder
) -> Iterator[Suite]:
    source = finder.source
    qrels = [each for each in inputs if each.kind == "qrels"]
    if len(qrels) > 1:
        raise InputError(f"{listed([q.pattern for q in qrels])} are all judgements; name one")
    rows = [] if qrels else [each for each in inputs if each.kind == "rows"]
    # These may be far too large to sample, and need no mapping.
    nested = [each for each in rows if is_nested(each.path, source)]
    found = {e: finder.samples(e.path, e.sheet, "both") for e in rows if e not in nested}
    samples = {each: likeliest[0] for each, likeliest in found.items()}
    if (
        [*samples] == inputs
        and not routers
        and (len(rows) == 1 or all(map(_is_whole, samples.values())))
    ):
        for name, each in zip(_names(rows), rows, strict=True):
            sample = ask_place(found[each])
            keys = mapper.keys(*with_joined_ids(sample, sample, set()))
            yield {"name": name, "path": each.pattern, **_section(sample), **_METRICS, **keys}
        return

    def leaning(each: Input) -> int:
        if each in nested:
            return -1 if side_of(each.path, source) == "run" else 0
        return _leaning(samples[each], mapper.given)

    firsts = [*qrels, *sorted(rows, key=leaning, reverse=True)]
    if not firsts or (firsts[0] in nested and leaning(firsts[0]) < 0):
        raise InputError(
            f"{inputs[0].pattern}: says what was returned, and not what was expected; name the "
            "tasks or the qrels too. BEIR's qrels have the header query-id, corpus-id, score"
        )
    gold = firsts[0]
    tasks = ask_place(found[gold]) if gold in found else None
    judged = _words_of(gold, source) if tasks is None else set()
    known = judged.union(*(c.entries for c in guess.task_ids(tasks, set()))) if tasks else judged
    if len(inputs) == 1 and not routers:
        raise InputError(f"{gold.pattern}: holds judgements; name a run too, or add --router")
    if not qrels and firsts[1:] and leaning(gold) == leaning(firsts[1]) <= 0:
        click.echo(
            printable(
                f"Taking {gold.sheet or gold.pattern} as what is expected, since it is named first."
            )
        )

    def suite(name: str, results: Suite, packets: Sample | None, is_run: bool = False) -> Suite:
        sides = with_joined_ids(tasks, packets, judged)
        keys = mapper.keys(*sides)
        head = {"name": name, "tasks": gold.pattern, **_section(tasks), **results}
        head |= _section(packets, "packet_")
        if tasks is None:
            return head | keys
        if is_run or _is_judgements(sides[0] or tasks, keys):
            return head | {"loader": "trec"} | keys
        return head | _METRICS | keys

    answers = [each for each in inputs if each is not gold and each.kind != "log"]
    for name, each in zip(_names(answers), answers, strict=True):
        results = {"packets": each.pattern}
        if each.kind == "run" or is_nested(each.path, source):
            yield suite(name, results, None, is_run=each.kind == "run")
        else:
            yield suite(
                name, results, ask_place(finder.samples(each.path, each.sheet, "packets", known))
            )
    if logs := [each for each in inputs if each.kind == "log"]:
        keys = _section(tasks) | mapper.keys(tasks, None)
        for name, arm in arms(logs, _task_ids(tasks, keys)):
            yield {"name": name, "loader": "transcripts", "tasks": gold.pattern, **arm, **keys}
    for name, argv in routers.items():
        yield suite(name, {"router": {"use": "command", "argv": argv}}, None)


def _section(sample: Sample | None, prefix: str = "") -> Suite:
    keys = attrs.asdict(sample.section) if sample else {}
    return {prefix + key: value for key, value in keys.items() if value is not None}


def _words_of(qrels: Input, source: Source) -> set[str]:
    """Among which are the ids of the first queries and their documents."""
    files = qrels.path.glob("qrels/test.tsv*") if qrels.path.is_dir() else [qrels.path]
    return {word for file in files for word in re.findall(r'[^\s",{}]+', peek(file, source))}


def _is_judgements(tasks: Sample, keys: Suite) -> bool:
    """A row for each judged document, under names that are not navfit's."""
    fields = keys.get("fields", {})
    documents = tasks.columns.get(fields.get(WANTED))
    return bool("grade" in fields and documents and documents.is_scalar)


def _leaning(sample: Sample, given: Mapping[str, str]) -> int:
    """How strongly a file looks like the tasks, and not the results."""
    if (key := given.get(WANTED)) and sample.has(key):
        return 3
    if sample.is_keyed and sample.keys == {"task_id", WANTED}:
        # It is read as whichever side is asked for, but only scores have fractions.
        tables = (value for value in sample.columns[WANTED].values if isinstance(value, dict))
        return -1 if any(type(n) is float and n % 1 for t in tables for n in t.values()) else 0
    if guess.has_named(WANTED, sample):
        return 2
    if guess.marks(sample, "grade"):
        return 1
    scores = [item for column in guess.marks(sample, "score") for item in column.items]
    ranked = guess.marks(sample, "rank") or not all(map(str.isdigit, scores))
    return -1 if ranked or guess.has_named(RETURNED, sample) else 0


def _task_ids(tasks: Sample | None, keys: Suite) -> set[str]:
    name = "task.task_id" if tasks and tasks.paired else keys.get("fields", {}).get("task_id")
    column = tasks.columns.get(name or "task_id") if tasks else None
    return set(map(str, column.values)) if column else set()


def _is_whole(sample: Sample) -> bool:
    return guess.has_named(WANTED, sample) and guess.has_named(RETURNED, sample)


def _names(inputs: Sequence[Input]) -> list[str]:
    stems = [each.path.name.partition(".")[0] or "main" for each in inputs]
    stems = ["-".join((e.sheet or "").split()) or s for e, s in zip(inputs, stems, strict=True)]
    return names_of([f"{each.pattern} {each.sheet or ''}" for each in inputs], stems)


def toml_of(suites: Sequence[Suite]) -> str:
    tables = tomlkit.aot()
    for suite in suites:
        table = tomlkit.table()
        for key, value in suite.items():
            if key == "router":
                table[key] = tomlkit.inline_table()
                table[key].update(value)
            elif key != "fields":
                table[key] = value
        if "fields" in suite:
            table["fields"] = _fields(suite["fields"])
        tables.append(table)
    return tomlkit.dumps({"suite": tables})


def _fields(fields: Mapping[str, str]) -> Table:
    table = tomlkit.table()
    for name, key in fields.items():
        table.append(tomlkit.key(name.split(".", 1)) if "." in name else name, key)
    return table
