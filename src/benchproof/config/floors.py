"""Reading a floor, such as `5ns`, `2KiB` or `allocations=3`."""

import re

from benchproof.errors import UsageError
from benchproof.model.manifest import Rule
from benchproof.model.metric import CUSTOM, METRICS

_UNITS = {
    **{name: ("ns", 1000.0**power) for power, name in enumerate(("ns", "us", "ms", "s"))},
    **{name: ("bytes", 1000.0**power) for power, name in enumerate(("b", "kb", "mb", "gb"))},
    **{name: ("bytes", 1024.0**power) for power, name in enumerate(("kib", "mib", "gib"), 1)},
}
_FLOOR = re.compile(r"(?:(.+?) *= *)?(\d{0,20}\.?\d{1,20}) *(\w*)")


def floor_rule(text: str) -> Rule:
    found = _FLOOR.fullmatch(text.strip())
    metric, amount, spelled = found.groups() if found else (None, "0", "")
    unit, scale = _UNITS.get(re.sub("[µμ]", "u", spelled.lower()), (None, 1))
    if not found or (spelled and not unit) or not (unit or metric or not float(amount)):
        raise UsageError(f"a floor is written as 5ns, 2KiB or allocations=3; not {text!r}")
    if metric and metric not in METRICS and not metric.startswith(CUSTOM):
        raise UsageError(f"there is no metric {metric!r}; choose from {', '.join(METRICS)}")
    if unit and metric in METRICS and METRICS[metric].unit != unit:
        raise UsageError(f"{metric} is not measured in {spelled}")
    return Rule(metric=metric, floor=float(amount) * scale, floor_unit=unit)
