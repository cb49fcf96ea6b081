import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp.types import CallToolResult

from navfit_core.kit import Origin, Source
from navfit_core.model.family import Family
from navfit_core.plugins.registry import Registry
from navfit_plugins.routers.mcp_session import blocks_of
from navfit_plugins.routers.reader import reader
from navfit_plugins.routers.replies import Json, json_of

IDS = "selected_artifacts"


def read(received, **options):
    family = Registry().find(Family, "route", "route", Origin("")).record
    source = Source(family=family, settings=family.settings(), origin=Origin(""))
    if isinstance(received, list | dict):
        received = Json(json.dumps(received).encode())
    return reader(source, **options)(received)


@pytest.mark.parametrize(
    ("data", "reply"),
    [
        (b"a.py\r\n\r\n b c.py \n", ["a.py", "b c.py"]),
        (b"\xef\xbb\xbfa.py", ["a.py"]),
        ("é.py\n".encode("utf-16"), ["é.py"]),
        (b"[id].tsx\n[[...all]].tsx\n", ["[id].tsx", "[[...all]].tsx"]),
        (b"{{name}}/a.py", ["{{name}}/a.py"]),
        (b"INFO.md\nerror.py\n2024-01-02.md", ["INFO.md", "error.py", "2024-01-02.md"]),
        (b"12\n", ["12"]),
        (b"[1, 2]\n[1, 3]", ["[1, 2]", "[1, 3]"]),
        (b' ["a", 2]\n', ["a", 2]),
        (b"", []),
    ],
)
def test_lines_or_json(data, reply):
    assert read(data) == reply


@pytest.mark.parametrize(
    "data",
    [
        b'["a", "b"',
        b"{",
        b'[{"a": 1}] done',
        b"\x1b[35ma.py\x1b[m",
        b'loading\n["a.py"]',
        b"loading\n[]",
        b"loading\n[1, 2]",
        b'loading\n[\n  "a.py"\n]',
        b"INFO:root:loading\na.py",
        b"[WARN] slow\na.py",
        b"a.py\n2026-01-02 03:04:05,678 done",
    ],
)
def test_broken_output_and_logs_are_not_read_as_ids(data):
    with pytest.raises(ValueError, match=r"JSON|control|not ids"):
        read(data)


@given(st.text(st.sampled_from('a\\ud8"\ud83d\ude00😀')))
def test_half_a_character_is_replaced_and_nothing_else_is(text):
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert json_of(json.dumps([text, float("nan")])) == [whole, None]


@pytest.mark.parametrize(
    "reply",
    [
        [{"path": "b", "score": 0.9, "text": "…"}, {"path": "a", "score": 0.1}],
        [["b", 0.9], ["a", 0.1]],
        {"a": 0.1, "b": 0.9},
        b'{"id": "b", "score": 0.9}\n{"id": "a", "score": 0.1}\n',
    ],
)
def test_hits_with_scores_need_no_mapping(reply):
    assert read(reply) == {IDS: ["b", "a"], "scores": [0.9, 0.1]}


def test_a_lists_order_stands_and_one_hit_is_a_list():
    assert read([["near", 0.1], ["far", 0.9]])[IDS] == ["near", "far"]
    assert read([{"path": "a", "score": float("nan")}]) == {IDS: ["a"]}
    assert read(b'{"path": "a", "score": 1}') == {IDS: ["a"], "scores": [1]}


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ([{"id": 1, "path": "a"}], 'selected_artifacts = "path"'),
        ([{"doc": "a"}], 'selected_artifacts = "doc"'),
        ({f"d{n}": n / 10 for n in range(10)}, "as distances do"),
    ],
)
def test_an_ambiguous_shape_is_not_guessed(reply, words):
    with pytest.raises(ValueError, match=words):
        read(reply)


def test_fields_read_json_lines_and_warn_of_a_name_that_is_absent():
    with pytest.warns(UserWarning, match="no 'abut'"):
        packet = read(b'{"path": "a"}\n{"path": "b"}', fields={IDS: "path", "summary": "abut"})
    assert packet == {IDS: ["a", "b"]}


@pytest.mark.parametrize("mark", ["rank", "score"])
def test_fields_order_the_ids_as_a_files_do(mark):
    hits = [{"p": "a", "rank": 2, "score": 1}, {"p": "b", "rank": 1, "score": 2}]
    assert read({"hits": hits}, fields={IDS: "hits.p", mark: f"hits.{mark}"})[IDS] == ["b", "a"]
    assert read(hits, fields={IDS: "p", mark: mark})[IDS] == ["b", "a"]
    assert read(hits, fields={IDS: "p"})[IDS] == ["a", "b"]


@pytest.mark.parametrize("said", [{"error": "x"}, {"timed_out": True}, {"task_id": "other"}])
def test_what_a_mapped_reply_says_against_itself_counts(said):
    assert read({"hits": ["a"]} | said, fields={IDS: "hits"}) == {IDS: ["a"]} | said
    aside = {IDS: "hits", "meta.it": next(iter(said))}
    assert read({"hits": ["a"]} | said, fields=aside).keys() == {IDS, "meta"}


def test_a_pattern_picks_each_id_once_out_of_prose():
    prose = b"INFO I looked at `b.py`, then `a.py`. `b.py` is best."
    assert read(prose, pattern=r"`(\S+\.py)`") == ["b.py", "a.py"]
    assert read({"answer": "see\na.py"}, pattern=r"\w+\.py") == ["a.py"]
    assert read({"error": "a.py is locked"}, pattern=r"\w+\.py") == {"error": "a.py is locked"}


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("result", "fields", "reply"),
    [
        ({"content": [text("a\nb"), text("c")]}, None, ["a", "b", "c"]),
        ({"content": []}, None, []),
        ({"content": [text("x")], "structuredContent": {"result": "a\nb"}}, None, ["a", "b"]),
        ({"content": [], "structuredContent": {"result": [1]}}, {IDS: "result"}, {IDS: [1]}),
        ({"content": [text('{\n"p": 1}'), text('{"p": 2}')]}, {IDS: "p"}, {IDS: [1, 2]}),
        ({"content": [{"type": "resource_link", "name": "n", "uri": "d://a"}]}, None, ["d://a"]),
    ],
)
def test_forms_of_an_mcp_result(result, fields, reply):
    assert read(blocks_of(CallToolResult.model_validate(result)), fields=fields) == reply
