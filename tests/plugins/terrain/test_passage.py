import io
import json
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from pytest import approx

AROUND, OVER = [[0, 1], [1, 2], [2, 1]], [[0, 1], [1, 1], [2, 1]]
PEAK_M = 9197 / 8
SOLVERS = {"astar_elevation": "elevation", "astar_energy": "energy", "astar_slope": "slope_uphill"}
# With a weight of 0.01, straight over the peak is best unless it is blocked, or costs energy.
COSTS = {"obstacles": 60 * 2**0.5, "free": 60.3}
SHARD = "3x3/test/data-00000.parquet"


def tensor(peak=1 / 8, start=(0, 1)):
    values = np.zeros((3, 3, 3), "<f4")
    values[..., 1] = -1
    values[1, 1], values[*start, 1], values[2, 1, 1] = (peak, -1, 1), 0, 1
    return values.tobytes()


def sample(name="a", raw=None, **changes):
    costs = {solver: {v: {"cost": c} for v, c in COSTS.items()} for solver in SOLVERS}
    costs["astar_energy"]["free"]["cost"] = 60 + 0.01 * PEAK_M
    metadata = {
        "resolution": 3,
        "calibration": {"min": -430, "max": 8767},
        "markers": {"start_point": {"i": 0, "j": 1}, "end_point": {"i": 2, "j": 1}},
        "solvers": {name: {"cost_model": model, "weight": 0.01} for name, model in SOLVERS.items()},
        "paths": costs,
    } | changes
    paths = {f"path_{s}_{v}": OVER if v == "free" else AROUND for s in SOLVERS for v in COSTS}
    packed = zstandard.compress(tensor() if raw is None else raw)
    both = {"metadata": metadata, "metadata_json": json.dumps(metadata)}
    return {"id": name, "tensor": packed, **both, **paths}


@pytest.fixture
def shard(write):
    def shard(rows, name=SHARD, without=()):
        data = io.BytesIO()
        pq.write_table(pa.Table.from_pylist(rows).drop_columns(without), data, row_group_size=2)
        write(name, data.getvalue())

    return shard


@pytest.mark.parametrize("without", ["metadata", "metadata_json"])
def test_a_shard_is_scored_with_no_config(run, shard, write, without):
    shard([sample("a"), sample("b")], without=[without])
    write("r.jsonl", [{"task_id": "a", "path": AROUND}, {"task_id": "b", "path": OVER}])
    result = run(SHARD, "r.jsonl")
    good, bad = result.tasks.values()
    assert (good["sufficiency_status"], good["reference"], good["assd"]) == ("pass", "stored", 0)
    assert (bad["sufficiency_failure_kind"], bad["success"]) == ("obstacle", 1)
    (picture,) = result.suite["details"]["grids"].values()
    assert (picture["lowest"], picture["highest"]) == (-430, -430 + PEAK_M)


@pytest.mark.parametrize(
    ("option", "model", "cost"),
    [
        ("elevation", "elevation", 60.3),
        ("slope", "slope_uphill", 60.3),
        ("energy", "energy", 71.49625),
    ],
)
def test_options_pick_the_solver_and_clear_the_mask(configured, shard, option, model, cost):
    shard([sample()])
    result = configured(f'tasks = "3x3"\ncost_model = "{option}"\nvariant = "free"')
    row = result.tasks["a"]
    assert (result.status, row["cost_model"], row["optimal_cost"]) == (0, model, approx(cost))
    assert SHARD in result.suite["inputs"]


def test_each_task_gets_its_own_tensor_across_groups_and_parts(configured, shard, monkeypatch):
    monkeypatch.setattr("navfit_plugins.terrain.routes.PART_SIZE", 3)
    shard([sample(str(n), tensor(peak=n / 32)) for n in range(7)])
    rows = configured('tasks = "3x3"\ncost_model = "energy"\nvariant = "free"').tasks.values()
    assert [row["optimal_cost"] for row in rows] == approx([60 + 91.97 * n / 32 for n in range(7)])


def test_ids_are_qualified_where_splits_are_mixed(run, shard):
    shard([sample()])
    shard([sample()], "3x3/train/data-00000.parquet")
    assert list(run("3x3").tasks) == ["3x3/test/a", "3x3/train/a"]
    shard([sample()], "3x3/test/data-00001.parquet")
    run("3x3/test").refused("'a' is also the id")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (sample(raw=tensor()[:-4]), "tensor: has 104 bytes; 3 × 3 × 3 float32 values take 108"),
        (sample(raw=bytes(10**7)), "tensor: has too many bytes"),
        (sample() | {"tensor": tensor()}, "tensor: is not Zstandard data"),
        (sample() | {"tensor": None}, "tensor: expected compressed bytes"),
        (sample(raw=tensor(peak=np.nan)), "grid: the height at [1, 1]"),
        (sample(raw=tensor(start=(1, 0))), "tensor: marks the start at [1, 0]"),
        (sample(resolution=10**6), "grid: has 1,000,000,000,000 cells"),
        (sample(calibration={"min": 0}), "metadata.calibration.max: is required"),
        (sample() | {"metadata": None, "metadata_json": "{"}, "metadata_json: is not valid JSON"),
    ],
)
def test_a_faulty_sample(run, shard, row, words):
    shard([sample("sound"), row])
    run(SHARD).refused(f"{SHARD}, row 2: {words}")


def test_a_faulty_shard(run, shard, write):
    shard([sample()], without=["path_astar_elevation_obstacles"])
    run(SHARD).refused("has no column 'path_astar_elevation_obstacles'")
    write(SHARD, b"PAR1")
    run(SHARD).refused("cannot be read as Parquet")
    write("empty/notes.txt", "")
    run("empty").refused("holds no PASSAGE shard")


def test_a_live_planner_gets_the_grid_and_not_the_shard(configured, shard, example, write):
    shard([sample()])
    write("spy.py", "import sys\nopen('seen.json', 'w').write(sys.stdin.read())\n")
    assert (
        configured(
            'tasks = "3x3"\nrouter = { use = "python", function = "planner.py:plan" }'
        ).status
        == 0
    )
    configured(
        f'tasks = "3x3"\nrouter = {{ use = "command", argv = [{sys.executable!r}, "spy.py"] }}'
    )
    request = json.loads((example / "seen.json").read_text())
    assert ".parquet" not in str(request) and np.load(request["grid"])[1, 1] == PEAK_M - 430
