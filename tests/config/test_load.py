import pytest

from benchproof.config.load import find_project
from benchproof.config.rules import threshold_rules
from benchproof.config.settings import Settings
from benchproof.errors import ConfigError, UsageError
from benchproof.model.metric import METRICS
from benchproof.model.series import Series

CLEAN = """\
threshold = "3%"
[workloads.parse]
command = "true"
threshold = 4
thresholds = { peak_memory = "off", cpu_time = 6 }
[workloads.parse.benchmarks."json/*"]
threshold = 5
"""


@pytest.fixture
def load(tmp_path):
    def call(text, name="benchproof.toml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return find_project(tmp_path).config

    return call


def test_as_windows_saves_it(load):
    assert load(CLEAN) == load("\n\n" + CLEAN.replace("\n", "\r\n"), encoding="utf-8-sig")


def test_pyproject(load):
    assert load("[project]\nname = 'x'\n", "pyproject.toml").workloads == {}
    assert load("[tool.benchproof]\nthreshold = 7\n", "pyproject.toml").threshold == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ntreshold = 2", r"toml:2: treshold: unknown key; did you mean 'threshold'"),
        ("[workload.a]\ncommand = 'x'", r":1: .*did you mean 'workloads'"),
        (
            "[workloads.a]\ncommand = 'x'\n[workloads.b]\nCommand = 'x'",
            r":4: workloads.b.Command.*'command'",
        ),
        ("[workloads.a]\nsetup = 'x'", r":1: workloads.a: missing required field `command`"),
        ("[workloads.a]\ncommand = 'x'\nweight = 'heavy'", r":3: workloads.a.weight: Expected"),
        ("[workloads.a]\ncommand = 'x'\ninclude = ['y']", r":3: .*belongs at the top"),
        ("[[workloads]]\ncommand = 'x'", r"\[workloads.NAME\]"),
        ("thresholds = { tme = 1 }", "did you mean 'time'"),
        ("threshold = inf", ":1: threshold"),
        ("threshold = ", "Invalid value"),
        ("a = " + "[" * 9999, "benchproof.toml"),
    ],
)
def test_errors_name_the_place(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


def test_utf16_is_refused_with_the_cause(load):
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        load(CLEAN, encoding="utf-16")


@pytest.mark.parametrize(
    ("benchmark", "metric", "flags", "expected"),
    [
        (None, "time", {}, (4, True)),
        (None, "peak_memory", {}, (4, False)),
        (None, "cpu_time", {}, (6, True)),
        ("json/load", "time", {}, (5, True)),
        ("json/load", "time", {"threshold": 50}, (50, True)),
        (None, "time", {"metrics": ("cpu_time",)}, (4, False)),
    ],
)
def test_the_most_particular_threshold_wins_and_a_flag_over_all(
    load, benchmark, metric, flags, expected
):
    config = load(CLEAN)
    rules = threshold_rules(config, config.workloads["parse"], Settings(**flags))
    series = Series(workload="parse", benchmark=benchmark, metric=metric, traits=METRICS[metric])
    assert series.threshold(rules) == expected


@pytest.mark.parametrize(
    "flags",
    [
        {"threshold": 0},
        {"confidence": 0.99},
        {"confidence": 100},
        {"rounds": 0},
        {"budget": float("nan")},
        {"seed": -1},
        {"design": "fast"},
        {"metrics": ("tme",)},
    ],
)
def test_impossible_settings(flags):
    with pytest.raises(UsageError, match=next(iter(flags)).removesuffix("s")):
        Settings(**flags)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n" + "a." * 1_000_000 + "a = 1", ":2: a key may have at most 100 parts"),
        ("[" + "'a' . " * 100 + "a]", ":1: a key may have at most 100 parts"),
        ("env = {b = 1, " + '"a".' * 100 + "a = 1}", ":1: a key may have at most 100 parts"),
        ("a = " + "[" * 10_000, "recursion"),
        (" " * 1_000_000 + '\n"" = 1', "unknown key"),
        ("\nrounds = 0x" + "f" * 5000, ":2: rounds: Expected `int` <="),
        ("env.A = 0x" + "f" * 5000, "a number in `env` has over 100 digits"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_limits(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


@pytest.mark.parametrize(("target", "message"), [("/dev/zero", "4 MiB"), ("file", "symbolic")])
def test_an_endless_device_and_a_loop_of_links(tmp_path, target, message):
    (tmp_path / "file").symlink_to(target)
    with pytest.raises(ConfigError, match=message):
        find_project(tmp_path, tmp_path / "file")
