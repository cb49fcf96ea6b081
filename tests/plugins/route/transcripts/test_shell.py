"""What shell text lists, opens and edits."""

import shlex
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navfit_plugins.route.transcripts.model import COMPLETE, Call, Result, Run
from navfit_plugins.route.transcripts.shell import split
from navfit_plugins.route.transcripts.tools import Vocabulary
from navfit_plugins.route.transcripts.trail import steps_of

STOCK = Vocabulary.of({}, {})


def step(command, output="", exit_code=0, expected=(), root="/repo", tool="shell"):
    call = Call(tool, {"command": command}, Result(output, exit_code=exit_code))
    run = Run(calls=[call], ending=COMPLETE, root=root)
    return steps_of(run, root, STOCK, lambda ids: set(ids) & set(expected))[0]


@pytest.mark.parametrize(
    ("command", "opened"),
    [
        ("cat a.py b.py a.py", "a.py b.py"),
        ("head -n 20 a.py; tail -c5 b.py && tail +3 c.py", "a.py b.py c.py"),
        ("head -100 Makefile", "Makefile"),
        ("nl -ba a.py | sed -n '1,9p'", "a.py"),
        ("nl -b a -w 3 a.py", "a.py"),
        ("sed -n -e 1p -e '5,6p' a.py", "a.py"),
        ("sed --expression=1p a.py", "a.py"),
        ("bat --line-range 1:9 a.py", "a.py"),
        ("bash -lc 'cd src && cat ../a.py ./b.py'", "a.py src/b.py"),
        (["/bin/zsh", "-lc", "cat a.py"], "a.py"),
        (["cat", "a;b.py"], "a;b.py"),
        ("(cd src; cat a.py); (cat b.py); cat c.py", "src/a.py b.py c.py"),
        ("LC_ALL=C timeout 5 /bin/cat a.py 2>/dev/null 2>&1", "a.py"),
        ("cat /repo/a.py /repository/b.py ../c.py", "a.py /repository/b.py /c.py"),
        ('cat "$F" src/*.py `ls` $(ls | head -1) /dev/null - a.py', "a.py"),
        ("echo 'x && cat a.py' \"; cat b.py\" # cat c.py", ""),
        ("python - <<'EOF'\ncat a.py\nit's\nEOF\ncat b.py", "b.py"),
        ('git commit -m "$(cat <<EOF\nit\'s (a.py\nEOF\n)" && cat b.py', "b.py"),
        ("cat \\\n  a.py", "a.py"),
        ("cat < a.py", "a.py"),
        ("cat -- -a.py", "-a.py"),
        ("if true; then cat a.py; fi", "a.py"),
        ("cat a.py > b.py", ""),
        ("cat a.py | wc -l", ""),
        ("cat a.py; cat b.py | sort | md5sum; cat c.py | head", "a.py c.py"),
        ("cat a.py; (cat b.py; cat c.py) | grep -c x", "a.py"),
        ("cat a.py | sed s/a/b/ > b.py", ""),
        ("cat a.py | tee b.py", "a.py"),
        ("cat a.py; wc -l b.py", "a.py"),
        ("diff <(cat a.py) b.py", ""),
        ("cat cafe\u0301.py", "café.py"),
    ],
)
def test_opened(command, opened):
    made = step(command)
    assert (made.ids["opened"], made.unparsed) == (opened.split(), False)


@pytest.mark.parametrize(
    ("command", "edited", "navigates"),
    [
        ("sed -i 's/a/b/' a.py", "a.py", False),
        ("sed -i '' -e s/a/b/ a.py b.py", "a.py b.py", False),
        ("sed -i.bakef s/a/b/ a.py", "a.py", False),
        ("cd src && cat <<EOF >a.py\nx > y\nEOF", "src/a.py", False),
        ("echo x | tee -a a.py >> b.py", "a.py b.py", False),
        ("make >build.log 2>errors.log", "build.log", True),
        ("make &> /dev/null; echo '>' x >&2", "", True),
        ("apply_patch <<'P'\n*** Update File: a.py\n*** Add File: b.py\nP", "a.py b.py", False),
        (["apply_patch", "*** Begin Patch\n*** Delete File: a.py\n*** End Patch"], "a.py", False),
    ],
)
def test_edited(command, edited, navigates):
    made = step(command)
    assert (made.ids["edited"], made.ids["opened"]) == (edited.split(), [])
    assert made.navigates is navigates


