"""The meanings of those fields of the JSON report that no class declares."""

TOP = {
    "format": "The version of this layout.",
    "verdict": "The worst of the suites' verdicts. For a ranking it is `measured`.",
    "suites": "Each is [a suite](#a-suite), in the config's order.",
    "provenance": "What made the report.",
}
PROVENANCE = {
    "navfit_version": "navfit's own version.",
    "created_at": "When, in UTC.",
    "plugins": "The `distribution` and `version` of each plugin that took part.",
    "config_digest": "A SHA-256 of the config and the metrics that were named.",
    "inputs": "SHA-256 by path, for every suite. Rows in memory have none.",
    "git": "The `commit`, and whether the tree was `dirty`. None outside a repository.",
}
SUITE = {
    "LABEL_metrics": "For each label, [a summary](#a-summary) by its value.",
    "tasks": "Each is [a task](#a-task), in the input's order.",
    "tasks_digest": "A seal on the tasks' ids and findings, which a baseline is checked against.",
    "debt": "[A debt](#a-debt) for each task that failed, and for each that was slow.",
}
SUMMARY = {
    "task_count": "How many tasks there are.",
    "sufficiency_pass_count": "Tasks that are sufficient.",
    "sufficiency_fail_count": "Tasks that are not.",
    "sufficiency_unavailable_count": "Tasks that lack the evidence to tell.",
    "pass_rate": "The share of all tasks that are sufficient.",
    "latency_pass_count": "Tasks answered in time.",
    "latency_fail_count": "Tasks answered late, or timed out.",
    "latency_unavailable_count": "Tasks with no timing or no budget.",
    "debt_candidate_count": "The two counts of failures together.",
    "FIGURE": "Each [figure](../metrics.md), such as `RR` or `p95_wall_ms`.",
    "NAME_count": "What reading and scoring counted, such as `duplicate_id_count`.",
}
ROW = {
    "task_id": "The task's id, as text.",
    "case_id": "Only in a planted case: its id.",
    "sufficiency_status": "`pass`, `fail` or `unavailable`.",
    "sufficiency_failure_kind": "The `kind` of the first finding that failed it.",
    "latency_status": "`pass`, `fail`, `timeout` or `unavailable`.",
    "MEASURE": "The task's value of each measure, such as `RR`.",
    "LABEL": "Its value of each label.",
    "repeat_count": "Only with repeats: how many packets it had.",
    "repeat_pass_count": "Only with repeats: how many were sufficient.",
    "repeats_without": "Only with repeats: by measure, how many lack it where others have it.",
    "repeat_timings": "Only with repeats: each one's timings.",
    "flaky": "Only with repeats: some were sufficient and some not.",
    "findings": "Each is [a finding](#a-finding).",
    "task_digest": "It changes when what the task asks is edited.",
    "fails_run": "Whether the gate held this task against the run.",
}
ROUTE_ROW = {
    "FIELD": "[Fields](fields.md) of the task and the packet, under their own names.",
    "expected_ranks": "By need, the rank that met it, or None.",
    "found_expected_artifacts": "The needs that were met.",
    "missing_expected_artifacts": "The needs that were not.",
    "forbidden_first_route_hits": "The forbidden routes that the first command took.",
    "scent_status": "`pass`, `fail`, or `unscored` where there is no scent term.",
    "missing_scent_terms": "The scent terms that the packet does not show.",
    "judged_grades": "Only with grades: `[rank, grade]` for each returned id that has one.",
    "forbidden_artifact_hits": "Only where there is one: the forbidden ids that were selected.",
    "ranks_below_cut": "Only where there is one: the rank of each need that a cut-off lost.",
    "stale_gold": "Only where there is one: why a passage is no longer in the corpus.",
    "transcript": "Only for an agent's log: what was read from it.",
}
DEBT = {
    "debt_id": "`sufficiency:` or `latency:`, and then the task's id.",
    "debt_class": "`sufficiency_debt` or `latency_debt`.",
    "repair_class": "For sufficiency, the task's `sufficiency_failure_kind`.",
    "FIELD": "The fields of the task's row that show the failure.",
}
