"""Plugins from local files, objects and entry points; and what happens when they are broken."""

import os
import subprocess
import sys
import textwrap
import types

import pytest

from navfit_core import Finding, Harness, PluginError, Policy, hookimpl
from navfit_core.testing import check_plugin
from tests.rows import config, row

GRACE = """\
from navfit_core import Finding, Policy, hookimpl

def lenient(trial, *, grace_ms: float = 50):
    if trial.packet.wall_ms > trial.task.latency_budget_ms + grace_ms:
        return Finding("over_budget", "too slow, even with grace")

@hookimpl
def navfit_policies():
    yield Policy("grace", lenient, replaces="budget", needs=["wall_ms"], axis="latency")
"""
ROWS = [
    row("near", wall_ms=1580),
    row("far", wall_ms=1700),
    row("untimed"),
    row("late", timed_out=True),
]


@pytest.fixture
def install(write, tmp_path, monkeypatch):
    """Lays out a distribution as an installer does, on this process's path."""

    def install(name, source, entry="plugin"):
        module = f"{name.replace('-', '_')}_{abs(hash(tmp_path))}"
        info = f"site/{name.replace('-', '_')}-1.2.dist-info"
        write(f"site/{module}.py", source)
        write(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        write(f"{info}/entry_points.txt", f"[navfit]\n{entry} = {module}\n")
        monkeypatch.syspath_prepend(tmp_path / "site")

    write("rows.jsonl", ROWS)
    return install


def test_a_plugin_installed_while_a_program_runs_is_found(install, navfit, tmp_path):
    install("first-one", "")
    os.utime(tmp_path / "site", (0, 0))  # or both could fall in one tick of the file system's clock
    assert navfit("plugins").status == 0
    path = list(sys.path)
    install("second-one", "raise ImportError('the second is here')")
    sys.path[:] = path
    result = navfit("plugins")
    assert "the second is here" in result.out + result.err


def latencies(result):
    return [task["latency_status"] for task in result.suite["tasks"]]


@pytest.fixture(params=["ours", "as specified"])
def grace(request, root):
    if request.param == "ours":
        return GRACE
    page = root.parent / "shared/specs/interface.md"
    if not page.exists():
        pytest.skip("outside data is absent: ../shared/specs/interface.md")
    return page.read_text(encoding="utf-8").split("```python")[-1].split("```")[0]


@pytest.mark.parametrize("local", [True, False], ids=["local file", "entry point"])
def test_a_policy_changes_nothing_until_the_config_names_it(navfit, write, install, grace, local):
    header = 'plugins = ["checks.py"]\n' if local else ""
    write("checks.py", grace) if local else install("acme-grace", grace)
    write("navfit.toml", header + config())
    assert latencies(navfit("run", "--json")) == ["fail", "fail", "unavailable", "timeout"]
    write("navfit.toml", header + config('extra_policies = [{ use = "grace", grace_ms = 100 }]'))
    result = navfit("run", "--json")
    assert latencies(result) == ["pass", "fail", "unavailable", "timeout"]
    used = [plugin["distribution"] for plugin in result.json["provenance"]["plugins"]]
    assert sorted(used) == ["checks.py" if local else "acme-grace", "navfit"]
    assert "grace_ms=50" in navfit("plugins", "--config", "navfit.toml").out


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ('{ use = "grace", grace_ms = "soon" }', ["grace_ms", "expected a number"]),
        ('{ use = "grace", grace = 1 }', ["did you mean 'grace_ms'"]),
        ('"grase"', ["navfit.toml:4", "unknown policy 'grase'", "did you mean 'grace'"]),
        ('"max_selected"', ["needs the option 'limit'"]),
    ],
)
def test_options_are_checked(navfit, write, install, use, words):
    install("acme-grace", GRACE)
    write("navfit.toml", config(f"extra_policies = [{use}]"))
    navfit("run").refused(*words)


def plugin(hook, record):
    return f"from navfit_core import *\n@hookimpl\ndef navfit_{hook}():\n    yield {record}\n"


POLICY = 'extra_policies = ["x"]'


def policy(result, words, options=""):
    return plugin("policies", f"Policy('x', lambda trial: {result}{options})"), POLICY, words


def scorer(result, words, options=""):
    source = plugin("scorers", f"Scorer('x', lambda batch: {result}{options})")
    return f"from navfit_core.kit import Figure\n{source}", 'metrics = ["x"]', words


def loader(result, words):
    return plugin("loaders", f"Loader('x', lambda source: {result})"), 'loader = "x"', words


