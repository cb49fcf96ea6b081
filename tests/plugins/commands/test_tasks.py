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
