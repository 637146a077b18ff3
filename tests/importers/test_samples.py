"""Other people's real result files. Each expected figure is the one that the tool itself wrote."""

import gzip
import json
from statistics import fmean, geometric_mean, median

import pytest

from benchproof import compare, export
from benchproof.importers.catalogue import read_results

TOOLS = "google-benchmark go criterion jmh benchmarkdotnet asv pytest-benchmark pyperf hyperfine"


@pytest.fixture
def samples(shared):
    return shared / "samples"


def result_files(samples):
    files = [
        f for tool in TOOLS.split() for f in sorted((samples / tool).rglob("*")) if f.is_file()
    ]
    return [f for f in files if f.name != "benchmarks.json"]


def read(path):
    [results] = read_results(path, None)
    return results


def values(path, metric="time"):
    found = {}
    for figure in read(path).figures:
        if figure.metric == metric:
            found.setdefault(figure.benchmark, []).append(figure.value)
    return found


def centres(path, metric="time"):
    return [fmean(one) for one in values(path, metric).values()]


def test_every_file_is_recognised_and_equals_itself(samples):
    for file in result_files(samples):
        results = read(file)
        assert results.format == file.relative_to(samples).parts[0]
        result = compare(file, file)
        assert result.exit_status == (0 if results.figures else 3), file
        assert {row.percent_change for row in result.analysis.comparisons} <= {0}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_line_ends_and_log_lines_change_nothing(samples, tmp_path, encoding):
    for file in result_files(samples):
        if file.suffix != ".gz" and "decrypting" not in file.parts:
            text = f"[INFO] starting\n\n{file.read_text()}\n\ndone in 3 s\n".replace("\n", "\r\n")
            (tmp_path / "saved").write_bytes(text.encode(encoding))
            assert read(tmp_path / "saved").figures == read(file).figures, file


def test_our_centres_are_the_tools_own(samples):
    def load(name):
        content = (samples / name).read_bytes()
        return json.loads(gzip.decompress(content) if name.endswith(".gz") else content)

    def check(name, expected, metric="time"):
        assert centres(samples / name, metric) == pytest.approx(expected, rel=1e-9), name

    name = "google-benchmark/repetitions-memory.json"
    check(name, [r["real_time"] for r in load(name)["benchmarks"] if r["name"].endswith("_mean")])
    for name, metric, scale in [
        ("avgt", "time", 1),
        ("single-shot-nan", "time", 1e3),
        ("thrpt-two-forks", "throughput", 1e3),
        ("params", "throughput", 1),
    ]:
        name = f"jmh/{name}.json"
        check(name, [scale * one["primaryMetric"]["score"] for one in load(name)], metric)
    for name in ("benchmarkdotnet/fib-full.json", "benchmarkdotnet/one-sample-memory.json"):
        check(name, [one["Statistics"]["Mean"] for one in load(name)["Benchmarks"]])
    for name in ("fib", "several-scales", "saved-2015"):
        name = f"pytest-benchmark/{name}.json"
        check(name, [1e9 * one["stats"]["median"] for one in load(name)["benchmarks"]])
    for name in ("hyperfine/v1-memory.json", "hyperfine/v1-same-name.json"):
        check(name, [1e9 * one["mean"] for one in load(name)["results"]])
    name = "asv/torch-bessel/fd6654d6-virtualenv-py3.11.json"
    check(name, [1e9 * value for row in load(name)["results"].values() for value in row[0]])
    estimates = load("criterion/decrypting/new/estimates.json")
    check("criterion/decrypting", [estimates["mean"]["point_estimate"]])
    check("criterion/cargo-criterion-flat.jsonl", [1322824.7174863387])
    check("criterion/libtest-decimals.txt", [148.70, 18794.12])
    check("criterion/bencher-style.txt", [329, 3268, 12314, 1672496])


