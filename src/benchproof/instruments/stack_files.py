"""A profile as folded stacks, for flame graphs, and as a speedscope file."""

import re
from collections import defaultdict
from collections.abc import Mapping

import msgspec

from benchproof.model.manifest import Side
from benchproof.model.stacks import Frame, Profile

_SHORT_NS = 100_000


def _digits(profile: Profile) -> int:
    """Not every tool reads fractions, so only a very short call gets them."""
    return 4 if sum(profile.values()) < _SHORT_NS else 0


def folded(profile: Profile) -> bytes:
    """Write each stack and its nanoseconds, without line numbers, so that two files line up."""
    totals: dict[str, float] = defaultdict(float)
    for stack, time in profile.items():
        names = (f"{frame.name} ({frame.file})" if frame.file else frame.name for frame in stack)
        totals[";".join(re.sub(r"[;\n\r]", " ", name) for name in names)] += time
    digits = _digits(profile)
    lines = (f"{s} {t:.{digits}f}\n" for s, t in sorted(totals.items()) if round(t, digits))
    return "".join(lines).encode(errors="replace")


def speedscope(name: str, profiles: Mapping[Side, Profile]) -> bytes:
    frames: dict[Frame, int] = {}
    listed = [
        {
            "type": "sampled",
            "name": side,
            "unit": "nanoseconds",
            "startValue": 0,
            "endValue": sum(profile.values()),
            "samples": [
                [frames.setdefault(f._replace(at=None), len(frames)) for f in stack]
                for stack in profile
            ],
            "weights": list(profile.values()),
        }
        for side, profile in profiles.items()
    ]
    shared = [
        {"name": f.name, "file": f.file, **({"line": f.line} if f.line else {})} for f in frames
    ]
    schema = "https://www.speedscope.app/file-format-schema.json"
    return msgspec.json.encode(
        {"$schema": schema, "name": name, "shared": {"frames": shared}, "profiles": listed}
    )
