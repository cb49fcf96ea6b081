import json

import numpy as np
import pytest

TASK = {"task_id": "t", "grid": "g.npy", "start": [0, 0], "goal": [1, 2]}
PATH = [[0, 0], [0, 1], [1, 2]]
HEAD = "type octile\nheight 2\nwidth 3\nmap\n"
SCEN = "version 1\n4\tmaps/old/m.map\t3\t2\t0\t0\t2\t1\t2.41421\n"


@pytest.fixture(autouse=True)
def grids(save, write):
    save("g.npy", np.arange(6).reshape(2, 3))
    save("m.map", ["..G", "T.."])
    write("m.map.scen", SCEN)
    write("r.jsonl", [{"task_id": "t", "path": PATH}])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"cost_model": "enrgy"}, "cost_model: unknown cost model 'enrgy'; did you mean 'energy'"),
        ({"cost_model": "absolute_elevation"}, "weight: is required"),
        ({"grid": "gone.npy"}, "grid: gone.npy cannot be read"),
        ({"grid": None}, "grid: expected a path"),
        ({"weight": -1}, "weight: expected a number of 0 or more"),
        ({"weight": 1e290, "cost_model": "energy"}, "costs would overflow"),
        ({"pixel_size_m": 0}, "pixel_size_m: expected a number above 0"),
        ({"diagonal": "always"}, "diagonal: expected one of"),
        ({"window": [0, 1, 2, 3]}, "window: [0, 1, 2, 3] does not fit in 2 rows by 3 columns"),
        ({"window": [-2, 0, 2, 3]}, "window: [-2, 0, 2, 3] does not fit"),
        ({"window": [0, 0, 0, 3]}, "window: [0, 0, 0, 3] does not fit"),
        ({"blocked_rects": [[1, 0, 2, 1]]}, "blocked_rects[0]: [1, 0, 2, 1] does not fit"),
        ({"obstacles": "gone.npy"}, "obstacles: gone.npy cannot be read"),
        ({"obstacles": "g.npy"}, "obstacles: g.npy holds 2; use only 0 and 1"),
        ({"obstacles": "g.npy", "window": [0, 0, 1, 3]}, "obstacles: g.npy is 2 rows by 3"),
        ({"start": [2, 0]}, "start: [2, 0] is outside"),
        ({"goal": [-1, 0]}, "goal: [-1, 0] is outside"),
        ({"start": [0.5, 0]}, "start[0]: expected a whole number"),
        ({"grid": "m.map", "start": [1, 0]}, "start: [1, 0] is blocked"),
        ({"blocked_rects": [[1, 2, 1, 1]]}, "goal: [1, 2] is blocked"),
        ({"task_id": "t"}, "task_id: 't' is also the id"),
        ({"gaol": [1, 1]}, "gaol: unknown key"),
    ],
)
def test_a_faulty_task_is_refused_with_its_line(run, write, change, words):
    write("t.jsonl", [TASK, TASK | {"task_id": "u"} | change])
    run("t.jsonl", "r.jsonl").refused(f"t.jsonl:2: {words}")


@pytest.mark.parametrize("height", [np.nan, np.inf, -np.inf])
def test_a_height_must_be_finite_inside_the_window_only(run, write, save, height):
    save("g.npy", [[0, 0, 0, 0], [0, 0, 0, height]])
    write("t.jsonl", [TASK])
    run("t.jsonl", "r.jsonl").refused("t.jsonl:1: grid: the height at [1, 3] of g.npy")
    write("t.jsonl", [TASK | {"window": [0, 0, 2, 3]}])
    assert run("t.jsonl", "r.jsonl").status == 0


@pytest.mark.parametrize(
    ("name", "grid", "words"),
    [
        ("g.npy", np.array([[{}, 1]], object), "never unpickles"),
        ("g.npz", {"elevation": np.array([[{}, 1]], object)}, "never unpickles"),
        ("g.npz", {"heights": np.zeros((2, 3))}, "has no array named 'elevation'"),
        ("g.npy", np.zeros((2, 3, 1)), "has the shape (2, 3, 1)"),
        ("g.npy", np.zeros((0, 3)), "has the shape (0, 3)"),
        ("g.npy", np.zeros((2, 3), complex), "holds complex128"),
    ],
)
def test_an_array_that_is_no_grid(run, write, save, name, grid, words):
    save(name, grid)
    write("t.jsonl", [TASK | {"grid": name}])
    run("t.jsonl", "r.jsonl").refused(f"{name}: ", words)


