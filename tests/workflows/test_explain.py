"""Real instruments on real processes. Every effect is far above the noise."""

import json
import shutil
from pathlib import Path

import pytest

from benchproof import Settings, check, errors, explain, race, verify
from benchproof.instruments import energy

CLEAR = Settings(threshold=20, confidence=50, metrics=("time",))
LIBRARY = """import time

def helper():
    return [bytes(50) for _ in range(20_000)]

def innocent():
    {0}
    return helper()

def guilty():
    {1}
    return helper()
"""
MAIN = "import lib\nlib.innocent()\nlib.guilty()\n"


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr("benchproof.instruments.profile._FIRST_LOOK_SECONDS", 0)


def plant(repo, statement, **files):
    repo.commit({"lib.py": LIBRARY.format("pass", "pass"), "main.py": MAIN, **files})
    repo.write({"lib.py": "\n" + LIBRARY.format("0 + 0", statement)})


def first(result):
    return result.analysis.explanations[0].functions[0]


@pytest.mark.slow
def test_check_with_explain_names_the_function_its_allocations_and_what_is_missing(repo, cli):
    plant(repo, "[len(helper()) for _ in range(8)]")
    flags = ("--threshold", 20, "--confidence", 50, "--metric", "time")
    done = cli("check", "--explain", *flags, "--out", "out", "--", "python main.py")
    assert done.returncode == 1 and "lib.py:11 guilty accounts for" in done.stdout
    assert "and this change edited it" in done.stdout and "mostly in helper" in done.stdout
    assert "has changed since" not in done.stdout  # although `out` is new in the working tree
    analysis = json.loads(Path("out/analysis.json").read_text())
    [found] = analysis["explanations"]
    assert found["allocation_sites"][0]["function"] == "helper"
    assert {(m["label"], m["status"]) for m in analysis["memory_regressions"]} == {
        (label, "allocation_sample_regression") for label in ("allocations", "allocated bytes")
    }
    flags = {c["instrument"]: c["domain"] for c in found["captures"]}
    assert flags["python"]["host_profiler"] and flags["memray"]["allocation_trace"]
    folded = Path("out/captures/1/python.candidate.folded")
    assert "<module> (main.py);guilty (lib.py);helper (lib.py) " in folded.read_text()
    old, new = (
        sum(float(line.split()[-1]) for line in text.splitlines() if "guilty (" in line)
        for text in (folded.with_name("python.baseline.folded").read_text(), folded.read_text())
    )
    assert new - old == pytest.approx(found["functions"][0]["growth_ns"], rel=1e-3)
    scope = json.loads(Path("out/captures/1/python.speedscope.json").read_text())
    assert [len(p["samples"]) == len(p["weights"]) > 0 for p in scope["profiles"]] == [True] * 2
    verify("out")
    folded.write_text("edited")
    with pytest.raises(errors.ArtifactDigestMismatch):
        verify("out")


@pytest.mark.slow
@pytest.mark.parametrize(
    "slow",
    [
        "def work(): return 7 ** {}\nwork()\n",
        "import threading, time\ndef work():\n    for n in range({0} // 2): n * n\n"
        "def serve():\n    for _ in range(30): work(); time.sleep(0.0001)\n"
        "(thread := threading.Thread(target=serve)).start()\nthread.join()\n",
    ],
    ids=["one operator before a return", "a thread that waits between short calls"],
)
def test_work_that_a_signal_does_not_interrupt_is_not_put_on_the_caller(repo, slow, monkeypatch):
    monkeypatch.setattr("benchproof.instruments.profile._LONGER", 0)
    repo.commit({"main.py": "import lib\nsum(range(10**6))\n", "lib.py": slow.format(10)})
    repo.write({"lib.py": slow.format(300_000)})
    check("python main.py", settings=CLEAR)
    [explained] = explain(instruments=["profile"]).analysis.explanations
    found = max(explained.functions, key=lambda one: one.growth_ns)
    assert (found.function, found.edited) == ("work", True)


def test_a_sleep_in_a_serial_race_and_a_run_from_elsewhere():
    for name, seconds in (("old", 0), ("new", 0.05)):
        Path(f"{name}.py").write_text(
            f"import time\ndef nap(): time.sleep({seconds})\nsum(range(10**6))\nnap()\n"
        )
    raced = race(
        ["python old.py", "python new.py"],
        settings=Settings(design="serial", threshold=20, confidence=50),
    )
    result = explain(instruments=["profile"], settings=Settings(out="copy"))
    assert (first(result).function, first(result).blamed) == ("nap", True)
    assert result.analysis.comparisons == raced.analysis.comparisons
    assert not (raced.folder / "evidence.json").exists() and verify("copy")
    with pytest.raises(errors.RunFolderError, match="--trust"):
        explain("copy")


@pytest.mark.slow
def test_one_benchmark_of_a_pytest_suite(repo, monkeypatch):
    monkeypatch.setenv("BENCH_MIN_TIME_NS", "0")
    suite = (
        "import lib\ndef test_a(benchmark): benchmark(lib.innocent)\n"
        "def test_b(benchmark): benchmark(lib.guilty)\n"
    )
    plant(repo, "sum(range(500_000))", **{"test_it.py": suite})
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    check("python -m pytest", settings=CLEAR)
    result = explain(instruments=["profile"])
    assert [one.benchmark for one in result.analysis.explanations] == ["test_it.py/test_b"]
    assert "guilty" in result.analysis.priority.items[0].cause


