"""The command line that measures a stored run's plan again."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from benchproof.model import tested
from benchproof.model.counts import SIZES
from benchproof.model.manifest import Check, Manifest, Race, WorkloadEntry

_JUDGING = ("--threshold", "--metric", "--floor", "--design", "--timeout", "--jobs")


def command_of(manifest: Manifest) -> str | None:
    asked = manifest.invocation
    if asked is None:
        return None
    flags = [*manifest.flags, "--seed", str(manifest.seed)]
    if isinstance(asked, Check) and asked.files_from_working_tree and "--budget" in flags:
        del flags[(at := flags.index("--budget")) : at + 2]  # it was what the other steps had left
    flags += _flags(format=asked.format, input=asked.input)
    if isinstance(asked, Race):
        return shlex.join(["benchproof", "race", *flags, *_race(asked)])
    flags += _flags(accept=manifest.accepted)
    if asked.tests is False and all(one.format != tested.FORMAT for one in manifest.workloads):
        flags += [] if asked.command or asked.serve or asked.selection else ["--no-tests"]
    if shard := manifest.shard:
        flags += ["--shard", f"{shard.index}/{shard.count}"]
    revisions = [s.commit[:12] for s in manifest.sources.values() if s.commit and not s.uncommitted]
    words = ["benchproof", "check", *revisions, *flags, *_check(asked)]
    way = "" if asked.directory == "." else f"cd {shlex.quote(asked.directory)} && "
    return way + shlex.join(words)


def arguments_for(entry: WorkloadEntry, manifest: Manifest) -> str:
    """Return the arguments that make `check` or `bisect` measure one workload of a stored run."""
    if not entry.commands:  # imported
        return shlex.join(["--format", entry.name, "--", "COMMAND"])
    if isinstance(asked := manifest.invocation, Check):
        typed_size = bool(asked.sizes) and entry.format == SIZES
        if typed_size:
            asked = replace(asked, command=None, serve=None, requests=[], tests=None)
        asked = replace(asked, sizes=asked.sizes if typed_size else [])
        named = not (asked.command or asked.serve or typed_size)
        selection = [entry.name.removesuffix(" (instructions)")] if named else []
        flags = [word for pair in pairwise(manifest.flags) if pair[0] in _JUDGING for word in pair]
        flags += _flags(format=asked.format, input=asked.input)
        return shlex.join([*flags, *_check(replace(asked, selection=selection))])
    if entry.name != entry.commands.get("candidate"):
        return shlex.join(["--workload", entry.name])
    return shlex.join([*_flags(setup=entry.setup, format=entry.format), "--", entry.name])


def _check(asked: Check) -> Iterator[str]:
    yield from _flags(
        workload=asked.selection,
        serve=asked.serve,
        request=asked.requests,
        setup=asked.setup,
        prepare=asked.prepare,
        include=asked.include,
        candidate_files=asked.candidate_files,
        config=asked.config,
        size=asked.sizes,
        baseline_env=asked.variables.get("baseline"),
        candidate_env=asked.variables.get("candidate"),
    )
    if asked.tests:
        yield "--tests"
    if asked.command:
        yield from ("--", *([asked.command] if isinstance(asked.command, str) else asked.command))


def _race(asked: Race) -> Iterator[str]:
    if any(name != line for name, line, _ in asked.contenders):
        yield from _flags(name=[name for name, _, _ in asked.contenders])
    for step in ("setup", "prepare", "conclude", "cleanup"):
        texts = [steps[step] for _, _, steps in asked.contenders if step in steps]
        yield from _flags(**{step: texts if len(set(texts)) > 1 else texts[:1]})
    yield from _flags(shell=asked.shell, output=None if asked.output == "pipe" else asked.output)
    if asked.ignore_failure:
        yield "--ignore-failure"
    yield from ("--", *(line for _, line, _ in asked.contenders))


def _flags(**given: str | Sequence[str] | None) -> Iterator[str]:
    for name, values in given.items():
        for value in [values] if isinstance(values, str) else values or ():
            yield from (f"--{name.replace('_', '-')}", value)
