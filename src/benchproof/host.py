"""What this machine is."""

import math
import os
import platform
from collections.abc import Iterator
from pathlib import Path

from benchproof.agent.system import LINUX
from benchproof.model.wire.host import Host, spelled

_POLICY_FILES = ("scaling_driver", "scaling_governor", "scaling_min_freq", "scaling_max_freq")
_BOOST_FILES = ("cpufreq/boost", "intel_pstate/no_turbo")


def usable_cpus() -> list[int]:
    """Return the CPUs that a process may be pinned to: none on a system without affinity."""
    return sorted(os.sched_getaffinity(0)) if LINUX else []


def free_cores(root: Path = Path("/")) -> list[int]:
    """Return one usable CPU of each physical core, and no more than a container's quota allows."""
    siblings = root / "sys/devices/system/cpu"
    cores = {
        _read(siblings / f"cpu{n}/topology/thread_siblings_list") or n: n for n in usable_cpus()
    }
    shares = (max(int(quota), 1) for quota in _quotas(root))
    return sorted(cores.values())[: min([len(cores), *shares])]


def allowed_cpus(root: Path = Path("/")) -> int:
    """Return how many CPUs a runtime should size its pools for, within a container's quota."""
    return min([len(usable_cpus()) or os.cpu_count() or 1, *map(math.ceil, _quotas(root))])


def _quotas(root: Path) -> Iterator[float]:
    for folder in _groups(root, "cpu"):
        old = (_read(folder / f"cpu.cfs_{name}_us") or "" for name in ("quota", "period"))
        quota, _, period = (_read(folder / "cpu.max") or " ".join(old)).partition(" ")
        if quota.isdigit() and period.isdigit():
            yield int(quota) / int(period)


def describe(label: str | None = None, root: Path = Path("/")) -> Host:
    """`BENCHPROOF_HOST`, else the label, stands in for a host name that changes with every job."""
    status = _fields(root / "proc/self/status")
    cpuinfo = _fields(root / "proc/cpuinfo")
    cpus = usable_cpus()
    return Host(
        hostname=os.environ.get("BENCHPROOF_HOST") or label or platform.node() or None,
        kernel=platform.release() or None,
        os=spelled("os", platform.system()) or None,
        arch=spelled("arch", platform.machine()) or None,
        cpu_model=_cpu_model(cpuinfo),
        cpu_count=len(cpus) or os.cpu_count(),
        cpu_frequency_policy=_frequency_policy(root / "sys/devices/system/cpu", cpus),
        process_cpu_affinity=status.get("cpus_allowed_list"),
        process_memory_affinity=status.get("mems_allowed_list"),
    )


def _cpu_model(cpuinfo: dict[str, str]) -> str | None:
    """On arm64, `processor` is only a CPU's number."""
    if "cpu part" in cpuinfo and "model name" not in cpuinfo:
        return f"implementer {cpuinfo.get('cpu implementer')} part {cpuinfo['cpu part']}"
    names = (cpuinfo.get(key, "") for key in ("model name", "hardware", "cpu", "processor"))
    return next((name for name in names if name and not name.isdigit()), None)


def available_memory_kib(root: Path = Path("/")) -> int | None:
    """Return the memory that new processes may take, within a container's limit too."""
    free = _fields(root / "proc/meminfo").get("memavailable")
    amounts = [int(free.split()[0])] if free else []
    for folder in _groups(root, "memory"):
        limit = _read(folder / "memory.max") or _read(folder / "memory.limit_in_bytes") or ""
        amounts += [int(limit) // 1024] if limit.isdigit() else []
    return min(amounts, default=None)


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folders of this process's control group, and of those above it."""
    for line in (_read(root / "proc/self/cgroup") or "").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            for level in (Path(group), *Path(group).parents):
                yield root / f"sys/fs/cgroup/{controllers}/{level}"


def _frequency_policy(folder: Path, cpus: list[int]) -> str | None:
    if not cpus:
        return None
    groups: dict[str, list[str]] = {}
    for cpu in cpus:
        cpufreq = folder / f"cpu{cpu}/cpufreq"
        policy = "none"
        if cpufreq.exists():
            values = [_read(cpufreq / name) for name in _POLICY_FILES]
            if None in values:
                return None
            policy = "driver={} governor={} min={} max={}".format(*values)
            for path in (cpufreq / "boost", *(folder / name for name in _BOOST_FILES)):
                if (value := _read(path)) is not None:
                    policy += f" {path.name}={value}"
                    break
        groups.setdefault(policy, []).append(str(cpu))
    if list(groups) == ["none"]:
        return "none"
    return "; ".join(f"cpu {','.join(members)}: {policy}" for policy, members in groups.items())


def _fields(path: Path) -> dict[str, str]:
    """Read the first value that is not empty of each `key: value` line, by lower-case key."""
    fields: dict[str, str] = {}
    for line in (_read(path) or "").splitlines():
        key, _, value = line.partition(":")
        if value.strip():
            fields.setdefault(key.strip().lower(), value.strip())
    return fields


def _read(path: Path) -> str | None:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return None
