from pathlib import Path

import attrs
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from navfit_core import Report
from navfit_core.kit import printable
from navfit_plugins.sinks.markdown import COMMENT_LIMIT, SUMMARY_LIMIT, markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture(autouse=True)
def summary(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return tmp_path / "summary.md"


def written():
    return Path("navfit-out/report.md").read_text(encoding="utf-8")


def inlines(text):
    """What a reader sees in each cell, heading and paragraph. Asserts that all of it is text."""
    seen = []
    for token in PARSER.parse(text):
        if token.type == "html_block":
            assert token.content.startswith(("<!-- navfit", "<details><summary>By", "</details>\n"))
        elif token.type == "inline":
            assert {child.type for child in token.children} <= {"text", "code_inline"}
            assert not any("@" in c.content for c in token.children if c.type == "text")
            seen.append("".join(child.content for child in token.children))
    return seen


def test_it_says_what_got_worse(changed, navfit, summary):
    navfit("run", "--baseline", "before.json", "--sink", "markdown")
    text = written()
    assert "## ❌ navfit: fail" in text
    assert "| `broken` | missing_id | missing a.py (broken) |" in text
    assert "| `absent` | absent | in the baseline only |" in text
    assert "| `pass_rate` | 0.2500 | 0.5000 | +0.2500 |" in text
    assert "team y fell: pass_rate 1.0000 to 0.0000" in text
    assert not summary.exists()


def test_hostile_text_stays_in_its_cell(hostile, hostile_shown, navfit):
    navfit("run", "--sink", "markdown")
    seen = inlines(written())
    assert f"❌ {hostile_shown}, 2 tasks" in seen
    assert seen.count(hostile_shown) == 2  # the id, and the label's value
    assert seen[seen.index(hostile_shown) + 2].startswith(f"missing {hostile_shown}")


@given(st.text("ab1 \\|`*_~<>&;[]()!#@:/.-\n", min_size=1).map(str.strip).filter(bool))
@example("`a` `` b`")
def test_any_reason_reads_back(report, tmp_path, text):
    (suite,) = report.suites
    failure = attrs.evolve(suite.failures[0], task_id=text, reason=text, hint=None)
    markdown(Report([attrs.evolve(suite, failures=[failure])], {}), path=tmp_path / "out.md")
    seen = inlines((tmp_path / "out.md").read_text(encoding="utf-8"))
    assert seen[seen.index("reason") + 1 :][:3] == [printable(text), failure.kind, printable(text)]


def test_punctuation_stays_outside_a_code_span(report, tmp_path):
    (suite,) = report.suites
    warned = attrs.evolve(suite, warnings=["see P@5, R@5; then RR"])
    markdown(Report([warned], {}), path=tmp_path / "out.md")
    assert "see `P@5`, `R@5`; then RR" in (tmp_path / "out.md").read_text(encoding="utf-8")


def test_a_long_report_is_cut_to_a_comment_and_keeps_what_fails(report):
    (failing,) = report.suites
    passing = [attrs.evolve(failing, name=f"ü{n}", verdict="pass") for n in range(300)]
    markdown(Report([*passing, failing], {}))
    text = written()
    assert COMMENT_LIMIT - 2000 < len(text.encode()) <= COMMENT_LIMIT
    assert "❌ `search`" in text and text.endswith("the JSON report has all.\n")
    assert text.count("<details>") == text.count("</details>")


def test_the_step_summary_is_added_to_and_never_replaced(report, summary):
    summary.write_text("earlier")
    markdown(report, step_summary=True)
    markdown(report, path=summary)
    assert summary.read_text(encoding="utf-8") == f"earlier\n{written()}\n{written()}"


@pytest.mark.parametrize("room", [0, 300])
def test_a_full_step_summary_is_not_overfilled(report, summary, room):
    summary.write_bytes(b"x" * (SUMMARY_LIMIT - room))
    markdown(report, step_summary=True)
    assert summary.stat().st_size <= SUMMARY_LIMIT
    assert (b"navfit: fail" in summary.read_bytes()) == bool(room)


def test_outside_github_only_the_file_is_written(report, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY")
    markdown(report, step_summary=True)
    assert "navfit: fail" in written()


def test_the_comment_names_what_was_fixed_and_what_broke(changed, navfit, tmp_path):
    navfit("run", "--baseline", "before.json", "--sink", "markdown=c.md")
    comment = (tmp_path / "c.md").read_text(encoding="utf-8")
    assert "**Broken:** `broken`." in comment and "**Fixed:** `fixed1`, `fixed2`." in comment
