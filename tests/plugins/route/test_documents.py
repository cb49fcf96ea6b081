"""Which document a chunk is of, where tasks expect or forbid documents."""

import pytest

from tests.rows import config

REFUNDS = "Refunds reach your card within five working days."
SECRET, FOOTER = "The boss earns one million euros a year.", "All rights are reserved."


@pytest.fixture
def run(navfit, write):
    write("docs/billing.md", f"{REFUNDS}\n{FOOTER}\n")
    write("docs/hr/pay.md", f"{SECRET}\n{FOOTER}\n")

    def run(rows, *lines):
        write("rows.jsonl", [{"task_id": id_, **row} for id_, row in rows.items()])
        write("navfit.toml", config(*lines))
        return navfit("run", "--json")

    return run


def beside(chunk, ban="hr/pay.md"):
    chunks = [{"doc": "billing.md", "text": REFUNDS}, chunk]
    return {"expected_spans": [REFUNDS], "forbidden_artifacts": [ban], "selected_spans": chunks}


def statuses(result):
    return {id_: task["sufficiency_status"] for id_, task in result.tasks.items()}


def test_a_forbidden_document_is_found_under_any_of_its_paths_and_by_its_text(run):
    docs = [None, "hr/pay.md", "docs/hr/pay.md", "./docs/hr/pay.md", "docs\\hr\\pay.md", "pay"]
    bans = ["hr/pay.md", "hr/*", "docs/hr/*", "./docs/hr/*", "./docs/hr/pay.md"]
    rows = {f"{d} {b}": beside({"doc": d, "text": SECRET}, b) for d in docs for b in bans}
    rows["by id"] = beside({"id": "chunk-7", "text": SECRET})
    tasks = run(rows, 'corpus = "docs"').tasks
    kinds = {id_: task["sufficiency_failure_kind"] for id_, task in tasks.items()}
    assert kinds == dict.fromkeys(rows, "forbidden_artifact")


def test_a_chunk_of_no_known_document_cannot_pass_a_ban(run):
    rows = {
        "shared": beside(FOOTER),
        "reworded": beside(f"Pay: {SECRET}"),
        "named": beside({"id": "chunk-7", "text": "Something else."}),
        "only a ban": {"forbidden_artifacts": ["hr/*"], "selected_spans": [f"Pay: {SECRET}"]},
    }
    unknown = dict.fromkeys(rows, "unavailable") | {"named": "pass"}
    assert statuses(run(rows)) == unknown
    assert statuses(run(rows, 'corpus = "docs"')) == unknown | {"shared": "pass"}


def test_a_chunk_answers_for_its_document_under_any_of_its_names(run):
    def row(wanted, doc):
        return {"expected_artifacts": [wanted], "selected_spans": [{"doc": doc, "text": SECRET}]}

    docs, names = ["pay", "hr/pay.md", "./docs/hr/pay.md"], ["pay.md", "docs/hr/pay.md", "hr/*"]
    rows = {f"{name} {doc}": row(name, doc) for name in names for doc in docs}
    result = run(rows | {"other": row("billing.md", "pay")}, 'corpus = "docs"')
    assert statuses(result) == dict.fromkeys(rows, "pass") | {"other": "fail"}


def test_chunks_whose_text_is_not_at_their_offsets_are_counted(run):
    texts = [REFUNDS, f"Billing: {REFUNDS}", "Refunds reach…", REFUNDS.replace("five", "nine")]
    chunks = [{"doc": "billing.md", "start": 0, "end": len(REFUNDS), "text": t} for t in texts]
    result = run({"t": {"expected_spans": [REFUNDS], "selected_spans": chunks}}, 'corpus = "docs"')
    assert result.suite["summary"]["altered_chunk_count"] == 1


def test_init_says_what_to_do_with_a_folder_of_documents(run, navfit):
    result = navfit("init", "docs/hr")
    assert result.status == 2
    assert 'corpus = "docs/hr"' in result.err
