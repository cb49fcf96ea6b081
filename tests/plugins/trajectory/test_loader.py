import json

import pytest

TOUR = [[0, 0], [0, 4], [8, 4]]
Q4 = "Go to the chair and stop at the table."


def scores(result):
    return {task_id: row["if_score"] for task_id, row in result.tasks.items()}


def drove(write, folder, question, *legs):
    write(f"{folder}/plan.json", {"question": question, "score": 6})
    steps = [{"note": "looked"}, {"drive": None}, *({"drive": {"track": leg}} for leg in legs)]
    write(f"{folder}/steps.jsonl", steps)


@pytest.mark.parametrize("packets", ["out", "out/*/traj*.ply", "out/room/trajectory_q4.ply"])
def test_plys_are_laid_out_like_the_references(suite, write, ply, packets):
    write("out/room/trajectory_q4.ply", ply(TOUR))
    write("out/room/map.ply", b"ply\nformat binary_little_endian 1.0\n\xff")
    result = suite(packets)
    assert scores(result) == {"room/q4": 6, "room/q5": 0}
    assert result.tasks["room/q5"]["sufficiency_failure_kind"] == "no_packet"
    summary = result.suite["summary"]
    assert (summary["if_score"], summary["attempted_count"], summary["task_count"]) == (3, 1, 2)
    assert {"room/object_list.txt", "out/room/trajectory_q4.ply"} <= result.suite["inputs"].keys()


def test_it_warns_where_the_tracks_take_in_the_references_or_nothing(suite, write, ply):
    write("out/notes.txt", "")
    assert "the packets hold no" in suite("out").err
    write("room/trajectory_q4.ply", ply(TOUR))
    assert "the reference files themselves were scored: 1" in suite(".").err


def test_a_ply_may_have_other_properties_and_elements(suite, write):
    header = (
        "ply\r\nformat ascii 1.0\r\ncomment by a tool\r\nelement camera 1\r\nproperty float x\r\n"
    )
    header += "element vertex 2\r\nproperty int t\r\nproperty double y\r\nproperty double x\r\n"
    header += "element face 0\r\nproperty list uchar int vertex_indices\r\nend_header\r\n"
    write("out/room/q4.ply", header + "9\r\n1 4 0\r\n2\t4e0\t8\r\n\r\n")
    assert scores(suite("out"))["room/q4"] == 6


def test_it_runs_with_no_config_and_calls_the_score_an_estimate(suite, write, navfit):
    write("tracks.jsonl", [{"task_id": "room/q4", "track": TOUR}])
    result = navfit("run", "questions.json", "tracks.jsonl", "--family", "trajectory")
    assert result.status == 1
    assert "1 of 2 tasks attempted; if_score is an estimate" in result.out
    navfit("run", "questions.json", "--family", "trajectory").refused("need tracks")


def test_claims_are_ignored_and_strays_are_counted(suite, write):
    claims = {"track": [[9, 9]], "if_score": 6, "success": True}
    write("tracks.jsonl", [{"task_id": f"room/q{n}"} | claims for n in (4, 9)])
    result = suite("tracks.jsonl")
    assert (scores(result)["room/q4"], result.suite["summary"]["orphan_packet_count"]) == (0, 1)
    assert "room/q9" in result.err


@pytest.mark.parametrize("packets", ["runs", "runs/*", "runs/*/*"])
def test_runs_of_a_task_are_averaged_before_tasks_are(suite, write, tmp_path, packets):
    drove(write, "runs/a", "Go to the chair\n and  stop at the table. ", TOUR[:2], TOUR[2:])
    drove(write, "runs/b", Q4, TOUR[:2])
    (tmp_path / "runs/latest").symlink_to("a")
    drove(write, "runs/never-drove", Q4)
    drove(write, "runs/c", "Go to the chair.", TOUR[:2])
    drove(write, "runs/d", "How many columns?", TOUR)
    result = suite(packets)
    assert scores(result) == {"room/q4": 3, "room/q5": 6}
    summary = result.suite["summary"]
    assert (summary["if_score"], summary["orphan_packet_count"]) == (4.5, 1)


