"""Files that could pass a slowdown, or raise an alarm over nothing."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchproof import Settings, compare, errors
from benchproof.errors import UnreadableResults
from benchproof.host import describe
from benchproof.importers.catalogue import FORMATS, read_results
from benchproof.instruments.tracy import parse_zones

TOOLS = Path(__file__).parents[1] / "fixtures/tools"


def compared(old, new, **options):
    Path("old.txt").write_text(old), Path("new.txt").write_text(new)
    return compare("old.txt", "new.txt", **options)


def read(text):
    Path("file").write_text(text)
    return read_results(Path("file"), None)[0]


def names(text):
    return list(dict.fromkeys(figure.benchmark for figure in read(text).figures))


def go(*lines, count=1):
    return "".join(f"Benchmark{line}\n" for line in lines for _ in range(count))


def jmh(*forks, **secondary):
    def metric(values, unit):
        return {"score": values[0], "scoreUnit": unit, "rawData": [[v, v * 1.01] for v in values]}

    others = {name.replace("_", "."): metric(*given) for name, given in secondary.items()}
    primary = metric(forks, "ns/op")
    return json.dumps(
        [{"benchmark": "a", "mode": "avgt", "primaryMetric": primary, "secondaryMetrics": others}]
    )


def bench(name, time):
    return f"test {name} ... bench: {time} ns/iter (+/- 1)\n"


FINE = "pkg: a\n" + go("A 1 5 ns/op")
CRASHES = {
    "criterion": ((TOOLS / "criterion-panic.txt").read_text(), "second"),
    "a split line": (bench("a", 9) + "test b ... loading\n", "b"),
    "a package": (FINE + "ok  \ta\t1s\nFAIL\tb [build failed]\n", "b"),
    "vitest": ((TOOLS / "vitest.json").read_text(), "a.bench.ts/h > bad"),
    "Catch2": ((TOOLS / "catch2-failed.xml").read_text(), "broken/throws"),
}


@pytest.mark.parametrize("case", CRASHES)
def test_a_crash_is_named(case):
    text, name = CRASHES[case]
    assert name in read(text).failed and names(text)


def test_a_line_that_a_log_message_splits_is_still_read():
    split = "test a ... loading\nmore\nbench:  90 ns/iter (+/- 1)\n"
    assert compared(bench("a", 9), split).exit_status == 1


def test_what_jmh_drops_is_read_from_its_console():
    opening = "# JMH version: 1.37\n# Threads: 1 thread\n# Benchmark mode: Average time, time/op\n"
    printed = f"{opening}# Benchmark: demo.B.good\nIteration   1: 5 ns/op\n"
    printed += f"{opening}# Benchmark: demo.B.bad\n# Parameters: (size = 2)\n"
    printed += "# Warmup Iteration   1: <failure>\n\njava.lang.IllegalStateException: no\n"
    assert FORMATS["jmh"].failures(printed) == {
        "demo.B.bad size=2": "it failed: java.lang.IllegalStateException: no"
    }


def test_a_removal_fails_on_request_and_a_new_suffix_always():
    both, one = go("A 1 5 ns/op", "B-8 1 5 ns/op"), go("A 1 5 ns/op")
    assert compared(both, one).exit_status == 0
    assert compared(both, one, settings=Settings(fail_on_removed=True)).exit_status == 3
    other = one + go("B-4 1 50 ns/op", count=5)
    assert compared(both, other).exit_status == 3
    result = compared(one + go("B-8 1 5 ns/op", count=5), other, renames=["B-8=B-4"])
    assert (result.exit_status, result.analysis.unmatched) == (1, [])
    with pytest.raises(errors.UsageError, match="OLD is in a baseline's name"):
        compared(both, one, renames=["C=D"])


def test_unlike_things_stay_apart(tmp_path):
    jobs = [
        {"DisplayInfo": f"A.B: {job}(Runtime={job})", "FullName": "A.B", "Statistics": {"Mean": 5}}
        for job in (".NET 8.0", ".NET 9.0")
    ]
    assert names(json.dumps({"Benchmarks": jobs})) == ["A.B [.NET 8.0]", "A.B [.NET 9.0]"]
    figures = read(go("A 1 5 ns/op 900 bytes/op 8 B/op")).figures
    assert {f.metric: f.value for f in figures} == {
        "time": 5,
        "bytes/op": 900,
        "allocated_bytes": 8,
    }
    table = "name,size,run,value,unit,stddev\na,1,1,5,ns,1\na,1,2,6,ns,2\na,9,1,50,ns,3\n"
    assert names(table) == ["a size=1", "a size=9"]
    assert read(table).warnings == ["these columns were not read: stddev"]
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text("processor: 0\nCPU implementer: 0x41\nCPU part: 0xd0c\n")
    assert describe(root=tmp_path).cpu_model == "implementer 0x41 part 0xd0c"


def test_a_criterion_benchmark_inside_anothers_folder_is_read():
    for name in ("sort/quick", "sort/quick/1000"):
        for baseline in ("new", "base"):
            (folder := Path("out", name, baseline)).mkdir(parents=True)
            mean = {
                "point_estimate": 5,
                "confidence_interval": {"lower_bound": 4, "upper_bound": 6},
            }
            (folder / "benchmark.json").write_text(json.dumps({"full_id": name}))
            (folder / "estimates.json").write_text(json.dumps({"mean": mean}))
            (folder / "sample.json").write_text('{"iters": [1], "times": [5]}')
    found = [one.figures[0].benchmark for one in read_results(Path("out"), None)]
    assert sorted(found) == ["sort/quick", "sort/quick/1000"]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (go("A 1 5 ns/op 88 B/op"), go("A 1 5 ns/op 88000 B/op"), 1),
        ("file,1,MB\n", "file,10,MB\n", 1),
        ("a,1000,instructions\n", "a,1200,instructions\n", 1),
        *((jmh(*[10, 11, 12, 13][:n]), jmh(*[100, 110, 120, 130][:n]), 1) for n in (1, 2, 3, 4)),
        (go("A 1 5 ns/op"), go("A 1 10 ns/op"), 3),
        (go("A 1 5 ns/op"), go("A 1 6 ns/op"), 0),
        (bench("a", 0) + bench("b", 9), bench("a", 500) + bench("b", 9), 3),
        (bench("a", 0) + bench("b", 9), bench("a", 0) + bench("b", 9), 0),
        (go("A 1 5 ns/op 0.001 B/op", count=6), go("A 1 5 ns/op 0.004 B/op", count=6), 0),
        (go("A 1 5 ns/op 0 allocs/op", count=6), go("A 1 5 ns/op 1 allocs/op", count=6), 1),
        (go("A 1 0.4 ns/op", count=6), go("A 1 0.6 ns/op", count=6), 0),
    ],
)
def test_a_huge_change_never_passes_and_a_tiny_one_never_alarms(old, new, status):
    assert compared(old, new).exit_status == status


@pytest.mark.parametrize(
    ("floor", "status"), [("5ns", 0), ("time=0.004 us", 0), ("2ns", 1), ("1KiB", 1), ("0", 1)]
)
def test_a_floor_holds_for_its_unit_or_metric(floor, status):
    old, new = (go(f"A 1 {time} ns/op", count=6) for time in (2, 5))
    assert compared(old, new, settings=Settings(floors=(floor,))).exit_status == status


@pytest.mark.parametrize("floor", ["5", "5 parsecs", "tiem=5", "allocations=5ns", "-1ns"])
def test_a_floor_that_is_unclear_is_refused(floor):
    with pytest.raises(errors.UsageError):
        Settings(floors=(floor,))


def test_more_garbage_a_second_is_not_faster():
    old, new = (jmh(5, 5, 5, 5, gc_alloc_rate=([rate] * 4, "MB/sec")) for rate in (10, 90))
    [row] = [r for r in compared(old, new).analysis.comparisons if r.metric == "gc.alloc.rate"]
    assert (row.verdict, row.gates, row.higher_is_better) == ("regressed", False, False)


# divan and iai-callgrind could not be installed, so these follow their documentation.
DIVAN = """Timer precision: 20 ns
demo          fastest       │ slowest       │ median        │ mean          │ samples │ iters
├─ plain      1.5 µs        │ 9 µs          │ 2.5 µs        │ 3 µs          │ 100     │ 100
│             alloc:        │               │               │               │         │
│               4           │ 4             │ 4             │ 4             │         │
│               1.5 KB      │ 1.5 KB        │ 1.5 KB        │ 1.5 KB        │         │
╰─ group                    │               │               │               │         │
   ├─ 10      (ignored)     │               │               │               │         │
   ╰─ 20 a    6 ms          │ 8 ms          │ 7.25 ms       │ 7.5 ms        │ 100     │ 100
