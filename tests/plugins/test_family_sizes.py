"""Each family's own files give the same rows at any size, in one process or two."""

import json
import shutil

import pytest

SUITES = {
    "activation": ("fixtures.json", "packets/kiln.json"),
    "discovery": ("cases.json", "manifest.json"),
    "trajectory": ("questions.json", "library/object_list.txt", "library/trajectory_q4.ply"),
}


@pytest.mark.parametrize("family", SUITES)
def test_padding_past_a_block_and_a_second_process_change_no_row(root, tmp_path, navfit, family):
    shutil.copytree(root / "fixtures" / family, tmp_path, dirs_exist_ok=True)

    def rows(jobs):
        result = navfit("run", "--json", "--jobs", jobs)
        assert result.status == 0, result.err
        return json.dumps(result.json["suites"][0]["tasks"])

    expected = rows(1)
    assert rows(2) == expected
    for name in SUITES[family]:
        first, rest = (tmp_path / name).read_bytes().rstrip().rsplit(b"\n", 1)
        (tmp_path / name).write_bytes(first + b"\n" + (b" " * 1023 + b"\n") * 1025 + rest)
    assert rows(1) == rows(2) == expected