@pytest.mark.parametrize("name", ["g.npy", "g.npz"])
@pytest.mark.parametrize("kept", [0, 20, -9])
def test_an_array_that_is_cut_short(run, write, save, name, kept):
    heights = np.zeros((2, 3))
    write(
        name, save(name, heights if name == "g.npy" else {"elevation": heights}).read_bytes()[:kept]
    )
    write("t.jsonl", [TASK | {"grid": name}])
    run("t.jsonl", "r.jsonl").refused(f"{name}: is not a whole numpy file")


@pytest.mark.parametrize("kind", ["u1", ">i2", "f2"])
def test_heights_of_any_type_and_layout_become_float64(run, write, save, jit, kind):
    save("sub/g.npz", {"elevation": np.asfortranarray([[200, 10, 250], [9, 255, 20]], kind)})
    save("sub/mask.npy", np.asfortranarray([[0, 0, 0], [1, 0, 0]]))
    task = {"grid": "g.npz", "obstacles": "mask.npy", "cost_model": "energy", "weight": 1}
    write("sub/t.jsonl", [TASK | task])
    result = run("sub/t.jsonl", "r.jsonl")
    assert result.tasks["t"]["optimal_cost"] == pytest.approx(30 + 30 * 2**0.5 + 10)
    assert {"sub/g.npz", "sub/mask.npy"} <= result.suite["inputs"].keys()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + "...\n..\n", "m.map:6: this row has 2 tiles, and the header says width 3"),
        (HEAD + "...\n", "m.map:5: the map has 1 rows, and the header says height 2"),
        (HEAD + "...\n...\n...\n", "m.map:7: the map has more rows"),
        (HEAD + "...\n.é.\n", "m.map:6: tile 'é' in column 1 is unknown"),
        (HEAD + "...\nS..\n", "m.map:6: tile 'S' in column 0 is swamp"),
        (HEAD + "..W\n...\n", '`tiles = { "W" = "open" }`'),
        (HEAD.replace("octile", "hex"), "m.map:1: expected a Moving AI map's header"),
        (HEAD.replace("2", "two"), "m.map:2: expected"),
        ("", "m.map:1: the file ends before"),
        (HEAD.replace("2", "1") + "...\n", "m.map.scen:2: says width 3 and height 2, but m.map"),
    ],
)
def test_a_faulty_map(run, write, text, words):
    write("m.map", text)
    run("m.map.scen").refused(words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SCEN.replace("version 1", "version 2"), ":1: expected `version 1`"),
        (SCEN.replace("\t2.41421", ""), ":2: has 8 fields"),
        (SCEN.replace("2.41421", "nan"), ":2: optimal_length: expected"),
        (SCEN.replace("m.map", "n.map"), ":2: map: 'maps/old/n.map' is not found; put it at n.map"),
        (SCEN.replace("\t0\t0", "\t0\t1"), ":2: start: [1, 0] is blocked"),
    ],
)
def test_a_faulty_scenario(run, write, text, words):
    write("m.map.scen", text)
    run("m.map.scen").refused(f"m.map.scen{words}")


def test_broken_json_and_a_map_in_place_of_tasks(run, write):
    write("t.jsonl", json.dumps(TASK) + '\n{"task_id": \n')
    run("t.jsonl", "r.jsonl").refused("t.jsonl:2")
    run("m.map").refused("is a map; give the .scen")


@pytest.mark.parametrize(
    "text",
    [
        SCEN,
        SCEN.replace("\t", "  ").replace("version 1", "version 1.0"),
        "\ufeff" + SCEN.replace("\n", "\r\n\r\n").replace("/", "\\"),
        SCEN.replace("old", "my maps"),
    ],
)
def test_x_is_the_column_in_a_scenario(run, write, text):
    write("m.map.scen", text)
    result = run("m.map.scen")
    row = result.tasks["m/0"]
    assert (result.status, row["goal"], row["bucket"]) == (0, [1, 2], "4")
    assert (row["diagonal"], row["pixel_size_m"]) == ("no_corner_cut", 1)


