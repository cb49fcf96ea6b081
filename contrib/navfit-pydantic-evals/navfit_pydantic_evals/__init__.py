"""A pydantic-evals evaluator that has navfit judge a router's output."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic_core import to_jsonable_python
from pydantic_evals.evaluators import EvaluationReason, Evaluator, EvaluatorContext

from navfit_core import Harness, InputError

_TASK_FIELDS = ("forbidden_first_routes", "scent_terms", "latency_budget_ms")


@dataclass
class Route(Evaluator[Any, Any, Any]):
    """Asserts that a case's output has the ids in its `expected_output`, and scores their ranks."""

    metrics: list[str] = field(default_factory=list)
    """navfit's metrics, such as `RR` and `R@5`. Each becomes a score."""
    suite: dict[str, Any] = field(default_factory=dict)
    """Other keys of a `[[suite]]`, such as `ids`."""

    @cached_property
    def _harness(self) -> Harness:
        return Harness(metrics=self.metrics, **self.suite)

    def evaluate(self, ctx: EvaluatorContext[Any, Any, Any]) -> dict[str, Any]:
        metadata = to_jsonable_python(ctx.metadata) or {}
        task = {name: metadata[name] for name in _TASK_FIELDS if name in metadata}
        task["task_id"] = ctx.name or "case"
        task["expected_artifacts"] = to_jsonable_python(ctx.expected_output) or []
        if isinstance(ctx.inputs, str):
            task["task_prompt"] = ctx.inputs
        packet = to_jsonable_python(ctx.output)
        if packet is not None:
            if not isinstance(packet, Mapping):
                packet = {"selected_artifacts": packet}
            packet = {**packet, "wall_ms": ctx.duration * 1000}
        try:
            result = self._harness.evaluate(task, packet)
        except InputError as error:  # A case whose evaluator raises is left out of the pass rate.
            return {"sufficient": EvaluationReason(False, str(error))}
        reason = "; ".join(finding["message"] for finding in result.findings) or None
        found: dict[str, Any] = {"sufficient": EvaluationReason(result.passed, reason)}
        if "latency_budget_ms" in task:
            found["within_budget"] = result.latency_status == "pass"
        row = result.to_dict()
        for name in ("recall_at_packet", "precision_at_packet", *self.metrics):
            if row[name] is not None:  # What is unavailable gets no score, rather than 0.
                found[name] = row[name]
        return found