LONG = "total 8\ndrwxr-xr-x 2 u g 96 Jan  1 09:00 v1.x\n-rw-r--r-- 1 u g 5 Jan  1  2024 my a.py"


@pytest.mark.parametrize(
    ("command", "output", "listed"),
    [
        ("ls src", "a.py\nsub\nMakefile\n", ["src/a.py"]),
        ("ls -F src", "a.py*   b.py\tv1.x/\r\n", ["src/a.py", "src/b.py"]),
        ("ls -l src", LONG, ["src/my a.py"]),
        ("ls -R src", "src:\na.py\n\nsrc/sub:\nb.py", ["src/a.py", "src/sub/b.py"]),
        ("ls a.py lib", "a.py\n\nlib:\nb.py", ["a.py", "lib/b.py"]),
        ("ls src/a.py", "src/a.py", ["src/a.py"]),
        ("ls src/*.py", "src/a.py", ["src/a.py"]),
        ("ls --color src", "\x1b[01;32ma.py\x1b[0m", ["src/a.py"]),
        ("cd src; find . -name '*.py' | head", "./a.py\n./x y/b.py", ["src/a.py", "src/x y/b.py"]),
        ("find app", "app/(shop)/[...id]/page.tsx", ["app/(shop)/[...id]/page.tsx"]),
        (
            "tree src",
            "src\n├── p\n│   └── a.py\n└── b.py\n\n1 directory",
            ["src/p/a.py", "src/b.py"],
        ),
        ("rg -n -C1 x", "a.py-1-see b.py\na.py:2:x\n--\nc.py:3:x", ["a.py", "c.py"]),
        ("grep -rn x .", "./log-2024-01.md-3-y\n./n-1-a.md:4:x", ["log-2024-01.md", "n-1-a.md"]),
        ("grep -rc x .", "./a.py:0\n./b.py:2", ["b.py"]),
        ("git grep -n x", "a.py:1:x", ["a.py"]),
        ("grep -r x v1.x", "v1.x/a.py:x", ["v1.x/a.py"]),
        ("grep -A 2 x a.py", "b.py\nos.path", ["a.py"]),
        ("grep -c x a.py", "0", []),
        ("grep x a.py | head", "", []),
        ("grep x a.py; echo done", "done", []),
        ("ls src && rg x", "a.py\nlib/b.py:x", ["lib/b.py"]),
        ("ls && grep -n x b.py", "a.py\n3:x.y", ["a.py", "b.py"]),
        ("cat a.txt | grep py", "b.py", []),
        ("find . | xargs cat", "import os.path\n    self.value\nx = a.b\nf(a).b", []),
    ],
)
def test_listed(command, output, listed):
    assert step(command, output).ids["listed"] == listed


@pytest.mark.parametrize(
    ("command", "output"),
    [("ls", "Makefile\nsrc"), ("rg all Makefile", "3:all:"), ("rg x", "Makefile:x")],
)
def test_a_name_without_an_extension_is_listed_where_it_is_expected(command, output):
    assert step(command, output).ids["listed"] == []
    assert step(command, output, expected=["Makefile"]).ids["listed"] == ["Makefile"]


@pytest.mark.parametrize(
    ("command", "output", "code", "failed"),
    [
        ("grep x a.py", "\n", 1, False),
        ("cat a.py | rg x", "", 1, False),
        ("grep x a.py", "grep: a.py: No such file", 2, True),
        ("grep x a.py && false", "", 1, True),
        ("cat a.py", "", 1, True),
    ],
)
def test_only_a_silent_search_may_exit_1(command, output, code, failed):
    made = step(command, output, code)
    assert made.failed is failed
    assert not (failed and any(made.ids.values()))


