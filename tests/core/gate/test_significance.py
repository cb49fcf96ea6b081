import pytest

from tests.rows import SIGNIFICANT, blamed, checks, failed_checks, many, row


class TestSignificant:
    def test_noise_passes(self, against):
        assert against(many({0, 1}, 200), many({2, 3, 4}, 200), SIGNIFICANT).status == 0

    def test_a_real_fall_fails_and_a_real_gain_passes(self, against):
        fell = against(many(()), many(range(12)), SIGNIFICANT)
        assert "significant:recall_at_packet" in failed_checks(fell)
        assert against(many(range(12)), many(()), SIGNIFICANT).status == 0

    def test_slower_is_for_bounds_to_judge(self, against):
        result = against(many((), wall_ms=5), many((), wall_ms=50), SIGNIFICANT)
        assert result.status == 0

    def test_absent_tasks_and_lost_evidence_still_fail(self, against):
        assert failed_checks(against(many(()), many((), 39), SIGNIFICANT)) == ["baseline"]
        timed = many((), wall_ms=1)
        assert "baseline" in failed_checks(against(timed, many({0})[:1] + timed[1:], SIGNIFICANT))

    @pytest.mark.parametrize("count", range(1, 12))
    def test_a_collapse_fails_at_any_size(self, against, count):
        assert against(many((), count), many(range(count), count), SIGNIFICANT).status == 1

    def test_a_lost_packet_still_fails(self, against):
        after = [{"task": row("t0")["task"]}, *many(())[1:]]
        assert "baseline" in failed_checks(against(many(()), after, SIGNIFICANT))

    def test_new_and_redefined_tasks_are_judged_as_usual(self, against):
        for changed in (row("new", "b"), row("t0", "b")):
            after = [changed, *many(())[changed["task"]["task_id"] == "t0" :]]
            assert failed_checks(against(many(()), after, SIGNIFICANT)) == ["tasks"]

    def test_with_no_pair_nothing_was_tested(self, against):
        result = against([row("t", "b", "ab")], [row("t", "a", "ab")], SIGNIFICANT)
        assert failed_checks(result) == ["significant"]

    def test_a_fall_among_too_few_tasks_is_not_put_down_to_chance(self, against):
        result = against(many((), 3), many({0}, 3), SIGNIFICANT)
        assert result.status == 1
        assert {each["outcome"] for each in result.suite["comparison"]["differences"]} == {
            "too_few_tasks"
        }

    def test_blocks_move_whole(self, against):
        def in_repos(rows):
            for number, each in enumerate(rows):
                each["task"]["meta"] = {"repo": number // 12}
            return rows

        before, after = in_repos(many((), 96)), in_repos(many(range(12), 96))
        assert against(before, after, SIGNIFICANT).suite["verdict"] == "fail"
        blocked = against(before, after, SIGNIFICANT, 'gate.blocks = "repo"')
        assert (blocked.suite["verdict"], blocked.suite["comparison"]["resampled"]) == (
            "no_verdict",
            "repo",
        )


def test_judgements_gate_on_the_corrected_test_and_on_unanswered_queries(navfit, write):
    def run(*answers, flags=("--baseline", "old.json")):
        write("run.txt", "".join(f"{query} Q0 {found} 1 1 r\n" for query, found in answers))
        return navfit("run", "qrels.txt", "run.txt", "--json", *flags)

    write("qrels.txt", "p 0 a 1\nq 0 a 1\nr 0 a 1\ns 0 a 1\n")
    old = run("pa", "qx", "ra", flags=())
    write("old.json", old.out)
    assert (old.suite["verdict"], old.suite["failures"]) == ("measured", [])
    assert checks(run("px", "qa", "ra").suite) == {"baseline": True, "significant:nDCG@10": True}
    suite = run("pa", "qa").suite
    assert [
        (change["task_id"], change["change"], change["regression"])
        for change in suite["comparison"]["changes"]
    ] == [("r", "absent", True), ("q", "fixed", False)]
    assert (checks(suite)["baseline"], blamed(suite)) == (False, ["r"])
