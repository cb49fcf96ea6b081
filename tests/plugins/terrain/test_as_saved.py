"""Scenarios and routes as tools write them, and grids at their limit."""

import sys

import numpy as np
import pytest

TASK = {"task_id": "t", "grid": "m.map", "start": [0, 0], "goal": [1, 2]}


@pytest.mark.parametrize(
    ("length", "status"),
    [("4.83", 0), ("4.8", 0), ("4.82842712", 0), ("4.82", 1), ("4.8300", 1), ("5", 1)],
)
def test_a_length_may_be_off_by_half_its_last_digit(save, write, run, length, status):
    save("m.map", ["....."] * 3)
    write("m.scen", f"version 1.0\n0 m.map 5 3 0 0 4 2 {length}\n")
    assert run("m.scen").status == status


@pytest.mark.parametrize("order", ["row_col", "xy"])
@pytest.mark.parametrize(
    "text",
    [
        "row,col\n0,0\n0,1\n1,2\n",
        '"Col";"Row"\r\n0;0\r\n1;0\r\n2;1\r\n',
        "My route\n\nx,y\n0,0\n1,0\n2,1\n",
        ",row,col\n0,0,0\n1,0,1\n2,1,2\n",
    ],
)
def test_a_routes_header_says_which_number_is_the_row(save, write, configured, text, order):
    save("m.map", ["..."] * 2)
    write("tasks.jsonl", [TASK])
    write("routes/t.csv", text)
    keys = f'tasks = "tasks.jsonl"\npackets = "routes"\norder = "{order}"'
    assert configured(keys).status == 0
    write("routes/t.csv", text + "oops\n")
    assert configured(keys).tasks["t"]["sufficiency_failure_kind"] == "bad_cell"


@pytest.mark.parametrize("name", ["m.map", "m.npy", "m.npz"])
def test_a_grid_may_have_max_cells_and_no_more(save, write, configured, name):
    flat = np.zeros((2, 3))
    save(name, {"m.map": ["..."] * 2, "m.npy": flat, "m.npz": {"elevation": flat}}[name])
    write("tasks.jsonl", [TASK | {"grid": name, "path": [[0, 0], [0, 1], [1, 2]]}])
    assert configured('path = "tasks.jsonl"\nmax_cells = 6').status == 0
    configured('path = "tasks.jsonl"\nmax_cells = 5').refused("6 cells", "max_cells")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", ["m.map", "m.npy"])
def test_a_huge_grid_is_refused_by_its_header_within_2_gb(write, navfit_process, name):
    import resource

    write("m.map", "type octile\nheight 50000\nwidth 50000\nmap\n" + "." * 50000 + "\n")
    np.lib.format.open_memmap("m.npy", "w+", np.float64, (16384, 16384))  # a sparse file
    write("tasks.jsonl", [TASK | {"grid": name}])
    result = navfit_process(
        *("run", "tasks.jsonl", "--family", "terrain"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
    )
    result.refused("the limit is 16,777,216")


@pytest.mark.parametrize("count", [100, 101])
def test_parts_and_processes_change_no_row(save, write, navfit, count):
    save("m.map", ["....."] * 3)
    lines = [f"0 m.map 5 3 0 0 {n % 5} 0 {n % 4}\n" for n in range(count)]
    write("m.scen", "version 1\n" + "".join(lines))
    one, two = (navfit("run", "m.scen", "--family", "terrain", "--json", "--jobs", j) for j in "12")
    assert one.tasks == two.tasks
    passed = [row["sufficiency_status"] == "pass" for row in one.tasks.values()]
    assert passed == [n % 5 == n % 4 for n in range(count)]


@pytest.mark.parametrize("height", [1023, 1025])
def test_a_map_is_read_alike_on_both_sides_of_a_megabyte(save, judge, height):
    rows = ["." * 1023] * (height - 1) + [".@" + "." * 1021]
    path = [[height - 1, col] for col in range(3)]
    assert judge(rows, path[0], path[-1], path)["kinds"] == ["obstacle"]
