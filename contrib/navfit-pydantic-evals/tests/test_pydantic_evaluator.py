"""Inside pydantic-evals itself."""

import pytest

evals = pytest.importorskip("pydantic_evals", reason="needs navfit's `harnesses` extra")

from pydantic import BaseModel  # noqa: E402

from navfit_pydantic_evals import Route  # noqa: E402


def judged(output, evaluator=None, expected=("b.py",), **metadata):
    case = evals.Case(name="t", inputs="Why?", expected_output=expected, metadata=metadata or None)
    dataset = evals.Dataset(name="d", cases=[case], evaluators=[evaluator or Route(["RR"])])
    (result,) = dataset.evaluate_sync(lambda _: output, progress=False).cases
    return result


def values(results):
    return {name: result.value for name, result in results.items()}


def test_ids_are_asserted_and_scored():
    case = judged(["a.py", "b.py"])
    assert values(case.assertions) == {"sufficient": True}
    assert values(case.scores) == {"recall_at_packet": 1, "precision_at_packet": 0.5, "RR": 0.5}


def test_a_miss_gives_its_reason():
    assertion = judged(["a.py"]).assertions["sufficient"]
    assert (assertion.value, assertion.reason) == (False, "missing b.py")


def test_a_model_is_a_packet_and_is_timed_by_the_harness():
    class Answer(BaseModel):
        selected_artifacts: list[str] = ["./b.py:1-9"]
        summary: str = "The backoff."
        wall_ms: int = 0

    route = Route(suite={"ids": "paths"})
    case = judged(Answer(), route, scent_terms=["backoff"], latency_budget_ms=0)
    assert values(case.assertions) == {"sufficient": True, "within_budget": False}


def test_missing_evidence_is_no_pass():
    assert values(judged(None).assertions) == {"sufficient": False}
    case = judged(["a.py"], expected=None)
    assert values(case.assertions) == {"sufficient": False}
    assert "recall_at_packet" not in case.scores


@pytest.mark.parametrize("output", [{"hits": ["b.py"]}, [["b.py"]]])
def test_an_output_that_is_no_packet_fails_with_the_reason(output):
    assertion = judged(output).assertions["sufficient"]
    assert not assertion.value and "packet" in assertion.reason
