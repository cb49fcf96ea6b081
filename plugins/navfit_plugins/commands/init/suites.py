"""The suites that some files and routers make, and their TOML."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import click
import tomlkit
from tomlkit.items import Table

from navfit_core import InputError
from navfit_core.kit import Origin, Source, listed, printable
from navfit_plugins.commands.init import guesses as guess
from navfit_plugins.commands.init.columns import Sample, sample_of
from navfit_plugins.commands.init.inputs import Input, inputs_of, names_of, together
from navfit_plugins.commands.init.logs import arms
from navfit_plugins.commands.init.mapping import Mapper
from navfit_plugins.commands.init.questions import RETURNED, WANTED
from navfit_plugins.inputs.mapping.fields import FieldMap
from navfit_plugins.route.plugin import navfit_families
from navfit_plugins.route.trec.kinds import is_nested, side_of

Suite = dict[str, Any]
Routers = Mapping[str, list[str]]

_METRICS = {"metrics": ["R@5", "R@10", "RR"]}


def suites_of(
    names: Sequence[str], given: Mapping[str, str], routers: Routers, list_separator: str | None
) -> list[Suite]:
    family = next(iter(navfit_families()))
    source = Source(family=family, settings=family.settings(), origin=Origin(""))
    FieldMap.of(attrs.evolve(source, fields=given), "both")  # refuses an unknown name
    inputs = inputs_of(names, source)
    asked = any("{task_prompt}" in word for argv in routers.values() for word in argv)
    mapper = Mapper(given, needs_prompt=asked, list_separator=list_separator)
    suites: list[Suite] = []
    if cases := [each for each in inputs if each.kind == "cases"]:
        suites.append({"name": "cases", "path": together([each.pattern for each in cases])})
    if others := [each for each in inputs if each.kind != "cases"]:
        suites += _suites(others, routers, mapper, source)
    elif routers:
        raise InputError("case files hold their own packets; --router needs a file of tasks")
    for number, suite in enumerate(suites):
        while any(suite["name"] == earlier["name"] for earlier in suites[:number]):
            suite["name"] += f"-{number + 1}"
    return suites


def _suites(
    inputs: list[Input], routers: Routers, mapper: Mapper, source: Source
) -> Iterator[Suite]:
    qrels = [each for each in inputs if each.kind == "qrels"]
    if len(qrels) > 1:
        raise InputError(f"{listed([q.pattern for q in qrels])} are all judgements; name one")
    rows = [] if qrels else [each for each in inputs if each.kind == "rows"]
    # These may be far too large to sample, and need no mapping.
    nested = [each for each in rows if is_nested(each.path, source)]
    samples = {each: sample_of(each.path, source, "both") for each in rows if each not in nested}
    if (
        [*samples] == inputs
        and not routers
        and (len(rows) == 1 or all(map(_is_whole, samples.values())))
    ):
        for name, (each, sample) in zip(_names(rows), samples.items(), strict=True):
            yield {"name": name, "path": each.pattern, **_METRICS, **mapper.keys(sample, sample)}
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
    gold, tasks = firsts[0], samples.get(firsts[0])
    if len(inputs) == 1 and not routers:
        raise InputError(f"{gold.pattern}: holds judgements; name a run too, or add --router")
    if not qrels and firsts[1:] and leaning(gold) == leaning(firsts[1]) <= 0:
        click.echo(
            printable(f"Taking {gold.pattern} as what is expected, since it is named first.")
        )

    def suite(name: str, results: Suite, packets: Sample | None, is_run: bool = False) -> Suite:
        keys = mapper.keys(tasks, packets)
        head = {"name": name, "tasks": gold.pattern, **results}
        if tasks is None:
            return head | keys
        if is_run or _is_judgements(tasks, keys):
            return head | {"loader": "trec"} | keys
        return head | _METRICS | keys

    answers = [each for each in inputs if each is not gold and each.kind != "log"]
    for name, each in zip(_names(answers), answers, strict=True):
        results = {"packets": each.pattern}
        if each.kind == "run" or is_nested(each.path, source):
            yield suite(name, results, None, is_run=each.kind == "run")
        else:
            yield suite(name, results, sample_of(each.path, source, "packets"))
    if logs := [each for each in inputs if each.kind == "log"]:
        keys = mapper.keys(tasks, None)
        for name, arm in arms(logs, _task_ids(tasks, keys)):
            yield {"name": name, "loader": "transcripts", "tasks": gold.pattern, **arm, **keys}
    for name, argv in routers.items():
        yield suite(name, {"router": {"use": "command", "argv": argv}}, None)


def _is_judgements(tasks: Sample, keys: Suite) -> bool:
    """A row for each judged document, under names that are not navfit's."""
    fields = keys.get("fields", {})
    documents = tasks.columns.get(fields.get(WANTED))
    return bool("grade" in fields and documents and documents.is_scalar)


def _names_it(field: str, sample: Sample) -> bool:
    return sample.paired or bool(guess.named_for(field, guess.id_lists(sample, []), set()))


def _leaning(sample: Sample, given: Mapping[str, str]) -> int:
    """How strongly a file looks like the tasks, and not the results."""
    if (key := given.get(WANTED)) and sample.has(key):
        return 3
    if sample.is_keyed and sample.keys == {"task_id", WANTED}:
        return 0  # it is read as whichever side is asked for
    if _names_it(WANTED, sample):
        return 2
    if guess.marks(sample, "grade"):
        return 1
    scores = [item for column in guess.marks(sample, "score") for item in column.items]
    ranked = guess.marks(sample, "rank") or not all(map(str.isdigit, scores))
    return -1 if ranked or _names_it(RETURNED, sample) else 0


def _task_ids(tasks: Sample | None, keys: Suite) -> set[str]:
    name = "task.task_id" if tasks and tasks.paired else keys.get("fields", {}).get("task_id")
    column = tasks.columns.get(name or "task_id") if tasks else None
    return set(map(str, column.values)) if column else set()


def _is_whole(sample: Sample) -> bool:
    return _names_it(WANTED, sample) and _names_it(RETURNED, sample)


def _names(inputs: Sequence[Input]) -> list[str]:
    stems = [each.path.name.partition(".")[0] or "main" for each in inputs]
    return names_of([each.pattern for each in inputs], stems)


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
