"""The quick path for plain lists of ids gives what the general one does."""

from hypothesis import given
from hypothesis import strategies as st

from navfit_core import Harness
from navfit_plugins.route.gold import plain

ids = st.text("abA*é/", min_size=1, max_size=3)
trials = st.lists(
    st.tuples(st.lists(ids.filter("*".__ne__), max_size=5), st.none() | st.lists(ids, max_size=8)),
    min_size=1,
    max_size=6,
)


@given(trials=trials, metrics=st.sampled_from([[], ["AP"]]))
def test_both_paths_give_one_report(write, monkeypatch, trials, metrics):
    rows = [
        {"task": {"task_id": number, "expected_artifacts": expected}}
        | ({} if selected is None else {"packet": {"selected_artifacts": selected}})
        for number, (expected, selected) in enumerate(trials)
    ]
    harness = Harness(path=write("rows.jsonl", rows).name, metrics=metrics)
    quick = harness.run().to_dict()["suites"]
    with monkeypatch.context() as patched:
        patched.setattr(plain, "_is_plain", lambda trial: False)
        assert harness.run().to_dict()["suites"] == quick