BROKEN = {
    "no import": ("import not_there", POLICY, "ModuleNotFoundError"),
    "exits on import": ("raise SystemExit(0)", POLICY, "SystemExit"),
    "misspelt hook": (plugin("policy", "1"), POLICY, "navfit_policy"),
    "hook raises": (plugin("policies", "1 / 0"), POLICY, "ZeroDivisionError"),
    "wrong record": (plugin("policies", "'x'"), POLICY, "not a Policy"),
    "misspelt measure": scorer(
        "{'cost': [1] * len(batch.trials)}",
        "did you mean 'cost'?",
        ", figures=[Figure('cost', 'cots', better='lower')]",
    ),
    **{
        f"misspelt {key}": scorer(
            "dict.fromkeys(['cost', 'sound'], [1] * len(batch.trials))",
            "did you mean 'sound'?",
            f", figures=[Figure('cost', 'cost', {key}={value})]",
        )
        for key, value in (
            ("given", "'suond'"),
            ("penalised_unless", "'suond'"),
            ("extremes", "('sound', 'suond')"),
        )
    },
    "policy raises": policy("1 / 0", "'near' (rows.jsonl:1)"),
    "policy stops": policy("next(iter(()))", "StopIteration"),
    "policy exits": policy("__import__('sys').exit(0)", "SystemExit"),
    "policy says False": policy("False", "returned false"),
    "bad status": policy("Finding('k', 'm', status='ok')", "returned"),
    "replaces nothing": policy("None", "replaces 'y'", ", replaces='y'"),
    "short column": scorer("{'x': [1]}", "each trial"),
    "text column": scorer("{'x': ['1'] * 4}", "not a number"),
    "infinity": scorer("{'x': [1e999] * 4}", "infinity"),
    "taken column": scorer("{'wall_ms': [0] * 4}", "taken"),
    "a count's name": scorer("{'sufficiency_fail_count': [0] * 4}", "taken"),
    "no columns": scorer("None", "returned null"),
    "no batch": loader("[1]", "not a Batch"),
    "raw dicts": loader("[Batch([Trial({}, {})])]", "source.task"),
    "an array": policy("__import__('numpy').ones(2)", "returned"),
    "lazy sink": (
        plugin("sinks", "Sink('x', lambda r: (yield))"),
        "[[sink]]\nuse='x'",
        "never run",
    ),
    "sink raises": (plugin("sinks", "Sink('x', lambda r: 1 / 0)"), "[[sink]]\nuse='x'", "Zero"),
}


@pytest.mark.parametrize(("source", "line", "words"), BROKEN.values(), ids=BROKEN)
def test_a_broken_plugin_is_named_when_used_and_stops_nobody_else(
    navfit, write, install, source, line, words
):
    install("acme-broken", source)
    write("rows.jsonl", [row(name) for name in ("near", "b", "c", "d")])
    write("navfit.toml", config())
    assert navfit("run")[::2] == (0, "")
    assert navfit("plugins").status == 0
    write("navfit.toml", config(line))
    navfit("run").refused("acme-broken 1.2", words)


def test_debug_shows_the_plugins_traceback(navfit, write, install):
    install("acme-broken", BROKEN["policy raises"][0])
    write("navfit.toml", config(POLICY))
    result = navfit("run", "--debug")
    assert result.status == 2
    assert "in <lambda>" in result.err


def test_two_providers_of_one_name_are_both_named(navfit, write, install):
    install("acme-one", GRACE)
    install("acme-two", GRACE)
    write("navfit.toml", config())
    assert navfit("run").status == 1
    write("navfit.toml", config('extra_policies = ["grace"]'))
    navfit("run").refused("acme-one 1.2", "acme-two 1.2")


def test_a_plugin_for_another_family_is_not_even_imported(navfit, write, install, tmp_path):
    install("acme-maps", "open('imported', 'w').close()", entry="family.terrain.acme")
    navfit("run", "rows.jsonl")
    assert not (tmp_path / "imported").exists()


def test_a_local_file_that_is_broken_or_refused(navfit, write, install):
    write("navfit.toml", 'plugins = ["checks.py"]\n' + config())
    navfit("run").refused("checks.py", "cannot be read")
    write("checks.py", "def navfit_policies(): ...")
    navfit("run").refused("checks.py", "offers nothing")
    write("checks.py", GRACE)
    navfit("run", "--no-exec").refused("--no-exec refuses local plugin files")


def test_a_scorer_a_loader_and_a_sink(navfit, write):
    source = """
        from pathlib import Path
        from navfit_core import Batch, Loader, Scorer, Sink, Trial, hookimpl
        from navfit_core.kit import Origin

        def pairs(source):
            for path in source.paths:
                origin, words = Origin(str(path)), path.read_text().split()
                task = source.task({"task_id": path.stem, "expected_artifacts": words[0]}, origin)
                yield Batch([Trial(task, source.packet({"selected_artifacts": words[1:]}, origin))])

        def longest(batch):
            lengths = [map(len, trial.packet.selected) for trial in batch.trials]
            return {"longest": [max(each, default=None) for each in lengths]}

        def note(report, *, path: Path):
            path.write_text(f"{report.verdict} {report.suites[0].summary['longest']}")

        @hookimpl
        def navfit_loaders():
            yield Loader("pairs", pairs)

        @hookimpl
        def navfit_scorers():
            yield Scorer("longest", longest)

        @hookimpl
        def navfit_sinks():
            yield Sink("note", note)
    """
    write("sub/own.py", textwrap.dedent(source))
    write("sub/a.txt", "x x long")
    write("sub/b.txt", "x")
    lines = [
        'loader = "pairs"',
        'metrics = ["longest"]',
        "[[sink]]",
        'use = "note"',
        'path = "note"',
    ]
    path = write("sub/navfit.toml", 'plugins = ["own.py"]\n' + config(*lines, path="*.txt"))
    assert navfit("run", "--config", "sub/navfit.toml").status == 1
    assert (path.parent / "note").read_text() == "fail 4.0"


