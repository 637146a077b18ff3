import json
import os
import resource
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.agent import records
from benchproof.agent.suite import Case
from benchproof.agent.work import on_a_roomy_stack
from benchproof.bench import Suite
from benchproof.model.wire.suite import parse_suite
from benchproof.model.wire.summaries import parse_summaries

OURS = ("benchproof.bench", "benchproof.agent")
EXAMPLES = Path(__file__).parents[2] / "examples"
HEAD = "import gc, sys, time\nfrom benchproof import bench\nsuite = bench.Suite('s')\n"


def script(body, files=True, **env):
    """The finished process, with its rows by name and its summary records."""
    Path("b.py").write_text(HEAD + textwrap.dedent(body) + "\nbench.main(suite)\n")
    outlets = {"BENCH_JSONL": "rows", "BENCH_SUMMARY_JSONL": "sums"} if files else {}
    for name in ("rows", "sums"):
        Path(name).write_text("")
    env = os.environ | outlets | env
    done = subprocess.run([sys.executable, "b.py"], env=env, capture_output=True, text=True)
    done.events, done.sums = (
        [json.loads(line) for line in Path(name).read_text().splitlines()]
        for name in ("rows", "sums")
    )
    done.rows = {row["id"]: row for row in done.events if "id" in row}
    return done


def test_importing_it_loads_nothing_of_ours_or_anyone_else_s():
    code = "import sys; a = set(sys.modules); import benchproof.bench; print(*set(sys.modules) - a)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    foreign = [name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names]
    assert all(name == "benchproof" or name.startswith(OURS) for name in foreign)
    assert not {"typing", "json", "re"} & set(loaded)


@given(st.lists(st.integers(0, 2**50), min_size=1), st.integers(1, 10**6), st.text(min_size=1))
def test_every_row_passes_the_protocol_s_checks(totals, evals, name):
    case = Case("suite", f"f{name}", print)
    row = records.bench_end(case, evals, totals)
    records.add_allocations(row, "sample_call", (evals + 1, evals, 0))
    lines = "\n".join(map(json.dumps, records.group("suite", 1, [row], 0)))
    [read] = parse_suite(lines.encode(), "rows")
    assert (read.key, read.allocations.alloc_count_per_eval) == (case.key, 2)
    assert case.key.splitlines() == [case.key]


def test_steps_run_in_order_off_the_clock_and_may_be_async():
    done = script("""
        log = []
        def setup(n):
            yield n * 10
            log.append("closed")
            print(*log[:4], *log[-2:])
        async def prepare(base):
            time.sleep(0.02)
            log.append("prepare")
            return base + 1
        def teardown(value):
            time.sleep(0.02)
            log.append(f"teardown{value}")
        @suite.benchmark(params={"n": [4]}, setup=setup, prepare=prepare, teardown=teardown,
                         units={"rows": lambda base: base})
        async def f(value):
            log.append(f"f{value}")
    """)
    row = done.rows["f[n=4]"]
    assert done.stdout.split() == [
        "prepare",
        "f41",
        "teardown41",
        "prepare",
        "teardown41",
        "closed",
    ]
    assert (row["evals"], row["units"]) == (1, {"rows": 40})
    assert row["median_ns"] < 10e6


def test_calibration_the_least_time_and_the_collector():
    body = """
        @suite.benchmark
        def tiny(): assert not gc.isenabled()
        @suite.benchmark(gc=True)
        def sleeps(): assert gc.isenabled(); time.sleep(0.003)
    """
    tiny, sleeps = script(body, BENCH_MIN_TIME_NS="40000000").rows.values()
    assert tiny["evals"] > 10 and sleeps["evals"] == 1 and sleeps["min_ns"] > 1e6
    assert min(sum(row["sample_total_ns"]) for row in (tiny, sleeps)) >= 40e6


def test_allocations_count_freed_ones_under_both_attributions():
    rows = script("""
        suite.benchmark(lambda: None, name="nothing")
        suite.benchmark(lambda: bytes(100), name="one")
        suite.benchmark(lambda: bytes(100), name="off", allocations="none")
        suite.benchmark(lambda: time.sleep(0.003), name="long")
        suite.benchmark(lambda: time.sleep(0.003), name="asked", allocations="sample_call")
        for way in ("sample_call", "prepare_owner"):
            suite.benchmark(lambda _: bytes(100), name=way, allocations=way,
                            prepare=lambda: bytes(1000), teardown=lambda _: bytes(10000))
    """).rows
    counts = {
        name: [row[f"{field}_per_eval"] for field in ("alloc_count", "free_count", "alloc_bytes")]
        for name, row in rows.items()
    }
    header = sys.getsizeof(b"")
    # On a busy machine a stray free now and then lands in a sleep. No verdict rests on frees.
    assert counts.pop("asked") in ([0, 0, 0], [0, 1, 0])
    assert counts == {
        "nothing": [0, 0, 0],
        "one": [1, 1, 100 + header],
        "off": [None] * 3,
        "long": [None] * 3,
        "sample_call": [1, 1, 100 + header],
        "prepare_owner": [3, 3, 11100 + 3 * header],
    }


def test_allocations_do_not_depend_on_when_the_collector_runs():
    rows = script("""
        def cycles():
            for n in range(100):
                own = [{"n": n}, (n, n)]
                own.append(own)
        for at in range(12):
            suite.benchmark(lambda _: cycles(), name=f"f{at}", gc=True,
                            setup=lambda at=at: [[] for _ in range(53 * at)])
    """).rows
    counts = [row["alloc_count_per_eval"] for row in rows.values()]
    # The first call of a sample needs two fewer, and the machine decides how many calls follow.
    assert min(counts) >= 400 and max(counts) - min(counts) <= 2


