import gzip
import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchproof import BenchproofError, compare, export
from benchproof.errors import UnreadableResults
from benchproof.importers import document
from benchproof.importers.catalogue import read_results
from benchproof.importers.quantities import quantity

FIXTURES = sorted(Path(__file__).parents[1].glob("fixtures/tools/*.*"))
fuzzing = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)


def read(content):
    Path("file").write_bytes(content if isinstance(content, bytes) else content.encode())
    [results] = read_results(Path("file"), None)
    return results


def figures(content):
    return [(f.benchmark, f.metric, f.value) for f in read(content).figures]


@pytest.mark.parametrize(
    ("unit", "metric", "ours", "scale", "higher"),
    [
        ("\N{MICRO SIGN}s", "time", "ns", 1e3, False),
        ("Secs.", "time", "ns", 1e9, False),
        ("ms/op", "time", "ns", 1e6, False),
        ("MiB", "memory", "bytes", 2**20, False),
        ("B/op", "allocated_bytes", "bytes", 1, False),
        ("MB/s", "throughput", "bytes/s", 1e6, True),
        ("ops/ms", "throughput", "ops/s", 1e3, True),
        ("requests per second", "throughput", "requests/s", 1, True),
    ],
)
def test_units(unit, metric, ours, scale, higher):
    found = quantity(unit)
    assert (found.metric, found.traits.unit, found.scale) == (metric, ours, scale)
    assert found.traits.higher_is_better == higher