@pytest.mark.parametrize(
    "command",
    [
        "cat 'a.py",
        'cat "a.py',
        "cat $(a.py",
        "cat >",
        'cd "$D" && cat a.py',
        "ls a; ls b",
        "$(" * 99,
    ],
)
def test_what_cannot_be_worked_out_is_flagged_and_adds_nothing(command):
    made = step(command, "a.py")
    assert made.unparsed and made.navigates and not any(made.ids.values())


def test_a_file_that_was_not_there_is_not_opened():
    output = "cat: src/a.py: No such file\nhead: cannot open 'c.py' for reading: No such file"
    assert step("cat src/a.py b.py | nl; head c.py; true", output).ids["opened"] == ["b.py"]


DENIED = "cat: a.py: Permission denied"
GONE = "cat: a.py: No such file or directory"


@pytest.mark.parametrize(
    ("command", "output", "code", "opened", "possible"),
    [
        ("cat b.py || cat a.py", "text", 0, "b.py", ""),
        ("cat a.py || cat b.py", f"{GONE}\ntext", 0, "b.py", ""),
        ("cat a.py 2>/dev/null || cat b.py", "text", 0, "", "a.py b.py"),
        ("test -f nope && cat a.py; echo done", "done", 0, "", ""),
        ("test -f a.py && cat a.py; echo done", "text\ndone", 0, "a.py", ""),
        ("cat a.py 2>/dev/null || true", "", 0, "", ""),
        ("cat a.py 2>/dev/null || true", "(Bash completed with no output)", 0, "", ""),
        ("cat a.py 2>/dev/null || true", "text", 0, "a.py", ""),
        ("cat a.py 2>/dev/null | head", "", 0, "", ""),
        ("cat a.py | head", DENIED, 0, "", ""),
        ("cat a.py | head", "cat: a.py: Keine Berechtigung", 0, "", ""),
        ("head < a.py; true", "bash: line 1: a.py: No such file or directory", 0, "", ""),
        ("bat a.py | head", "bash: bat: command not found", 0, "", ""),
        ("sed -n 1,q a.py | head", "sed: -e expression #1, char 3: unexpected `,'", 0, "", ""),
        ("if [ -f a.py ]; then cat a.py; else echo no; fi", "no", 0, "", ""),
        ("if [ -f a.py ]; then cat a.py; else echo no; fi", "text", 0, "a.py", ""),
        ("false && { cat a.py; cat b.py; }; cat c.py", "text", 0, "c.py", ""),
        ("false && (cat a.py; cat b.py) | nl; cat c.py", "text", 0, "c.py", ""),
        ("false && bash -c 'cat a.py; cat b.py'; cat c.py", "text", 0, "c.py", ""),
        ("{ cat a.py; } > out; cat c.py", "text", 0, "c.py", ""),
        ("show() { cat a.py; }; cat c.py", "text", 0, "c.py", "a.py"),
        ("exit 0; cat a.py", "", 0, "", ""),
        ("set -e; make; cat a.py", "error", 2, "", ""),
        ("make; cat a.py", "building", 137, "", ""),
        ("make && cat a.py", "error", 2, "", ""),
        ("cd nope; cat a.py", "bash: cd: nope: No such file or directory\ntext", 0, "a.py", ""),
        ("for f in *.py; do cat $f; done", "text", 0, "", "/*"),
        ("sed -n 1,80p a.py && rg nosuch", "text", 1, "a.py", ""),
        ("cat a.py && echo -- && cat b.py && make", "text", 2, "a.py b.py", ""),
        ("cat b.py; cat a.py", f"text\n{GONE}", 1, "b.py", ""),
        ("cat a.py b.py", f"{GONE}\ntext", 1, "b.py", ""),
        ("cat a.py && cat b.py", GONE, 1, "", ""),
    ],
)
def test_a_file_is_opened_only_by_a_command_that_ran_and_read_it(
    command, output, code, opened, possible
):
    made = step(command, output, code)
    assert (made.ids["opened"], made.possible["opened"]) == (opened.split(), possible.split())