"""
IAI = """demo::group::fib short:10
  Instructions:                1734|N/A             (*********)
  RAM Hits:                       3|2               (+50.0000%) [+1.50000x]
demo::plain
  Instructions:               52000|52000           (No change)
"""
SAMPLES = {file.name: file.read_text() for file in TOOLS.iterdir() if file.is_file()}
SAMPLES |= {"divan": DIVAN, "iai": IAI, "table": "name,value,unit\na,15,ns\nb,25,ms\n"}


def test_the_figures_of_divan_and_iai():
    assert [(f.benchmark, f.metric, f.value) for f in read(DIVAN).figures] == [
        ("demo::plain", "time", 2500),
        ("demo::plain", "allocations", 4),
        ("demo::plain", "allocated_bytes", 1500),
        ("demo::group::20 a", "time", 7.25e6),
        ("demo::group::20 a", "allocations", 0),
        ("demo::group::20 a", "allocated_bytes", 0),
    ]
    assert [(f.benchmark, f.value, f.traits.gates) for f in read(IAI).figures] == [
        ("demo::group::fib short", 1734, True),
        ("demo::group::fib short", 3, False),
        ("demo::plain", 52000, True),
    ]
    assert "demo::late" in read(DIVAN + "╰─ late   thread 'main' panicked").failed.popitem()[0]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            ("catch2.xml", "catch2.txt"),
            ["sums/small/short", "more/a rather long name that goes on into the next row"],
        ),
        (("nanobench.json", "nanobench.md"), ["sums/short", "sums/long"]),
        (("k6.json", "k6.txt"), ["http_req_duration"]),
        (("wrk.txt",), ["/items"]),
        (("mitata.json",), ["g > join 10", "g > join 100", "iter", "plain"]),
        (("tinybench.json",), ["sort", "sum"]),
    ],
)
def test_each_output_of_a_tool_gives_the_same_names_and_times(files, expected):
    assert [names(SAMPLES[file]) for file in files] == [expected] * len(files)
    if files[0].startswith(("nanobench", "k6")):  # these are of one run
        first, second = (
            [f.value for f in read(SAMPLES[n]).figures if f.metric == "time"] for n in files
        )
        assert first == pytest.approx(second, rel=0.02)


def test_an_error_names_the_format_that_was_tried():
    with pytest.raises(errors.UnreadableResults, match="read as google-benchmark"):
        read('{"context": {}, "benchmarks": [{"name": "a"}]}')


def test_tracy_plots_and_texts_of_several_lines_are_no_zones():
    text = "name,src_file,src_line,ns_since_start,exec_time_ns,thread,value\n"
    text += "draw,a.c,1,0,5,1,first\nsecond, third\ndraw,a.c,1,9,7,1,\nfps,,,12,,,59.5\n"
    assert parse_zones(text, "f") == {"draw (a.c)": (12, 2)}


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=120)
@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 999))
def test_a_change_in_any_one_row_changes_the_analysis(sample, which):
    """The row's figure is found in the text by its leading digits, in whatever unit."""
    text = SAMPLES[sample]
    results = read(text)
    rows = [
        f
        for f in results.figures
        if f.traits.gates and f.value and f.benchmark not in results.failed
    ]
    figure = rows[which % len(rows)]
    before = compared(text, text).analysis

    def digits(value):
        return f"{float(value):.9e}"[:7]

    places = list(re.finditer(r"(?<![\w.])\d+(?:,\d{3}(?!\d))*\.?\d*(?:e[-+]?\d+)?", text))
    places = [n for n in places if "version" not in text[max(n.start() - 12, 0) : n.start()]]
    alike = [n for n in places if digits(n[0].replace(",", "")) == digits(figure.value)]
    changed = text
    for found in reversed(alike or places):  # one that is computed from several is in none
        if alike or "." in found[0]:
            value = float(found[0].replace(",", "")) * 3
            spelled = f"{value:.12f}" if "." in found[0] else f"{value:.0f}"
            changed = changed[: found.start()] + spelled + changed[found.end() :]
    after = compared(text, changed).analysis
    own = [
        [r for r in one.comparisons if r.benchmark == figure.benchmark] for one in (before, after)
    ]
    assert own[0] != own[1]


