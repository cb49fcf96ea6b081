import re

import pytest

from navfit import evaluate
from navfit_core.kit import keys_of
from navfit_plugins.route.model import RoutePacket, RouteTask
from tests.released.reference import UNDESCRIBED, pages, report_tables

TERMS = "task packet sufficient scent debt planted metric measure figure".split()


@pytest.fixture(scope="module")
def written():
    return pages()


def test_every_public_name_and_field_is_described(written):
    assert re.findall(f".*{UNDESCRIBED}.*", "".join(written.values())) == []


def test_the_generated_pages_are_current(written):
    stale = [path.name for path, text in written.items() if path.read_text("utf-8") != text]
    assert stale == [], "run `python -m tests.released.record`"


def test_the_reports_page_has_the_fields_of_a_real_report(root):
    folder, tables = root / "fixtures/search", report_tables()
    before = evaluate(folder / "tasks.jsonl", folder / "before.jsonl")
    after = evaluate(folder / "tasks.jsonl", folder / "after.jsonl", baseline=before)
    report = after.report.to_dict()
    (suite,) = report["suites"]
    figures, labels = after.suite.scoring.figures, after.suite.groups

    def keys(heading):
        return {key for key in tables[heading] if key == key.lower() and "." not in key}

    assert set(report) == keys("The report")
    assert {f"provenance.{key}" for key in report["provenance"]} < set(tables["The report"])
    assert set(suite) == keys("A suite") | {f"{label}_metrics" for label in labels}
    plain = set(suite["summary"]) - {figure.name for figure in figures}
    assert keys("A summary") <= plain
    assert all(key.endswith("_count") for key in plain - keys("A summary"))
    own = tables["A task"] | tables["A route task"]
    always = {key for key, text in own.items() if key.islower() and not text.startswith("Only")}
    known = {*own, *keys_of(RouteTask), *keys_of(RoutePacket), *(f.measure for f in figures)}
    for row in suite["tasks"]:
        assert always <= set(row) and set(row) - known == set()
        assert all(set(finding) <= keys("A finding") for finding in row["findings"])
    assert {key for debt in suite["debt"] for key in debt} - known == keys("A debt")


def test_the_glossary_has_each_term(root):
    text = (root / "docs/glossary.md").read_text("utf-8")
    assert set(TERMS) <= set(re.findall(r"^\| \*\*(\w+)", text, re.M))


def test_the_readme_lists_every_page_of_the_manual(root):
    linked = set(re.findall(r"\(docs/([\w/-]+\.md)", (root / "README.md").read_text("utf-8")))
    assert {page.name for page in root.glob("docs/*.md")} - linked == set()
