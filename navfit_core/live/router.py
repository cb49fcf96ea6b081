"""A suite's `router` table, checked and made ready to start."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import attrs
import msgspec

from navfit_core.base.errors import InputError, Origin, choices
from navfit_core.base.files import file_digest, json_digest
from navfit_core.base.secrets import REFERENCE, UNNAMED, Secrets, is_secret_name
from navfit_core.base.structure import keys_of, structure
from navfit_core.base.values import Count, Expected, Positive, read_int
from navfit_core.model.records import Router
from navfit_core.model.source import Live
from navfit_core.plugins.options import Bound, bind, parameters
from navfit_core.plugins.plan import Plan
from navfit_core.plugins.registry import Provided

MOST_REPEATS = 1000

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl")


def _read_concurrency(value: Any, _: Any) -> int:
    if not 1 <= read_int(value) <= 128:
        raise Expected("a whole number from 1 to 128", value)
    return read_int(value)


@attrs.frozen
class Common:
    """Options of every router. A router's function is given those that it names too."""

    timeout_ms: Positive = 30_000
    startup_timeout_ms: Positive = 60_000
    concurrency: int = attrs.field(default=1, metadata={"read": _read_concurrency})
    warmup: Count = 0
    max_output_mb: Positive = 8
    retries: Count = 2
    rate: Positive | None = None
    """The most calls to begin in a second."""


@attrs.frozen(kw_only=True)
class LiveRouter:
    bound: Bound[Router]
    read: Callable[[Any], Any]
    """From what the router's `ask` returned to its reply."""
    common: Common
    live: Live
    repeats: int
    secrets: Secrets
    folder: Path
    origin: Origin
    digest: str
    """Changes with the options, and with the scripts that they name."""
    shown_options: dict[str, Any]
    """As the config writes them, secrets aside."""


def router_of(plan: Plan) -> LiveRouter:
    keys, family, origin = plan.suite.keys, plan.rubric.family, plan.suite.origin.at("router")
    if keys.router is None:
        raise origin.error(f"suite {keys.name!r} has no `router` to ask; add one")
    if family.live is None:
        raise origin.error(f"the {family.name} family has no live routers; give `packets` instead")
    if keys.repeats is True or (keys.repeats or 1) > MOST_REPEATS:
        remedy = f"say how often to ask the router, from 1 to {MOST_REPEATS:,}, such as 3"
        raise plan.suite.origin.error(remedy, "repeats")
    provided = plan.registry.find(Router, keys.router.name, family.name, origin)
    written, secrets = keys.router.options, Secrets.of(keys.router.options)
    known = option_names(provided.record)
    if unknown := [name for name in written if name not in known]:
        words = f"{provided} has no such option"
        raise InputError(*(origin.problem(f"{words}; {choices(n, known)}", n) for n in unknown))
    used: dict[str, str] = {}
    options = _expanded(written, used, origin)
    try:
        shared = {name: value for name, value in options.items() if name in keys_of(Common)}
        common = structure(shared, Common, origin)
        given = options | attrs.asdict(common)
        bound = _bound(provided, provided.record.function, given, plan)
        read = _reader(provided, given, plan)
    except InputError as error:
        problems = error.problems
        if secrets.hide(options) != options:  # a message may quote too little of one to tell
            problems = tuple(problem.partition(", found ")[0] for problem in problems)
        raise InputError(*secrets.hide(problems)) from None
    scripts = [file_digest(path) for path in _scripts(options, plan.folder)]
    identity = [[keys.router.name, written, provided.plugin.provider], scripts]
    return LiveRouter(
        bound=bound,
        read=read,
        common=common,
        live=family.live,
        repeats=keys.repeats or 1,
        secrets=secrets,
        folder=plan.folder,
        origin=origin,
        digest=json_digest([*identity, _environment_digest(used)])[:16],
        shown_options=secrets.hide(_masked(msgspec.to_builtins(written, enc_hook=str))),
    )


def option_names(router: Router) -> list[str]:
    of_reader = parameters(router.reader) if router.reader else {}
    return list(dict.fromkeys([*parameters(router.function), *of_reader, *keys_of(Common)]))


def _bound(
    provided: Provided[Router], function: Callable[..., Any], given: dict[str, Any], plan: Plan
) -> Bound[Router]:
    own = {name: value for name, value in given.items() if name in parameters(function)}
    part = attrs.evolve(provided, record=attrs.evolve(provided.record, function=function))
    return bind(part, own, plan.folder, plan.suite.origin.at("router"))


def _reader(provided: Provided[Router], given: dict[str, Any], plan: Plan) -> Callable[[Any], Any]:
    if provided.record.reader is None:
        return lambda reply: reply
    source = attrs.evolve(plan.source, origin=plan.suite.origin.at("router"))
    bound = _bound(provided, provided.record.reader, given, plan)
    with provided.plugin.wrapping_errors(str(provided)):
        read: Callable[[Any], Any] = bound.call(source)
    return read


def _expanded(value: Any, used: dict[str, str], origin: Origin, *steps: str | int) -> Any:
    """`value` with each `${NAME}` taken from the environment, and noted in `used`."""
    if isinstance(value, dict):
        return {key: _expanded(item, used, origin, *steps, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_expanded(item, used, origin, *steps, n) for n, item in enumerate(value)]
    if not isinstance(value, str):
        return value
    for name in REFERENCE.findall(value):
        # CI systems give a withheld secret as empty text.
        if not os.environ.get(name):
            raise origin.error(f"the environment variable {name} is not set; export it", *steps)
        used[name] = os.environ[name]
    return REFERENCE.sub(lambda reference: used[reference[1]], value)


def _masked(value: Any, private: bool = False) -> Any:
    """Any header or variable may be a credential, whatever it is called and however short."""
    if isinstance(value, dict):
        return {
            key: _masked(item, private or key in ("env", "headers") or is_secret_name(key))
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_masked(item, private) for item in value]
    if private and isinstance(value, str) and not REFERENCE.fullmatch(value):
        return UNNAMED
    return value


def _scripts(value: Any, folder: Path) -> Iterator[Path]:
    """Programs that the options name, also as `file.py:function` or `module:function`."""
    if isinstance(value, dict | list):
        for _, item in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
            yield from _scripts(item, folder)
    elif isinstance(value, str):
        name = value.partition(":")[0]
        for path in (folder / name, folder / f"{name.replace('.', '/')}.py"):
            readable = os.path.isfile(path) and os.access(path, os.R_OK)  # noqa: PTH113
            if readable and (path.suffix in _SCRIPTS or os.access(path, os.X_OK)):
                yield path


def _environment_digest(used: dict[str, str]) -> str:
    """A new address is a new router, and a new token is not. Slow, in case one is a password."""
    settings = sorted(item for item in used.items() if not is_secret_name(item[0]))
    if not settings:
        return ""
    return hashlib.pbkdf2_hmac("sha256", ascii(settings).encode(), b"navfit", 100_000).hex()
