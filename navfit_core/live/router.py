"""A suite's `router` table, checked and made ready to start."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from navfit_core.base.errors import InputError, Origin, choices
from navfit_core.base.files import file_digest, json_digest
from navfit_core.base.structure import keys_of, structure
from navfit_core.base.values import Count, Expected, Positive, read_int
from navfit_core.live.secrets import SECRET_NAME, Secrets, expanded
from navfit_core.model.family import Live
from navfit_core.model.records import Router
from navfit_core.plugins.options import Bound, bind, parameters
from navfit_core.plugins.plan import Plan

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


@attrs.frozen(kw_only=True)
class LiveRouter:
    bound: Bound[Router]
    common: Common
    live: Live
    repeats: int
    secrets: Secrets
    folder: Path
    origin: Origin
    digest: str
    """Changes with the options, and with the scripts that they name."""


def router_of(plan: Plan) -> LiveRouter:
    keys, family, origin = plan.suite.keys, plan.source.family, plan.suite.origin.at("router")
    if keys.router is None:
        raise origin.error(f"suite {keys.name!r} has no `router` to ask; add one")
    if family.live is None:
        raise origin.error(f"the {family.name} family has no live routers; give `packets` instead")
    if keys.repeats is True:
        raise plan.suite.origin.error("say how often to ask the router, such as 3", "repeats")
    offer = plan.registry.find(Router, keys.router.name, family.name, origin)
    shared, own = keys_of(Common), parameters(offer.record.function)
    known = {*shared, *own}
    if unknown := [name for name in keys.router.options if name not in known]:
        words = f"{offer} has no such option"
        raise InputError(*(origin.fault(f"{words}; {choices(n, known)}", n) for n in unknown))
    used: dict[str, str] = {}
    options = expanded(keys.router.options, used, origin)
    secrets = Secrets.of(used)
    try:
        common = structure({n: v for n, v in options.items() if n in shared}, Common, origin)
        given = {n: v for n, v in (options | attrs.asdict(common)).items() if n in own}
        bound = bind(offer, given, plan.folder, origin)
    except InputError as error:
        if not used:
            raise
        # A message may quote a value cut short, which could no longer be recognised.
        faults = (fault.partition(", found ")[0] for fault in error.faults)
        raise InputError(*map(secrets.hide, faults)) from None
    written = [keys.router.name, keys.router.options, offer.plugin.provider]
    scripts = [file_digest(path) for path in _scripts(options, plan.folder)]
    return LiveRouter(
        bound=bound,
        common=common,
        live=family.live,
        repeats=keys.repeats or 1,
        secrets=secrets,
        folder=plan.folder,
        origin=origin,
        digest=json_digest([written, scripts, _environment_digest(used)])[:16],
    )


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
    settings = sorted(item for item in used.items() if not SECRET_NAME.search(item[0]))
    if not settings:
        return ""
    return hashlib.pbkdf2_hmac("sha256", ascii(settings).encode(), b"navfit", 100_000).hex()
