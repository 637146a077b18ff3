"""The host record."""

from msgspec import Struct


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
