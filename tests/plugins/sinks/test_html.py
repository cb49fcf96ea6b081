import json
import shutil
import tomllib
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import attrs
import pytest

from navfit_core import Report
from navfit_plugins.sinks.html import html

Keys = pytest.importorskip("selenium.webdriver").Keys


def sort(page, width, key, way):
    """By the heading where there is one, and else by the menu."""
    if width <= 900:
        page.choose("sort", f"{way}:{key}")
    else:
        for _ in range(1 if way == "asc" else 2):
            page.click(f'[data-sort="{key}"]')


@pytest.fixture
def families(root, write):
    """Copies a family's fixtures here."""
    return lambda name: shutil.copytree(root / "fixtures" / name, Path(), dirs_exist_ok=True)


@pytest.fixture
def judged(write, navfit):
    """Against before.json, `rose` gains at the top and loses one id; `fell` slips; `many` stays."""
    many = "".join(f"many 0 FT-{n:04} 1\n" for n in range(1000, 1150))
    some = "".join(f"{q} 0 FT-{n} {g}\n" for q in ("rose", "fell") for n, g in enumerate([2, 1, 0]))
    write("qrels.txt", f"{some}{many}many 0 FT-9998 2\nmany 0 FT-9997 0\n")
    junk = [f"X{n}" for n in range(20)]

    def run(name, **rankings):
        rankings["many"] = ["FT-9998", "FT-9997", "FT-1000x", "FT-1149"]
        ranked = ((q, id_, n) for q, ids in rankings.items() for n, id_ in enumerate(ids))
        scores = {("fell", 3): -2}  # a tie with the one before
        write(name, "".join(f"{q} Q0 {i} {n} {scores.get((q, n), -n)} r\n" for q, i, n in ranked))

    run("a.txt", rose=[*junk, "FT-0", "FT-1"], fell=["FT-0", "FT-1"])
    run("b.txt", rose=["FT-0"], fell=["X0", "X1", "FT-0", "X2", "FT-1"])
    navfit("run", "qrels.txt", "a.txt", "-m", "nDCG@10", "--sink", "json=before.json")
    navfit("run", "qrels.txt", "b.txt", "-m", "nDCG@10", "--baseline=before.json", "--sink=html")


def test_the_page_leads_with_the_verdict_and_the_failures(mixed, navfit, visit):
    navfit("run", "--sink", "html")
    page = visit()
    page.shows("h1", ["Failed"])
    page.says(".lede", "2 of 4 tasks not sufficient")
    page.shows("figure h3", ["Recall by rank", "Latency against budget", "Failures by kind"])
    page.lists("miss", "grep", "slow", "good")
    page.click(".worst a", "grep")
    page.says(".evidence", "grep -r SECRET_COMMAND")


def test_a_run_that_could_not_evaluate_says_why(mixed, write, navfit, visit, width):
    write("trials.jsonl", "{broken")
    navfit("run", "--sink", "html")
    page = visit(width=width)
    page.shows("h1", ["Could not evaluate"])
    page.says(".lede", "trials.jsonl")
    assert page.fits()


def test_filters_scores_and_sorting(mixed, navfit, visit, width):
    navfit("run", "--sink", "html")
    page = visit(width=width)
    page.search("CACHE find")
    page.lists("miss")
    page.shows("output", ["1 of 4"])
    page.choose("label.team", "x")
    page.says(".listing", "No task matches")
    page.click("[type=reset]")
    page.lists("miss", "grep", "slow", "good")
    page.choose("status", "slow")
    page.lists("slow")
    page.shows("td.measure", ["1", "1.0000", "2,000"])
    page.click(".bars button", "forbidden_route")
    page.lists("grep")
    page.click("[type=reset]")
    sort(page, width, "measure.wall_ms", "desc")
    page.lists("slow", "good", "grep", "miss")
    assert page.fits()


def test_the_keyboard_opens_a_row_to_expected_against_selected(mixed, navfit, visit):
    navfit("run", "--sink", "html")
    page = visit()
    page.press("/", Keys.DOWN, Keys.ENTER)
    page.shows(".expected .miss code", ["a.py"])
    page.shows(".selected code", ["SECRET_PACKET.py"])
    page.press(Keys.ESCAPE)
    page.shows(".evidence", [])
    page.press(Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.SPACE)
    page.shows(".expected .hit small", ["rank 2"])
    page.shows(".selected .hit code", ["a.py"])


