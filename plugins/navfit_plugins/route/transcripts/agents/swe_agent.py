"""SWE-agent's `.traj` files."""

from navfit_core.kit import Origin
from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.model import (
    COMPLETE,
    TRUNCATED,
    Call,
    Ending,
    Format,
    JsonObject,
    Log,
    Result,
    Run,
)

_REFUSED = (
    "Your proposed edit has introduced",
    "Your edit was not applied",
    "No file open",
    "No replacement was performed",
    "Error:",
    "Invalid `",
    "Parameter `",
    "File already exists at",
    "The parent directory ",
    "The `view_range` parameter",
    "Unrecognized command ",
)
_BAD_PATH = (" does not exist", " is not an absolute path", " is a directory")


def _recognises(row: JsonObject) -> bool:
    return isinstance(row.get("trajectory"), list) and "info" in row


def _run(document: JsonObject, origin: Origin) -> Run:
    calls: list[Call] = []
    root = folder = None
    for step in v.objects(document["trajectory"]):
        state = v.json_object(step.get("state")) or {}
        stated = v.text(state.get("working_dir")) or None
        root = root or stated
        # As a string, the state is from before the action. As an object, it is from after.
        if isinstance(step.get("state"), str):
            folder = stated
        if action := v.text(step.get("action")).strip():
            open_file = v.text(state.get("open_file")).removeprefix("n/a")
            calls.append(_call(action, step, open_file, folder))
        folder = stated or folder
    info = document["info"]
    status = v.text(v.at(info, "exit_status"))
    stop = Ending("stopped", status) if status else TRUNCATED
    return Run(
        calls=calls,
        ending=COMPLETE if status == "submitted" else stop,
        root=root,
        answer=v.text(v.at(info, "submission")),
        input_tokens=v.count(v.at(info, "model_stats", "tokens_sent")) or None,
        output_tokens=v.count(v.at(info, "model_stats", "tokens_received")) or None,
        instance_id=v.key(document.get("instance_id")) or None,
        origin=origin,
    )


def _call(action: str, step: JsonObject, open_file: str, folder: str | None) -> Call:
    output = v.text(step.get("observation"))
    first = output.lstrip().partition("\n")[0].rstrip()
    absent = first.startswith(("File ", "Directory ", "The path ")) and (
        first.endswith(" not found") or any(why in first for why in _BAD_PATH)
    )
    cancelled = first.startswith("The command '") and "' was cancelled because" in output
    # An action that was blocked, or is not valid shell, is saved with no time and no state.
    never_ran = not output and step.get("execution_time") == 0 and step.get("state") == {}
    failed = absent or cancelled or never_ran or first.startswith(_REFUSED)
    result = Result(output, failed, duration_ms=v.amount(step.get("execution_time"), 1000))
    if (verb := action.split()[0]) in ("edit", "insert"):  # What follows is text, not shell.
        return Call(verb, {"path": open_file}, result, folder=folder)
    if verb == "search_file" and open_file:
        return Call("shell", {"command": action, "open_file": open_file}, result, folder=folder)
    return Call("shell", {"command": action}, result, folder=folder)


def _read(log: Log) -> list[Run]:
    rows = zip(log.rows, log.origins, strict=True)
    return [_run(row, origin) for row, origin in rows if _recognises(row)]


FORMAT = Format("swe_agent", _recognises, _read)
