"""Harbor's Agent Trajectory Interchange Format, version 1."""

from collections.abc import Iterator

import attrs

from navfit_core.kit import Origin
from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.model import UNKNOWN, Call, Format, Log, Result, Run, Table

_DEEPEST = 20


def _recognises(row: Table) -> bool:
    return v.text(row.get("schema_version")).startswith("ATIF-v1")


def _steps(document: Table) -> list[Table]:
    return [s for s in v.tables(document.get("steps")) if not v.flag(s.get("is_copied_context"))]


@attrs.define
class _Walk:
    """Through a trajectory and, in place, those of its sub-agents."""

    meter: v.Meter = attrs.Factory(v.Meter)
    entered: dict[object, Table] = attrs.Factory(dict)
    partial: bool = False

    def calls(self, document: Table, log: Log, depth: int = 0) -> Iterator[Call]:
        self.partial |= bool(document.get("continued_trajectory_ref"))
        for step in _steps(document):
            requests, metrics = v.tables(step.get("tool_calls")), step.get("metrics")
            if metrics or (requests and step.get("llm_call_count") != 0):
                self.meter.add(v.at(metrics, "prompt_tokens"), v.at(metrics, "completion_tokens"))
            tokens = self.meter.input
            results = v.tables(v.at(step, "observation", "results"))
            loose = [result for result in results if not result.get("source_call_id")]
            for request in requests:
                id_ = v.key(request.get("tool_call_id"))
                own = [r for r in results if id_ and v.key(r.get("source_call_id")) == id_]
                call = Call(
                    v.text(request.get("function_name")),
                    v.table(request.get("arguments")),
                    input_tokens=tokens,
                    by_subagent=depth > 0,
                )
                if not own and len(requests) == 1:
                    own, loose = loose, []
                if own:
                    output = "\n".join(v.text(result.get("content")) for result in own)
                    call.result = Result(output, output.startswith("ERROR:"))
                elif loose:  # Output that cannot be given to one call or another.
                    call.result = Result(None)
                inner, call.followed = self._delegated(own, document, log, depth)
                yield call
                yield from inner
            yield from self._delegated(loose, document, log, depth)[0]

    def _delegated(
        self, results: list[Table], document: Table, log: Log, depth: int
    ) -> tuple[list[Call], bool | None]:
        calls: list[Call] = []
        followed = None
        for result in results:
            named = result.get("subagent_trajectory_ref")
            for reference in v.tables(named if isinstance(named, list) else [named]):
                found = _resolve(reference, document, log) if depth < _DEEPEST else None
                followed = found is not None and followed is not False
                self.partial |= found is None
                if found and found[0] not in self.entered:
                    self.entered[found[0]] = found[1]
                    calls += self.calls(found[1], found[2], depth + 1)
        return calls, followed


def _resolve(reference: Table, document: Table, log: Log) -> tuple[object, Table, Log] | None:
    """The sub-agent's trajectory, with what tells it from others and the file that holds it."""
    name = "trajectory_id" if reference.get("trajectory_id") else "session_id"
    for embedded in v.tables(document.get("subagent_trajectories")):
        if reference.get(name) and embedded.get(name) == reference[name]:
            return id(embedded), embedded, log
    other = log.read_beside(v.text(reference.get("trajectory_path")))
    if other and other.rows and _recognises(other.rows[0]):
        return other.path, other.rows[0], other
    return None


def _run(document: Table, origin: Origin, log: Log) -> Run:
    if not isinstance(document.get("steps"), list):
        raise origin.error("expected the list of the run's steps", "steps")
    walk, steps = _Walk(entered={log.path: document}), _steps(document)
    calls = list(walk.calls(document, log))
    said = (v.text(step.get("message")) for step in steps[-1:] if step.get("source") == "agent")

    def tokens(name: str, counted: int | None) -> int | None:
        # Producers differ on whether the stated total has the sub-agents in it.
        stated = v.count(v.at(document, "final_metrics", name))
        return max(stated or 0, counted or 0) or None

    return Run(
        calls=calls,
        ending=UNKNOWN,
        root=v.text(v.at(document, "agent", "extra", "cwd")) or None,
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
