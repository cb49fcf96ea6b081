"""A file for each format. A new one gives a `Format`, and a sign of itself in `plugin`."""

from navfit_plugins.route.transcripts.agents import (
    atif,
    claude_code,
    codex,
    codex_exec,
    mini_swe_agent,
    openhands,
    openhands_sdk,
    otel,
    swe_agent,
)

FORMATS = (
    claude_code.FORMAT,
    codex.FORMAT,
    codex_exec.FORMAT,
    mini_swe_agent.FORMAT,
    swe_agent.FORMAT,
    openhands_sdk.FORMAT,
    openhands.FORMAT,
    atif.FORMAT,
    otel.FORMAT,
)
