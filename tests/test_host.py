import pytest

from benchproof import host


@pytest.fixture
def describe(tmp_path, monkeypatch):
    monkeypatch.setattr(host, "usable_cpus", lambda: [0, 1])

    def call(files, label=None):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        return host.describe(label, tmp_path)

    return call


@pytest.mark.parametrize(
    ("cpuinfo", "model"),
    [
        ("processor : 0\nmodel : 1\nmodel name :\nMODEL NAME\t: Fast: 9\n", "Fast: 9"),
        ("Processor : ARMv7\nHardware : BCM2835\n", "BCM2835"),
        ("Processor : ARMv7\nmodel name extra : no\n", "ARMv7"),
        ("", None),
    ],
)
def test_cpu_model(describe, cpuinfo, model):
    assert describe({"proc/cpuinfo": cpuinfo}).cpu_model == model


def test_frequency_policy_is_none_then_unknown_then_read(describe):
    assert describe({}).cpu_frequency_policy == "none"
    folders = [f"sys/devices/system/cpu/cpu{n}/cpufreq" for n in (0, 1)]
    assert describe({f"{f}/scaling_driver": "acpi" for f in folders}).cpu_frequency_policy is None
    values = {"governor": "powersave\n", "min_freq": "1", "max_freq": "9"}
    files = {f"{f}/scaling_{name}": value for f in folders for name, value in values.items()}
    policy = describe(files | {"sys/devices/system/cpu/cpufreq/boost": "1"}).cpu_frequency_policy
    assert policy == "cpu 0,1: driver=acpi governor=powersave min=1 max=9 boost=1"


def test_a_label_stands_in_for_the_name(describe, monkeypatch):
    assert describe({}, "pool").hostname == "pool"
    monkeypatch.setenv("BENCHPROOF_HOST", "runner")
    assert describe({}, "pool").hostname == "runner"


def test_a_container_limits_memory(describe, tmp_path):
    limit = {"proc/self/cgroup": "0::/job/step\n", "sys/fs/cgroup/job/memory.max": "2048000\n"}
    describe({"proc/meminfo": "MemAvailable: 9000 kB\n", **limit})
    assert host.available_memory_kib(tmp_path) == 2000
