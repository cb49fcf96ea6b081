import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def git(write, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def run(*arguments):
        identity = ["-c", "user.name=T", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    run("init", "-b", "main")
    return run


@pytest.fixture
def commit(git, write):
    def make(subject, *names):
        for name in names:
            write(name, f"{name} {subject}\n")
        git("add", "-A")
        git("commit", "--allow-empty", "--allow-empty-message", "-m", subject)

    return make


def tasks_of(result):
    rows = map(json.loads, result.out.split("\n")[:-1])
    return {row["task_prompt"]: row["expected_artifacts"] for row in rows}


def test_history_becomes_tasks(git, commit, navfit):
    commit("Import everything", *"abcdef")
    commit("Parse dates\n\nThe body is left out.", "dates.py", "gone.py")
    commit("Touch what is deleted later", "gone.py")
    git("switch", "-c", "side")
    commit("-v {naïve} names", 'src/é "q"\n.py')
    git("switch", "main")
    git("rm", "gone.py")
    git("mv", "dates.py", "time.py")
    commit("Rename")
    git("merge", "side", "-m", "Merge side")
    commit("Nothing")
    commit("", "a")
    result = navfit("tasks", "--from-git", ".")
    assert tasks_of(result) == {
        "-v {naïve} names": ['src/é "q"\n.py'],
        "Rename": ["time.py"],
        "Parse dates": ["time.py"],
    }
    assert result.err == (
        "3 tasks; commits skipped: 1 changing over 5 files (--max-files), 1 merging branches, "
        "2 with no file left, 1 with no subject\n"
    )
    assert list(tasks_of(navfit("tasks", "--from-git", ".", "--max-files", "6")))[-1:] == [
        "Import everything"
    ]


def test_a_reused_name_leads_to_the_file_that_was_changed(git, commit, navfit):
    commit("Old", "a.py")
    git("mv", "a.py", "b.py")
    commit("Move")
    commit("New", "a.py")
    assert tasks_of(navfit("tasks", "--from-git", ".")) == {
        "New": ["a.py"],
        "Move": ["b.py"],
        "Old": ["b.py"],
    }


def test_ids_are_relative_to_a_folder_and_the_newest_come_first(commit, navfit):
    for subject in ("One", "Two", "Three"):
        commit(subject, "src/a.py", "README")
    commit("Outside", "README")
    result = navfit("tasks", "--from-git", "src", "--limit", "2")
    assert list(tasks_of(result).items()) == [("Three", ["a.py"]), ("Two", ["a.py"])]


def test_a_shallow_clones_first_commit_did_not_add_every_file(git, commit, navfit):
    for name in "abc":
        commit(f"Add {name}", name)
    git("clone", "--depth", "2", Path.cwd().as_uri(), "shallow")
    assert tasks_of(navfit("tasks", "--from-git", "shallow")) == {"Add c": ["c"]}


def test_an_existing_file_is_kept(commit, navfit, write):
    commit("One", "a.py")
    assert navfit("tasks", "--from-git", ".", "-o", "t.jsonl").status == 0
    assert json.loads(Path("t.jsonl").read_text())["expected_artifacts"] == ["a.py"]
    navfit("tasks", "--from-git", ".", "-o", "a.py").refused("exists already")
    assert Path("a.py").read_text() == "a.py One\n"


def test_no_history_is_refused(commit, navfit):
    navfit("tasks", "--from-git", "absent").refused("absent", "git repository")
    navfit("tasks", "--from-git", ".").refused("with commits")
    commit("Everything", *"abcdef")
    navfit("tasks", "--from-git", ".").refused("no commit makes a task", "--max-files")


def test_a_path_that_was_deleted_and_used_again_is_another_file(git, commit, navfit):
    commit("Old", "a.py")
    commit("Edit the old", "a.py")
    git("rm", "a.py")
    commit("Delete")
    commit("New", "a.py")
    assert tasks_of(navfit("tasks", "--from-git", ".")) == {"New": ["a.py"]}


@pytest.mark.parametrize(("renames", "edits"), [("main", "side"), ("side", "main")])
def test_a_rename_on_one_side_of_a_merge_loses_no_commit(
    git, commit, navfit, write, renames, edits
):
    lines = "".join(f"line {n}\n" for n in range(20))
    write("old.py", lines)
    commit("Start")
    git("branch", "side")
    git("switch", edits)
    write("old.py", lines + "more\n")
    commit("Edit")
    git("switch", renames)
    git("mv", "old.py", "new.py")
    commit("Move")
    git("switch", "main")
    git("merge", "side", "-m", "Merge")
    found = tasks_of(navfit("tasks", "--from-git", "."))
    assert found == {subject: ["new.py"] for subject in ("Start", "Edit", "Move")}


def test_a_name_that_would_be_a_prefix_is_not_expected(commit, navfit):
    commit("Star", "x*", "xy")
    result = navfit("tasks", "--from-git", ".")
    assert tasks_of(result) == {"Star": ["xy"]} and "1 ending in *" in result.err


def test_bots_repeats_changelogs_and_lock_files_are_left_out_and_counted(git, commit, navfit):
    commit("Parse dates", "src/history.py", "CHANGES.rst", "uv.lock", "web/package-lock.json")
    commit("Fix typo", "a.py")
    commit("fix typo.", "b.py")
    commit("Release", "docs/changelog.md")
    commit("Bump", "setup.py")
    git("commit", "--amend", "--no-edit", "--author", "dependabot[bot] <1@example.com>")
    commit("Teach the robot", "c.py")
    git("commit", "--amend", "--no-edit", "--author", "Ann Talbot <talbot@example.com>")
    result = navfit("tasks", "--from-git", ".")
    assert tasks_of(result) == {"Parse dates": ["src/history.py"], "Teach the robot": ["c.py"]}
    assert result.err == (
        "2 tasks; commits skipped: 1 by a bot, 2 with a repeated subject, 1 with no file left; "
        "files not expected: 2 in changelogs, 2 in lock files\n"
    )


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--include src", ["src/a.py", "src/x/b.md"]),
        ("--include *.py", ["src/a.py", "tests/t.py"]),
        ("--include src/**/*.py", ["src/a.py"]),
        ("--include *.md", ["src/x/b.md"]),
        ("--include NEWS.md --include tests/", ["NEWS.md", "tests/t.py"]),
        ("--exclude tests --exclude src/x", ["src/a.py"]),
    ],
)
def test_globs_choose_the_expected_files(commit, navfit, flags, expected):
    commit("One", "src/a.py", "src/x/b.md", "tests/t.py", "NEWS.md")
    assert tasks_of(navfit("tasks", "--from-git", ".", *flags.split())) == {"One": expected}


def test_tasks_are_dated_and_labelled_with_their_folder(commit, navfit, monkeypatch):
    for day in (1, 2):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2020-03-0{day}T00:00:00Z")
        commit(f"Day {day}", "README", "src/x/a.py", "src/x/b.py")
    task = navfit("tasks", "--from-git", ".", "--since", "2020-03-02").json
    assert task["meta"] == {"folder": "src/x", "date": "2020-03-02"}
    navfit("tasks", "--from-git", ".", "--since", "2020-03-03").refused("since 2020-03-03")
