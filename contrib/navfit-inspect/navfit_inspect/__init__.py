"""An Inspect scorer that has navfit judge a sample's tool calls as a transcript."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from inspect_ai.model import ChatMessageAssistant, ChatMessageTool
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    NOANSWER,
    Score,
    Scorer,
    Target,
    accuracy,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState

from navfit_core import Harness

_VALUES = {"pass": CORRECT, "fail": INCORRECT}
_TASK_FIELDS = ("forbidden_first_routes", "scent_terms")


@scorer(metrics=[accuracy(), stderr()])
def navigation(**suite: Any) -> Scorer:
    """Whether the agent got to the files in the sample's `target`.

    Keywords are the keys of a `[[suite]]` of transcripts, such as `root` and `selected`.
    """

    async def score(state: TaskState, target: Target) -> Score:
        task = {name: state.metadata[name] for name in _TASK_FIELDS if name in state.metadata}
        task |= {"task_id": "sample", "task_prompt": state.input_text}
        task["expected_artifacts"] = list(filter(None, target.target))
        with TemporaryDirectory() as folder:
            tasks, log = Path(folder, "tasks.jsonl"), Path(folder, "sample.json")
            tasks.write_text(json.dumps(task))
            log.write_text(json.dumps(_trajectory(state)))
            report = Harness(
                loader="transcripts", tasks=str(tasks), packets=str(log), **suite
            ).run()
            row = report.to_dict()["suites"][0]["tasks"][0]
        reasons = [finding["message"] for finding in row["findings"]]
        return Score(
            value=_VALUES.get(row["sufficiency_status"], NOANSWER),
            answer=", ".join(row["selected_artifacts"]),
            explanation="; ".join([*reasons, *report.suites[0].warnings]) or None,
            metadata=row,
        )

    return score


def _trajectory(state: TaskState) -> dict[str, Any]:
    """The conversation in ATIF, with a step for each of the model's messages."""
    steps: list[dict[str, Any]] = []
    for message in state.messages:
        if isinstance(message, ChatMessageAssistant):
            calls = [
                {"tool_call_id": c.id, "function_name": c.function, "arguments": c.arguments}
                for c in message.tool_calls or ()
            ]
            step = {"source": "agent", "message": message.text, "tool_calls": calls}
            steps.append({**step, "observation": {"results": []}})
        elif isinstance(message, ChatMessageTool) and steps:
            content = f"ERROR: {message.error.message}" if message.error else message.text
            result = {"source_call_id": message.tool_call_id, "content": content}
            steps[-1]["observation"]["results"].append(result)
    return {"schema_version": "ATIF-v1.7", "steps": steps}