@pytest.mark.parametrize(
    "text",
    [
        'name,value,unit\n"a, b",1234.5,ns\n',
        'My results\n\nUnit;NAME;Value\nns;"a, b";1.234,5\n;;\n',
        "name\tvalue\tunit\t\na, b\t1,234.5\tns\t\n",
        'name, value, unit\n# a comment\n"a, b", "1,234.5", ns',
        '[{"Name": "a, b", "value": "1.2345", "unit": "us"}]',
        'log\n{"results": [{"name": "a, b", "value": 1234.5, "unit": "ns"}]}\nlog',
        '{"name": "a, b", "value": 1234.5, "unit": "ns"}\n',
    ],
)
def test_plain_tables_as_people_write_them(text):
    assert figures(text) == [("a, b", "time", pytest.approx(1234.5))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name;value;unit\na;1,234;ms\n", "file:2: '1,234' could be read in two ways"),
        ("name,value,unit\na,1,ms\nb,fast,ms\n", "file:3: 'fast' is not a number"),
        ("name,value,unit\na,1,5,ms\n", "file:2: it has 4 cells"),
        ("name,value,unit\na,1,ms\nb,2", "file:3: it has 2 cells"),
        ("name,value,unit\n", "no result"),
        (b"name,value,unit\na,1,\xb5s\n", "file:2: this is neither UTF-8"),
        (
            '[{"name": "a", "value": 1, "unit": "ms"},\n{"name": "b", "val',
            "file:2: the JSON is cut",
        ),
        ('[{"name": "\\ud800", "value": 1, "unit": "ms"}]', "Unicode"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("goos: linux\nBenchmarkA-2 \t 10\t 5 ns/op\nBenchmarkB-2 \t 10\t 5", "file:3: it is cut"),
        ("goos: linux\nPASS\n", "no result"),
        (gzip.compress(b"name,value,unit\n", mtime=0)[:-9], "gzip"),
        ("", "empty"),
        ("hello", "none of the known formats"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_refused_with_the_place(text, message):
    with pytest.raises(UnreadableResults, match=message):
        read(text)


def test_the_size_limit_holds_for_what_gzip_expands_to(monkeypatch):
    monkeypatch.setattr(document, "MOST_BYTES", 1 << 20)
    for content in (bytes(2 << 20), gzip.compress(bytes(2 << 20))):
        with pytest.raises(UnreadableResults, match="limit of 1 MiB"):
            read(content)


def test_go_keeps_failures_skips_lost_lines_and_declared_units_apart():
    results = read(
        "goos: linux\nUnit hits/op better=higher\nBenchmarkGroup\n"
        "BenchmarkGroup/a-2 \tlog: one\ntwo\n   10\t 5 ns/op\t 7 hits/op\n"
        "BenchmarkLost-2 \tlog\nBenchmarkBad-2 \t--- FAIL: BenchmarkBad-2\n"
        "--- SKIP: BenchmarkLater\nFAIL\n"
    )
    assert [(f.benchmark, f.value, f.traits.higher_is_better) for f in results.figures] == [
        ("BenchmarkGroup/a-2", 5, False),
        ("BenchmarkGroup/a-2", 7, True),
    ]
    assert (list(results.failed), results.skipped) == (
        ["BenchmarkLost-2", "BenchmarkBad-2"],
        ["BenchmarkLater"],
    )


@pytest.mark.parametrize(
    "failure",
    [
        "--- FAIL: BenchmarkB\n    e_test.go:7: wrong\n",
        "BenchmarkB\n    e_test.go:7: wrong\n--- FAIL: BenchmarkB\n",
        "BenchmarkB\n    e_test.go:7: wrong\n--- FAIL: BenchmarkB\n    --- FAIL: BenchmarkB/c\n",
    ],
    ids=["plain", "verbose", "nested"],
)
def test_go_says_why_a_benchmark_has_failed(failure):
    failed = read(f"goos: linux\nBenchmarkA 1 5 ns/op\n{failure}FAIL\n").failed
    assert failed["BenchmarkB"].endswith(": e_test.go:7: wrong")


def test_criterion_s_own_text_with_a_long_name_and_a_change():
    text = (
        "short   time:   [990.0 ns 1.0100 \N{MICRO SIGN}s 1.0200 \N{MICRO SIGN}s]\n"
        "        change:\n        time:   [-1.0% +0.5% +2.0%] (p = 0.5 > 0.05)\n"
        "a/very long name\n        time:   [1.0 ms 2.0 ms 3.0 ms]\n"
    )
    assert figures(text) == [("short", "time", 1010), ("a/very long name", "time", 2e6)]
    assert read(text).figures[0].span == (990, 1020)


@pytest.mark.parametrize("file", FIXTURES, ids=lambda file: file.name)
def test_the_real_tools_files_are_recognised(file):
    results = read(file.read_bytes())
    assert results.format == re.sub("-(events|failed|panic|5)$", "", file.stem)
    assert min(f.value for f in results.figures if f.metric == "time") > 0


@fuzzing
@given(st.sampled_from(FIXTURES), st.data())
def test_a_damaged_file_gives_results_or_a_clear_error(file, data):
    content = file.read_bytes()
    at = data.draw(st.integers(0, len(content)))
    patch = data.draw(st.sampled_from([b"", b"null", b"[]", b"{}", b'"', b"-", b"\n", b"1e999"]))
    Path("file").write_bytes(content[:at] + patch + content[at + data.draw(st.integers(0, 20)) :])
    try:
        assert compare("file", "file").exit_status in (0, 3)
    except BenchproofError as error:
        assert "file" in str(error)


@fuzzing
@given(st.sampled_from([f for f in FIXTURES if f.suffix == ".json"]), st.data())
def test_any_field_of_the_wrong_type_gives_results_or_a_clear_error(file, data):
    whole = place = json.loads(file.read_text())
    while True:
        key = data.draw(
            st.sampled_from(list(place) if isinstance(place, dict) else range(len(place)))
        )
        if not (
            isinstance(place[key], dict | list) and place[key] and data.draw(st.integers(0, 4))
        ):
            break
        place = place[key]
    place[key] = data.draw(
        st.sampled_from([None, [], {}, [[]], "", "x", -1, 0, 1e308, 10**400, True])
    )
    Path("file").write_text(json.dumps(whole))
    try:
        assert compare("file", "file").exit_status in (0, 3)
    except BenchproofError as error:
        assert "file" in str(error)


names = st.text(min_size=1).map(str.strip).filter(bool) | st.sampled_from(
    [
        "=1+1",
        "'=x",
        "a|b",
        "<b>",
        "p.BenchmarkA-8",
        "Benchmark/x",
        "#",
        "a b",
        "a_b",
        "a%20b",
        "value",
    ]
)


@fuzzing
@given(
    st.lists(names, min_size=1, unique=True),
    st.sampled_from(["csv", "go", "bencher", "github-action-benchmark"]),
)
def test_any_name_survives_an_export(listed, to):
    rows = [{"name": name, "value": at + 0.5, "unit": "ns"} for at, name in enumerate(listed)]
    original = figures(json.dumps(rows))
    text = export("file", to)
    assert figures(text) == original
    assert to != "csv" or not any(line.startswith("=") for line in text.split("\n")[1:2])