def verdicts(result):
    return {(row.benchmark, row.metric): row.verdict for row in result.analysis.comparisons}


def test_one_value_a_side_is_never_unchanged_but_an_exact_count_is_judged_finely():
    old, new = (
        go("A 1 100 ns/op 20 allocs/op", "B 1 5 ns/op 7 allocs/op"),
        "A 1 101 ns/op 21 allocs/op",
    )
    found = verdicts(compared(old, go(new, "B 1 5 ns/op 7 allocs/op")))
    assert found["BenchmarkA", "time"] == found["BenchmarkB", "time"] == "inconclusive"
    assert found["BenchmarkA", "allocations"] == "regressed"
    assert found["BenchmarkB", "allocations"] == "unchanged"


@pytest.mark.parametrize(("factor", "verdict"), [(2, "regressed"), (1, "inconclusive")])
def test_one_cold_line_neither_hides_a_doubling_nor_is_a_gain(factor, verdict):
    steady = [87, 85, 70, 72, 85, 83, 94, 79, 86]
    old, new = [1350, *steady], [factor * time for time in [84, *steady]]
    result = compared(*(go(*(f"A 1 {time} ns/op" for time in side)) for side in (old, new)))
    assert verdicts(result) == {("BenchmarkA", "time"): verdict}


def test_a_benchmark_that_is_skipped_only_now_is_a_failure():
    result = compared(
        go("A 1 5 ns/op", "B 1 5 ns/op"), go("A 1 5 ns/op") + "--- SKIP: BenchmarkB\n"
    )
    assert result.exit_status == 3 and "skipped now" in result.analysis.failures[0].problem


