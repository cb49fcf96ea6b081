"""Whatever a program passes, it gets a result that can be saved, or an error that names a place."""

import datetime
import decimal
import fractions
import io
import random
import re
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

from navfit import InputError, compare, evaluate

PLACE = r"row \d|task '|^(tasks|packets|rows|path): |no id in common|no row of"


class Raises:
    @property
    def id(self):
        raise RuntimeError("closed")

    task_id = selected_artifacts = id


class Lazy:
    """As a proxy or a mock, it has every attribute."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Lazy()


def cyclic(kind):
    value = kind()
    value.append(value) if kind is list else value.update(id=value)
    return value


def odd_values():
    return [
        *(None, True, 0, -1, 2.5, 10**400, 1j, float("nan"), float("inf"), ...),
        *("", " ", "a", "\ud800", "\0", b"a", bytearray(b"a"), "x" * 5000),
        *([], (), {}, set(), [[]], [{}], [None], {None: None}, {(1, 2): 3}, {1.5: "a"}, [1, "a"]),
        *({"a", 1}, {("a", 1)}, frozenset([None]), range(2), iter(["a"]), {"a": 1}.items()),
        *(("a", "b", "c"), ("a", None), [("a", "high")], [("a", float("nan"))], [{"id": []}]),
        *(object(), int, len, io.StringIO("a"), Raises(), Lazy(), cyclic(list), cyclic(dict)),
        *(SimpleNamespace(), SimpleNamespace(id=object()), namedtuple("Pair", "a b")(1, 2)),
        *(decimal.Decimal("1.5"), fractions.Fraction(1, 3), datetime.date(2020, 1, 1)),
        *(
            np.array(1),
            np.zeros((2, 2)),
            np.array([b"a"]),
            np.datetime64("2020"),
            np.float32("nan"),
        ),
    ]


def calls():
    """Sound keywords for `evaluate`, one set for each form of input."""
    hits = [{"id": "a", "score": 2}, {"id": "b", "score": 1}]
    task = {"task_id": "q", "task_prompt": "why", "expected_artifacts": ["a"], "meta": {"k": "v"}}
    packet = {"task_id": "q", "selected_artifacts": ["a"], "wall_ms": 3, "meta": {"cost": 1}}
    fields = {"task_prompt": "q", "expected_artifacts": "gold", "selected_artifacts": "hits.id"}
    gate = {"min": {"RR": 0.5}, "slice": [{"where": {"k": "v"}, "min": {"RR": 0.5}}]}
    options = {"metrics": ["RR", "meta.cost"], "gate": gate, "group_by": ["k"], "name": "n"}
    options |= {"jobs": 1, "plugins": [], "baseline": False, "family": "route", "top_k": 3}
    return [
        {"tasks": {"q": ["a"], "r": ["b"]}, "packets": {"q": ["a"], "r": [("b", 1.0)]}},
        {"tasks": {"q": {"a": 1}, "r": {"b": 2}}, "packets": {"q": {"a": 0.5}, "r": {"b": 0.2}}},
        {"tasks": {"q": ["a"]}, "packets": {"q": hits}},
        {"tasks": [task], "packets": [packet]},
        {"tasks": [(task, packet)]},
        {"tasks": [{"q": "why", "gold": ["a"], "hits": hits}], "fields": fields},
        {"tasks": [task], "packets": [packet], **options},
        {"tasks": [task], "replies": {"why": hits}, "router": {"timeout_ms": 60_000}},
    ]


def places(value, path=()):
    if isinstance(value, dict | list | tuple):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(each, (*path, key))


def replaced(value, path, odd, as_key):
    if not path:
        return odd
    step, *rest = path
    if isinstance(value, dict):
        if as_key and not rest:
            return {odd if key == step else key: each for key, each in value.items()}
        return value | {step: replaced(value[step], rest, odd, as_key)}
    return type(value)(
        [*value[:step], replaced(value[step], rest, odd, as_key), *value[step + 1 :]]
    )


def is_hashable(value):
    return type(value).__hash__ is not None


def evaluated(keywords):
    if "replies" in keywords:
        replies = keywords.pop("replies")
        keywords["packets"] = lambda prompt: replies["why"]
    return evaluate(**keywords)


def fault_of(keywords, path):
    """None where navfit did as it should."""
    try:
        result = evaluated(keywords)
    except InputError as error:
        if path[0] not in ("tasks", "packets") or len(path) == 1:
            return None if str(error).strip() else "an empty message"
        is_placed = re.search(PLACE, str(error))
        return None if is_placed else f"no place in: {error}"
    result.report.to_dict(), str(result), repr(result), result._repr_html_()
    result.save("result.json")
    return None


def faults_of(form, count):
    rng, sound = random.Random(form), calls()[form]
    for _ in range(count):
        path, number = rng.choice(list(places(sound))), rng.randrange(len(odd_values()))
        odd = odd_values()[number]
        as_key = len(path) > 1 and is_hashable(odd) and rng.random() < 0.2
        try:
            fault = fault_of(replaced(calls()[form], path, odd, as_key), path)
        except Exception as error:
            fault = error
        if fault:
            yield path, f"odd value {number}{' as the key' * as_key}", fault


@pytest.mark.parametrize("form", range(len(calls())))
def test_an_odd_value_anywhere_gives_a_result_or_an_input_error(form, write):
    assert evaluated(calls()[form]).passed
    assert list(faults_of(form, 25)) == []


def test_so_does_one_given_to_a_result_or_to_compare(write):
    result = evaluate({"q": ["a"]}, {"q": ["a"]})
    for call in (
        lambda odd: result.explain([odd] if odd is None else odd),
        result.save,
        compare,
        lambda odd: compare({"a": result, "b": odd}),
        lambda odd: compare({"a": result, "b": result}, by=[odd] if odd is None else odd),
        lambda odd: compare({"a": result, "b": result}, blocks=[odd] if odd is None else odd),
    ):
        for odd in odd_values():
            with pytest.raises(InputError):
                call(odd)
