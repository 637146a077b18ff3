"""`run.json`: what was asked for, written before anything is measured."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from msgspec import Meta, Struct

from benchproof.model.wire.acquisition import MOST_WORKLOADS
from benchproof.model.wire.host import Host
from benchproof.model.wire.receipt import DIRECT, Domain
from benchproof.stats.methods import FIRST

SCHEMA = "benchproof.run/v11"
READABLE_SCHEMAS = tuple(f"benchproof.run/v{version}" for version in range(1, 12))
"""Each is the one before with further fields, whose defaults keep the earlier meaning."""

Side = Literal["baseline", "candidate"]
SIDES: tuple[Side, Side] = ("baseline", "candidate")
Verb = Literal["check", "race", "run", "order", "import"]
DesignChoice = Literal["auto", "lockstep", "serial"]


def covers(name: str, benchmark: str) -> bool:
    """Whether the name is the benchmark's, with or without parameters or CPUs, or its group's."""
    return benchmark.startswith(name) and bool(re.match(r"$|[/(]|-\d+$", benchmark[len(name) :]))


def name_matches(name: str | None, pattern: str) -> bool:
    """Equal, or matched as a glob. A name with `[` in it would not match itself as one."""
    return name is not None and (name == pattern or fnmatchcase(name, pattern))


class Rule(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A threshold for the series that match. Of several rules, the last that matches holds."""

    benchmark: str | None = None
    """A glob pattern. None matches every benchmark, and the whole process."""
    metric: str | None = None
    percent: Annotated[float, Meta(gt=0)] | None = None
    gates: bool | None = None
    floor: Annotated[float, Meta(ge=0)] | None = None
    """The least absolute change that counts."""
    floor_unit: str | None = None
    """If it is given, the floor holds only for metrics in this unit."""


class Source(Struct, frozen=True, kw_only=True):
    """Where one side's code came from."""

    label: str
    commit: str | None = None
    uncommitted: bool = False
    identity: str | None = None
    """Identifies the content of its files, committed or not."""


class WorkloadEntry(Struct, frozen=True, kw_only=True):
    name: str
    commands: dict[Side, str]
    setup: str | None = None
    rules: list[Rule] = []
    package: str | None = None
    component: str | None = None
    weight: float = 1
    format: str | None = None
    domain: Domain = DIRECT
    """Not direct if its instructions are counted."""


class Schedule(Struct, frozen=True, kw_only=True):
    """How workloads that are not paired take turns."""

    method: Literal["blocked", "random_interleaved", "fixed_and_random_passes"]
    repeat_count: int
    reset: str | None = None


class Check(Struct, frozen=True, kw_only=True, tag="check", tag_field="verb"):
    """What `check` was told, for running the same again. `directory` starts at the repository."""

    directory: str
    command: str | list[str] | None
    format: str | None
    setup: str | None
    prepare: str | None
    input: str | None
    include: list[str]
    candidate_files: list[str] = []
    config: str | None
    selection: list[str] = []
    """The patterns of `--workload`."""
    files_from_working_tree: bool = False
    """The `candidate_files` of both sides are the working tree's."""
    serve: str | None = None
    requests: list[str] = []
    tests: bool | None = False
    """Whether the project's tests cover what the workloads do not. None if nobody has said."""
    sizes: list[str] = []
    variables: dict[Side, list[str]] = {}
    """What only one side gets, each as NAME=VALUE."""
    machines: int = 1
    """Suites are divided, as far as is needed to give so many a workload each."""


class Race(Struct, frozen=True, kw_only=True, tag="race", tag_field="verb"):
    """What `race` was told. Each contender is a name, a command line, and its steps."""

    directory: str
    contenders: list[tuple[str, str, dict[str, str]]]
    format: str | None
    input: str | None
    output: Literal["null", "pipe", "inherit"]
    shell: str | None
    ignore_failure: bool


class Shard(Struct, frozen=True, kw_only=True):
    """One of `count` parts of a check, each with an equal share of the error rate."""

    index: Annotated[int, Meta(ge=1)]
    count: Annotated[int, Meta(ge=1, le=MOST_WORKLOADS)]
    plan: str
    """A digest of all the workloads and their rules, by which shards are known to belong
    together.
    """


class SuiteFiles(Struct, frozen=True, kw_only=True):
    """The files of tests and benchmarks in which the revisions differ."""

    taken_from: Side | None
    """Whose version both sides have. None if neither runs on both, and each has its own."""
    paths: list[str]
    cause: str
    """One of them that the benchmarks use."""
    removed: list[tuple[str, str]] = []
    added: list[tuple[str, str]] = []
    """The workload and the name of each benchmark that only one version has."""


class Manifest(Struct, frozen=True, kw_only=True):
    schema: str = SCHEMA
    run_id: str
    kind: Verb
    created: str
    version: str
    label: str | None = None
    root: str
    """Where the folder was when it was written, as its receipts spell it."""
    domain: Domain = DIRECT
    schedule: Schedule | None = None
    invocation: Check | Race | None = None
    host: Host
    optimize: str | None
    sources: dict[Side, Source]
    seed: int
    confidence_percent: Annotated[float, Meta(ge=50, lt=100)]
    method: str = FIRST.name
    """The rules by which its rounds are judged."""
    design: DesignChoice
    workloads: list[WorkloadEntry]
    flags: list[str] = []
    """The settings that were given, as words of a command line. They are only shown."""
    accepted: list[str] = []
    """Names and patterns of the regressions that are intended."""
    fail_on_removed: bool = False
    suite_files: SuiteFiles | None = None
    shard: Shard | None = None
    shards: Annotated[int, Meta(ge=0, le=MOST_WORKLOADS)] = 0
    """If it is the whole of so many shards, whose folders it holds."""