def test_before_stands_beside_after(changed, navfit, visit, width):
    navfit("run", "--baseline", "before.json", "--sink", "html")
    page = visit(width=width)
    page.says(".moves tbody tr:first-child", "+0.2500")
    page.says(".slices tbody tr:first-child", "y -1.0000")
    page.choose("status", "fails the run")
    page.lists("absent", "broken")
    page.click(".opener", "broken")
    page.shows(".expected small", ["rank 1 → missing"])
    page.shows(".selected-before .hit code", ["a.py"])
    page.shows(".selected code", ["b.py"])
    page.click(".opener", "absent")
    page.says(".evidence", "in the baseline only")
    assert page.fits()
    page.click(".chips button", "2 fixed")
    page.lists("fixed1", "fixed2")


def test_the_committed_baseline_gives_the_earlier_ranks(project, trial, navfit, visit):
    project([trial("t", ["b.py", "a.py"]), trial("u")])
    navfit("accept")
    project([trial("t", ["b.py"]), trial("u")])
    navfit("run", "--baseline", "navfit-baseline.jsonl", "--sink", "html")
    page = visit(address="#suite=search&task=t")
    page.shows(".expected small", ["rank 2 → missing"])
    page.says(".evidence .extras", "recall_at_packet 1.0000 → 0.0000")


@pytest.mark.parametrize(
    ("family", "tasks", "before", "after"),
    [
        ("terrain", "depot.map.scen", "depot_routes.jsonl", "depot_routes_cutting.jsonl"),
        ("trajectory", "questions.json", "before.jsonl", "after.jsonl"),
    ],
)
def test_both_routes_are_drawn(families, navfit, visit, width, family, tasks, before, after):
    families(family)
    navfit("run", "--family", family, tasks, before, "--sink", "json=base.json")
    navfit("run", "--family", family, tasks, after, "--baseline", "base.json", "--sink", "html")
    page = visit(width=width)
    page.click(".opener")
    page.shows(".sides h4", ["Before", "After"])
    drawn = page.run("return [...document.querySelectorAll('.sides figure')].map(n => n.innerHTML)")
    assert len(set(drawn)) == 2 and page.fits()
    assert "999,999" not in " ".join(page.texts("main"))


def test_every_hit_is_marked_with_its_grade(judged, visit, width):
    page = visit(width=width)
    page.click(".opener", "many")
    page.shows(".selected small", ["grade 2", "grade 0", "unjudged", "grade 1"])
    page.shows(".selected .hit code", ["FT-9998", "FT-1149"])
    assert "nearest" not in page.texts(".evidence dt") and not page.texts(".evidence .badge")
    assert page.fits()


def test_the_hits_of_a_real_query_with_hundreds_of_relevant_documents(shared, navfit, visit):
    data = shared("robust03")
    navfit("run", data / "qrels.txt.gz", data / "runs/MU03rob01.txt.gz", "--sink", "html")
    page = visit(address="#suite=main&task=353")
    page.says(".selected", "grade 1")
    assert len(page.texts(".selected .hit:nth-child(-n+10)")) == 7


def test_judged_queries_are_better_or_worse_and_neither_pass_nor_fail(judged, visit, width):
    page = visit(width=width)
    page.lists("fell", "many", "rose")
    page.shows(".task .badge", ["worse", "better"])
    page.shows(".chips button", ["1 same", "1 better", "1 worse"])
    assert "Failures by kind" not in page.texts("h3")
    assert page.texts(".tiles dt")[0] == "nDCG@10"
    assert not [name for name in page.texts(".tiles dt") if "_tie_" in name]
    page.says(".tiles .ties", "ties:")


def test_the_users_metric_leads_with_its_change(judged, visit, width):
    page = visit(width=width)
    sort(page, width, "change.nDCG@10", "desc")
    page.lists("rose", "many", "fell")
    assert page.texts("td.measure")[0] == "0.7602 +0.7602"
    assert page.find("td.measure").get_attribute("data-name") == "nDCG@10"


def test_a_task_that_moved_says_what_and_which_way(project, trial, navfit, visit, width):
    project([trial("t", ["b.py", "a.py"])], 'metrics = ["RR"]')
    navfit("run", "--sink", "json=before.json")
    project([trial("t", ["a.py", "b.py"])], 'metrics = ["RR"]')
    navfit("run", "--baseline", "before.json", "--sink", "html")
    page = visit(width=width)
    page.shows(".task .reason", ["RR rose 0.5000 → 1.0000"])
    page.shows(".task .rose", ["+0.5000"])


