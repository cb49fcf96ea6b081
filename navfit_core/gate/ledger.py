"""navfit-debt.toml: the debt that a team has accepted."""

import datetime
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import msgspec
import numpy as np

from navfit_core.base.files import atomic_write, read_bytes
from navfit_core.base.structure import structure
from navfit_core.base.text import decode_text, listed
from navfit_core.base.toml import parse_toml
from navfit_core.base.values import Expected, Id
from navfit_core.gate.worse import Shortfall, shortfall_of, worse_than
from navfit_core.model.report import LedgerResult, SuiteReport
from navfit_core.results.columns import Flags, Results, results_of
from navfit_core.results.findings import EXEMPT, PASS, UNAVAILABLE
from navfit_core.results.versions import refuse_newer

LEDGER_FORMAT = 2
_HEADER = """\
# Debt that does not fail the run. `navfit accept` updates this file. It keeps comments, and each
# entry's `reason = "…"` and `expires = 2030-01-31`, the last day on which it counts.
"""
_PREFIX = "sufficiency:"

Key = tuple[str, str]
"""A suite and a debt id. No case is needed, since nothing excuses a planted one."""


def _read_date(value: Any, _: Any) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(value)[:10])
    except ValueError:
        raise Expected("a date such as 2030-01-31", value) from None


@attrs.frozen(kw_only=True)
class Entry(Shortfall):
    """One `[[debt]]`."""

    suite: Id
    debt_id: Id
    reason: str = ""
    expires: datetime.date | None = attrs.field(default=None, metadata={"read": _read_date})

    @property
    def key(self) -> Key:
        return (self.suite, self.debt_id)

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires < datetime.date.today()


Ledger = dict[Key, Entry]


@attrs.frozen
class _Document:
    format: int
    debt: tuple[Entry, ...] = ()


@attrs.frozen(kw_only=True, eq=False)
class Answer:
    """What the ledger says of each of a suite's tasks."""

    covered: Flags
    outgrown: Flags
    expired: Flags
    objections: dict[int, str]
    """Why an entry does not cover its task."""
    paid: list[str]
    warnings: list[str]

    def result(self, among: Flags) -> LedgerResult:
        return LedgerResult(int((self.covered & among).sum()), self.paid)


def consult(ledger: Ledger, suite: str, results: Results) -> Answer:
    covered, outgrown, expired = np.zeros((3, len(results)), bool)
    entries = {debt_id: entry for (name, debt_id), entry in ledger.items() if name == suite}
    objections, paid = {}, []
    for index, task_id in enumerate(results.ids if entries else ()):
        if (entry := entries.pop(_PREFIX + task_id, None)) is None:
            continue
        if results.sufficiency[index] == PASS:
            paid.append(entry.debt_id)
        elif entry.expired and results.sufficiency[index] != EXEMPT:
            expired[index], objections[index] = (
                True,
                f"its accepted debt expired on {entry.expires}",
            )
        elif worse := worse_than(entry, results, index):
            outgrown[index], objections[index] = True, f"worse than its accepted debt: {worse}"
        else:
            covered[index] = True
    gone = f"the ledger lists tasks that the suite no longer has: {listed(list(entries))}"
    return Answer(
        covered=covered,
        outgrown=outgrown,
        expired=expired,
        objections=objections,
        paid=paid,
        warnings=[gone] if entries else [],
    )


def read_ledger(path: Path) -> Ledger | None:
    if not path.exists():
        return None
    data, origin = parse_toml(decode_text(read_bytes(path), str(path)), str(path))
    refuse_newer(data.get("format"), LEDGER_FORMAT, origin)
    document = structure(data, _Document, origin)
    ledger: Ledger = {}
    for number, entry in enumerate(document.debt):
        if entry.key in ledger:
            raise origin.error(f"{entry.debt_id} is listed twice; keep one", "debt", number)
        if document.format == 1:
            entry = attrs.evolve(entry, detailed=False, unseen="no_packet" in entry.kinds)
        ledger[entry.key] = entry
    return ledger


def entries_for(suite: SuiteReport, old: Ledger) -> Iterator[Entry]:
    """Today's debt, with the reason and the expiry that each entry had."""
    if suite.cases or suite.scoring.judgements:
        return
    results = results_of(suite)
    for index in np.flatnonzero(results.sufficiency >= UNAVAILABLE).tolist():
        debt_id = _PREFIX + results.ids[index]
        entry = old.get((suite.name, debt_id)) or Entry(suite=suite.name, debt_id=debt_id, kinds=())
        shortfall = attrs.asdict(shortfall_of(results, index), recurse=False)
        yield attrs.evolve(entry, suite=suite.name, **shortfall)


def write_ledger(path: Path, ledger: Ledger) -> None:
    text = ledger_text(path, ledger)
    with atomic_write(path) as file:
        file.write(text.encode())


def ledger_text(path: Path, ledger: Ledger) -> str:
    """Changes only what must change, so that comments and the order of entries stay."""
    import tomlkit.items

    text = decode_text(read_bytes(path), str(path)) if path.exists() else _HEADER
    document: Any = tomlkit.parse(text)
    document["format"] = LEDGER_FORMAT
    unwritten = dict(ledger)
    orphans: list[str] = []
    tables = document.get("debt", [])
    for number in reversed(range(len(tables))):
        table = tables[number]
        if entry := unwritten.pop((str(table["suite"]), str(table["debt_id"])), None):
            _update(table, _fields(entry))
        else:
            orphans[:0] = _closing_comments(table)
            del tables[number]
    if not tables:  # TOML lets no [[debt]] follow `debt = []`
        document.pop("debt", None)
    elif isinstance(tables, tomlkit.items.Array):  # nor a list that was written inline
        for key in sorted(unwritten):
            _update(table := tomlkit.inline_table(), _fields(unwritten.pop(key)))
            tables.append(table)
    parts = [tomlkit.dumps(document).rstrip("\r\n"), *orphans]
    for _, entry in sorted(unwritten.items()):
        _update(table := tomlkit.table(), _fields(entry))
        parts.append(f"\n[[debt]]\n{table.as_string().rstrip()}")
    return "\n".join([*parts, ""])


def _closing_comments(table: Any) -> list[str]:
    """Comments after a paid entry's last key may be about what follows, so they outlive it."""
    lines = table.as_string().splitlines()
    comments: list[str] = []
    while lines and lines[-1].strip()[:1] in ("", "#"):
        comments[:0] = filter(str.strip, [lines.pop()])
    return comments


def _fields(entry: Entry) -> dict[str, Any]:
    """What the file must say of the entry: all that is not a default."""
    blank, given = (
        msgspec.json.decode(msgspec.json.encode(each))
        for each in (Entry(suite="", debt_id="", kinds=()), entry)
    )
    given["expires"] = entry.expires
    fields = {name: value for name, value in given.items() if value != blank[name]}
    return {"suite": entry.suite, "debt_id": entry.debt_id} | fields


def _update(table: Any, fields: Mapping[str, Any]) -> None:
    """With inline tables, so that a line added at an entry's end belongs to the entry."""
    import tomlkit.items

    written = table.unwrap()
    for name in attrs.fields_dict(Shortfall).keys() & written.keys() - fields.keys():
        del table[name]
    for name, value in fields.items():
        if name in ("reason", "expires") and name in written:
            continue
        if written.get(name) != value:
            if isinstance(value, dict):
                if not isinstance(table.get(name), tomlkit.items.InlineTable):
                    table.pop(name, None)
                (inline := tomlkit.inline_table()).update(value)
                value = inline
            table[name] = value
