"""navfit.toml."""

from pathlib import Path
from typing import Any

import attrs

from navfit_core.base.errors import Origin
from navfit_core.base.files import absolute, read_bytes
from navfit_core.base.structure import keys_of, structure
from navfit_core.base.text import decode_text
from navfit_core.base.toml import parse_toml
from navfit_core.base.values import Expected, Id, Ids, Text, read_int, read_str
from navfit_core.model.gate import Gate
from navfit_core.model.report import Partial
from navfit_core.model.source import Limits, Rows
from navfit_core.plugins.defaults import origin_with_defaults, with_defaults

BASELINE_NAME = "navfit-baseline.jsonl"
LEDGER_NAME = "navfit-debt.toml"
"""These two stand beside the config."""


@attrs.frozen
class Use:
    """A plugin by name: `"name"`, or `{ use = "name", option = … }`."""

    name: str
    options: dict[str, Any] = attrs.Factory(dict)


def read_use(value: Any, _: Any = None) -> Use:
    if isinstance(value, Use | str):
        return value if isinstance(value, Use) else Use(value)
    if not isinstance(value, dict) or "use" not in value:
        raise Expected('a name, or a table with `use = "name"`', value)
    return Use(read_str(value["use"]), {key: v for key, v in value.items() if key != "use"})


def _read_uses(value: Any, _: Any) -> tuple[Use, ...]:
    return tuple(map(read_use, value if isinstance(value, list | tuple) else [value]))


def _read_repeats(value: Any, _: Any) -> int | bool:
    if isinstance(value, bool) or read_int(value) >= 1:
        return value if isinstance(value, bool) else read_int(value)
    raise Expected("true, or a number of runs of 1 or more", value)


def _read_encoding(value: Any, _: Any) -> str:
    try:
        "a".encode(read_str(value))
    except (LookupError, UnicodeError):
        raise Expected("the name of a text encoding, such as 'cp1252'", value) from None
    return str(value)


def _read_fields(value: Any, _: Any) -> dict[str, str]:
    """Flattens `meta.repo = "repo"`, which TOML reads as a table in a table."""
    if not isinstance(value, dict):
        raise Expected("a table from navfit's names to the file's", value)
    flat: dict[str, str] = {}
    for name, source in value.items():
        if isinstance(source, dict):
            flat |= {f"{name}.{key}": v for key, v in _read_fields(source, None).items()}
        else:
            flat[name] = read_str(source)
    return flat


def _read_sweep(value: Any, _: Any) -> dict[str, list[Any]]:
    """Flattens `router.k = [5, 10]`, which TOML reads as a table in a table."""
    if not isinstance(value, dict):
        raise Expected("keys of the suite, each with a list of values to try", value)
    flat: dict[str, list[Any]] = {}
    for name, values in value.items():
        if isinstance(values, dict):
            flat |= {f"{name}.{key}": v for key, v in _read_sweep(values, None).items()}
        elif isinstance(values, list | tuple) and values:
            flat[name] = list(values)
        else:
            raise Expected(f"a list of values to try for `{name}`", values)
    return flat


@attrs.frozen(kw_only=True)
class Suite:
    name: Id
    family: str = "route"
    path: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    packets: tuple[str, ...] = ()
    loader: Use | None = attrs.field(default=None, metadata={"read": read_use})
    router: Use | None = attrs.field(default=None, metadata={"read": read_use})
    fields: dict[str, str] = attrs.field(factory=dict, metadata={"read": _read_fields})
    encoding: str | None = attrs.field(default=None, metadata={"read": _read_encoding})
    sheet: Text | None = None
    packet_sheet: Text | None = None
    rows_at: str | None = None
    packet_rows_at: str | None = None
    limits: Limits = Limits()
    repeats: int | bool | None = attrs.field(default=None, metadata={"read": _read_repeats})
    metrics: tuple[Use, ...] = attrs.field(default=(), metadata={"read": _read_uses})
    lower_is_better: tuple[str, ...] = ()
    policies: tuple[Use, ...] | None = attrs.field(default=None, metadata={"read": _read_uses})
    extra_policies: tuple[Use, ...] = attrs.field(default=(), metadata={"read": _read_uses})
    group_by: tuple[str, ...] = ()
    required_negatives: dict[Id, Ids] = attrs.Factory(dict)
    retired: Ids = ()
    gate: Gate = Gate()
    sweep: dict[str, Any] = attrs.field(factory=dict, metadata={"read": _read_sweep})
    # The studies read their own tables, so that a suite with none loads nothing of them.
    runs: dict[str, Any] | None = None
    removal: tuple[dict[str, Any], ...] = ()
    trust: dict[str, Any] | None = None
    declare: dict[str, Any] | None = None

    @property
    def has_studies(self) -> bool:
        return bool(self.removal) or (self.runs, self.trust, self.declare) != (None, None, None)

    @property
    def repeat_keys(self) -> tuple[str, ...]:
        """The keys of a packet's `meta` that tell its task's repeats apart."""
        named = (self.runs.get(key) for key in ("order", "seed")) if self.runs else ()
        return tuple(name for name in named if isinstance(name, str))

    @property
    def columns(self) -> tuple[str, ...]:
        """The labels to read from the tasks' files."""
        edge = self.trust.get("edge") if self.trust else None
        return tuple(name for name in (*self.labels, edge) if name and isinstance(name, str))

    @property
    def labels(self) -> tuple[str, ...]:
        """What the suite groups, resamples or slices by."""
        return tuple(
            dict.fromkeys([*self.grouping, *(n for s in self.gate.slice for n in s.where)])
        )

    @property
    def grouping(self) -> tuple[str, ...]:
        """The labels that some task must have."""
        return (*self.group_by, self.gate.blocks) if self.gate.blocks else self.group_by


