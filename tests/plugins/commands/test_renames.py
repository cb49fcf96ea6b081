import gzip
from pathlib import Path

import pytest

from tests.repository import commit, git

CONFIG = '[[suite]]\nname = "s"\ntasks = "{}"\npackets = "packets.jsonl"\n'
STORED = ("navfit-baseline.jsonl", "navfit-debt.toml")
# `@` stands where an id must change; `src/a.py` stands where it must not.
FILES = {
    "tasks.jsonl": (
        '{"task_id":"t1", "task_prompt":"fix src/a.py",  "expected_artifacts":["@"]}\r\n'
        '{"task_id":"t2","expected_artifacts":["src/a.pyi","@"],"meta":{"x":"src/a.py"}}'
    ),
    "tasks.toml": (
        "# src/a.py\n[[task]]\ntask_id = 't1'\nexpected_artifacts = [\n  '@', # src/a.py\n]\n"
        '[[task]]\ntask_id = "t2"\nexpected_any = [["src/a.pyi"], ["@", "main.py"]]\n'
    ),
    "tasks.yaml": (
        "- task_id: t1\n  task_prompt: src/a.py\n  expected_artifacts: [@]\n"
        "- task_id: t2\n  expected_artifacts:\n    - @\n"
    ),
    "tasks.csv": "\ufefftask_id,expected_artifacts,note\r\nt1,@,src/a.py\r\nt2,@,café\r\n",
    "qrels.txt": "t1 0 @ 1\nt2 0 @ 2\nt2 0 src/a.pyi 1\n",
}


def packets(write, found):
    rows = [("t1", ["main.py", found]), ("t2", ["src/a.pyi"])]
    write("packets.jsonl", [{"task_id": id_, "selected_artifacts": ids} for id_, ids in rows])


def everything():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def move(old, new):
    Path(new).parent.mkdir(parents=True, exist_ok=True)
    git("mv", old, new)


@pytest.fixture
def gated(navfit, write):
    """t1 finds src/a.py, and t2 is known to miss it."""

    def gated(name, text):
        git("init", "-q", "-b", "main")
        for path in ("src/a.py", "src/a.pyi", "main.py", "docs/x.md", "docs/y.md"):
            write(path, f"{path}\n" * 9)
        write(name, text)
        write("navfit.toml", CONFIG.format(name))
        packets(write, "src/a.py")
        assert (result := navfit("accept")).status == 0, result
        commit("Gate")

    return gated


@pytest.mark.parametrize("name", FILES)
def test_a_pure_rename_regresses_nothing_and_nothing_else_changes(navfit, write, gated, name):
    gated(name, FILES[name].replace("@", "src/a.py"))
    move("src/a.py", "lib/b.py")
    commit("Move")
    move("lib/b.py", "lib/c.py")
    packets(write, "lib/c.py")
    assert navfit("run").status == 1
    before = everything()
    preview = navfit("tasks", "--follow-renames", ".", "--dry-run")
    assert everything() == before
    result = navfit("tasks", "--follow-renames", ".")
    assert (result.status, result.out) == (0, preview.out.replace("Would change", "Changed"))
    assert result.out.startswith("src/a.py → lib/c.py  (2 tasks)\n")
    after = everything()
    assert after[name].decode() == FILES[name].replace("@", "lib/c.py")
    assert {each for each in after if after[each] != before[each]} <= {name, *STORED}
    run = navfit("run", "--json")
    assert (run.status, run.suite["comparison"]["counts"]) == (0, {"same": 2})
    assert "No task names" in navfit("tasks", "--follow-renames", ".").out
    navfit("accept")
    assert everything() == after


def test_the_base_passes_a_rename_and_stops_a_loss_that_comes_with_it(navfit, write, gated):
    gated("tasks.csv", FILES["tasks.csv"].replace("@", "src/a.py"))
    ledger = Path(STORED[1])
    write(ledger, ledger.read_text() + 'reason = "src/a.py is long"  # see src/a.py\n')
    kept = ledger.read_text()
    move("src/a.py", "lib/b.py")
    navfit("tasks", "--follow-renames", ".")
    assert ledger.read_text() == kept.replace('["src/a.py"]', '["lib/b.py"]') != kept
    packets(write, "lib/b.py")
    assert navfit("run", "--baseline", "main").status == 0
    packets(write, "other.py")
    assert (navfit("run").status, navfit("run", "--baseline", "main").status) == (1, 1)
    navfit("accept")
    run = navfit("run", "--baseline", "main", "--json")
    assert (run.status, [each["task_id"] for each in run.suite["failures"]]) == (1, ["t1"])


def test_prefixes_lines_and_escapes_follow_and_a_reused_path_does_not(navfit, write, gated):
    text = '{"task_id":"t1","expected_artifacts":["docs/*","src\\/a.py:3","main.py"]}\n'
    gated("tasks.jsonl", text)
    move("docs", "manual")
    move("src/a.py", "lib/b.py")
    move("main.py", "old.py")
    commit("Move")
    write("main.py", "new")
    commit("Start again")
    assert navfit("tasks", "--follow-renames", ".").status == 0
    expected = text.replace("docs", "manual").replace("src\\/a", "lib\\/b")
    assert Path("tasks.jsonl").read_text() == expected


def test_a_file_that_is_not_text_is_named_and_left(navfit, gated):
    text = FILES["tasks.jsonl"].replace("@", "src/a.py")
    gated("tasks.jsonl.gz", gzip.compress(text.encode()))
    move("src/a.py", "lib/b.py")
    before = everything()
    result = navfit("tasks", "--follow-renames", ".")
    assert (result.status, everything()) == (1, before)
    assert "src/a.py is now lib/b.py" in result.err


def test_a_name_that_its_file_would_misread_changes_nothing(navfit, gated):
    gated("tasks.yaml", FILES["tasks.yaml"].replace("@", "src/a.py"))
    move("src/a.py", "b, c.py")
    before = everything()
    navfit("tasks", "--follow-renames", ".").refused("would be misread")
    assert everything() == before


@pytest.mark.parametrize(("name", "new"), [("tasks.jsonl", 'b".py'), ("qrels.txt", "b c.py")])
def test_a_name_that_would_break_its_file_is_told_by_that_file(navfit, gated, name, new):
    gated(name, FILES[name].replace("@", "src/a.py"))
    move("src/a.py", new)
    before = everything()
    result = navfit("tasks", "--follow-renames", ".")
    assert (result.status, everything()) == (2, before)
    assert result.err.startswith(f"error: {name}:") and "nothing was changed" in result.err


def test_a_live_router_is_not_asked(navfit, write, gated):
    gated("tasks.csv", FILES["tasks.csv"].replace("@", "src/a.py"))
    router = 'router = { use = "command", argv = ["touch", "asked"] }'
    write("navfit.toml", f'[[suite]]\nname = "s"\ntasks = "tasks.csv"\n{router}')
    move("src/a.py", "lib/b.py")
    assert navfit("tasks", "--follow-renames", ".").status == 0
    assert "lib/b.py" in Path(STORED[0]).read_text() and not Path("asked").exists()
