"""Writing the sinks, without losing anything to them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from navfit_core.base.errors import InputError, shown_path
from navfit_core.model.records import Sink
from navfit_core.model.report import Report
from navfit_core.plugins.options import Bound


def path_of(sink: Bound[Sink]) -> Path | None:
    path = sink.options.get("path")
    return path.resolve() if isinstance(path, Path) else None


def refuse_overwriting(sinks: Sequence[Bound[Sink]], inputs: Iterable[Path]) -> None:
    writers: dict[Path, Bound[Sink]] = {}
    for sink in sinks:
        path = path_of(sink)
        if path and (other := writers.setdefault(path, sink)).record.name != sink.record.name:
            raise InputError(f"{other} and {sink} both write {shown_path(path)}; give each a path")
    for path in map(Path.resolve, inputs if writers else ()):
        if path in writers:
            message = f"would overwrite the input {shown_path(path)}; give it another path"
            raise InputError(f"{writers[path]} {message}")


def write_sinks(report: Report, sinks: Sequence[Bound[Sink]]) -> None:
    for sink in sinks:
        with sink.plugin.blamed(str(sink)):
            sink.call(report)
