import pytest

from navfit_core import Harness

PATHS = {"use": "paths", "roots": ["/testbed", "C:\\repo\\", "\\\\host\\share"]}


@pytest.fixture(scope="module")
def judge():
    harness = Harness(ids=PATHS, metrics=["RR", "R@9", "SetP"])
    return lambda expected, selected: harness.evaluate(
        {"task_id": "t", "expected_artifacts": expected}, {"selected_artifacts": selected}
    )


def row(expected, selected, task_id="t"):
    return {"task_id": task_id, "expected_artifacts": expected, "selected_artifacts": selected}


def sides(expected, selected):
    return {"task_id": "t", "expected_artifacts": expected}, {"selected_artifacts": selected}


AT_MOST_3 = {"use": "max_selected", "limit": 3}
FORMS = [
    "\\\\?\\C:\\repo\\src\\a.py",
    "//?/c:/repo/src/a.py:3",
    "\\\\.\\C:\\repo\\src\\a.py::fn",
    "\\\\?\\UNC\\host\\share\\src\\a.py",
    "./src/a.py",
    "src\\a.py",
    "src//x/../a.py",
    "/testbed/src/a.py",
    "file:///testbed/src/%61.py",
    "c:\\repo\\src\\a.py:7",
    "file:///C:/repo/src/a.py",
    "src/a.py:10-20",
    "src/a.py:10:4",
    "src/a.py#L10",
    "src/a.py#L10-L20",
    "src/a.py::Cls.fn",
    "src/a.py:Cls.fn",
]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_finds_the_file_and_its_folder(judge, form):
    assert judge(["src/a.py"], [form]) and judge(["./src/*"], [form]) and judge([form], [form])
    assert not Harness().evaluate(
        {"task_id": "t", "expected_artifacts": ["src/a.py"]}, {"selected_artifacts": [form]}
    )


@pytest.mark.parametrize(
    ("expected", "selected", "found"),
    [
        ("src/a.py", "other/src/a.py", False),
        ("src/a.py", "src/a.pyc", False),
        ("src/a.py", "src/A.py", False),
        ("src/a.py", "/elsewhere/src/a.py", False),
        ("src/a.py", "/testbed2/src/a.py", False),
        ("src/a.py", "../src/a.py", False),
        ("src/*", "src2/a.py", False),
        ("Makefile", "Makefile:3", True),
        ("skill", "skill:deploy", False),
        ("issue", "issue:7", False),
        ("https://a.example", "https://a.example:80", False),
        ("a.py:10-20", "a.py:20-30", True),
        ("a.py:10-20", "./a.py#L15", True),
        ("a.py:10-20", "a.py:21-30", False),
        ("a.py:10-20", "b.py:10-20", False),
        ("a.py:10-20", "a.py", False),
        ("a.py::Cls.fn", "a.py:Cls.fn", True),
        ("a.py::Cls.fn", "a.py::Cls::fn", True),
        ("a.py::Cls.fn", "a.py::Cls.fn2", False),
        ("a.py::Cls.fn", "a.py", False),
        ("a.py::Cls.*", "a.py::Cls.fn", True),
    ],
)
def test_what_finds_what(judge, expected, selected, found):
    assert judge([expected], [selected]).passed is found


def test_a_further_chunk_of_a_file_earns_nothing_and_keeps_its_place(jit):
    harness = Harness(
        ids="paths", metrics=["RR", "R@2", "P@4", "Judged@4"], extra_policies=[AT_MOST_3]
    )
    selected = ["a.py:1-9", "a.py:10-19", "b.py:1-9", "b.py:20"]
    result = harness.evaluate(*sides(["b.py"], selected))
    assert [result[name] for name in ("R@2", "RR", "P@4", "Judged@4")] == [0, 1 / 3, 1 / 4, 2 / 4]
    assert (result["selected_artifacts"], result["expected_ranks"]) == (selected, {"b.py": 3})
    assert result["sufficiency_failure_kind"] == "too_many_selected"


@pytest.mark.parametrize(("fold", "rr"), [(False, 1 / 3), (True, 1 / 2)])
def test_so_does_the_very_same_id(fold, rr):
    result = Harness(metrics=["RR"], fold=fold).evaluate(*sides(["b"], ["a", "a", "b"]))
    assert result["RR"] == rr and result["selected_artifacts"].index("b") + 1 == 1 / rr


def test_folded_chunks_count_once_at_the_first_ones_rank(jit):
    selected = ["x.py:1-9", "x.py:10-19", "a.py:5", "y.py", "./a.py:50"]
    harness = Harness(ids="paths", fold=True, metrics=["RR", "SetP"])
    result = harness.evaluate(*sides(["a.py"], selected))
    assert (result["RR"], result["SetP"]) == (1 / 2, 1 / 3)
    assert result["selected_artifacts"] == ["x.py:1-9", "a.py:5", "y.py"]
    assert result["expected_ranks"] == {"a.py": 2}


