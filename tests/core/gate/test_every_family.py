"""One gate serves every family: worse evidence never passes, and a harmless change never fails."""

import itertools
import random
from pathlib import Path

import pytest

from tests.core.gate.worlds import WORLDS, config_of

pytestmark = pytest.mark.parametrize("world", WORLDS, ids=lambda world: type(world).__name__)
NAMES = ("t1", "t2", "t3", "t4")


@pytest.fixture
def accept(navfit, write, world):
    def accept(levels, *lines):
        for name in ("navfit-baseline.jsonl", "navfit-debt.toml"):
            Path(name).unlink(missing_ok=True)
        write("navfit.toml", config_of(world, *lines))
        world.write(write, levels)
        result = navfit("accept")
        assert result.status == 0, result
        write("old.json", navfit("run", "--no-baseline", "--json").out)

    return accept


@pytest.fixture
def statuses(navfit):
    """The exit status by each way to hold a run to the accepted state."""

    def statuses():
        found = {
            "committed": navfit("run").status,
            "ledger": navfit("run", "--no-baseline").status,
        }
        aside = Path("navfit-debt.toml").rename("aside")
        found["report"] = navfit("run", "--baseline", "old.json").status
        found["compare"] = navfit("compare", "old.json", "navfit.toml").status
        aside.rename("navfit-debt.toml")
        return found

    return statuses


def some_levels(world, rng):
    """The last step may be no answer at all, which is no state to start from."""
    return {"steady": 0} | {name: rng.randrange(len(world.steps) - 1) for name in NAMES}


def test_making_one_task_worse_never_passes(world, accept, statuses, write):
    rng = random.Random(1)
    for known, worse in itertools.combinations(range(len(world.steps)), 2):
        name = rng.choice(NAMES)
        levels = some_levels(world, rng) | {name: known}
        accept(levels, *rng.choice([[], ["gate.pass_rate = 0"]] if known else [[]]))
        world.write(write, levels | {name: worse})
        found = statuses()
        if known == 0 and world.steps[worse] is None:
            del found["ledger"]  # which lists only failures, and an unobserved layer is none
        assert set(found.values()) == {1}, (known, worse, found)


def test_making_one_task_better_never_fails(world, accept, statuses, write):
    rng = random.Random(2)
    for known in range(1, len(world.steps) - 1):
        name = rng.choice(NAMES)
        levels = some_levels(world, rng) | {name: known}
        accept(levels)
        world.write(write, levels | {name: rng.randrange(known)})
        assert set(statuses().values()) == {0}, known


@pytest.mark.parametrize("seed", range(2))
def test_a_harmless_change_never_fails(world, accept, statuses, write, seed):
    rng = random.Random(seed)
    accept(levels := some_levels(world, rng))
    assert set(statuses().values()) == {0}
    shuffled = dict(rng.sample(list(levels.items()), len(levels)))
    world.write(write, shuffled)
    assert set(statuses().values()) == {0}
    world.write(write, shuffled | {"added": 0})
    assert set(statuses().values()) == {0}
    write("count.py", COUNT)
    metrics = ["letters", *filter(None, [world.metric])]
    lines = f"metrics = {metrics}", f'group_by = ["{world.label}"]'
    write("navfit.toml", 'plugins = ["count.py"]\n' + config_of(world, *lines))
    assert set(statuses().values()) == {0}


def test_accepting_twice_changes_no_byte_in_any_order(world, accept, write, navfit):
    accept(levels := some_levels(world, random.Random(3)))
    files = [Path("navfit-baseline.jsonl"), Path("navfit-debt.toml")]
    first = [path.read_bytes() for path in files]
    world.write(write, dict(reversed(levels.items())))
    assert "s: no change" in navfit("accept").out
    assert [path.read_bytes() for path in files] == first


COUNT = """\
from navfit_core import Scorer, hookimpl

@hookimpl
def navfit_scorers():
    yield Scorer("letters", lambda batch: {"letters": [len(t.task.task_id) for t in batch.trials]})
"""