def test_the_address_keeps_the_place(mixed, navfit, visit, width):
    navfit("run", "--sink", "html")
    page = visit(width=width)
    page.choose("label.team", "y")
    page.search("grep")
    page.lists("grep")
    page.click(".opener")
    page.says(".evidence", "SECRET_COMMAND")
    assert page.run("return location.hash") == "#suite=search&words=grep&label.team=y&task=grep"
    page.driver.refresh()
    page.lists("grep")
    page.says(".evidence", "SECRET_COMMAND")
    page.driver.back()
    page.shows(".evidence", [])
    page.driver.back()
    page.lists("miss", "grep")
    page.driver.back()
    page.lists("miss", "grep", "slow", "good")


def test_each_suite_has_its_own_place_in_the_address(mixed, navfit, visit):
    mixed.write_text(mixed.read_text() + '\n[[suite]]\nname = "a & b"\npath = "trials.jsonl"')
    navfit("run", "--sink", "html")
    page = visit(address="#suite=search&status=slow&suite=a+%26+b&words=cache&sort=nonsense")
    page.lists("slow", "miss")
    page.click("nav a", "search")
    page.lists("slow", "miss")


def test_search_finds_whatever_a_row_shows(project, trial, navfit, visit, width):
    both = trial("both", ["returned.py"], forbidden_first_routes=["grep"])
    both["packet"]["first_contact_command"] = "grep x"
    wordy = trial("wordy", task_prompt="so " * 1000 + "needle")
    project([both, wordy, trial("mended", [])])
    navfit("run", "--sink", "json=before.json")
    project([both, wordy, trial("mended")])
    navfit("run", "--baseline", "before.json", "--sink", "html")
    page = visit(width=width)
    for words, name in [
        ("needle", "wordy"),
        ("returned.py", "both"),
        ("fixed", "mended"),
        ("missing_id forbidden_route", "both"),
    ]:
        page.search(words)
        page.lists(name)
    for kind in ("missing_id", "forbidden_route"):
        page.click("[type=reset]")
        page.lists("both", "mended", "wordy")
        page.choose("kind", kind)
        page.lists("both")


def test_long_ids_and_tabs_are_tidy(project, trial, navfit, visit, width):
    project([trial("x" * 3000, [], task_prompt="a\tb")])
    navfit("run", "--sink", "html")
    page = visit(width=width)
    assert page.find(".task").size["height"] < 130 and page.find(".worst").size["height"] < 130
    page.click(".opener")
    page.says(".evidence", "x" * 3000, "a b")
    assert "\\t" not in page.texts(".evidence")[0] and page.fits()


def test_a_transcript_shows_its_trail(families, write, navfit, visit, width):
    families("transcripts")
    navfit("run", "-s", "grep", "--sink", "html")
    page = visit(width=width, address="#suite=grep&task=lost-coupon")
    page.says(".evidence", "2. Read → shop/basket/coupons.py", "4. Bash: pytest -q tests/basket")
    assert not page.texts("mark")
    page.click(".opener", "double-charge")
    page.says("mark", "(first useful step)")
    row = json.loads(navfit("explain", "double-charge", "-s", "grep", "--json").out)[0]
    (marked,) = page.texts("mark")
    assert marked.startswith(f"{min(row['steps_to_listed'] or 99, row['steps_to_opened'])}. ")
    assert page.fits()


def test_a_ranking_shows_each_interval_and_figure_without_scrolling(write, navfit, visit, width):
    write("tasks.jsonl", [{"task_id": f"t{n}", "expected_artifacts": ["a"]} for n in range(9)])
    hits = {"a-system-with-a-very-long-name": 9, "quick": 5, "beaten": 2}
    for name, count in hits.items():
        packet = {"wall_ms": 10 if name == "quick" else 90}
        ids = {f"t{n}": ["a" if n < count else "b"] for n in range(9)}
        rows = [packet | {"task_id": id_, "selected_artifacts": own} for id_, own in ids.items()]
        write(f"{name}.jsonl", rows)
    files = [f"{name}.jsonl" for name in hits]
    navfit("compare", "--tasks", "tasks.jsonl", *files, "-m", "RR", "--sink", "html")
    page = visit(width=width)
    page.shows(".ranking tbody .whisker + td", ["1.0000", "0.5556", "0.2222"])
    page.shows(".scatter .beaten", ["beaten"])
    edge = "return document.querySelector(arguments[0]).getBoundingClientRect().right"
    assert page.run(edge, ".ranking tbody .whisker + td") <= page.run(edge, ".scroll")
    assert page.fits()