def test_chunks_stay_apart_where_a_part_of_their_file_is_expected(jit, judge):
    result = judge(["a.py:50-60", "a.py::f"], ["a.py:1-9", "a.py:55", "a.py:56", "a.py::f"])
    assert (result["RR"], result["R@9"], result["SetP"]) == (1 / 2, 1, 3 / 4)


def test_one_chunk_meets_several_needs(jit):
    names = ["R@1", "Complete@1", "P@1", "SetP", "AP", "nDCG"]
    harness = Harness(ids="paths", metrics=names)
    for expected in (["a.py:10-12", "a.py:20-22"], ["a.py", "a.py:1", "a.py:2"]):
        result = harness.evaluate(*sides(expected, ["a.py:1-50"]))
        assert [result[name] for name in names] == [1] * 6
    partly = harness.evaluate(*sides(["a.py:1", "a.py:2", "b.py"], ["a.py:1-50"]))
    assert (partly["AP"], round(partly["nDCG"], 3)) == (2 / 3, 0.765)


@pytest.mark.parametrize(
    ("expected", "selected", "precision"),
    [
        (["a.py:500-510"], ["a.py:1-99999"], 11 / 99999),
        (["a.py:500-510"], ["a.py:500-510"], 1),
        (["a.py:500-510"], ["a.py:505", "a.py:506"], 1 / 2),
        (["a.py:1-5", "a.py:4-10", "b.py"], ["a.py:1-20", "b.py:1-99"], (0.5 + 1) / 2),
    ],
)
def test_lines_that_were_not_wanted_cost_precision(judge, expected, selected, precision):
    assert judge(expected, selected)["precision_at_packet"] == pytest.approx(precision)


def test_two_spellings_of_an_expected_file_are_one_relevant_id(judge):
    result = judge(["a.py", "./a.py"], ["a.py"])
    assert result.passed and result["R@9"] == 1


def test_chunks_are_not_duplicates(navfit, write):
    write("t.jsonl", [row(["a.py"], ["a.py:1", "a.py:2", "a.py:2"]), row(["b.py"], ["b.py"], "u")])
    write("navfit.toml", '[[suite]]\nname = "s"\npath = "t.jsonl"\nids = "paths"\n')
    result = navfit("run", "--json")
    assert (result.status, result.suite["summary"]["duplicate_id_count"]) == (0, 1)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('ids = "path"', "'exact', 'paths'"),
        ('ids = { use = "paths", root = "/x" }', "did you mean 'roots'"),
        ('ids = { use = "exact", roots = ["/x"] }', 'goes with use = "paths"'),
        ('missing = "drop"', "'zero', 'skip'"),
    ],
)
def test_a_bad_setting_is_refused(navfit, write, setting, words):
    write("t.jsonl", [row(["a"], ["a"])])
    write("navfit.toml", f'[[suite]]\nname = "s"\npath = "t.jsonl"\n{setting}\n')
    navfit("run").refused("navfit.toml:4", words)


@pytest.mark.parametrize(
    ("expected", "selected", "hint"),
    [
        ("src/a.py", "src\\a.py:3", 'ids = "paths" would let'),
        (".\\src\\a.py", "src/a.py", 'ids = "paths" would let'),
        ("src/*", "./src/a.py", 'ids = "paths" would let'),
        ("src/a.py", "/testbed/src/a.py", 'roots = ["/testbed"]'),
        ("/testbed/src/a.py", "src/a.py", 'roots = ["/testbed"]'),
        ("src/a.py", "SRC/A.py", "letter case"),
        ("été", "ÉTÉ", "letter case"),
    ],
)
def test_a_miss_that_can_be_mended_says_how(navfit, write, expected, selected, hint):
    result = navfit("run", write("t.jsonl", [row([expected], ["x", selected])]))
    assert hint in result.out and "1 task missed an id that was selected" in result.err
    assert hint in navfit("explain", "t", "t.jsonl").out


def test_a_mere_likeness_is_left_to_explain(navfit, write):
    write("t.jsonl", [row(["src/cache.py", "b"], ["old/src/cache.py", "b"])])
    result = navfit("run", "t.jsonl")
    assert "old/src" not in result.out and not result.err
    lines = [" ".join(line.split()) for line in navfit("explain", "t", "t.jsonl").out.splitlines()]
    assert "nearest old/src/cache.py for src/cache.py" in lines
    assert {"selected 1. old/src/cache.py", "2. b (expected)"} <= set(lines)
