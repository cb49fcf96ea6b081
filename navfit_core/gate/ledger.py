"""navfit-debt.toml: the debt that a team has accepted."""

import datetime
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from navfit_core.base.errors import Origin
from navfit_core.base.files import atomic_write, read_bytes
from navfit_core.base.structure import structure
from navfit_core.base.text import decode_text
from navfit_core.base.toml import parse_toml
from navfit_core.base.values import Expected, Id, Ids
from navfit_core.gate.worse import beyond, kinds_of, missing_of
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Row

LEDGER_NAME = "navfit-debt.toml"
LEDGER_FORMAT = 1

_HEADER = """\
# Debt that does not fail the run. `navfit accept` rewrites this file, and keeps each entry's
# `reason = "…"` and `expires = 2030-01-31`, the last day on which it counts.
"""

Key = tuple[str, str]
"""A suite and a debt id. No case is needed, since nothing excuses a planted one."""


def _read_date(value: Any, _: Any) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(value)[:10])
    except ValueError:
        raise Expected("a date such as 2030-01-31", value) from None


@attrs.frozen(kw_only=True)
class Entry:
    suite: Id
    debt_id: Id
    kinds: Ids
    missing: dict[str, Ids] = attrs.Factory(dict)
    """By policy."""
    reason: str = ""
    expires: datetime.date | None = attrs.field(default=None, metadata={"read": _read_date})

    @property
    def key(self) -> Key:
        return (self.suite, self.debt_id)

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires < datetime.date.today()

    def objection(self, row: Row) -> str | None:
        """Why this entry does not cover the task, if it does not."""
        if self.expired:
            return f"its accepted debt expired on {self.expires}"
        worse = beyond(row, self.kinds, self.missing)
        return worse and f"worse than its accepted debt: {worse}"


Ledger = dict[Key, Entry]


@attrs.frozen
class _Document:
    format: int
    debt: tuple[Entry, ...] = ()


def key_of(suite: str, row: Row) -> Key:
    return (suite, f"sufficiency:{row['task_id']}")


def read_ledger(path: Path) -> Ledger | None:
    if not path.exists():
        return None
    data, origin = parse_toml(decode_text(read_bytes(path), str(path)), str(path))
    refuse_newer(data.get("format"), LEDGER_FORMAT, origin)
    ledger: Ledger = {}
    for number, entry in enumerate(structure(data, _Document, origin).debt):
        if ledger.setdefault(entry.key, entry) is not entry:
            raise origin.error(f"{entry.debt_id} is listed twice; keep one", "debt", number)
    return ledger


def refuse_newer(version: object, known: int, origin: Origin) -> None:
    if isinstance(version, int) and version > known:
        raise origin.error(
            f"is {version}, and this navfit reads up to {known}; upgrade it", "format"
        )


def entries_for(suite: SuiteReport, old: Ledger) -> Iterator[Entry]:
    """Today's debt, with the reason and the expiry that each entry had."""
    for row in () if suite.cases or suite.scoring.judgements else suite.tasks:
        if kinds := kinds_of(row):
            name, debt_id = key = key_of(suite.name, row)
            entry = old.get(key) or Entry(suite=name, debt_id=debt_id, kinds=())
            yield attrs.evolve(entry, kinds=kinds, missing=missing_of(row))


def write_ledger(path: Path, entries: Sequence[Entry]) -> None:
    tables = "".join(map(_table, sorted(entries, key=lambda entry: entry.key)))
    with atomic_write(path) as file:
        file.write(f"{_HEADER}format = {LEDGER_FORMAT}\n{tables}".encode())


def _table(entry: Entry) -> str:
    """With dotted keys, so that a line added at its end belongs to the entry."""
    import tomli_w

    lines = ["\n[[debt]]\n"]
    for key, value in attrs.asdict(entry).items():
        if isinstance(value, dict):
            lines += (f"{key}.{tomli_w.dumps({inner: items})}" for inner, items in value.items())
        elif value:
            lines.append(tomli_w.dumps({key: value}))
    return "".join(lines)