def test_the_parts_of_a_failed_command_keep_what_they_did():
    assert not step("sed -n 1,80p a.py && rg nosuch", "os.path", 1).failed
    assert step("sed -n 1,80p a.py && rg nosuch", "os.path", 1).ids["listed"] == []
    assert step("sed -i s/a/b/ a.py && pytest", "1 failed", 1).ids["edited"] == ["a.py"]
    assert step("false && echo x > a.py; true").ids["edited"] == []
    listing = step("grep -r x . nope", "./a.py:x\ngrep: nope: No such file or directory", 2)
    assert listing.failed and listing.ids["listed"] == ["a.py"]


def test_matches_that_do_not_name_their_file_list_neither():
    made = step("grep -n x a.py; grep -n x b.py", "3:x")
    assert (made.ids["listed"], made.possible["listed"]) == ([], ["a.py", "b.py"])


ATOMS = st.sampled_from(
    [
        "cat F",
        "cat F",
        "cat F 2>/dev/null",
        "cat F | head",
        "cat gone",
        "cat gone F",
        "true",
        "false",
        "test -f gone",
        "test -f F",
        "echo next",
        "grep -q nosuch F",
        "exit 3",
        "! cat F",
    ]
)
SCRIPTS = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "{} && {}",
                "{} || {}",
                "{}; {}",
                "( {} ) && {}",
                "{} || {{ {}; }}",
                "if {}; then {}; fi",
                "if {}; then {}; else cat F; fi",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=7,
)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@settings(max_examples=200)
@given(SCRIPTS)
def test_what_is_opened_agrees_with_a_real_shell(tmp_path, script):
    first, *rest = script.split("F")
    names = [f"f{number}.py" for number in range(len(rest))]
    script = first + "".join(name + after for name, after in zip(names, rest, strict=True))
    for name in names:
        (tmp_path / name).write_text(f"in {name}\n")
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    made = step(script, done.stdout, done.returncode)
    printed = {name for name in names if f"in {name}" in done.stdout}
    assert {*made.ids["opened"]} <= printed <= {*made.ids["opened"], *made.possible["opened"]}


POWERSHELL = r'"C:\\WINDOWS\\System32\\WindowsPowerShell\\v1.0\\powershell.exe" -Command '
TABLE = """
    Directory: C:\\r\\src

Mode                 LastWriteTime         Length Name
----                 -------------         ------ ----
d-----          1/1/2026   9:00 AM                v1.x
-a----          1/1/2026   9:00 AM            120 a.py
"""


@pytest.mark.parametrize(
    ("tool", "command", "output", "name"),
    [
        ("Bash", r"cat src\a.py", "", "opened"),
        ("Bash", "cat /c/r/src/a.py", "", "opened"),
        ("Bash", "cd /mnt/c/R/src && cat a.py", "", "opened"),
        ("shell", r"cat src\a.py", "", "opened"),
        ("shell", r"type .\src\a.py", "", "opened"),
        ("shell", r"Get-Content -TotalCount 80 -LiteralPath \\?\C:\r\src\a.py", "", "opened"),
        ("shell", r'cd "C:\r\src\"; gc a.py -Raw | Select-Object -First 9', "", "opened"),
        ("shell", r"(Get-Content src\a.py)[10..20]", "", "opened"),
        ("shell", r"$t = Get-Content src\a.py; $t | % { $i++; $_ }", "text", "opened"),
        ("PowerShell", r"if (Test-Path src) { get-content src\a.py }", "text", "opened"),
        ("command_execution", POWERSHELL + r"'Get-Content src\a.py'", "", "opened"),
        ("shell", ["pwsh.exe", "-NoProfile", "-Command", r"Get-Content src\a.py"], "", "opened"),
        ("shell", ["cmd", "/c", "type", r"src\a.py"], "", "opened"),
        ("shell", r"Select-String -Path src\*.py -Pattern x", r"src\a.py:3:x", "listed"),
        ("shell", "Get-ChildItem src -Recurse | Select-String x", r"src\a.py:3:x", "listed"),
        ("shell", "Get-ChildItem -Recurse -Filter *.py", TABLE, "listed"),
        ("shell", "Get-ChildItem src -Name", "a.py", "listed"),
        ("shell", "gci -Recurse | % FullName", r"C:\r\src\a.py", "listed"),
        ("shell", "@'\nit's\n'@ | Set-Content -Encoding utf8 src\\a.py", "", "edited"),
    ],
)
def test_windows_commands_are_read_as_their_posix_twins(tool, command, output, name):
    made = step(command, output, root="C:/r", tool=tool)
    assert {key: ids for key, ids in made.ids.items() if ids} == {name: ["src/a.py"]}
    assert not made.unparsed


