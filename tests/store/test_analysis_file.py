import json
from pathlib import Path

import pytest

from benchproof.errors import RunFolderError
from benchproof.formats import read_analysis

LEAST = {"schema": "tiny.profiling.analysis/v1", "candidate": {"run_id": "r"}}
SUPPORT = {"state": "supported", "supported": True}
ORDER = {"support": SUPPORT, "fixed_run_id": "f", "random_run_id": "r", "rows": [{"workload": "w"}]}


def read(**fields):
    Path("analysis.json").write_text(json.dumps(LEAST | fields), encoding="utf-8-sig")
    return read_analysis(".")


def test_what_is_no_analysis():
    assert read_analysis("absent") is None
    assert read(schema="other") is None
    assert read(candidate={"ran": 1}) is None
    Path("analysis.json").write_text("{")
    assert read_analysis("analysis.json") is None


def test_past_the_limit_is_refused():
    with Path("analysis.json").open("wb") as file:
        file.truncate(64 * 2**20 + 1)
    with pytest.raises(RunFolderError, match="64 MiB"):
        read_analysis(".")


def test_bad_rows_are_dropped_and_bad_fields_defaulted():
    memory = {"workload": "w", "label": "l", "baseline_value": 1, "candidate_value": 2, "status": 5}
    analysis = read(
        baseline={"ran": 1},
        regressions=[
            "text",
            {"kind": "wall"},
            {"workload": "w", "baseline_wall_ns": "x", "new": 1},
        ],
        metric_regressions={"not": "a list"},
        memory_regressions=[memory, memory | {"baseline_value": "1"}],
        workload_comparison_skips=[
            {
                "workload": "w",
                "state": "s",
                "reason": "r",
                "baseline_acquisition": {"method": "random_interleaved"},
            }
        ],
    )
    [process], [row] = analysis.regressions, analysis.memory_regressions
    assert (analysis.baseline, analysis.metric_regressions) == (None, [])
    assert (process.kind, process.wall_status, process.baseline_wall_ns) == (
        "wall",
        "legacy_unclassified",
        None,
    )
    assert (row.status, row.baseline_samples, row.candidate_distribution) == (
        "regressed",
        1,
        "point_estimate",
    )
    assert analysis.workload_comparison_skips[0].baseline_acquisition.method == "blocked"


def test_order_effects_are_whole_or_dropped():
    effects = read(order_effects=ORDER).order_effects
    assert (effects.status, effects.reset_policy) == ("unsupported", "none_recorded")
    assert effects.rows[0].classification == "insufficient_repetitions"
    for change in (
        {"rows": [{}]},
        {"rows": 1},
        {"rows": [1]},
        {"support": {"state": "x"}},
        {"rows": ORDER["rows"] * 4097},
    ):
        assert read(order_effects=ORDER | change).order_effects is None


def test_another_producers_files(shared):
    findings = read_analysis(shared / "formats/examples/regressions-three-findings.json")
    lists = (findings.regressions, findings.metric_regressions, findings.memory_regressions)
    assert [len(rows) for rows in (*lists, findings.counter_shifts, findings.energy_shifts)] == [
        1
    ] * 5
    assert findings.priority.items[0].confidence == "high"
    assert findings.workload_comparison_skips[0].candidate_acquisition.predecessors == [
        "index.build"
    ]
    [row] = read_analysis(shared / "formats/examples/order-effects.json").order_effects.rows
    assert (row.random_acquisition.positions, row.mean_percent_change) == ([2, 3, 5], 20)
