"""Any runner that writes JUnit XML. It runs all its tests each time, and has no timers."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from benchproof.agent import policy, turns
from benchproof.measure.command import Command, ours
from benchproof.measure.program import ROOT, Program
from benchproof.model.tested import Observation, OneRun
from benchproof.runtimes import driving
from benchproof.runtimes.runtime import Stage, TestRunner

_CLOCK_SLACK_NS = 20_000_000
_FOR_THE_DRIVER = (policy.ORDERS, policy.OBSERVATIONS, turns.VARIABLE, "BENCH_SELECT")
_PRINTED = re.compile(rb"(?s)<testsuites\b.*</testsuites>|<testsuite\b.*</testsuite>")

Naming = Callable[[str, str], str]
"""From a test's class and its own name to its case. The tests of one case are added up."""


def observations(command: Command, naming: Naming) -> dict[str, Observation]:
    """Run the command, and read the reports that it writes into the checkout, or else prints."""
    began_ns = time.time_ns() - _CLOCK_SLACK_NS
    env = {name: value for name, value in os.environ.items() if name not in _FOR_THE_DRIVER}
    done = subprocess.run(command, shell=isinstance(command, str), env=env, stdout=subprocess.PIPE)
    files = (file.read_bytes() for file in _written(Path(os.environ[ROOT]), began_ns))
    found = cases_in([*filter(_PRINTED.search, files)] or [done.stdout], naming)
    if done.returncode and not found:
        sys.stderr.buffer.write(done.stdout[-4000:])
        sys.exit(done.returncode)
    return found


def cases_in(texts: list[bytes], naming: Naming) -> dict[str, Observation]:
    """A test without a time cannot be compared, and so counts as one that fails."""
    found: dict[str, Observation] = {}
    for test in (test for text in texts for test in _tests(text)):
        name = naming(test.get("classname", ""), test.get("name", ""))
        one = found.setdefault(
            name, Observation(test=name, problem="skipped", runs=[OneRun(time=0)])
        )
        tags, seconds = {child.tag for child in test}, _seconds(test.get("time", ""))
        if not tags.isdisjoint(("failure", "error")) or (seconds is None and "skipped" not in tags):
            one.problem = policy.FAILED
        elif "skipped" not in tags and one.problem != policy.FAILED:
            one.problem = None
            one.runs[0].time += (seconds or 0) * 1e9
    return found


def _tests(text: bytes) -> Iterator[ElementTree.Element]:
    if report := _PRINTED.search(text):
        try:
            yield from ElementTree.fromstring(report[0].decode(errors="replace")).iter("testcase")
        except ElementTree.ParseError as error:
            sys.exit(f"Its JUnit XML cannot be read: {error}")


def _seconds(text: str) -> float | None:
    """Some runners write 1,234.5, and some 1,5."""
    plain = text.replace(",", "" if "." in text else ".").strip()
    return float(plain) if re.fullmatch(r"\d+\.?\d*([eE]-?\d{1,2})?", plain) else None


def _written(root: Path, since_ns: int) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - {".git", "node_modules"})
        for file in (Path(folder, name) for name in sorted(names) if name.lower().endswith(".xml")):
            with suppress(OSError):
                yield from [file] * (file.stat().st_mtime_ns >= since_ns)


def main() -> None:
    command = json.loads(sys.argv[1])
    found = observations(
        command, lambda *parts: " > ".join(dict.fromkeys(filter(None, parts))) or "?"
    )
    driving.report(found[name] for name in driving.wanted(driving.read_orders(), found))


def _drive(program: Program, _stage: Stage) -> Program:
    return replace(program, lent={}).driven_by(*ours(__name__), json.dumps(program.command))


ANY_RUNNER = TestRunner(
    name="JUnit XML",
    endings=(),
    runs_tests=lambda words: any(
        re.search(r"(?i)^--[\w-]*junit|^(--[\w-]+=)?junit$", word) for word in words[1:]
    ),
    drive=_drive,
)