def test_scenes_picks_a_subset_and_settles_a_shared_sentence(suite, write, tmp_path):
    (entry,) = json.loads((tmp_path / "questions.json").read_text())
    write("questions.json", [entry | {"scene": "attic"}, entry])
    drove(write, "runs/a", Q4, TOUR)
    write("runs/more.jsonl", [{"task_id": "attic/q4", "track": TOUR}])
    suite("runs").refused("plan.json:2", "attic/q4, room/q4")
    result = suite("runs", 'scenes = ["room"]')
    assert (scores(result), result.err) == ({"room/q4": 6, "room/q5": 0}, "")
    suite("runs", 'scenes = ["rom"]').refused("navfit.toml:6", "did you mean 'room'")


def test_native_tasks_find_their_files_beside_them(suite, write, ply):
    write("room/best.ply", ply(TOUR))
    task = {"task_id": "a", "objects": "object_list.txt", "reference": "best.ply"}
    write("room/tasks.jsonl", [task | {"instruction": Q4}])
    write("out/a.ply", ply(TOUR))
    row = suite("out", tasks="room/tasks.jsonl").tasks["a"]
    assert (row["if_score"], row["ndtw"]) == (6, 1)


def test_warnings_reach_standard_error(suite, write):
    told = {"task_id": "a", "objects": "room/object_list.txt"}
    write("tasks.jsonl", [told | {"instruction": "Go to a column"}])
    write("tracks.jsonl", [{"task_id": "a", "track": [[4, 2]]}])
    write("pins.json", {"typo": {"steps": [[[3]]]}})
    result = suite("tracks.jsonl", 'pins = "pins.json"', tasks="tasks.jsonl")
    assert result.status == 0
    assert "pins that name no task were ignored: typo" in result.err


def test_nan_in_a_file_fails_only_its_task(suite, write, ply):
    write("out/room/trajectory_q4.ply", ply([[0, "nan"]]))
    write("out/tracks.jsonl", '{"task_id": "room/q5", "track": [[0, Infinity]]}\n')
    assert [row["sufficiency_failure_kind"] for row in suite("out").tasks.values()] == [
        "bad_track"
    ] * 2


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("ascii", "binary_little_endian", [":2:", "export it as ASCII"]),
        ("end_header\n", "", [":7:", "end_header"]),
        ("float x", "float u", [":3:", "no property x"]),
        ("float y", "float v", [":3:", "no property y"]),
        ("vertex 3", "vertex 4", [":3:", "declares 4 rows, and 3 follow"]),
        ("vertex 3", "vertex 2", [":3:", "declares 2 rows, and 3 follow"]),
        ("vertex 3", "vertex many", [":3:", "element NAME N"]),
        ("vertex 3", "point 3", [":1:", "element vertex"]),
        ("0 4 0.75", "0 4", [":9:", "each of x y z"]),
        ("0 4 0.75", "0 4,5 0.75", [":9:", "4,5"]),
        ("ply\n", "", [":1:", "not a PLY"]),
    ],
)
@pytest.mark.parametrize("file", ["out/room/trajectory_q4.ply", "room/trajectory_q4.ply"])
def test_a_bad_ply_is_refused(suite, write, ply, file, old, new, words):
    write("out/room/trajectory_q4.ply", ply(TOUR))
    write(file, ply(TOUR).replace(old, new).encode() + b"\xff\x00" * ("binary" in new))
    suite("out").refused(file + words[0], words[1])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('5 0 0 0 1 1 0 "lamp"', "has 7 values and a label"),
        ("5 0 0 0 1 1 1 0", "has 8 values and no label"),
        ('5 0 0 0 1 -1 1 0 "lamp"', "ly: is a negative size"),
        ('5 nan 0 0 1 1 1 0 "lamp"', "cx: expected a number"),
        ('5 0 0 0 1 1 1 0 "lam', "label: must end the line"),
        ('2 0 0 0 1 1 1 0 "lamp"', "id: 2 is also the id on line 2"),
    ],
)
def test_a_bad_object_line_is_refused(suite, write, room, line, words):
    write("tracks.jsonl", [{"task_id": "room/q4", "track": TOUR}])
    room.write_text(room.read_text() + line)
    suite("tracks.jsonl").refused(f"room/object_list.txt:5: {words}")


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("questions.json", '[{"scene": "room",\n "questions": {]', ["questions.json:2"]),
        ("out/t.jsonl", '\n{"task_id": "room/q5", "track": [[0, 0]', ["t.jsonl:2"]),
        ("out/t.jsonl", '{"task_id": "room/q5", "track": [[0, 0], [1]]}', ["t.jsonl:1", "point 1"]),
        ("out/t.jsonl", '{"task_id": "room/q5", "track": [[0, true]]}', ["t.jsonl:1", "point 0"]),
        ("out/a/steps.jsonl", '{}\n{"drive": {"track": [[0, 0\n{}\n', ["steps.jsonl:2"]),
        ("out/a/plan.json", "{}", ["plan.json:1", "question"]),
        ("out/b/steps.jsonl", "{}", ["out/b/plan.json", "cannot be read"]),
        ("pins.json", '{\n"room/q4": ', ["pins.json:2"]),
        ("pins.json", '{"room/q4": {"steps": [[[1]],\n[[9]]]}}', ["pins.json:2", "no id 9"]),
        ("pins.json", '{\n"room/q4": {"steps": [[[1]]]}}', ["pins.json:2", "pins 1 clause"]),
        ("pins.json", '{"room/q5": {"keepouts": [[[1]]]}}', ["pins.json:1", "the task has 0"]),
        ("pins.json", '{"room/q5": {"steps": [[[1], [2]]]}}', ["pins.json:1", "has 2 anchors"]),
        ("pins.json", '{"room/q5": {"steps": [[[]]]}}', ["pins.json:1", "names no object"]),
    ],
)
def test_bad_json_and_pins_are_refused(suite, write, file, text, words):
    drove(write, "out/a", Q4, TOUR)
    write("pins.json", {})
    write(file, text)
    suite("out", 'pins = "pins.json"').refused(*words)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"steps": [{"kind": "goto", "ids": [9]}]}, "tasks.jsonl:1: steps[0].ids"),
        ({"keepouts": [{"kind": "goto", "ids": [1]}]}, "tasks.jsonl:1: keepouts[0].kind"),
        ({"instruction": Q4, "steps": [{"kind": "goto", "ids": [1]}]}, "tasks.jsonl:1: has both"),
        ({"instruction": Q4, "reference": "gone.ply"}, "gone.ply: cannot be read"),
        ({"instruction": Q4, "reference": "empty.ply"}, "the reference track has no point"),
    ],
)
def test_a_bad_task_is_refused(suite, write, ply, fields, words):
    write("empty.ply", ply([]))
    write("tasks.jsonl", [{"task_id": "a", "objects": "room/object_list.txt"} | fields])
    write("tracks.jsonl", [{"task_id": "a", "track": TOUR}])
    suite("tracks.jsonl", tasks="tasks.jsonl").refused(words)


