"""`rows_at`, frames, and ids from several fields, where the files are wrong or odd."""

from types import SimpleNamespace

import pytest

from navfit_core import Harness, InputError

ROW = {"task_id": "q", "expected_artifacts": ["a"], "selected_artifacts": ["b", "a"]}
JOINED = {"task_id": "id", "expected_artifacts": "gold"}
JOINED["selected_artifacts"] = "{hits.source}/{hits.slug}"


def returned(**suite):
    return {t.task.task_id: list(t.packet.selected_artifacts) for t in Harness(**suite).trials()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", {"a": [{"x": 1}], "v1.2": {"rows": [ROW]}}),
        ("t.yaml", f"a: 1\nv1.2:\n  rows:\n    q: {ROW}\n"),
    ],
)
def test_rows_at_a_key_with_a_dot(write, name, content):
    write(name, content)
    assert returned(path=name, rows_at="v1.2.rows") == {"q": ["b", "a"]}


def test_a_row_has_what_its_group_says_unless_it_says_otherwise(write):
    rows = [{"task_id": 1}, {"task_id": 2, "selected_artifacts": ["c"]}]
    write("t.json", {"groups": [ROW | {"rows": rows}]})
    assert returned(path="t.json", rows_at="groups.rows") == {"1": ["b", "a"], "2": ["c"]}


@pytest.mark.parametrize(
    ("content", "rows_at", "words"),
    [
        ({"rows": [ROW]}, "row", "rows_at: t.json has no 'row'; did you mean 'rows'"),
        ({"a": [{"rows": [ROW]}, {"tasks": [ROW]}]}, "a.rows", r"no 'rows' at line \d\d"),
        ({"rows": 3}, "rows", "3 where rows belong"),
        ({"rows": [ROW], "error": "down"}, "rows", "error: is outside 'rows'"),
        ({"columns": [*ROW], "data": [[1, "a", "a"], [2, "a"]]}, None, "row 2: expected a list"),
        ({"columns": ["task_id", "task_id"], "data": []}, None, "two columns"),
        ({name: [value] for name, value in ROW.items()} | {"task_id": [1, 2]}, None, "for 2 ids"),
    ],
)
def test_no_row_is_lost_unseen(write, content, rows_at, words):
    write("t.json", content)
    with pytest.raises(InputError, match=words):
        returned(path="t.json", **({"rows_at": rows_at} if rows_at else {}))


def test_row_numbers_do_not_stand_in_for_a_misspelt_id(write):
    write("t.csv", "qid,expected_artifacts\n0,a\n1,b\n")
    write("r.json", {"selected_artifacts": {"0": ["b"], "1": ["a"]}})
    with pytest.raises(InputError, match=r"no row of r\.json has 'qid'"):
        returned(tasks="t.csv", packets="r.json", fields={"task_id": "qid"})


def test_a_joined_id_from_lists_and_single_values(write):
    hits = [[{"source": "100%", "slug": 7}], [], {"source": "wiki", "slug": ["a", "b"]}]
    write("t.jsonl", [{"id": n, "gold": "a", "hits": each} for n, each in enumerate(hits)])
    found = returned(path="t.jsonl", fields=JOINED)
    assert found == {"0": ["100%/7"], "1": [], "2": ["wiki/a", "wiki/b"]}


def test_joined_ids_of_tasks_and_of_the_items_in_a_cell(write):
    write("t.csv", "Set,No,Gold\nx,1,a\ny,1,a\n")
    write("r.csv", "set,no,source,slugs\ny,1,wiki,a|b\nx,1,blog,c\n")
    fields = {"task_id": "{set}-{no}", "expected_artifacts": "gold"}
    fields["selected_artifacts"] = "{source}/{slugs}"
    found = returned(tasks="t.csv", packets="r.csv", fields=fields, list_separator="|")
    assert found == {"x-1": ["blog/c"], "y-1": ["wiki/a", "wiki/b"]}


def test_a_joined_id_from_objects_in_memory():
    packets = {"q": [SimpleNamespace(source="wiki", slug="a")]}
    fields = {"selected_artifacts": "{source}/{slug}"}
    assert returned(tasks={"q": ["wiki/a"]}, packets=packets, fields=fields) == {"q": ["wiki/a"]}


@pytest.mark.parametrize(
    ("hits", "words"),
    [
        ([{"source": "w", "slug": "a"}, {"slug": "b"}], "part of an id in hits.source"),
        ([{"source": "w", "name": "a"}], "part of an id in hits.slug"),
        ({"source": ["w"], "slug": ["a", "b"]}, "1 value for hits.source and 2 values"),
    ],
)
def test_half_an_id_is_refused(write, hits, words):
    write("t.jsonl", [{"id": 1, "gold": "a", "hits": hits}])
    with pytest.raises(InputError, match=rf"t\.jsonl:1: selected_artifacts: .*{words}"):
        returned(path="t.jsonl", fields=JOINED)
