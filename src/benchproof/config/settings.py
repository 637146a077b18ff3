"""How to measure and how to judge: the choices that every comparing command shares."""

import math
import os
from dataclasses import dataclass, fields, replace
from typing import Self, get_args

from benchproof.config.floors import floor_rule
from benchproof.errors import UsageError
from benchproof.model.manifest import DesignChoice
from benchproof.model.metric import CUSTOM, METRICS

DEFAULT_CONFIDENCE = 99.0
DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A field left at None takes the configuration's value, or else the default."""

    threshold: float | None = None
    confidence: float | None = None
    metrics: tuple[str, ...] | None = None
    budget: float | None = None
    rounds: int | None = None
    warmup: int | None = None
    design: DesignChoice | None = None
    seed: int | None = None
    timeout: float | None = None
    strict: bool | None = None
    out: str | os.PathLike[str] | None = None
    accept: tuple[str, ...] | None = None
    resume: bool | None = None
    jobs: int | None = None
    only_reached: bool | None = None
    floors: tuple[str, ...] | None = None
    fail_on_removed: bool | None = None
    larger_inputs: bool | None = None

    def __post_init__(self) -> None:
        for name in ("threshold", "budget", "rounds", "timeout", "jobs"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise UsageError(f"{name} must be a number above 0, not {value:g}")
        if self.confidence is not None and not 50 <= self.confidence < 100:
            raise UsageError(
                "confidence is a percentage from 50 to below 100, such as 99; not "
                f"{self.confidence:g}"
            )
        if self.warmup is not None and self.warmup < 0:
            raise UsageError(f"warmup cannot be negative, and is {self.warmup}")
        if self.seed is not None and not 0 <= self.seed < 2**64:
            raise UsageError(f"seed must be from 0 to 2^64 - 1, not {self.seed}")
        if self.design not in (None, *get_args(DesignChoice)):
            raise UsageError(f"design must be auto, lockstep or serial, not {self.design!r}")
        for name in ("metrics", "accept", "floors"):
            if isinstance(value := getattr(self, name), str):
                raise UsageError(f"{name} is a tuple of names, such as ({value!r},)")
        for floor in self.floors or ():
            floor_rule(floor)
        for metric in self.metrics or ():
            if metric not in METRICS and not metric.startswith(CUSTOM):
                raise UsageError(
                    f"there is no metric {metric!r}; choose from {', '.join(METRICS)}, "
                    f"or write {CUSTOM}NAME for a test's own figure or another tool's"
                )

    def as_flags(self) -> list[str]:
        """Return the flags for the settings that shape the measuring, except the seed."""
        names = (
            "threshold",
            "confidence",
            "budget",
            "rounds",
            "warmup",
            "design",
            "timeout",
            "jobs",
        )
        given = [(name, value) for name in names if (value := getattr(self, name)) is not None]
        given += [("metric", metric) for metric in self.metrics or ()]
        given += [("floor", floor) for floor in self.floors or ()]
        words = [w for name, v in given for w in (f"--{name}", str(v).removesuffix(".0"))]
        switches = [name for name in ("strict", "fail_on_removed") if getattr(self, name)]
        switches += ["all"] if self.only_reached is False else []
        switches += ["no_larger_inputs"] if self.larger_inputs is False else []
        return words + [f"--{name.replace('_', '-')}" for name in switches]

    def over(self, defaults: Self) -> Self:
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(defaults, **{key: v for key, v in given.items() if v is not None})
