"""Rows in memory are read as a file's are."""

import dataclasses
import pickle
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from navfit_core import InputError
from navfit_core.kit import Part, Rows
from navfit_plugins.inputs import rows as load
from navfit_plugins.route.model import Graded, RoutePacket, RouteTask


def trials(source):
    """Each part as another process gets it."""
    batches = [
        pickle.loads(pickle.dumps(item)).read(source) if isinstance(item, Part) else item
        for item in load(source)
    ]
    return [trial for batch in batches for trial in batch.trials]


def lists(source):
    return [
        (t.task.task_id, t.task.expected_artifacts, t.packet and t.packet.selected_artifacts)
        for t in trials(source)
    ]


class Flat(NamedTuple):
    task_id: int
    expected_artifacts: list
    selected_artifacts: list


@pytest.mark.parametrize(
    "row",
    [
        {"task_id": 7, "expected_artifacts": ("a",), "selected_artifacts": np.array(["b", "a"])},
        {"task": RouteTask("7", ("a",)), "packet": {"selected_artifacts": [Path("b"), "a"]}},
        (RouteTask("7", Graded.of({"a": 2, "z": 0})), RoutePacket(("b", "a"))),
        Flat(np.int64(7), ["a"], ["b", "a"]),
        SimpleNamespace(task_id="7", expected_artifacts="a", selected_artifacts={"a": 1, "b": 2}),
    ],
)
def test_a_row_of_both_sides(source, row):
    assert lists(source(rows=Rows([row]))) == [("7", ("a",), ("b", "a"))]


def test_a_mapping_goes_through_attributes_and_keys_of_objects_that_do_not_pickle(source):
    @dataclasses.dataclass
    class Document:
        metadata: dict
        score: float

    class Result:
        def __init__(self, number):
            self.number, self._secret = number, lambda: None
            self.documents = (Document({"source": "b"}, 0.9), Document({"source": "a"}, 0.2))

        @property
        def gold(self):
            return ["a"]

    fields = {"task_id": "number", "expected_artifacts": "gold", "score": "documents.score"}
    fields["selected_artifacts"] = "documents.metadata.source"
    made = source(rows=Rows([Result(n) for n in range(3500)]), fields=fields)
    assert isinstance(next(load(made)), Part)
    assert lists(made) == [(str(n), ("a",), ("b", "a")) for n in range(3500)]


def test_sides_by_id_and_beside_a_file(write, source):
    gold, run = Rows({1: {"a": 1, "z": 0}, 2: ["c"]}), Rows({"1": {"a": 0.1, "b": 0.9}})
    wanted = [("1", ("a",), ("b", "a")), ("2", ("c",), None)]
    assert lists(source(task_rows=gold, packet_rows=run)) == wanted
    file = write("t.csv", "task_id,expected_artifacts\n1,a\n2,c\n")
    assert lists(source(tasks=(file,), packet_rows=run)) == wanted


def test_the_callers_rows_are_left_as_they_were(source, rows):
    before = pickle.dumps(rows)
    assert len(trials(source(rows=Rows(rows)))) == 3 and pickle.dumps(rows) == before


def test_a_problem_names_the_rows_and_its_row(source, rows):
    rows[1]["wall_ms"] = float("nan")
    rows[2]["meta"] = rows[2]
    with pytest.raises(InputError) as raised:
        trials(source(rows=Rows(rows, "results")))
    assert "results, row 2: wall_ms: expected a finite number" in str(raised.value)
    assert "results, row 3: is nested more than 200 levels" in str(raised.value)