@pytest.mark.parametrize(
    ("tool", "command", "output"),
    [
        ("Bash", r"cat src\a.py | head", "cat: srca.py: No such file or directory"),
        (
            "shell",
            r"gc src\a.py; echo x",
            r"Get-Content : Cannot find path 'C:\r\src\a.py' because",
        ),
        ("shell", r"gc src\a.py -ErrorAction SilentlyContinue; echo x", "x"),
    ],
)
def test_a_windows_command_that_failed_opens_nothing(tool, command, output):
    assert step(command, output, root="C:/r", tool=tool).ids["opened"] == []


@pytest.mark.parametrize(("depth", "read"), [(20, True), (21, False)])
def test_the_deepest_nesting(depth, read):
    assert step("( " * depth + "cat a.py" + " )" * depth).unparsed is not read


@pytest.mark.parametrize(("count", "listed", "possible"), [(32, ["a.py"], []), (33, [], ["*"])])
def test_the_most_searches_in_one_call(count, listed, possible):
    made = step("; ".join(f"rg x d{number}" for number in range(count)), "a.py:x")
    assert (made.ids["listed"], made.possible["listed"]) == (listed, possible)


WORDS = "<<,EOF,$(,bash -c ,cd ,ls ,cat ,a.py,grep ,sed -i ,tree ,git ,open ,├── ,-1-,C:\\"
WORDS += (
    ",if ,then ,else ,fi,for ,do ,done,exit,set -e,&&,||,2>,pwsh -c ,Get-Content ,-Path ,@',{\":"
)
PIECES = st.sampled_from([*"'\"`\\$()<>|&;#{}*\n\t -/:.\0", *WORDS.split(",")])
SOUP = st.lists(PIECES | st.text(max_size=2), max_size=25).map("".join)


@settings(max_examples=600)
@given(
    SOUP,
    SOUP,
    st.sampled_from([0, 1, 137, None]),
    st.sampled_from(["/repo", "C:/repo"]),
    st.sampled_from(["shell", "Bash"]),
)
def test_no_text_makes_the_parser_raise(command, output, exit_code, root, tool):
    made = step(command, output, exit_code, root=root, tool=tool)
    assert all(id_ for ids in made.ids.values() for id_ in ids)
    if root == "/repo" and "Get-" not in command:
        assert made.unparsed or split(command.strip()) is not None


KEYWORDS = {"if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done"}


@settings(max_examples=200)
@given(
    st.lists(
        st.lists(SOUP.filter(lambda word: word not in KEYWORDS), min_size=1, max_size=3),
        min_size=1,
        max_size=3,
    ),
    st.data(),
)
def test_quoted_words_come_back_as_they_went_in(commands, data):
    operator = data.draw(st.sampled_from([" && ", ";", "|", "\n", "||"]))
    text = operator.join(map(shlex.join, commands))
    assert [command.words for command in split(text)] == commands
