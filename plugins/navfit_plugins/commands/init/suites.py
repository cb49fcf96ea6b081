"""The suites that some files and routers make, and their TOML."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import tomli_w

from navfit_core import InputError
from navfit_core.kit import Origin, Source, listed
from navfit_plugins.commands.init import guesses as guess
from navfit_plugins.commands.init.columns import Column, Sample, sample_of
from navfit_plugins.commands.init.inputs import Input, inputs_of, names_of, together
from navfit_plugins.commands.init.logs import arms
from navfit_plugins.commands.init.mapping import RETURNED, WANTED, Mapper
from navfit_plugins.inputs import format_of
from navfit_plugins.inputs.mapping.fields import FieldMap
from navfit_plugins.route.plugin import navfit_families

Suite = dict[str, Any]
Routers = Mapping[str, list[str]]

_METRICS = {"metrics": ["R@5", "R@10", "RR"]}


def suites_of(names: Sequence[str], given: Mapping[str, str], routers: Routers) -> list[Suite]:
    family = next(iter(navfit_families()))
    source = Source(family=family, settings=family.settings(), origin=Origin(""))
    FieldMap.of(attrs.evolve(source, fields=given), "both")  # refuses an unknown name
    inputs = inputs_of(names, source)
    asked = any("{task_prompt}" in word for argv in routers.values() for word in argv)
    mapper = Mapper(given, needs_prompt=asked)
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
    samples = {each: sample_of(each.path, source, "both") for each in rows}
    if rows == inputs and not routers and (len(rows) == 1 or all(map(_is_whole, samples.values()))):
        for name, (each, sample) in zip(_names(rows), samples.items(), strict=True):
            yield {"name": name, "path": each.pattern, **_METRICS, **mapper.keys(sample, sample)}
        return
    firsts = [
        *qrels,
        *sorted(rows, key=lambda each: -_leaning(samples[each], mapper.given, source)),
    ]
    if not firsts:
        raise InputError(
            f"{inputs[0].pattern}: says what was returned, and not what was expected; "
            "name the tasks or the qrels too"
        )
    head, tasks = {"tasks": firsts[0].pattern}, samples.get(firsts[0])
    if len(inputs) == 1 and not routers:
        raise InputError(f"{inputs[0].pattern}: holds judgements; name a run too, or add --router")
    metrics = {} if qrels else _METRICS
    answers = [each for each in inputs if each is not firsts[0] and each.kind != "log"]
    for name, each in zip(_names(answers), answers, strict=True):
        is_run = each.kind == "run" or (qrels and _is_score_table(each, source))
        if is_run and not qrels:
            raise InputError(
                f"{each.pattern}: is a TREC run, which needs qrels; name them too. BEIR's qrels "
                "have the header query-id, corpus-id, score"
            )
        keys = mapper.keys(tasks, None if is_run else sample_of(each.path, source, "packets"))
        yield {"name": name, **head, "packets": each.pattern, **metrics, **keys}
    if logs := [each for each in inputs if each.kind == "log"]:
        keys = mapper.keys(tasks, None)
        for name, arm in arms(logs, _task_ids(tasks, keys)):
            yield {"name": name, "loader": "transcripts", **head, **arm, **keys}
    for name, argv in routers.items():
        router = {"use": "command", "argv": argv}
        yield {"name": name, **head, "router": router, **metrics, **mapper.keys(tasks, None)}


def _table_by_id(path: Path, source: Source) -> Column | None:
    return sample_of(path, source, "packets").columns.get(RETURNED)


def _is_score_table(run: Input, source: Source) -> bool:
    table = _table_by_id(run.path, source) if format_of(run.path, source) == "json" else None
    return table is not None and table.is_graded


def _names_it(field: str, sample: Sample) -> bool:
    return sample.paired or bool(guess.named_for(field, guess.id_lists(sample, []), set()))


def _leaning(sample: Sample, given: Mapping[str, str], source: Source) -> int:
    """How strongly a file looks like the tasks, and not the results."""
    if (key := given.get(WANTED)) and sample.has(key):
        return 3
    if sample.keys == {"task_id", WANTED} and (table := _table_by_id(sample.path, source)):
        # It is read as whichever side is asked for. Only a score's fraction tells them apart.
        numbers = (n for row in table.values for n in row.values()) if table.is_graded else ()
        return -1 if any(number % 1 for number in numbers) else 0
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
    blocks = []
    for suite in suites:
        keys = {key: value for key, value in suite.items() if key != "fields"}
        blocks.append("\n".join(["[[suite]]", *_pairs(keys)]))
        if "fields" in suite:
            blocks.append("\n".join(["[suite.fields]", *_pairs(suite["fields"])]))
    return "\n\n".join(blocks) + "\n"


def _pairs(table: Mapping[str, Any]) -> list[str]:
    """tomli-w would give each item of a list a line of its own."""
    bare = re.compile(r"(meta\.)?[\w-]+", re.ASCII).fullmatch
    return [f"{key if bare(key) else _value(key)} = {_value(v)}" for key, v in table.items()]


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return tomli_w.dumps({"k": value}).removeprefix("k = ").rstrip("\n")
