"""Whether two runs were taken on machines alike enough to be compared."""

from collections.abc import Sequence

from benchproof.model.wire.findings import Support
from benchproof.model.wire.host import Host

SUPPORTED = Support(state="supported", supported=True)
_IDENTITY = ("os", "arch", "cpu_count")
_DESCRIPTION = ("hostname", "kernel", "cpu_model")
_NEEDED_ON_LINUX = ("process_cpu_affinity", "process_memory_affinity", "cpu_frequency_policy")


def lenient_gate(records: Sequence[tuple[Host, str | None]]) -> tuple[Support, list[str]]:
    """Check other tools' hosts and build modes, counting a fact only where two files have it. Also
    return the facts that could not be checked."""
    unchecked = []
    for field in ("optimize", *_IDENTITY, *_DESCRIPTION, *_NEEDED_ON_LINUX):
        facts = [mode if field == "optimize" else getattr(host, field) for host, mode in records]
        known = list(dict.fromkeys(fact for fact in facts if fact is not None))
        if len(known) > 1:
            return _unsupported(f"{field}_mismatch", field, known[0], known[1]), []
        if None in facts and field in (*_IDENTITY, *_DESCRIPTION):
            unchecked.append(field)
    return SUPPORTED, unchecked


def gate(
    baseline: Host,
    candidate: Host,
    baseline_optimize: str | None = "default",
    candidate_optimize: str | None = "default",
) -> Support:
    """Return the first of the 16 states that applies, with the field and both values."""
    values = {
        name: (getattr(baseline, name), getattr(candidate, name)) for name in Host.__struct_fields__
    }
    values["optimize"] = (baseline_optimize, candidate_optimize)

    def missing(field: str, state: str) -> tuple[str, str, bool]:
        return state, field, None in values[field]

    def mismatch(field: str) -> tuple[str, str, bool]:
        return f"{field}_mismatch", field, values[field][0] != values[field][1]

    checks = [missing("optimize", "missing_optimize"), mismatch("optimize")]
    checks += [missing(field, "missing_host") for field in _IDENTITY]
    checks += map(mismatch, (*_IDENTITY, *_DESCRIPTION))
    for field in _NEEDED_ON_LINUX:
        checks += [missing(field, f"{field}_missing")] if baseline.os == "linux" else []
        checks.append(mismatch(field))
    for state, field, applies in checks:
        if applies:
            return _unsupported(state, field, *values[field])
    return SUPPORTED


def _unsupported(state: str, field: str, old: str | int | None, new: str | int | None) -> Support:
    return Support(
        state=state, supported=False, field=field, baseline_value=old, candidate_value=new
    )