def test_hostile_text_stays_text_and_fits_a_phone(hostile, hostile_shown, navfit, visit):
    navfit("run", "--baseline", "before.json", "--sink", "html")
    assert not {0, 27} & set(Path("navfit-out/report.html").read_bytes())
    page = visit(width=360)
    page.choose("label.team", hostile_shown)
    page.lists(hostile_shown)
    page.click(".worst a")
    page.says(".evidence", hostile_shown)
    for place in ("h2", ".expected code", ".evidence dd", ".slices tbody th"):
        assert page.texts(place)[0] == hostile_shown
    assert page.run("return document.images.length") == 0 and page.fits()


def test_the_theme_follows_the_system_and_the_switch(mixed, navfit, visit):
    navfit("run", "--sink", "html")
    page = visit()
    papers = ["rgb(245, 246, 248)", "rgb(14, 17, 22)"]
    if page.run("return matchMedia('(prefers-color-scheme: dark)').matches"):
        papers.reverse()
    for paper in papers:
        assert page.run("return getComputedStyle(document.body).backgroundColor") == paper
        page.click("#theme")


def test_drawings_are_capped_failures_first_and_can_use_the_overview(report, visit, tmp_path):
    def overview(suite):
        svg = Element("{http://www.w3.org/2000/svg}svg", viewBox="0 0 9 9")
        SubElement(SubElement(svg, "defs"), "rect", id="map", width="7", height="5")
        return svg

    def draw(row, suite):
        svg = Element("svg", viewBox="0 0 9 9")
        SubElement(svg, "use", href="#map")
        SubElement(svg, "text").text = f"{row['task_id']} </template><img src=x>\0"
        return svg

    (suite,) = report.suites
    view = attrs.evolve(suite.view, draw=draw, overview=overview)
    drawn = Report([attrs.evolve(suite, view=view)], report.provenance)
    html(drawn, path=tmp_path / "r.html", drawings=1, tasks=3)
    page = visit("r.html", address="#suite=search&task=miss&task=grep&task=slow")
    page.says(".tasks", "holds 3 of 4 tasks", "Drawings and hints are made for the first 1 task")
    page.shows(".permalink", ["Link to this task"] * 3)
    page.shows(".drawing text", ["miss </template><img src=x>\\x00"])
    assert page.run("return document.querySelector('use').getBBox().width") == 7
    assert page.find(".definitions").size["height"] == 0


def test_twenty_thousand_tasks_make_a_small_document(project, trial, navfit, visit):
    project([trial(f"t{n}", [f"{n}.py", "a.py"][: 1 + (n % 50 > 0)]) for n in range(20_000)])
    navfit("run", "-j", "1", "--sink", "html")
    assert Path("navfit-out/report.html").stat().st_size < 5_000_000
    page = visit(address="#suite=search&task=t19998")
    page.shows(".selected code", ["19998.py", "a.py"])
    assert page.run("return document.querySelectorAll('*').length") < 1000
    page.click(".more")
    assert len(page.texts(".opener")) == 226
    page.search("19999.py")
    page.lists("t19999")


@pytest.mark.parametrize("family", ["activation", "discovery", "trajectory", "terrain"])
def test_each_family_fits_a_phone_and_its_rows_open(family, families, navfit, visit):
    families(family)
    suite = tomllib.loads(Path("navfit.toml").read_text(encoding="utf-8"))["suite"][0]["name"]
    assert navfit("run", "-s", suite, "--sink", "html").status in (0, 1)
    page = visit(width=360)
    page.click(".opener")
    assert page.find(".evidence dd").is_displayed() and page.find(".drawing").is_displayed()
    assert page.fits()


def test_the_causes_of_misses_are_shown_and_a_hash_has_its_prompt(
    project, trial, navfit, visit, width
):
    far = "docs/<img src=x>" + "x" * 400 + ".md"
    asked = {"task_prompt": "Mend <b>the</b> guide", "expected_artifacts": [far]}
    project([trial("3f2a9c1d0e4b", **asked), trial("b", **asked), trial("c", ["z.py"]), trial("d")])
    navfit("run", "--sink", "html")
    page = visit(width=width)
    page.shows(".causes code", ["never_returned", "outranked"])
    page.shows(".causes b", ["2", "1"])
    page.says(".diagnosis", "3 of 4 needs missed", "Recall by suffix", "docs/<img src=x>")
    page.shows(".opener .prompt", ["Mend <b>the</b> guide"])
    assert page.run("return document.images.length") == 0 and page.fits()
