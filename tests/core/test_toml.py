"""Each key and item of a TOML document is placed on its line."""

import pytest

from navfit_core.kit import parse_toml

TEXT = """\
note = '''
[[suite]]
name = "in a text"'''
when = 1979-05-27 07:32:00 # [[suite]]
rows = [
  { id = "a]", "x.y" = [1,
    2] },
  ["b"],
]
[[suite]]
name = "one"
[suite.gate]
min.RR = 0.5
[[suite]]
"na\\u006de" = "two"
[[suite.sink]]
[[suite.sink]]
path = "p"
[q1]
'a b' = ["c"]
"""


@pytest.mark.parametrize(
    ("steps", "line"),
    [
        (("when",), 4),
        (("rows", 0, "id"), 6),
        (("rows", 0, "x.y", 1), 7),
        (("rows", 1), 8),
        (("suite", 0, "name"), 11),
        (("suite", 0, "gate", "min", "RR"), 13),
        (("suite", 0, "absent"), 10),
        (("suite", 1, "name"), 15),
        (("suite", 1, "sink", 1, "path"), 18),
        (("q1", "a b"), 20),
        (("absent",), None),
    ],
)
def test_the_line_of_a_value(steps, line):
    assert parse_toml(TEXT, "t.toml")[1].at(*steps).line == line
