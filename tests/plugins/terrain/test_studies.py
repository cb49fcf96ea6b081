"""Seeds, the trust figures and the two sinks, on routes whose regrets are chosen."""

import getpass
import json
import socket

import numpy as np
import pytest

SEEDED = 'runs.seed = "seed"'
LENGTH = 20


def route(task_id, regret, seed=None, **more):
    """Each step back and forth adds a tenth to the cost. None stops short of the goal."""
    path = [[0, 0], [0, 1]] * round((regret or 0) * 10) + [[0, n] for n in range(LENGTH + 1)]
    meta = {} if seed is None else {"seed": seed}
    return {"task_id": task_id, "path": path[:-1] if regret is None else path, "meta": meta, **more}


def routes(*regrets, seed=None):
    return [route(f"t{n}", regret, seed) for n, regret in enumerate(regrets)]


@pytest.fixture
def run(write, navfit, tmp_path):
    np.savez(tmp_path / "s.npz", dem=np.zeros((1, LENGTH + 1), np.float32))
    np.save(tmp_path / "flat.npy", np.zeros((1, LENGTH + 1), np.float32))

    def run(packets, *lines, metas=(), arguments=()):
        ids = dict.fromkeys(packet["task_id"] for packet in packets)
        task = {"grid": "flat.npy", "start": [0, 0], "goal": [0, LENGTH], "pixel_size_m": 1}
        tasks = zip(ids, metas or [{}] * len(ids), strict=True)
        write("tasks.jsonl", [task | {"task_id": id_, "meta": meta} for id_, meta in tasks])
        write("routes.jsonl", packets)
        head = '[[suite]]\nname = "s"\nfamily = "terrain"\nmax_regret = 1'
        files = 'tasks = "tasks.jsonl"\npackets = "routes.jsonl"'
        write("navfit.toml", "\n".join([head, files, *lines]))
        return navfit("run", "--json", *arguments)

    return run


def trust(result, name):
    value, flag = (result.suite["summary"][key] for key in (name, f"{name}_flag"))
    assert flag is None or flag == any(each.startswith(name) for each in result.suite["warnings"])
    return None if value is None else round(value, 4), flag


def test_a_figure_is_the_mean_of_the_seeds(run, navfit):
    packets = routes(0, 0, 0.9, seed=1) + routes(0, 0.3, 0, seed=2)
    assert run(packets, "repeats = true").suite["summary"]["cost_regret_median"] == pytest.approx(
        0.15
    )
    first = run(packets, SEEDED, arguments=["--sink", "json=a.json"])
    assert first.suite["summary"]["cost_regret_median"] == 0
    navfit("accept")
    for result in (navfit("run", "--json"), navfit("compare", "a.json", "a.json", "--json")):
        differences = {d["figure"]: d for d in result.suite["comparison"]["differences"]}
        median = differences["cost_regret_median"]
        assert (result.status, median["before"], median["after"]) == (0, 0, 0)


def test_a_penalty_in_one_seed_cannot_be_bounded(run):
    names = ("cost_regret_p90", "seed/1/cost_regret_p90", "seed/2/cost_regret_p90")
    bounds = ", ".join(f'"{name}" = 1e9' for name in names)
    packets = routes(0, 0, seed=1) + routes(0, None, seed=2)
    result = run(packets, SEEDED, f"gate.max = {{ {bounds} }}")
    met = {check["name"]: check["passed"] for check in result.suite["checks"]}
    assert [met[f"max:{name}"] for name in names] == [False, True, False]


@pytest.mark.parametrize(
    ("regrets", "expected"),
    [
        ((0.1, 0.2, 0.3), (0.4082, True)),
        ((0.3, 0.5), (0.25, False)),
        ((0.1,), (None, None)),
        ((0, 0), (None, None)),
        ((0.1, 0.2, None), (None, None)),
    ],
)
def test_stability(run, regrets, expected):
    packets = [route("t", regret, seed) for seed, regret in enumerate(regrets)]
    result = run(packets, SEEDED, 'trust.measure = "spl"')
    assert trust(result, "stability_cv") == expected
    assert result.status == int(None in regrets)


@pytest.mark.parametrize(
    ("here", "there", "expected"),
    [
        ((0.2, 0.4), (0.1, 0.2), (0.15, True)),
        ((0.1, 0.2), (0.2, 0.4), (-0.15, False)),
        ((0.1, 0.2), (0.2, None), (None, None)),
        ((None, 0.2), (0.2, 0.4), (None, None)),
    ],
)
def test_generalisation(run, here, there, expected):
    run(routes(*there), arguments=["--sink", "json=random.json"])
    result = run(routes(*here), 'trust.random_split = "random.json"')
    assert trust(result, "geographic_generalisation") == expected


def test_the_edge(run):
    packets, metas = routes(0, 0.1, 0.5), [{"relief": n} for n in (1, 2, 3)]
    result = run(packets, 'trust.edge = "relief"', metas=metas)
    assert (result.status, trust(result, "odd_boundary_delta")) == (0, (0.3, True))
    result = run(packets, 'trust = { edge = "relief", measure = "optimal" }', metas=metas)
    assert trust(result, "odd_boundary_delta") == (-0.3333, True)
    result = run(packets, 'trust.edge = "relief"', metas=metas[::-1])
    assert trust(result, "odd_boundary_delta") == (-0.2, False)


