from typing import Literal

import attrs
import pytest

from navfit_core import InputError
from navfit_core.kit import Count, Id, Ids, NonNegative, Origin, Text, structure

HERE = Origin("f", 3)


@pytest.mark.parametrize(
    ("kind", "value", "read"),
    [
        (Id, 7, "7"),
        (Id, 7.0, "7"),
        (Id, "007", "007"),
        (Ids, "abc", ("abc",)),
        (Ids, ["e\u0301", 1], ("\u00e9", "1")),
        (Text, 0, "0"),
        (float, " 830 ", 830),
        (float, "1e-3", 0.001),
        (int, 3.0, 3),
        (bool, "FALSE", False),
        (list[str], "abc", ["abc"]),
        (tuple[float, float], [1, "2"], (1, 2)),
        (int | list[int] | None, ["1"], [1]),
        (int | str, "7", "7"),
        (str | list[str], "abc", "abc"),
        (dict[str, int] | list[int], [1], [1]),
        (dict[Id, float], {7: "1"}, {"7": 1}),
    ],
)
def test_a_form_with_one_meaning_is_read(kind, value, read):
    assert structure(value, kind, HERE) == read


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *[(Id, value) for value in ("", None, True, 1.5, ["a"], 10**5000, "\ud800")],
        *[(Ids, value) for value in (None, {"a": 1}, ["a", ""], [["a"]], [None])],
        *[
            (float, value)
            for value in (True, "nan", float("inf"), float("nan"), "1,5", "1_0", 10**400)
        ],
        *[(bool, value) for value in (0, "no", None)],
        (str, None),
        (str, 1),
        (int, 1.9),
        (NonNegative, -1),
        (Count, 0.5),
        (list[int], "12"),
        (list[str], {"a": 1}),
        (tuple[float, float], [1, 2, 3]),
        (dict[str, int], [["a", 1]]),
        (Literal[1], True),
        (Literal["dark"], ["dark"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_anything_else_is_refused(kind, value):
    with pytest.raises(InputError, match=r"^f:3: field: expected .*, found "):
        structure(value, kind, HERE, "field")


@attrs.frozen
class Inner:
    size: int = attrs.field(metadata={"key": "Size"})
    note: str = "none"


@attrs.frozen
class Outer:
    items: list[Inner]


def test_every_fault_is_named_by_its_path():
    with pytest.raises(InputError) as caught:
        structure({"items": [{"Size": "big"}, {"size": 1}, 5]}, Outer, HERE)
    assert caught.value.problems == (
        "f:3: items[0].Size: expected a number, found 'big'",
        "f:3: items[1].size: unknown key; did you mean 'Size'? (choices: Size, note)",
        "f:3: items[1].Size: is required; add it",
        "f:3: items[2]: expected an object, found 5",
    )


def test_null_stands_for_an_absent_key_only_where_there_is_a_default():
    assert structure({"Size": 1, "note": None}, Inner, HERE) == Inner(1)
    with pytest.raises(InputError, match="found null"):
        structure({"Size": None}, Inner, HERE)


def test_a_message_can_leave_the_value_out():
    with pytest.raises(InputError, match=r"Size: expected a number$"):
        structure({"Size": "secret"}, Inner, HERE, show_values=False)
