"""Imported on every route run, so the work is imported only once there are logs to read."""

from collections.abc import Iterator
from typing import Any, Literal

from navfit_core import Batch, Loader, Scorer, SuiteReport, hookimpl
from navfit_core.kit import Figure, Ids, Source
from navfit_plugins.inputs import Layout, peek
from navfit_plugins.route.transcripts.names import LISTS, Kind, ListName, ProgramKind

# Near its start, every log has one of these. Only then is a file worth parsing.
_SIGNS = (
    '"session_id"',
    '"sessionId"',
    '"leafUuid"',
    '"session_meta"',
    '"thread.started"',
    '"trajectory"',
    '"trajectory_format"',
    '"model_stats"',
    '"exit_status"',
    '"instance_id"',
    '"action"',
    '"system_prompt"',
    '"llm_message"',
    '"SystemPromptEvent"',
    '"ConversationStateUpdateEvent"',
    '"llm_response_id"',
    '"reasoning_content"',
    '"ATIF-v1',
    '"spans"',
    '"batches"',
    '"resourceSpans"',
)


def transcripts(
    source: Source,
    *,
    task_id_pattern: str | None = None,
    selected: ListName = "opened",
    root: str | None = None,
    tools: dict[Kind, Ids] | None = None,
    programs: dict[ProgramKind, Ids] | None = None,
    delimiter: str | None = None,
    list_separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    long: bool | None = None,
) -> Iterator[Batch]:
    """Coding agents' logs: Claude Code, Codex, SWE-agent, mini-swe-agent, OpenHands, ATIF, OTel."""
    from navfit_plugins.route.transcripts.loader import Options, compile_pattern, load
    from navfit_plugins.route.transcripts.tools import Vocabulary

    vocabulary = Vocabulary.of(tools or {}, programs or {})
    pattern = compile_pattern(task_id_pattern, source)
    layout = Layout(delimiter=delimiter, list_separator=list_separator, decimal=decimal, long=long)
    return load(source, Options(pattern, selected, root, vocabulary, layout))


def _recognises(source: Source) -> bool:
    if source.live or source.packet_rows or "selected_artifacts" in source.fields:
        return False
    for path in (source.packets or source.paths or source.tasks)[:10]:
        if head := peek(path, source).strip():  # A killed agent's log can be empty.
            if not any(sign in head for sign in _SIGNS):
                return False
            from navfit_plugins.route.transcripts.logs import is_log

            if is_log(path, source):
                return True
    return False


def remark(suite: SuiteReport) -> str | None:
    """Which of an agent's three lists the verdict is about."""
    if selected := suite.details.get("transcripts", {}).get("selected"):
        return f'scored on the files that the agent {selected} (selected = "{selected}")'
    return None


def _figures() -> Iterator[Figure]:
    yield Figure("mean_wall_ms", "wall_ms", better="lower", axis="latency")
    for name in ("tool_calls", "failed_calls", "input_tokens", "output_tokens"):
        yield Figure(name, name, better="lower")
    yield Figure("subagent_calls", "subagent_calls", better="neither")
    yield Figure("tool_time_ms", "tool_time_ms", better="lower", axis="latency")
    yield Figure("first_lookup_step", "first_lookup_step", better="neither")
    for name in LISTS:
        yield Figure(f"reached_{name}", f"reached_{name}")
        for cost in (f"steps_to_{name}", f"tokens_to_{name}"):
            yield Figure(cost, cost, better="lower", given=f"reached_{name}")


def transcript(batch: Batch) -> dict[str, Any]:
    """An agent's calls and tokens, in all and up to the first expected id."""
    from navfit_plugins.route.transcripts.measures import columns

    names = [figure.measure for figure in _figures() if figure.measure != "wall_ms"]
    return columns(batch, [*names, "transcript"])


@hookimpl
def navfit_loaders() -> Iterator[Loader]:
    yield Loader(
        "transcripts",
        transcripts,
        recognises=_recognises,
        scorers=["transcript"],
        compared=["selected"],
        reads_memory=True,
    )


@hookimpl
def navfit_scorers() -> Iterator[Scorer]:
    yield Scorer(
        "transcript", transcript, figures=list(_figures()), evidence=["transcript"], optional=True
    )