def test_pyperf_itself_gives_the_same_means(samples):
    import pyperf

    for file in (samples / "pyperf").iterdir():
        suite = pyperf.BenchmarkSuite.load(str(file))
        metric, scale = ("memory", 1) if "memory" in file.name else ("time", 1e9)
        assert centres(file, metric) == pytest.approx([scale * one.mean() for one in suite])
        runs = [sum(bool(run.values) for run in one.get_runs()) for one in suite]
        assert [len(one) for one in values(file, metric).values()] == runs


def test_the_crc_pair_has_benchstat_s_medians_and_only_its_large_changes(samples):
    old, new = samples / "go/crc-old.txt", samples / "go/crc-new.txt"
    published = [344.5, 237.5]  # the geometric means of its medians
    ours = [geometric_mean(map(median, values(file).values())) for file in (old, new)]
    assert ours == pytest.approx(published, abs=0.05)
    analysis = compare(old, new).analysis
    moved = [r for r in analysis.comparisons if r.gates and r.verdict in ("regressed", "improved")]
    assert [r.verdict for r in moved] == ["improved"] * 8
    assert all("IEEE" in r.benchmark and r.percent_change < -75 for r in moved)
    [overall] = analysis.overall
    assert overall.low_percent < -31.05 < overall.high_percent and overall.benchmarks == 36


def test_what_is_special_about_each_file(samples):
    assert values(samples / "go/duplicate-names.txt") == {
        f"github.com/gofiber/fiber/v3/middleware/{package}.Benchmark{name}item-4": [time]
        for package, times in {"cache": (55.76, 174), "csrf": (0.3733, 4.36)}.items()
        for name, time in zip(("AppendMsg", "Unmarshal"), times, strict=True)
    }
    assert values(samples / "go/log-splits-line.txt") == {"BenchmarkEcho-4": [743233]}
    assert centres(samples / "go/nan-and-units.txt") == [18.99, 2000, 38.36]
    assert not centres(samples / "go/nan-and-units.txt", "ratio/op")
    google = read(samples / "google-benchmark/counters-errors-bigo.json")
    assert (google.failed, google.skipped) == ({"BM_error": "no input"}, ["BM_skip"])
    assert len({figure.benchmark for figure in google.figures}) == 13
    assert list(values(samples / "hyperfine/v1-same-name.json")) == ["sleep ms=1", "sleep ms=2"]
    assert list(read(samples / "hyperfine/v2-failed-command.json").failed) == ["false"]
    assert list(read(samples / "benchmarkdotnet/failed.json").failed) == [
        "Samples.Diagnosed.Throw [ShortRun]"
    ]
    forks = values(samples / "jmh/thrpt-two-forks.json", "throughput")
    assert {len(one) for one in forks.values()} == {2}
    host = read(samples / "pyperf/mult-list-py38.json").host
    assert (host.os, host.kernel, host.arch) == ("linux", "5.8.12-200.fc32.x86_64", "x86_64")


def test_a_benchmark_that_failed_before_is_no_gain_and_one_that_fails_now_is_no_pass(samples):
    failing, working = sorted((samples / "asv/torch-bessel").glob("*py3.11.json"))
    forward, backward = compare(failing, working).analysis, compare(working, failing).analysis
    assert (len(forward.failures), len(backward.failures)) == (0, 72)
    assert len(forward.comparisons) == len(backward.comparisons) == 72


@pytest.mark.parametrize("to", ["csv", "go", "bencher", "github-action-benchmark"])
def test_exports_read_back_the_same(samples, tmp_path, to):
    def table(path):
        found = {}
        for f in read(path).figures:
            if to != "github-action-benchmark" or not f.traits.higher_is_better:
                found.setdefault((f.benchmark, f.metric, f.traits.unit), []).append(f.value)
        return {key: one if to in ("csv", "go") else fmean(one) for key, one in found.items()}

    for file in result_files(samples):
        if expected := table(file):
            (tmp_path / "export").write_text(export(file, to))
            assert table(tmp_path / "export") == expected, file
