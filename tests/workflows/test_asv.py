"""asv suites, run as they stand and without asv."""

import pytest
from simulation import row

from benchproof import Settings, check, verify

CONF = (
    '{\n  // "benchmark_dir": "no",\n  "benchmark_dir": "suite", /* x */ "url": "http://a/b",\n}\n'
)
SUITE = """
import os
from asv_runner.benchmarks.mark import SkipNotImplemented, parameterize
from asv_runner.benchmarks.mark import skip_benchmark, skip_for_params
from project import SIZE

def setup(*_):
    global MODULE_READY
    MODULE_READY = True

class Drain:
    params = ([1, 2], ["a", object()])
    def setup(self, n, kind):
        if n == 2 and kind != "a":
            raise NotImplementedError
        assert MODULE_READY and not hasattr(self, "items")
        self.items = [n]
    def time_pop(self, n, kind):
        self.items.pop()  # fails without a set-up before each call
    def teardown(self, n, kind):
        del self.items

class Cached:
    def setup_cache(self):
        open("made", "x").close()
        return SIZE
    def track_size(self, size):
        return size / 8 * os.path.exists("made")
    track_size.unit = "widgets"
    def mem_list(self, size):
        return [0] * size
    def peakmem_bytes(self, size):
        b"x" * (size * 20_000)

@skip_for_params([(2,)])
@parameterize({"n": [1, 2]})
def time_marked(n):
    pass

@skip_benchmark
def time_never():
    1 / 0

def time_later():
    raise SkipNotImplemented

def timeraw_start():
    return "import json", "import sys"
"""
FILES = {
    "asv.conf.json": CONF,
    "suite/__init__.py": "",
    "suite/it.py": SUITE,
    "project.py": "SIZE = 1000",
}


@pytest.mark.slow
def test_every_kind_of_benchmark_runs_with_its_hooks(repo):
    repo.commit(FILES)
    repo.write({"project.py": "SIZE = 3000"})
    result = check(
        ["asv", "run", "--quick", "--python=same"], settings=Settings(rounds=1, metrics=("time",))
    )
    assert not result.analysis.failures
    names = {r.benchmark.removeprefix("it/") for r in result.analysis.comparisons if r.benchmark}
    assert names == {
        "Drain.time_pop(1, 'a')",
        "Drain.time_pop(2, 'a')",
        "Drain.time_pop(1, <object object>)",
        "Cached.track_size",
        "Cached.mem_list",
        "Cached.peakmem_bytes",
        "time_marked(1)",
        "timeraw_start",
    }
    tracked = row(result, "value", benchmark="it/Cached.track_size")
    assert (tracked.baseline, tracked.candidate, tracked.unit, tracked.design) == (
        125,
        375,
        "widgets",
        "lockstep",
    )
    size, peak = (
        row(result, "memory", benchmark=f"it/Cached.{n}") for n in ("mem_list", "peakmem_bytes")
    )
    assert size.candidate - size.baseline == pytest.approx(2000 * 8)
    assert peak.candidate - peak.baseline == pytest.approx(40e6, rel=0.05)
    verify(result.folder)


@pytest.mark.slow
def test_bench_selects_and_a_tracked_value_gets_a_verdict(repo):
    repo.commit(FILES | {"suite/other.py": "import missing_module"})
    repo.write({"project.py": "SIZE = 3000"})
    result = check("python -m asv run -b 'Cached.track'")
    gating = {
        (r.benchmark, r.verdict) for r in result.analysis.comparisons if r.gates and r.benchmark
    }
    assert (gating, result.exit_status) == ({("it/Cached.track_size", "regressed")}, 1)
    assert "missing_module" in next(
        n.message for n in result.analysis.notes if n.kind == "not_imported"
    )


@pytest.mark.parametrize(
    ("files", "command", "words"),
    [
        (
            {"suite/other.py": "import missing_module"},
            "asv run -b other -b marked",
            "missing_module",
        ),
        ({"asv.conf.json": '{\n"a": }'}, "asv run", "line 2"),
        ({}, "asv run --config none.json", "there is no none.json"),
        ({}, "asv run -b nothing", "ran no benchmark"),
    ],
)
def test_what_could_not_be_run_is_no_pass(repo, files, command, words):
    repo.commit(FILES | files)
    result = check(command, settings=Settings(rounds=1, metrics=("time",)))
    failure = result.analysis.failures[0]
    assert result.exit_status == 3 and words in failure.problem + failure.error_output
    assert failure.command == command


def test_a_mistyped_flag_is_told(repo):
    repo.commit(FILES)
    [failure, *_] = check("asv run --bench '('").analysis.failures
    assert "no regular expression" in failure.error_output
    assert "Traceback" not in failure.error_output
    notes = check("asv run -b track --bnech x", settings=Settings(rounds=1)).analysis.notes
    assert "ignored in `asv run`: --bnech x" in [note.message for note in notes]


def test_each_cache_has_its_folder_after_the_modules_setup_and_asvs_variables_are_set(repo):
    one = """
class %s:
    def setup_cache(self):
        os.mkdir("data")
        return seeds[0]
    def track_seed(self, seed):
        return seed + len(os.listdir("data")) + len(open(CONF).read())
"""
    head = "import os\nseeds, CONF = [], os.environ['ASV_CONF_DIR'] + '/asv.conf.json'\n"
    suite = head + "def setup(*_): seeds.append(7)\n" + one % "A" + one % "B"
    repo.commit({"asv.conf.json": "{}", "benchmarks/__init__.py": "", "benchmarks/b.py": suite})
    result = check("asv run", settings=Settings(rounds=1))
    assert [row.candidate for row in result.analysis.comparisons if row.benchmark] == [9, 9]


def test_a_parameters_name_has_no_address_wherever_that_stands(repo):
    suite = "def track_a(pair): return 1\ntrack_a.params = [[(1, object()), (1, object())]]"
    repo.commit({"asv.conf.json": "{}", "benchmarks/__init__.py": "", "benchmarks/b.py": suite})
    rows = check("asv run", settings=Settings(rounds=1)).analysis.comparisons
    names = [f"b/track_a((1, <object object>) ({at}))" for at in range(2)]
    assert [row.benchmark for row in rows if row.benchmark] == names
