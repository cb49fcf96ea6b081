import math
from xml.etree.ElementTree import tostring

import pytest

from navfit_core import Harness


@pytest.fixture
def drawn(room, write):
    def figure(told, track, objects=room):
        write("tasks.jsonl", [{"task_id": "t", "objects": str(objects), "instruction": told}])
        write("tracks.jsonl", [] if track is None else [{"task_id": "t", "track": track}])
        harness = Harness(family="trajectory", tasks="tasks.jsonl", packets="tracks.jsonl")
        (suite,) = harness.run().suites
        return suite.view.draw(suite.tasks[0], suite)

    return figure


def test_a_pass_shows_the_room_and_marks_no_fault(drawn, tour):
    figure = drawn("Go to the chair, go between the columns and stop at the table", tour)
    words = list(figure.itertext())
    assert {"column (id 3)", "1 · chair", "2 · gap", "3 · table", "gate to cross"} <= set(words)
    assert "estimated if_score 6 of 6" in words
    assert figure.find(".//*[@data-part='fault']") is None


def test_the_first_fault_is_marked_where_it_happened_with_north_up(drawn, tour):
    figure = drawn("Go to the chair, avoid the column, avoid the table", [*tour, [0, 4]])
    (ring,) = figure.findall(".//*[@data-part='fault']")
    line = max(figure.iter("polyline"), key=lambda line: float(line.get("stroke-width")))
    start, corner, end, _ = (tuple(map(float, p.split(","))) for p in line.get("points").split())
    assert corner[1] < start[1]
    metres = (float(ring.get("cx")) - corner[0]) / (end[0] - corner[0]) * 8
    assert metres == pytest.approx(3.8 - math.sqrt(1.2**2 - 0.8**2), abs=0.06)
    assert "avoid column: violated" in list(figure.itertext())


@pytest.mark.parametrize(
    "track", [None, [], [[0, 0]], [[0, 0], [0, 0]], [[5e6, 5e6], [5e6, 5.00001e6]]]
)
@pytest.mark.parametrize("told", ["Go to the chair, avoid between the columns", "Go to the moon"])
def test_odd_tasks_are_drawn_or_left_out(drawn, told, track):
    figure = drawn(told, track)
    if not track and "moon" in told:
        assert figure is None
    else:
        assert figure.find("svg").get("viewBox")
        assert not {"nan", "inf"} & set(tostring(figure, "unicode").replace(",", '"').split('"'))


def test_a_track_is_drawn_without_its_room(drawn, tour):
    assert "no if_score" in list(drawn("Go to the chair", tour, "gone.txt").itertext())


def test_the_html_report_holds_the_drawing(navfit, root, tmp_path):
    config = root / "fixtures" / "trajectory" / "navfit.toml"
    assert navfit("run", "-c", config, "--sink", "html=r.html").status == 0
    assert "library/q4 from above" in (tmp_path / "r.html").read_text()
