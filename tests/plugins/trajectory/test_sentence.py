import pytest

from navfit_plugins.trajectory.sentence import read_sentence


@pytest.mark.parametrize(
    ("sentence", "clauses"),
    [
        (
            "First, GO NEAR the TV, and then to the bed; finally, to the door!",
            ["go to the tv", "go to the bed", "go to the door"],
        ),
        ("Stop by the cargo gondola", ["go to the cargo gondola"]),
        ("Take the path near the bin to the desk", ["pass near the bin", "go to the desk"]),
        ("Take the path to the desk", ["go to the desk"]),
        (
            "Pass by the bin next to the cot to the left of the fan to the desk",
            ["pass near the bin next to the cot to the left of the fan", "go to the desk"],
        ),
        ("Go between the bin and the cot", ["pass between the bin and the cot"]),
        ("Go to a cot, pass between the bins", ["go to a cot", "pass between the bins"]),
        ("Pass through the arch", ["pass near the arch"]),
        ("Take the path through the arch", ["pass near the arch"]),
        ("Avoid the path by the bin to the cot", ["avoid the path near the bin", "go to the cot"]),
        ("Go to the cot, avoiding the bin", ["go to the cot", "avoid the path near the bin"]),
        ("Don't go between the bin and the cot", ["avoid the path between the bin and the cot"]),
        ("Robot, go to the cot. Please stop at the bin.", ["go to the cot", "go to the bin"]),
        ("Go to the cot in front of the fan", ["go to the cot in front of the fan"]),
    ],
)
def test_openers_cut_a_sentence_into_clauses(sentence, clauses):
    reading = read_sentence(sentence)
    assert ([clause.text for clause in reading.clauses], reading.unread) == (clauses, ())


@pytest.mark.parametrize(
    "sentence",
    [
        "Walk to the chair and stop at the table",
        "Do not stop at the chair, and stop at the table",
        "Do not avoid the chair, and stop at the table",
        "Go to the table, and do not go near the column by the wall or the chair",
        "Go to the table by the wall, skip the chair",
        "Go to the table by the wall. Chairs are forbidden.",
        "Go to the table by the wall, staying out of the kitchen",
        "Go to the chair and drive to the table",
        "Go to the table by the wall, then find the chair",
        "Go to the chair by the window but never stop at the table",
        "Go to the table by the window and head for the chair",
    ],
)
def test_words_that_may_hold_a_lost_clause_make_the_task_unavailable(judge, tour, sentence):
    row = judge(sentence, tour)
    (finding,) = row["findings"]
    assert (finding["kind"], finding["status"]) == ("unread_words", "unavailable")
    assert row["if_score"] is None


@pytest.mark.parametrize(
    "sentence",
    [
        "Do not go near the stove, and stop at the desk.",
        "Stay away from the stove and go to the desk",
        "Go to the desk, but don’t pass by the stove",
        "Go to the desk without going near the stove",
        "Never go to the stove. Go to the desk.",
    ],
)
def test_a_negation_is_a_keep_out(judge, write, sentence):
    write("room/object_list.txt", '1 5 5 0 1 1 1 0 "stove"\n2 10 0 0 1 1 1 0 "desk"\n')
    assert judge(sentence, [[0, 0], [10, 0]])["sufficiency_status"] == "pass"
    assert judge(sentence, [[0, 0], [5, 4.5], [10, 0]])["sufficiency_failure_kind"] == "violated"


@pytest.mark.parametrize(
    ("sentence", "end", "reference_end", "status"),
    [
        ("Go to the plant by the window", 11, None, "unavailable"),
        ("Go to the plant by the window", 11, 0, "unavailable"),
        ("Go to the plant by the window", 0, 0, "pass"),
        ("Pass by the plant by the window", 11, None, "unavailable"),
        ("Pass by the plant by the window", 11, 0, "unavailable"),
        ("Go to a tall plant", 11, None, "unavailable"),
        ("Go to a plant", 11, None, "pass"),
        ("Go to the plants", 11, None, "pass"),
    ],
)
def test_one_of_several_objects_needs_evidence(judge, write, sentence, end, reference_end, status):
    write("room/object_list.txt", '1 0 0 0 1 1 1 0 "plant"\n2 11 0 0 1 1 1 0 "plant"\n')
    reference = None if reference_end is None else [[5, 5], [reference_end, 1]]
    assert judge(sentence, [[5, 5], [end, 1]], reference)["sufficiency_status"] == status


@pytest.mark.parametrize(
    ("sentence", "ids"),
    [
        ("Go to the nightstand with a clock on it", ["0"]),
        ("Go to the small table", ["2"]),
        ("Go to the old coffee table", ["3"]),
        ("Go to the benches", ["4"]),
        ("Go to a flower", ["5", "6"]),
        ("Go to the TV stand", ["7"]),
        ("Avoid the coffee tables near the clock", ["3"]),
        ("Avoid the small table", []),
    ],
)
def test_head_words_find_the_label(judge, write, tour, sentence, ids):
    labels = "night stand,clock,table,Coffee Table,bench,flowers,flower,tv_stand".split(",")
    lines = (f'{n} {n} 0 0 1 1 1 0 "{label}"\n' for n, label in enumerate(labels))
    write("room/object_list.txt", "".join(lines))
    assert judge(sentence, tour)["clauses"][0]["ids"] == [ids]
