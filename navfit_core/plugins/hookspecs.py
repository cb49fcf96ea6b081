"""The hooks. Each yields named records; only the config turns one on."""

from collections.abc import Iterable

import pluggy

from navfit_core.model.family import Family
from navfit_core.model.records import Command, Loader, Policy, Router, Scorer, Sink

hookspec = pluggy.HookspecMarker("navfit")
hookimpl = pluggy.HookimplMarker("navfit")
"""Marks a function or a method as one of a plugin's hooks."""


@hookspec
def navfit_loaders() -> Iterable[Loader]:
    """Case loaders, named by a suite's `loader`."""
    return ()


@hookspec
def navfit_scorers() -> Iterable[Scorer]:
    """Metric scorers, named in a suite's `metrics`."""
    return ()


@hookspec
def navfit_policies() -> Iterable[Policy]:
    """Sufficiency and latency policies, named in a suite's `policies` or `extra_policies`."""
    return ()


@hookspec
def navfit_sinks() -> Iterable[Sink]:
    """Result sinks, named by a `[[sink]]`."""
    return ()


@hookspec
def navfit_families() -> Iterable[Family]:
    """Families, named by a suite's `family`."""
    return ()


@hookspec
def navfit_routers() -> Iterable[Router]:
    """Live routers, named by a suite's `router`."""
    return ()


@hookspec
def navfit_commands() -> Iterable[Command]:
    """Subcommands of `navfit`."""
    return ()
