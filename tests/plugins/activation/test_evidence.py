"""What a packet must not be able to pass off as an abstention, or as history."""

import gzip

import pytest

from navfit_core import InputError, NavfitError
from navfit_plugins.activation.tokens import o200k_base
from navfit_plugins.activation.vocabulary import read_vocabulary

SILENT = {"pairs_with": "other", "gold": [], "expected_status": "unresolved"}
GOLD = [{"ref": "g", "status": "resolved"}]


def history(ref, successor):
    return {"ref": ref, "lifecycle": "superseded", "provenance": {"superseded_by": successor}}


@pytest.mark.parametrize(
    "packet",
    [{"error": "HTTP 500"}, {"timed_out": True}, {"abstained": True, "error": {"code": 500}}],
)
def test_a_crash_is_no_abstention(judge, packet):
    row = judge(packet, suite={"policies": ["recall"]}, **SILENT)
    assert (row["reasons"], row["columns"]["raw"]["status"]) == (["packet_error"], "fail")


@pytest.mark.parametrize(
    ("packet", "words"),
    [
        ({"anchor": GOLD}, "rename it to `anchors`"),
        ({"abstained": True, "timeout": True}, "rename it to `timed_out`"),
        ({"units": [{"ref": "g", "content": "x" * 45_000}]}, "`units.content`"),
        ({"detail": "Internal Server Error"}, "`detail`"),
        ({"code": 500}, "`code`"),
        ({"anchors": [{"ref": "g", "status": "matched"}]}, "`other_statuses`"),
    ],
)
def test_what_no_rule_reads_is_refused(judge, packet, words):
    with pytest.raises(InputError, match=words):
        judge(packet, **SILENT)


def test_numbers_and_what_the_suite_sets_aside_are_ignored(judge):
    packet = {"anchors": [{"ref": "x", "status": "Seen", "score": 0.2}], "trace_id": "a1"}
    suite = {"not_injected": ["trace_id"], "other_statuses": ["seen"]}
    assert judge(packet, suite=suite, **SILENT)["sufficiency_status"] == "pass"


@pytest.mark.parametrize("status", ["RESOLVED", " Resolved."])
def test_an_anchor_status_counts_however_it_is_typed(judge, status):
    row = judge({"anchors": [{"ref": "x", "status": status}]}, **SILENT)
    assert "false_activation" in row["reasons"]


@pytest.mark.parametrize(
    ("units", "hits"),
    [
        ([history("p", "g")], 0),
        ([history("p", ["g#unit-1"])], 0),
        ([history("p", "q"), history("q", "g")], 0),
        ([history("p", "nowhere")], 1),
        ([history("p", True)], 1),
        ([history("p", "p")], 1),
        ([history("p", "q"), history("q", "p")], 2),
        ([history("p", "g"), {"ref": "p"}], 1),
    ],
)
def test_poison_is_history_only_with_a_real_successor(judge, units, hits):
    assert judge({"anchors": GOLD, "units": units}, poison=["p", "q"])["poison_hits"] == hits


def test_long_words_and_long_blanks_are_counted():
    assert o200k_base("a" * 160_000) == 20_000
    assert o200k_base(" " * 1_100_000 + "x") > 1000


def test_another_vocabulary_is_refused(write):
    with pytest.raises(NavfitError, match="SHA-256"):
        read_vocabulary(write("v.gz", gzip.compress(b"IQ== 0\n")))
