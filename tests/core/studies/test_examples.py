import re
import subprocess
import sys

import pytest

from tests.rows import config, row

EXAMPLES = "fixtures/studies/navfit.toml"


def test_each_study_is_in_each_report_for_people(root, navfit, tmp_path):
    result = navfit(
        "run", "-c", root / EXAMPLES, "--sink", "html=a.html", "--sink", "markdown=a.md"
    )
    assert result.status == 0
    page = re.sub(r"<[^>]+>", " ", (tmp_path / "a.html").read_text())
    for text in (result.out, page, re.sub(r"[|`\\]", " ", (tmp_path / "a.md").read_text())):
        words = " ".join(text.split())
        assert "RR 0.8542 0.9375 1.0000" in words
        assert "synonyms 3 5 0 0" in words and "No removal breaks refund" in words
        assert "stability_cv 0.3057 yes" in words


def test_explain_shows_repeats_and_removals(root, navfit):
    def explained(suite, task_id):
        result = navfit("explain", task_id, "-c", root / EXAMPLES, "--suite", suite)
        return " ".join(result.out.split())

    assert "without synonyms load bearing" in explained("mechanisms", "lockout")
    assert "repeat 3, seed 3 pass" in explained("seeds", "tile-1")


def test_selftest_catches_a_lost_seed_and_a_mechanism_off(write, navfit):
    for name, selected in (("rows.jsonl", "a"), ("off.jsonl", "x")):
        write(name, [row("t", selected=selected, meta={"seed": seed}) for seed in (1, 2)])
    removal = 'removal = [{ name = "index", packets = "off.jsonl" }]'
    write("navfit.toml", config('runs.seed = "seed"', removal))
    result = navfit("selftest")
    assert result.status == 0
    assert re.search(r"lose a seed's packets +caught +1 +no_packet", result.out)
    assert re.search(r"switch off index +caught +1 +missing_id, removal:index", result.out)


@pytest.mark.parametrize("folder", ["search", "terrain"])
def test_a_suite_with_no_study_loads_none(root, folder, tmp_path):
    suite = ["--suite", "hills"] if folder == "terrain" else []
    code = (
        "import atexit, sys; from navfit_core.cli import main\n"
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    path = root / "fixtures" / folder / "navfit.toml"
    command = [sys.executable, "-c", code, "run", "-c", path, *suite, "--sink", "json"]
    command[-1] += f"={tmp_path / 'a.json'}"
    loaded = subprocess.run(command, capture_output=True, text=True).stdout.split()
    assert "navfit_core.engine.suite" in loaded
    parts = ("engine.studies", "results.repeats", "sinks.sidecar", "terrain.arrays")
    assert not [name for name in loaded if any(part in name for part in parts)]