def test_a_go_package_that_does_not_build_under_json():
    events = (TOOLS / "go-events.jsonl").read_text()
    assert "m/broken" in read("FAIL\tm/broken [build failed]\n" + events).failed


def test_divan_prints_nothing_for_no_allocation():
    head = "app  fastest │ slowest │ median │ mean │ samples │ iters\n"
    one = "├─ {}  100 ns │ 104 ns │ 101 ns │ 101 ns │ 100 │ 6400\n"
    counts = "│  alloc: │ │ │ │ │\n│  2 │ 2 │ 2 │ 2 │ │\n│  64 B │ 64 B │ 64 B │ 64 B │ │\n"
    figures = read(head + one.format("a") + counts + one.format("b")).figures
    assert {f.benchmark: f.value for f in figures if f.metric == "allocations"} == {
        "app::a": 2,
        "app::b": 0,
    }


def test_asvs_environments_stay_apart():
    found = json.loads((TOOLS / "asv.json").read_text())
    for side in ("old", "new"):
        Path(side).mkdir()
        for name in ("py1", "py2"):
            Path(side, f"{name}.json").write_text(json.dumps(found | {"env_name": name}))
    rows = compare("old", "new").analysis.comparisons
    assert {row.benchmark[-5:] for row in rows} == {"[py1]", "[py2]"}


@pytest.mark.parametrize(("comma", "point"), [(",", "."), (";", ",")])
def test_jmhs_csv(comma, point):
    def file(rate, size):
        text = (
            '"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit","Param: n"'
        )
        text += f'\r\n"a.b","thrpt",1,9,{rate}^5,1^0,"ops/s",1'
        text += f'\r\n"a.b:gc.alloc.rate.norm","thrpt",1,9,{size}^0,NaN,"B/op",1\r\n'
        return text.replace(",", comma).replace("^", point)

    assert verdicts(compared(file(500, 0), file(50, 64))) == {
        ("a.b n=1", "throughput"): "regressed",
        ("a.b n=1", "allocated_bytes"): "regressed",
    }


def test_no_row_of_jmhs_table_is_dropped_for_its_mode(tmp_path):
    header = "Benchmark,Mode,Threads,Samples,Score,Score Error (99.9%),Unit\n"
    (file := tmp_path / "a.csv").write_text(f"{header}a, avgt ,1,3,5,1,s/op\n")
    assert [figure.value for figure in read_results(file, None)[0].figures] == [5e9]
    file.write_text(f"{header}a,avgt,1,3,5,1,s/op\nb,avg,1,3,5,1,s/op\n")
    with pytest.raises(UnreadableResults, match=r"a\.csv:3: 'avg' is no mode"):
        read_results(file, None)


def test_jmhs_printed_table():
    table = (TOOLS / "jmh.txt").read_text()
    for text in (table, "".join(f"[INFO] {line}\n" for line in table.splitlines())):
        found = {(f.benchmark, f.metric): f.value for f in read(text).figures if f.traits.gates}
        assert found == {
            ("Copy.run size=64 text=a b", "throughput"): 21876284.804,
            ("Copy.run size=64 text=a b", "allocated_bytes"): 80.065,
            ("Copy.run size=4096 text=a b", "throughput"): 1176678.913,
            ("Copy.run size=4096 text=a b", "allocated_bytes"): 4114.821,
            ("Copy.plain mode=sample", "time"): 294.601,
            ("Copy.plain mode=sample", "allocated_bytes"): 48.169,
        }
    tiny = "Copy.tiny   N/A     N/A    avgt     3        \N{ALMOST EQUAL TO} 10⁻⁹       s/op\n"
    assert "Copy.tiny" in read(table + tiny).failed
    with pytest.raises(UnreadableResults, match=r":5: this is no whole row"):
        read(table[: table.index("1176678") + 4])


def test_the_reports_of_vitest_5_and_pytest_codspeed():
    found = read((TOOLS / "vitest-5.json").read_text())
    assert {f.benchmark: round(f.value) for f in found.figures} == {
        "a.bench.js/lists > sort > sort": 150,
        "a.bench.js/lists > joins > join": 91,
        "a.bench.js/lists > joins > concat": 91,
    }
    assert found.failed == {"a.bench.js/lists > bad": "it failed: Error: no"}
    text = (TOOLS / "pytest-codspeed.json").read_text()
    [figure], [given] = read(text).figures, json.loads(text)["benchmarks"]
    assert (figure.benchmark, figure.value) == (
        "test_it.py::test_work",
        given["stats"]["median_ns"],
    )