@pytest.mark.parametrize(
    ("oracle", "own", "expected"),
    [
        ((40, 60), (2, 3), (20, False)),
        ((40, 60, 0), (2, 3, 0), (20, False)),
        ((2, 3), (40, 60), (0.05, True)),
        ((40, 60), (None, 0), (None, None)),
        ((None, -1), (2, 3), (None, None)),
    ],
)
def test_efficiency(run, oracle, own, expected):
    claim = {"oracle_ms": 1e6}
    packets = [route(f"t{n}", 0, wall_ms=ms, meta=claim) for n, ms in enumerate(own)]
    result = run(packets, "[suite.trust]", metas=[{"oracle_ms": ms} for ms in oracle])
    assert trust(result, "oracle_relative_efficiency") == expected


def test_a_bound_on_an_unavailable_trust_figure_fails(run):
    result = run(routes(0.1), "gate.max = { stability_cv = 1 }", "[suite.trust]")
    assert result.status == 1 and "stability_cv is unavailable" in result.out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('trust.edge = "relief"', ["tasks.jsonl:1", "is no number"]),
        ('trust.edge = "height"', ["navfit.toml:7", "no task has the label 'height'"]),
        ('trust.measure = "regrets"', ["navfit.toml:7", "did you mean 'regret'"]),
        ('trust.random_split = "no.json"', ["no.json"]),
        ('trust.random_split = "tasks.jsonl"', ["tasks.jsonl"]),
        ('declare.batch_size = "many"', ["navfit.toml:7", "batch_size"]),
    ],
)
def test_a_wrong_key_is_named(run, line, words):
    run(routes(0), line, metas=[{"relief": "steep"}]).refused(*words)


def arrays(path):
    with np.load(path, allow_pickle=False) as file:
        return {name: file[name].tolist() for name in file}


def test_npz_has_each_seeds_first_repeats(run, tmp_path):
    packets = [*routes(0.5, None, seed=1), *routes(0.1, 0.1, seed=1), *routes(0, seed="../b")]
    run(packets, SEEDED, arguments=["--sink", "npz=out"])
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "s,seed=1.npz",
        "s,seed=..%2Fb.npz",
    }
    np.testing.assert_equal(
        arrays(tmp_path / "out/s,seed=1.npz"),
        {
            "sample_id": ["t0", "t1"],
            "regret": [0.5, 999_999],
            "assd": [0, np.nan],
            "h95": [0, np.nan],
            "success": [1, 0],
            "obstacle_violation": [0, 0],
            "valid_path": [1, 0],
            "obstacle_cells": [0, 0],
            "pred_costs": [30, np.nan],
            "oracle_costs": [20, 20],
            "metric_contract": "navfit-terrain-1",
        },
    )
    other = arrays(tmp_path / "out/s,seed=..%2Fb.npz")
    assert (other["sample_id"], other["valid_path"]) == (["t0", "t1"], [1, 0])


def test_npz_with_no_study_and_no_config(run, navfit, tmp_path):
    for regret in (0.1, 0.5):
        run(routes(regret), arguments=["--sink", "npz", "--sink", "json=a.json"])
    assert arrays(tmp_path / "navfit-out/npz/s.npz")["regret"] == [0.5]
    (tmp_path / "navfit.toml").unlink()
    assert navfit("compare", "a.json", "a.json", "--sink", "npz=again").status == 0
    assert arrays(tmp_path / "again/s.npz")["regret"] == [0.5]


def test_npz_passes_no_mean_off_as_a_repeat(run):
    result = run(routes(0) + routes(0.1), "repeats = true", arguments=["--sink", "npz"])
    assert result.status == 2 and "[suite.runs]" in result.err


def test_npz_replaces_no_grid(run, tmp_path):
    result = run(routes(0), arguments=["--sink", "npz=."])
    assert result.status == 2 and "s.npz" in result.err
    assert list(arrays(tmp_path / "s.npz")) == ["dem"]


def test_an_unknown_sink_lists_those_of_families(run):
    run(routes(0), arguments=["--sink", "npy"]).refused("did you mean 'npz'")


def test_sidecar(run, tmp_path):
    def sidecar(packets, *lines):
        run(packets, *lines, arguments=["--sink", "sidecar"])
        text = (tmp_path / "navfit-out/sidecar.json").read_text()
        assert f'"{socket.gethostname()}"' not in text and f'"{getpass.getuser()}"' not in text
        return json.loads(text)["suites"]["s"]

    declared = 'declare = { method_name = "A*", split_seed = 0, calibration = { threshold = 0.5 } }'
    full = sidecar(routes(0, 0, seed=1) + routes(0, 0, seed=2), SEEDED, declared)
    assert full.pop("calibration_decisions_hash").startswith("78223d46")
    digest = full.pop("dataset_content_hash")
    absent = "dataset_version operating_point hardware_stack batch_size dtype determinism_flag"
    given = {"method_name": "A*", "split_seed": 0, "seeds": ["1", "2"], "commit_sha": None}
    assert full == given | dict.fromkeys(absent.split())
    bare = sidecar(routes(0.1, 0.2)[::-1])
    assert (bare["dataset_content_hash"], bare["calibration_decisions_hash"]) == (digest, None)
    assert sidecar(routes(0))["dataset_content_hash"] != digest


def test_a_route_that_breaks_in_one_seed_regresses(run, navfit):
    run(routes(0, 0, seed=1) + routes(0, 0, seed=2), SEEDED)
    navfit("accept")
    result = run(routes(0, 0, seed=1) + routes(0, None, seed=2), SEEDED)
    assert (result.status, result.suite["comparison"]["counts"]) == (1, {"same": 1, "broken": 1})