@pytest.mark.parametrize(
    "line",
    [
        *("reach_m = 0", "near_m = -1", "keepout_m = 0", "success_m = 0"),
        *("resample_m = -1", "order_credit = 2", "pass_score = 7"),
    ],
)
def test_a_setting_out_of_range_is_refused(suite, write, line):
    write("tracks.jsonl", [{"task_id": "room/q4", "track": TOUR}])
    suite("tracks.jsonl", line).refused(f"navfit.toml:6: {line.split()[0]}: expected")


def test_what_the_row_reader_warns_of_reaches_the_report(suite, write):
    task = {"task_id": "a", "objects": "room/object_list.txt", "instruction": "Go to the table"}
    write("tasks.csv", f"{','.join(task)}\n{','.join(task.values())}\nTotal,,\n")
    write("tracks.jsonl", [{"task_id": "a", "track": TOUR}])
    (warning,) = suite("tracks.jsonl", tasks="tasks.csv").suite["warnings"]
    assert "a sheet's totals" in warning


@pytest.mark.parametrize("lost", [{"path": [[9, 9]]}, {"track": None}, {"track": []}, None])
def test_a_run_with_a_leg_missing_is_unavailable(suite, write, lost):
    write("runs/a/plan.json", {"question": "Go to the chair."})
    drives = [{"track": [[0, 0]]}, lost, {"track": [[0, 4]]}]
    write("runs/a/steps.jsonl", [{"drive": drive} for drive in drives])
    row = suite("runs").tasks["room/q5"]
    assert (row["sufficiency_status"], row["if_score"]) == ("unavailable", None)
    assert "line 2 of steps.jsonl" in row["findings"][0]["message"]