C = """#include <unistd.h>
static volatile long sink;
static inline void guilty(void) {{
    for (long n = 0; n < {}; n++) sink += n;
}}
__attribute__((noinline)) void innocent(void) {{
    for (long n = 0; n < 5000000; n++) sink -= n;
}}
int main(void) {{ innocent(); guilty(); }}
"""


@pytest.mark.slow
def test_an_inlined_c_function_by_perf_and_its_instructions_by_valgrind(repo, needs):
    needs("perf"), needs("valgrind")
    repo.commit({"a.c": C.format(1000000)})
    repo.write({"a.c": C.format(20000000)})
    check("./a.out", setup="cc -O2 -g a.c", settings=CLEAR)
    result = explain(instruments=["profile", "instructions"])
    assert (first(result).function, first(result).file, first(result).line) == ("guilty", "a.c", 3)
    assert [shift.event for shift in result.analysis.counter_shifts] == ["instructions"]


@pytest.mark.parametrize(("steps", "verdict"), [(1000000, "unchanged"), (1020000, "regressed")])
def test_a_small_rise_in_instructions_is_a_verdict_and_no_time_is(repo, needs, steps, verdict):
    needs("valgrind")
    repo.commit({"a.c": C.format(1000000)})
    repo.write({"a.c": C.format(steps)})
    settings = Settings(metrics=("instructions",), threshold=0.1, confidence=50)
    result = check("./a.out", setup="cc -O2 a.c", settings=settings)
    assert [(r.metric, r.verdict) for r in result.analysis.comparisons] == [
        ("instructions", verdict)
    ]
    assert verify(result.folder)


def test_a_failed_check_is_not_explained_as_unchanged(repo):
    repo.commit({"a": ""})
    check("false", settings=Settings(rounds=1))
    result = explain()
    assert result.exit_status == 3
    assert result.analysis.notes[-1].message.startswith("nothing was compared")


def test_unchanged_code_has_nothing_to_explain_and_missing_instruments_are_named(
    repo, monkeypatch, tmp_path
):
    repo.commit({"a": ""})
    check("true", settings=Settings(rounds=1))
    assert explain().analysis.explanations == []
    (tmp_path / "bin").mkdir()
    for program in ("git", "true"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    asked = ["profile", "instructions", "coz"]
    [found] = explain(workloads=["true"], instruments=asked).analysis.explanations
    packages = {gap.instrument: gap.remedy.split()[-1] for gap in found.unavailable}
    assert packages == {"profile": "linux-perf", "instructions": "valgrind", "coz": "coz-profiler"}


def test_coz_raises_the_score_and_tracy_and_energy_are_reported(repo, monkeypatch, tmp_path):
    zone = tmp_path / "sys/class/powercap/intel-rapl:0"
    zone.mkdir(parents=True)
    for name, text in {
        "name": "package-0",
        "energy_uj": "0",
        "max_energy_range_uj": "9999",
    }.items():
        (zone / name).write_text(text)
    monkeypatch.setattr(energy, "SYSTEM", tmp_path / "sys")
    # The program itself winds the counter on, past its end.
    script = f"sleep {{}}; echo $((($(cat {zone}/energy_uj) + {{}}) % 10000)) > {zone}/energy_uj"
    zones = "name,src_file,src_line,ns_since_start,exec_time_ns\ndraw,a.c,1,0,{}\n"
    config = '[workloads.w]\ncommand = "sh a.sh"\ntracy = "cat zones"\ndesign = "serial"\n'
    repo.commit(
        {"benchproof.toml": config, "a.sh": script.format(0, 2000), "zones": zones.format(5)}
    )
    repo.write({"a.sh": script.format(0.05, 3000), "zones": zones.format(9)})
    before = check(settings=CLEAR).analysis.priority.items[0].score
    run = "experiment\tselected=a.c:3\tspeedup={}\tduration={}\nthroughput-point\tname=p\tdelta=9\n"
    for repeats, factor in ((1, 1), (2, 1.4)):
        (tmp_path / "p.coz").write_text((run.format(0, 100) + run.format(0.5, 60)) * repeats)
        analysis = explain(instruments=["tracy", "energy"], coz_profile=tmp_path / "p.coz").analysis
        assert analysis.priority.items[0].score == pytest.approx(before * factor)
    [zone], [shift] = analysis.explanations[0].zones, analysis.energy_shifts
    assert (zone.baseline_ns, zone.candidate_ns) == (5, 9)
    assert (shift.baseline_joules, shift.candidate_joules) == pytest.approx((0.002, 0.003))
    assert verify("latest")


def test_what_is_first_to_fix_is_explained_though_others_grew_by_more_percent(repo):
    def table(small, large):
        lines = [*(f"{name},{small},ns" for name in "abc"), f"large,{large},ms"]
        return {"rows": "\n".join(["name,value,unit", *lines])}

    repo.commit(table(1, 100))
    repo.write(table(9, 200))
    check("cat rows", format="csv", settings=CLEAR)
    explained = explain(instruments=["energy"]).analysis.explanations
    assert [one.benchmark for one in explained] == ["large", "a", "b"]