@attrs.frozen
class Subset:
    """The tasks of a partial run."""

    ids: frozenset[str]
    partial: Partial


@attrs.frozen
class SuiteConfig:
    """A `[[suite]]`: the keys that the core knows, and the rest, for its family and loader."""

    keys: Suite
    rest: dict[str, Any]
    origin: Origin
    added_metrics: tuple[str, ...] = ()
    """From the command line. Unlike `metrics`, they leave a loader's default ones in place."""
    subset: Subset | None = attrs.field(default=None, kw_only=True)
    seeds: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    """Those that its packets have, once a study has read them."""
    held: dict[str, Rows] = attrs.Factory(dict)
    """Rows in memory, under the key whose files they stand for: `path`, `tasks` or `packets`."""

    def has(self, key: str) -> bool:
        """Whether `path`, `tasks` or `packets` is given, as files or in memory."""
        return bool(getattr(self.keys, key)) or key in self.held


@attrs.frozen
class _Document:
    plugins: tuple[Path, ...] = ()
    retired: Ids = ()
    defaults: dict[str, Any] = attrs.Factory(dict)
    suite: tuple[dict[str, Any], ...] = ()
    sink: tuple[Use, ...] = attrs.field(default=(), metadata={"read": _read_uses})


@attrs.frozen
class Config:
    data: dict[str, Any]
    """As written, but with `[defaults]` filled into each suite."""
    folder: Path
    origin: Origin
    plugins: tuple[Path, ...]
    suites: tuple[SuiteConfig, ...]
    sinks: tuple[Use, ...]
    retired: tuple[str, ...] = ()
    """Names of suites that a baseline may have and the config need not."""


@attrs.frozen(kw_only=True)
class Flags:
    """What the command line adds to every suite."""

    metrics: tuple[str, ...] = ()
    group_by: tuple[str, ...] = ()
    labels: Path | None = None
    """The suite key of that name, for a family that has it."""

    def applied(self, config: Config) -> Config:
        labels = {"labels": str(self.labels.absolute())} if self.labels else {}
        suites = (
            attrs.evolve(
                suite,
                keys=attrs.evolve(suite.keys, group_by=(*suite.keys.group_by, *self.group_by)),
                rest=suite.rest | labels,
                added_metrics=self.metrics,
            )
            for suite in config.suites
        )
        return attrs.evolve(config, suites=tuple(suites))


def load_config(path: Path) -> Config:
    path = absolute(Path(), path)
    if not path.exists():
        raise Origin(str(path)).error(
            "no such config; write one with `navfit init FILES`, "
            "or name the files: `navfit run TASKS [PACKETS]`"
        )
    data, origin = parse_toml(decode_text(read_bytes(path), str(path)), str(path))
    config = read_config(data, path.parent, origin)
    if not config.suites:
        raise origin.error("has no [[suite]], so there is nothing to evaluate; add one")
    return config


def read_config(data: dict[str, Any], folder: Path, origin: Origin) -> Config:
    if isinstance(data.get("suite"), dict):
        raise origin.error("write [[suite]], with two pairs of brackets", "suite")
    document = structure(data, _Document, origin)
    tables = list(document.suite)
    origins = [origin.at("suite", number) for number in range(len(tables))]
    if document.defaults:
        if "name" in document.defaults:
            raise origin.error("each suite needs a name of its own", "defaults", "name")
        for number, table in enumerate(document.suite):
            tables[number] = with_defaults(table, document.defaults)
            origins[number] = origin_with_defaults(table, origins[number], origin.at("defaults"))
        data = {key: value for key, value in data.items() if key != "defaults"} | {"suite": tables}
    suites = list(map(read_suite, tables, origins))
    for number, suite in enumerate(suites):
        if any(suite.keys.name == earlier.keys.name for earlier in suites[:number]):
            raise suite.origin.error(
                f"two suites are named {suite.keys.name!r}; rename one", "name"
            )
    plugins = tuple(absolute(folder, path) for path in document.plugins)
    return Config(
        data, folder.absolute(), origin, plugins, tuple(suites), document.sink, document.retired
    )


def read_suite(table: dict[str, Any], origin: Origin) -> SuiteConfig:
    known = keys_of(Suite)
    keys = structure({key: value for key, value in table.items() if key in known}, Suite, origin)
    return SuiteConfig(keys, {key: v for key, v in table.items() if key not in known}, origin)
