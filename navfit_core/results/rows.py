"""A task's row in the report, and the spool that keeps a large run's rows out of memory."""

import bisect
import hashlib
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, overload

import msgspec

from navfit_core.engine.judge import FAIL, LEVELS, STATUSES, Judged
from navfit_core.model.trial import Row, Trial
from navfit_core.plugins.rubric import Rubric


def _as_json(value: Any) -> Any:
    if isinstance(value, Path):
        return value.name
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else repr(value)


encoder = msgspec.json.Encoder(enc_hook=_as_json)
_sorting_encoder = msgspec.json.Encoder(enc_hook=_as_json, order="sorted")
_decoder = msgspec.json.Decoder()


def label_of(trial: Trial, label: str) -> str | None:
    """A label is a field of the task or the packet, or a key of either's `meta`."""
    for side in (trial.task, trial.packet):
        value = getattr(side, label, None)
        if value is None or callable(value):
            value = getattr(side, "meta", {}).get(label)
        if value is not None:
            return as_label(value)
    return None


def as_label(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else encoder.encode(value).decode()


def make_row(judged: Judged, index: int, rubric: Rubric, case_id: str | None = None) -> Row:
    trial, family = judged.trials[index], rubric.family
    charges = judged.charges.get(index, ())
    failed = (f.kind for _, axis, f in charges if axis != "latency" and LEVELS[f.status] >= FAIL)
    row: Row = {"task_id": trial.task.task_id}
    if case_id is not None:
        row["case_id"] = case_id
    row["sufficiency_status"] = STATUSES[judged.sufficiency[index]]
    row["sufficiency_failure_kind"] = next(failed, None)
    row["latency_status"] = STATUSES[judged.latency[index]]
    for name, column in judged.measures.items():
        row[name] = column[index]
    by_policy = {
        policy.record.replaces or policy.record.name: [
            finding for name, _, finding in charges if name == policy.record.name
        ]
        for policy in (rubric.policies if trial.packet is not None else ())
    }
    for name, value in family.describe(trial, by_policy).items():
        row.setdefault(name, value)
    for label in rubric.labels:
        row.setdefault(label, label_of(trial, label))
    if index in judged.repeats:
        passed, count = judged.repeats[index]
        row |= {"repeat_count": count, "repeat_pass_count": passed, "flaky": 0 < passed < count}
    row["findings"] = [
        {
            "policy": policy,
            "axis": axis,
            "status": finding.status,
            "kind": finding.kind,
            "message": finding.message,
            "missing": list(map(str, finding.missing)),
        }
        for policy, axis, finding in charges
    ]
    identity = _sorting_encoder.encode(family.identity(trial))
    row["task_digest"] = hashlib.sha256(identity).hexdigest()[:16]
    return row


def decode_rows(lines: bytes) -> list[Row]:
    return _decoder.decode_lines(lines)


class RowSpool(Sequence[Row]):
    """Rows as JSON Lines, in memory while small and then in a temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=1 << 24)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts = [0]
        self._offsets = [0]
        self._last: tuple[int, list[Row]] = (-1, [])
        self.fails_run: Sequence[bool] = ()
        """Set by the gate, which decides after the rows were written."""

    def append(self, lines: bytes, count: int) -> None:
        self._file.seek(self._offsets[-1])
        self._file.write(lines)
        self._starts.append(self._starts[-1] + count)
        self._offsets.append(self._offsets[-1] + len(lines))

    def _chunk(self, number: int) -> list[Row]:
        self._file.seek(self._offsets[number])
        rows = decode_rows(self._file.read(self._offsets[number + 1] - self._offsets[number]))
        flags = self.fails_run[self._starts[number] : self._starts[number + 1]]
        for row, flag in zip(rows, flags, strict=False):
            row["fails_run"] = flag
        return rows

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Row]:
        for number in range(len(self._starts) - 1):
            yield from self._chunk(number)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        number = bisect.bisect_right(self._starts, index) - 1
        if self._last[0] != number:
            self._last = (number, self._chunk(number))
        row = self._last[1][index - self._starts[number]]
        return row | {"fails_run": self.fails_run[index]} if self.fails_run else dict(row)
