import pytest
from msgspec.structs import replace

from benchproof.formats import Host, gate

HOST = Host(
    hostname="h",
    kernel="k",
    os="linux",
    arch="x86_64",
    cpu_model="m",
    cpu_count=2,
    cpu_frequency_policy="none",
    process_cpu_affinity="0-1",
    process_memory_affinity="0",
)
STATES = [
    ("missing_optimize", "optimize", None),
    ("optimize_mismatch", "optimize", "fast"),
    ("missing_host", "cpu_count", None),
    ("os_mismatch", "os", "macos"),
    ("arch_mismatch", "arch", "aarch64"),
    ("cpu_count_mismatch", "cpu_count", 1),
    ("hostname_mismatch", "hostname", None),
    ("kernel_mismatch", "kernel", "other"),
    ("cpu_model_mismatch", "cpu_model", "other"),
    ("process_cpu_affinity_missing", "process_cpu_affinity", None),
    ("process_cpu_affinity_mismatch", "process_cpu_affinity", "0"),
    ("process_memory_affinity_missing", "process_memory_affinity", None),
    ("process_memory_affinity_mismatch", "process_memory_affinity", "1"),
    ("cpu_frequency_policy_missing", "cpu_frequency_policy", None),
    ("cpu_frequency_policy_mismatch", "cpu_frequency_policy", "other"),
]


@pytest.mark.parametrize("first", range(len(STATES)))
def test_the_first_state_that_applies_wins_over_all_later_ones(first):
    changes = {field: value for _, field, value in reversed(STATES[first:])}
    optimize = changes.pop("optimize", "default")
    support = gate(HOST, replace(HOST, **changes), "default", optimize)
    assert (support.state, support.field, support.candidate_value) == STATES[first]
    assert support.baseline_value == getattr(HOST, support.field, "default")
    assert not support.supported


def test_supported_and_two_nulls_are_equal_except_where_linux_should_know():
    assert gate(HOST, HOST).state == "supported"
    mac = Host(os="macos", arch="aarch64", cpu_count=8)
    assert gate(mac, mac).supported
    linux = replace(mac, os="linux")
    assert gate(linux, linux).state == "process_cpu_affinity_missing"
