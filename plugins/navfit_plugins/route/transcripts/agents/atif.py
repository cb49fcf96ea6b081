"""Harbor's Agent Trajectory Interchange Format, version 1."""

from collections.abc import Iterator, Mapping

import attrs

from navfit_core.kit import Origin
from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.agents import claude_code, codex_calls
from navfit_plugins.route.transcripts.model import (
    UNKNOWN,
    Call,
    Format,
    JsonObject,
    Log,
    Result,
    Run,
)

_DEEPEST = 20


def _recognises(row: JsonObject) -> bool:
    return v.text(row.get("schema_version")).startswith("ATIF-v1")


def _steps(document: JsonObject) -> list[JsonObject]:
    return [s for s in v.objects(document.get("steps")) if not v.flag(s.get("is_copied_context"))]


@attrs.frozen
class _Trajectory:
    document: JsonObject
    log: Log
    """The file that holds it."""
    depth: int = 0


@attrs.define
class _Walk:
    """Through a trajectory and, in place, those of its sub-agents."""

    meter: v.Meter = attrs.Factory(v.Meter)
    entered: set[object] = attrs.Factory(set)
    embedded: dict[str, JsonObject] = attrs.Factory(dict)
    files: dict[tuple[object, str], Log | None] = attrs.Factory(dict)
    partial: bool = False

    def calls(self, trajectory: _Trajectory) -> Iterator[Call]:
        document = trajectory.document
        self.partial |= bool(document.get("continued_trajectory_ref"))
        for inner in v.objects(document.get("subagent_trajectories")):
            if id_ := v.key(inner.get("trajectory_id")):
                self.embedded[id_] = inner
        for step in _steps(document):
            requests, metrics = v.objects(step.get("tool_calls")), step.get("metrics")
            if metrics or (requests and step.get("llm_call_count") != 0):
                self.meter.add(v.at(metrics, "prompt_tokens"), v.at(metrics, "completion_tokens"))
            tokens = self.meter.input
            results: dict[str, list[JsonObject]] = {}
            for result in v.objects(v.at(step, "observation", "results")):
                results.setdefault(v.key(result.get("source_call_id")), []).append(result)
            loose = results.pop("", [])
            shared = _shared(loose, len(requests))
            for request in requests:
                id_ = v.key(request.get("tool_call_id"))
                own = results.pop(id_, [])
                if not own and len(requests) == 1:
                    own, loose = loose, []
                call = Call(
                    v.text(request.get("function_name")),
                    v.json_object(request.get("arguments")),
                    _result(own, v.at(step, "extra", "tool_call_details", id_)) if own else shared,
                    input_tokens=tokens,
                    by_subagent=trajectory.depth > 0,
                )
                delegated, call.followed = self._delegated(own, trajectory)
                yield from _unpacked(call, own)
                yield from delegated
            yield from self._delegated(loose, trajectory)[0]

    def _delegated(
        self, results: list[JsonObject], parent: _Trajectory
    ) -> tuple[list[Call], bool | None]:
        calls: list[Call] = []
        followed = None
        for result in results:
            named = result.get("subagent_trajectory_ref")
            for reference in v.objects(named if isinstance(named, list) else [named]):
                found = self._resolve(reference, parent) if parent.depth < _DEEPEST else None
                followed = found is not None and followed is not False
                self.partial |= found is None
                if found and found[0] not in self.entered:
                    self.entered.add(found[0])
                    calls += self.calls(found[1])
        return calls, followed

    def _resolve(
        self, reference: JsonObject, parent: _Trajectory
    ) -> tuple[object, _Trajectory] | None:
        """The sub-agent's trajectory, and what tells it from others. Siblings share a session."""
        if inner := self.embedded.get(v.key(reference.get("trajectory_id"))):
            return id(inner), _Trajectory(inner, parent.log, parent.depth + 1)
        name = v.text(reference.get("trajectory_path"))
        if (parent.log.path, name) not in self.files:
            self.files[parent.log.path, name] = parent.log.read_beside(name)
        other = self.files[parent.log.path, name]
        if other and other.rows and _recognises(other.rows[0]):
            return other.path, _Trajectory(other.rows[0], other, parent.depth + 1)
        return None


def _content(results: list[JsonObject]) -> str | None:
    contents = [result["content"] for result in results if result.get("content") is not None]
    return "\n".join(map(v.answer, contents)) if contents else None


def _shared(loose: list[JsonObject], calls: int) -> Result | None:
    """Output that cannot be given to one call or another."""
    output = _content(loose) if calls <= codex_calls.MOST_SHARING else None
    return Result(output, shared=True) if loose else None


def _result(results: list[JsonObject], details: Mapping[str, object] | None) -> Result:
    """ATIF has no field for a failure. Harbor's converters keep the agent's own under `extra`."""
    output = _content(results)
    if any(v.flag(v.at(result, "extra", "tool_result_is_error")) for result in results):
        return claude_code.result_of(output or "", True, None)
    if output is not None and output.startswith(("Chunk ID: ", "Exit code: ", "Wall time: ")):
        return attrs.evolve(codex_calls.result_of(output), duration_ms=None)
    exit_code = v.integer(v.at(details, "metadata", "exit_code"))
    return Result(output, (output or "").startswith("ERROR:"), exit_code)


def _unpacked(call: Call, results: list[JsonObject]) -> list[Call]:
    if not codex_calls.is_script(call):
        return [call]
    script = codex_calls.Script(call)
    if results:
        script.answer(_content(results))
    return [attrs.evolve(each, by_subagent=call.by_subagent) for each in script.calls()]


def _root(document: JsonObject) -> str | None:
    extra = v.at(document, "agent", "extra")
    # `cwds` is every folder that Claude Code was in, so the shortest holds the others.
    several = v.at(extra, "cwds")
    folders = [v.at(extra, "cwd"), *(several if isinstance(several, list) else ())]
    return min(filter(None, map(v.text, folders)), key=len, default=None)


def _run(document: JsonObject, origin: Origin, log: Log) -> Run:
    if not isinstance(document.get("steps"), list):
        raise origin.error("expected the list of the run's steps", "steps")
    walk, steps = _Walk(entered={log.path}), _steps(document)
    calls = list(walk.calls(_Trajectory(document, log)))
    said = (v.text(step.get("message")) for step in steps[-1:] if step.get("source") == "agent")

    def tokens(name: str, counted: int | None) -> int | None:
        # Producers differ on whether the stated total has the sub-agents in it.
        stated = v.count(v.at(document, "final_metrics", name))
        return max(stated or 0, counted or 0) or None

    return Run(
        calls=calls,
        ending=UNKNOWN,
        root=_root(document),
        answer=next(said, ""),
        duration_ms=v.elapsed(step.get("timestamp") for step in steps),
        input_tokens=tokens("total_prompt_tokens", walk.meter.input),
        output_tokens=tokens("total_completion_tokens", walk.meter.output),
        instance_id=v.key(document.get("instance_id")) or None,
        origin=origin,
        partial=walk.partial,
    )


def _read(log: Log) -> list[Run]:
    rows = zip(log.rows, log.origins, strict=True)
    return [_run(row, origin, log) for row, origin in rows if _recognises(row)]


FORMAT = Format("atif", _recognises, _read)