def test_without_memray_nothing_is_guessed():
    done = script("""
        sys.modules["memray"] = None
        suite.benchmark(lambda: bytes(100), name="one")
        suite.pipeline(lambda stages: stages.run_pass("p", bytes, 9), name="pipe")
    """)
    assert done.rows["one"]["allocation_attribution"] == "none"
    assert done.sums[0]["mean_alloc_bytes"] is None
    assert [r.metric for r in parse_summaries(Path("sums").read_bytes(), "sums")] == ["time"]


def test_a_failure_leaves_the_others_running():
    body = """
        suite.benchmark(lambda: 1 / 0, name="divides")
        suite.benchmark(lambda: sys.exit(0), name="exits")
        @suite.benchmark
        def lazy(): yield
        suite.benchmark(lambda: None, name="fine \\u00e9\\x1b")
    """
    done = script(body)
    assert (done.returncode, list(done.rows), done.events[-1]["errors"]) == (1, ["fine é\\x1b"], 3)
    assert "s/divides raised ZeroDivisionError" in done.stderr and "harness" not in done.stderr
    table = script(body, files=False, PYTHONIOENCODING="ascii").stdout
    assert "s/fine \\xe9\\x1b" in table and "s/lazy failed" in table


def test_filters_and_selections():
    body = 'suite.benchmark(lambda n: n, name="f", params={"n": [1, 2, 3]}, allocations="none")'
    assert list(script(body, BENCH_FILTER="n=2").rows) == ["f[n=2]"]
    Path("keys").write_bytes(b"\xef\xbb\xbf1:s6:f[n=3]\r\n\r\n s/f[n=1] \r\n")
    assert list(script(body, BENCH_SELECT="keys").rows) == ["f[n=3]", "f[n=1]"]
    assert script(body, files=False, BENCH_FILTER="nothing").returncode == 3
    for name in ("BENCH_SELECT", "BENCH_MIN_TIME_NS"):
        done = script(body, **{name: "5ms"})
        assert done.returncode == 2 and done.stderr.startswith(name)
    many = script('suite.benchmark(lambda n: n, name="f", params={"n": range(257)})')
    assert many.returncode == 2 and "256" in many.stderr


def test_names_are_stable_and_distinct():
    suite = Suite("s")
    params = {"data": [object(), "x" * 99], "codec": {"fast": 1}, "kind": [int]}
    suite.benchmark(print, params=params)
    assert list(suite._cases) == [f"print[data=#{at},codec=fast,kind=int]" for at in (0, 1)]
    with pytest.raises(ValueError, match="twice"):
        suite.benchmark(print, params=params)
    with pytest.raises(TypeError, match="list"):
        suite.benchmark(print, params={"n": {1, 2}})
    with pytest.raises(ValueError, match="mean_ns"):
        suite.pipeline(print, leading={"mean_ns": 1})


def test_summary_records_have_the_reference_rates_in_the_format_s_order():
    case = Case("s", "compile", print)
    case.labels = ({"target": "x"}, {"level": 2})
    units = {"source_op": 4, "final_choir_op": 8, "none": 0}
    phase = records.summary(case, "phase", "lex", [100, 140], units)
    assert [phase[f"mean_ns_per_{unit}"] for unit in units] == [30, 15, 0]
    memory = records.summary(case, "memory", "heap", [120], {"line": 4})
    assert " ".join(memory) == (
        "kind benchmark summary name target samples level "
        "min median mean mean_per_line p95 p99 max total"
    )
    one = records.summary(case, "pass", "fold", [120], {"source_op": 4}, (2, 4), (1, 1, 64))
    assert one["mean_alloc_bytes_per_source_op"] == 16
    assert one["mean_ns_per_pass_choir_op_after"] == 30
    assert " ".join(list(one)[7:]) == (
        "pass_ir_sizes min_ns median_ns mean_ns mean_ns_per_source_op mean_pass_choir_ops_before "
        "mean_pass_choir_ops_after mean_pass_choir_op_delta mean_alloc_count mean_free_count "
        "mean_alloc_bytes mean_alloc_bytes_per_source_op mean_alloc_bytes_per_pass_choir_op_before "
        "mean_alloc_bytes_per_pass_choir_op_after mean_ns_per_pass_choir_op_before "
        "mean_ns_per_pass_choir_op_after p95_ns p99_ns max_ns total_ns"
    )


def test_a_pipeline_adds_up_its_stages():
    phase, grow, memory = script("""
        @suite.pipeline(size=len)
        def p(stages):
            with stages.phase("all"):
                data = b"12"
                for _ in range(2):
                    data = stages.run_pass("grow", lambda old: old + old, data)
                    stages.memory("data", len(data))
                time.sleep(0.002)
    """).sums
    assert phase["min_ns"] > 1e6 > grow["median_ns"] and memory["median"] == 4 + 8
    assert (grow["mean_pass_choir_ops_before"], grow["mean_pass_choir_op_delta"]) == (6, 6)
    assert (grow["mean_alloc_count"], grow["mean_alloc_bytes"]) == (2, 12 + 2 * sys.getsizeof(b""))


@pytest.mark.parametrize(("example", "shown"), [("functions", "MiB/s"), ("ast-passes", " -> ")])
def test_the_examples_run(example, shown):
    assert shown in subprocess.check_output(
        [sys.executable, EXAMPLES / example / "bench.py"], text=True
    )


def test_no_call_of_a_benchmark_maps_memory_for_its_frame():
    def descend(depth):
        return [(lambda: None)() for _ in range(200)] and depth and descend(depth - 1)

    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    on_a_roomy_stack(lambda: [descend(800) for _ in range(5)])()
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < 500
