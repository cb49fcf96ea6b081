"""Inside Inspect itself, with its mock model and its own shell tool."""

import pytest

inspect_ai = pytest.importorskip("inspect_ai", reason="needs navfit's `harnesses` extra")

from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from inspect_ai.solver import generate, use_tools  # noqa: E402
from inspect_ai.tool import ToolError, bash, tool  # noqa: E402

from navfit_inspect import navigation  # noqa: E402

MODEL = "mockllm/model"


@tool
def read_file():
    async def execute(path: str):
        """Reads a file.

        Args:
            path: The file.
        """
        raise ToolError("not allowed")

    return execute


@pytest.fixture
def scored(tmp_path):
    def run(*calls, metadata=None, **suite):
        outputs = [ModelOutput.for_tool_call(MODEL, name, arguments) for name, arguments in calls]
        outputs.append(ModelOutput.from_content(MODEL, "It is the backoff."))
        for output in outputs:  # Or the mock model would fetch a vocabulary to count tokens.
            output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        files = {"src/a.py": "retries = 3\n"}
        task = inspect_ai.Task(
            dataset=[Sample(input="Why?", target="src/a.py", files=files, metadata=metadata)],
            solver=[use_tools(bash(), read_file()), generate()],
            scorer=navigation(**suite),
            sandbox="local",
        )
        model = get_model(MODEL, custom_outputs=outputs)
        (log,) = inspect_ai.eval(task, model=model, log_dir=str(tmp_path), display="none")
        assert log.status == "success", log.error
        (score,) = log.samples[0].scores.values()
        assert log.results.scores[0].metrics["accuracy"].value == (score.value == "C")
        return score

    return run


def shell(command):
    return "bash", {"command": command}


def test_a_sample_that_opens_its_target_is_correct(scored):
    score = scored(shell("ls src"), shell("cat src/a.py"), metadata={"scent_terms": ["backoff"]})
    assert (score.value, score.answer) == ("C", "src/a.py")
    assert (score.metadata["steps_to_listed"], score.metadata["steps_to_opened"]) == (1, 2)


def test_calls_that_failed_open_nothing(scored):
    score = scored(("read_file", {"path": "src/a.py"}), shell("cat gone.py && cat src/a.py"))
    assert (score.value, score.explanation) == ("I", "missing src/a.py")


def test_a_forbidden_first_route(scored):
    score = scored(shell("ls src"), metadata={"forbidden_first_routes": ["ls"]}, selected="listed")
    assert (score.value, score.metadata["sufficiency_failure_kind"]) == ("I", "forbidden_route")


def test_what_the_calls_leave_open_is_no_answer(scored):
    assert scored(shell("cat src/*.py")).value == "N"
