"""The keys of `benchproof.toml`."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from benchproof.model import service
from benchproof.model.manifest import DesignChoice

# TOML has `inf`, which JSON could not store.
_Positive = Annotated[float, Meta(gt=0, le=1e12)]
_Text = Annotated[str, Meta(pattern=r"^\s*[^\s\x00][^\x00]*$")]


class Thresholds(Struct, kw_only=True, forbid_unknown_fields=True):
    threshold: _Positive | None = None
    thresholds: dict[str, _Positive | Literal["off"]] = {}
    """A number makes its metric gate, and "off" leaves the metric for information."""
    floor: str | list[str] = []
    """The floors are written as `--floor` takes them."""


class Inherited(Thresholds, kw_only=True, forbid_unknown_fields=True):
    """What the top level gives to every workload, unless the workload has its own."""

    setup: _Text | None = None
    prepare: _Text | None = None
    env: dict[str, str | int | float] = {}
    design: DesignChoice | None = None
    timeout: _Positive | None = None
    jobs: Annotated[int, Meta(gt=0, le=10**6)] | None = None
    warmup: Annotated[int, Meta(ge=0, le=10**12)] | None = None

    def __post_init__(self) -> None:
        # Written in hexadecimal, a number can be too long for Python to print.
        if any(isinstance(value, int) and abs(value) >= 10**100 for value in self.env.values()):
            raise ValueError("a number in `env` has over 100 digits; put it in quotes")


class Workload(Inherited, kw_only=True, forbid_unknown_fields=True):
    command: _Text | Annotated[list[str], Meta(min_length=1)] = ""
    serve: _Text | None = None
    ready: service.Path | None = None
    requests: Annotated[list[service.Path | service.Request], Meta(max_length=200)] = []
    connections: Annotated[int, Meta(ge=1, le=1000)] = 1
    cwd: str = "."
    input: str | None = None
    format: _Text | None = None
    size: _Text | list[_Text] = []
    tracy: _Text | None = None
    package: str | None = None
    component: str | None = None
    benchmarks: dict[str, Thresholds] = {}
    """The keys are glob patterns for the benchmarks' names."""
    weight: Annotated[float, Meta(ge=0, le=1e12)] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.command or self.serve or self.size):
            raise ValueError("missing required field `command`")
        if not self.serve and (self.requests or self.ready or self.connections > 1):
            raise ValueError("`requests`, `ready` and `connections` need a server: give `serve`")
        if self.serve and bool(self.requests) == bool(self.command):
            raise ValueError("`serve` needs either `requests`, or a command that makes them")
        if outside := [p for p in self.sizes if p.startswith("/") or ".." in p.split("/")]:
            raise ValueError(f"a `size` is a path below the workload's folder; not {outside[0]!r}")
        if bad := [p for p in self.sizes if re.search(r"[^/]\*\*|\*\*[^/]", p)]:
            raise ValueError(f"in a `size`, ** stands between slashes; not as in {bad[0]!r}")
        if self.requests and all(request.once for request in self.every_request):
            raise ValueError("every request has `once`, so nothing would be measured")
        labels = [service.SERVER, *(r.label for r in self.every_request if not r.once)]
        if twice := next((label for label in labels if labels.count(label) > 1), None):
            raise ValueError(f"{twice!r} is taken; give the request a `name` of its own")

    @property
    def sizes(self) -> list[str]:
        return [self.size] if isinstance(self.size, str) else self.size

    @property
    def every_request(self) -> list[service.Request]:
        return [service.Request(path=r) if isinstance(r, str) else r for r in self.requests]


class Config(Inherited, kw_only=True, forbid_unknown_fields=True):
    base: _Text | None = None
    confidence: Annotated[float, Meta(ge=50, lt=100)] | None = None
    budget: _Positive | None = None
    rounds: Annotated[int, Meta(gt=0, le=10**12)] | None = None
    strict: bool | None = None
    fail_on_removed: bool | None = None
    larger_inputs: bool | None = None
    host: _Text | None = None
    reset: _Text | None = None
    optimize: _Text = "default"
    include: list[_Text] = []
    candidate_files: list[_Text] = []
    workloads: dict[_Text, Workload] = {}
