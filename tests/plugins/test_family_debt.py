"""A known failure blocks when it grows, and not when it shrinks, in each family."""

import json
import shutil
from itertools import pairwise

import pytest


@pytest.fixture
def blocks(write, navfit):
    """Whether the second state fails against the first as accepted. `save` writes a state."""

    def blocks(config, save, before, after):
        write("navfit.toml", f'[[suite]]\nname = "s"\n{config}')
        save(before)
        assert navfit("run").status == 1
        assert navfit("accept").status == 0
        assert navfit("run").status == 0
        save(after)
        result = navfit("run")
        assert result.status in (0, 1), result.err
        return result.status == 1

    return blocks


def ladder(*states):
    """Each state with the next, which is worse, both ways round."""
    pairs = list(pairwise(states))
    return [*((a, b, True) for a, b in pairs), *((b, a, False) for a, b in pairs)]


def route(text):
    return {"path": [[int(cell[0]), int(cell[1])] for cell in text.split()]}


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [
        *ladder(
            route("00 01 12 03 04"),
            route("00 01 12 13 14 04"),
            route("00 10 20 30 31 21 12 13 04"),
            route("00 10 20 30 31 32 22 13 04"),
            {"path": []},
        ),
        ({"path": []}, {"status": "timeout"}, True),
    ],
)
def test_terrain(write, blocks, before, after, worse):
    write("m.map", "type octile\nheight 5\nwidth 5\nmap\n" + ".....\n" * 3 + ".@@..\n.....\n")
    task = {"grid": "m.map", "start": [0, 0], "goal": [0, 4]}
    good = {"task_id": "ok", **task, **route("00 01 02 03 04")}

    def save(packet):
        write("t.jsonl", [good, {"task_id": "t", **task, **packet}])

    assert blocks('family = "terrain"\npath = "t.jsonl"', save, before, after) == worse


def memory(poison=(), statement=""):
    anchors = [{"ref": "g", "status": "resolved"}]
    anchors += [{"ref": ref, "status": "partial"} for ref in poison]
    return {"anchors": anchors, "current_state": [{"anchor": "g", "statement": statement}]}


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [
        *ladder(memory(["p1"]), memory(["p1", "p2", "p3"])),
        *ladder(memory(statement="x" * 201), memory(statement="x" * 900)),
        *ladder({"anchors": [{"ref": "g", "status": "partial"}]}, {"pointers": ["g"]}),
        ({"abstained": True}, {"error": "HTTP 500"}, True),
    ],
)
def test_activation(write, blocks, before, after, worse):
    case = {"turn": "t", "reminder_turn": "r", "gold": ["g"], "expected_status": "resolved"}
    write("f.json", [case | {"case_id": id_, "poison": ["p1", "p2", "p3"]} for id_ in ("ok", "t")])
    config = 'family = "activation"\ntasks = "f.json"\npackets = "p.json"\nskip_gates = ["tokens"]'

    def save(packet):
        write("p.json", {"ok": memory(), "t": packet})

    assert blocks(config, save, before, after) == worse


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [
        *ladder({"requests": 3}, {"requests": 300}),
        *ladder({"latencyMs": 1600}, {"latencyMs": 9000}),
        ({"latencyMs": 1600}, {"latencyMs": 2500}, False),
    ],
)
def test_discovery(root, write, tmp_path, blocks, before, after, worse):
    shutil.copytree(root / "fixtures/discovery", tmp_path, dirs_exist_ok=True)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    budgets = (tmp_path / "navfit.toml").read_text().split("[suite.budgets]")[1].split("\n\n")[0]
    config = 'family = "discovery"\ntasks = "cases.json"\npackets = "manifest.json"\n'

    def save(measured):
        manifest["observations"][0]["cache"] = "cold"
        manifest["observations"][0]["measurements"].update(measured)
        write("manifest.json", manifest)

    assert blocks(f"{config}[suite.budgets]{budgets}", save, before, after) == worse


@pytest.mark.parametrize(
    ("before", "after", "worse"), ladder([[0, 0], [9, 0], [5, 5]], [[0, 0], [5, 5]], [])
)
def test_trajectory(write, blocks, before, after, worse):
    write("o.txt", '1 0 0 0 1 1 1 0 "cot"\n2 9 0 0 1 1 1 0 "desk"\n')
    task = {"objects": "o.txt", "instruction": "Go to the cot and stop at the desk"}
    good = {"task_id": "ok", **task, "track": [[0, 0], [9, 0]]}

    def save(track):
        write("t.jsonl", [good, {"task_id": "t", **task, "track": track}])

    assert blocks('family = "trajectory"\npath = "t.jsonl"', save, before, after) == worse
