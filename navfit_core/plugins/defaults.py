"""`[defaults]`: keys that every suite of a config has, unless it writes its own."""

from typing import Any

from navfit_core.base.errors import Origin, Steps

_TWO_SIDES = ("tasks", "packets", "router")


def with_defaults(suite: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """A suite that gives its input in one form takes none of the other."""
    unwanted: tuple[str, ...] = ()
    if "path" in suite:
        unwanted = _TWO_SIDES
    elif not suite.keys().isdisjoint(_TWO_SIDES):
        unwanted = ("path",)
    merged: dict[str, Any] = _merged(
        {key: value for key, value in defaults.items() if key not in unwanted}, suite
    )
    return merged


def _merged(default: Any, own: Any) -> Any:
    """Tables are merged key by key, but one plugin's options are not another's."""
    if not (isinstance(default, dict) and isinstance(own, dict)):
        return own
    if "use" in default and own.get("use", default["use"]) != default["use"]:
        return own
    return default | {key: _merged(default.get(key), value) for key, value in own.items()}


def origin_with_defaults(suite: dict[str, Any], own: Origin, defaults: Origin) -> Origin:
    """The suite's origin, which places a key under `[defaults]` where it was written there."""

    def locate(steps: Steps) -> int | None:
        written: Any = suite
        for step in steps:
            if not isinstance(written, dict):
                break
            if step not in written and (line := defaults.at(*steps).line) != defaults.line:
                return line
            written = written.get(step)
        return own.at(*steps).line

    return own._replace(locate=locate)
