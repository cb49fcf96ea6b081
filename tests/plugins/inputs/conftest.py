import copy

import pytest

from navfit_core.kit import Origin, Source
from navfit_plugins.route.plugin import navfit_families

ROWS = [
    {
        "task_id": "café",
        "expected_artifacts": ["src/a.py", "src/é.py"],
        "selected_artifacts": ["src/é.py", "src/b.py", "src/a.py"],
        "wall_ms": 830.5,
        "timed_out": False,
    },
    {
        "task_id": "007",
        "expected_artifacts": ["7"],
        "selected_artifacts": ["007", "7"],
        "wall_ms": 1620,
        "timed_out": False,
    },
    {
        "task_id": "no",
        "expected_artifacts": ["c"],
        "selected_artifacts": [],
        "wall_ms": 3,
        "timed_out": True,
    },
]


@pytest.fixture
def rows():
    """Three tasks with their packets, in navfit's own names."""
    return copy.deepcopy(ROWS)


@pytest.fixture
def read_back():
    """What a report says it read, in the shape of `rows`."""
    return lambda result: [{key: task[key] for key in ROWS[0]} for task in result.suite["tasks"]]


@pytest.fixture
def suite(write, navfit):
    """Runs a config of one suite with these lines."""

    def run(*lines):
        write("navfit.toml", "\n".join(["[[suite]]", 'name = "s"', *lines]))
        return navfit("run", "--json")

    return run


@pytest.fixture(scope="session")
def source():
    (family,) = navfit_families()
    return lambda **keys: Source(
        family=family, settings=family.settings(), origin=Origin(""), **keys
    )