def test_the_written_map_path_is_tried_first(run, save):
    save("maps/old/m.map", [".T.", ".T."])
    assert run("m.map.scen").tasks["m/0"]["optimal_cost"] is None


def test_tiles_say_what_swamp_and_water_are(configured, save):
    save("m.map", [".SW", "O.."])
    result = configured('tasks = "m.map.scen"\ntiles = { S = "open", W = "blocked" }')
    assert result.tasks["m/0"]["optimal_cost"] == 3
    configured('tasks = "m.map.scen"\ntiles = { SW = "open" }').refused("tiles", "one character")


def test_an_audit_confirms_contradicts_or_cannot_tell(run, write):
    claims = {"right": {"reference_cost": 72.4264}, "by-path": {"reference_path": PATH}}
    claims |= {"wrong": {"reference_cost": 60}, "none": {}}
    write("t.jsonl", [TASK | {"task_id": name} | claim for name, claim in claims.items()])
    result = run("t.jsonl")
    statuses = [row["sufficiency_status"] for row in result.tasks.values()]
    assert (result.status, statuses) == (1, ["pass", "pass", "fail", "unavailable"])
    assert "audits the benchmark" in result.err and result.suite["summary"]["valid_rate"] is None


def test_missing_routes_are_not_mistaken_for_an_audit(run, write):
    write("none.jsonl", "")
    write("both.jsonl", [{"task": TASK | {"reference_path": PATH}, "packet": None}])
    for files in (["m.map.scen", "none.jsonl"], ["both.jsonl"]):
        (row,) = run(*files).tasks.values()
        assert row["sufficiency_failure_kind"] == "no_packet"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("0,0\n0,1\n1,2\n", None),
        ("\ufeff0.0; 0.0\r\n0;1\r\n\r\n1.000e+00;2", None),
        ("from,to\n0,0\n0,1\n1,2\n", "bad_cell"),
        ("0,0\n0,1.2\n1,2\n", "bad_cell"),
        ("0,0\n,0,1\n1,2\n", "bad_cell"),
        ("", "no_route"),
    ],
)
def test_a_folder_of_csv_routes(run, write, text, kind):
    write("routes/m/0.csv", text)
    write("routes/stray.csv", "0,0\n")
    result = run("m.map.scen", "routes")
    assert result.tasks["m/0"]["sufficiency_failure_kind"] == kind
    assert result.suite["summary"]["orphan_packet_count"] == 1 and "stray" in result.err
    assert "routes/m/0.csv" in result.suite["inputs"]


def test_routes_in_a_planners_own_fields(configured, write):
    write("r.jsonl", [{"id": "m/0", "plan": {"xy": [cell[::-1] for cell in PATH]}, "nodes": 4}])
    keys = 'tasks = "m.map.scen"\npackets = "r.jsonl"\norder = "xy"\n'
    assert configured(keys + 'fields = { task_id = "id", path = "plan.xy" }').status == 0


def test_parts_in_other_processes_give_the_same_report(navfit_process, write):
    write("t.json", [TASK | {"task_id": n, "reference_cost": 72.4264 + n % 2} for n in range(250)])
    one, two = (
        navfit_process("run", "t.json", "--family", "terrain", "--json", "--jobs", n).suite
        for n in (1, 2)
    )
    assert one == two and one["summary"]["sufficiency_pass_count"] == 125


def test_a_mapped_routes_own_status_counts(configured, save, write):
    save("g.map", [".."])
    task = {"task_id": "t", "grid": "g.map", "start": [0, 0], "goal": [0, 1]}
    write("t.jsonl", [task | {"diagonal": "never"}])
    write("r.jsonl", [{"task_id": "t", "path": [[0, 0], [0, 1]], "status": "timeout"}])
    mapped = ", ".join(f'{name} = "{name}"' for name in (*task, "path"))
    result = configured(f'tasks = "t.jsonl"\npackets = "r.jsonl"\nfields = {{ {mapped} }}')
    assert result.status == 1