def module_with(*policies):
    module = types.ModuleType("mine")
    module.navfit_policies = hookimpl(lambda: policies)
    return module


def test_order_comes_from_the_config():
    module = module_with(*(Policy(name, lambda t, name=name: Finding(name, "")) for name in "xy"))
    for order in ("xy", "yx"):
        result = Harness(plugins=[module], extra_policies=list(order)).evaluate(*row("t").values())
        assert result["sufficiency_failure_kind"] == order[0]


@pytest.mark.parametrize(
    ("need", "status"),
    [
        ("summary", "unavailable"),
        ("task_prompt", "unavailable"),
        ("scent_coverage", "unavailable"),
        ("recall_at_packet", "fail"),
        ("wall_ms", "fail"),
    ],
)
def test_a_policy_is_not_called_without_what_it_needs(need, status):
    module = module_with(Policy("x", lambda trial: Finding("x", ""), needs=[need]))
    harness = Harness(plugins=[module], extra_policies=["x"])
    assert harness.evaluate(*row("t", wall_ms=0).values()).sufficiency_status == status


def typed(trial, *, clock: complex = 1j): ...


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (Policy("ids", print), "offered by both"),
        (Policy("x", typed, replaces="budget"), "option 'clock'"),
        (Policy("x", lambda t: None, replaces="budgets"), "did you mean 'budget'"),
        (Policy("x", lambda t: None, needs=["wal_ms"]), "did you mean 'wall_ms'"),
    ],
)
def test_check_plugin_finds_what_a_user_would(policy, words):
    with pytest.raises(PluginError, match=words):
        check_plugin(module_with(policy))


def pip_install(target, *packages):
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run(
        [*command, "--no-index", "--target", target, *packages], check=True, capture_output=True
    )


def test_installed_contrib_packages_change_no_score_until_named(
    navfit_process, write, root, tmp_path
):
    write(
        "rows.jsonl", [row("t", task={"scent_terms": ["route"]}, summary="Routing", wall_ms=1600)]
    )
    write("navfit.toml", config())
    before = navfit_process("run", "--json")
    pip_install(tmp_path / "site", *root.glob("contrib/navfit-*"))
    installed = {"PYTHONPATH": str(tmp_path / "site")}
    assert navfit_process("run", "--json", env=installed).suite == before.suite
    write(
        "navfit.toml",
        config('extra_policies = ["stem_scent", { use = "latency_slo", tolerance = 0.1 }]'),
    )
    after = navfit_process("run", "--json", env=installed)
    fields = ("sufficiency_status", "scent_status", "latency_status")
    assert [before.tasks["t"][field] for field in fields] == ["fail"] * 3
    assert [after.tasks["t"][field] for field in fields] == ["pass"] * 3


def test_a_new_plugin_passes_its_test_installs_and_gates(navfit, navfit_process, write, tmp_path):
    assert navfit("new-plugin", "Near-Top").status == 0
    navfit("new-plugin", "near_top").refused("already exists")
    navfit("new-plugin", "../up").refused("cannot name a package")
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "navfit-near-top"], capture_output=True, text=True
    )
    assert "3 passed" in tested.stdout
    pip_install(tmp_path / "site", "./navfit-near-top")
    write("rows.jsonl", [row("t", selected="wxyza")])
    write("navfit.toml", config('extra_policies = ["near_top"]'))
    result = navfit_process("run", "--json", env={"PYTHONPATH": str(tmp_path / "site")})
    assert result.tasks["t"]["sufficiency_failure_kind"] == "buried"


def test_a_column_that_a_scorer_stops_giving_is_lost_evidence(write, navfit):
    def giving(columns):
        write("own.py", scorer(columns, "", ", figures=[Figure('size', 'size')]")[0])

    write("rows.jsonl", [row("p")])
    write("navfit.toml", 'plugins = ["own.py"]\n' + config('metrics = ["x"]'))
    giving("{'size': [9]}")
    assert navfit("accept").status == 0
    giving("{}")
    result = navfit("run")
    assert result.status == 1 and "no longer measured: size" in result.out


def test_a_figure_may_summarise_another_scorers_column(write, navfit):
    write("own.py", scorer("{'size': [9]}", "", ", figures=[Figure('top', 'AP', 'max')]")[0])
    write("rows.jsonl", [row("p")])
    write("navfit.toml", 'plugins = ["own.py"]\n' + config('metrics = ["x", "AP"]'))
    summary = navfit("run", "--json").suite["summary"]
    assert (summary["size"], summary["top"]) == (9, 1)
