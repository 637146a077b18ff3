"""The host record."""

from msgspec import Struct

_SPELLINGS = {
    "os": {"darwin": "macos", "osx": "macos"},
    "arch": {"amd64": "x86_64", "x64": "x86_64", "arm64": "aarch64"},
}


class Host(Struct, frozen=True, kw_only=True):
    """The machine that a run was measured on. Each field is None when unknown."""

    hostname: str | None = None
    kernel: str | None = None
    os: str | None = None
    arch: str | None = None
    cpu_model: str | None = None
    cpu_count: int | None = None
    cpu_frequency_policy: str | None = None
    process_cpu_affinity: str | None = None
    process_memory_affinity: str | None = None


def spelled(field: str, fact: str) -> str:
    """Give each system and architecture one spelling, whoever reports it. Keep other facts."""
    return _SPELLINGS[field].get(fact.lower(), fact.lower()) if field in _SPELLINGS else fact
