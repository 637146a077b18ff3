"""Commands whose duration is not the program's: harnesses and load tools."""

import re

_SET_TIME = "prints the results of {}, which runs for a set time however slow the code is"
_LOADS = ("wrk", "k6")
_NO_READER = "No format reads it, so give a command that does a fixed amount of work"
# By what it prints: its name, and the format that reads its results.
_PRINTED = {
    r"^Benchmark\S* *\t +\d+\t.* ns/op": ("`go test`", "go"),
    r"^Benchmark +Time +CPU +Iterations": ("Google Benchmark", "google-benchmark"),
    r"time: +\[[\d.]+ \S+s [\d.]+ \S+s [\d.]+ \S+s\]": ("criterion", "criterion"),
    r"^test .* \.\.\. bench: +[\d,.]+ ns/iter": ("`cargo bench`", "criterion"),
    r"^benchmark name +samples +iterations": ("Catch2", "catch2"),
    r" fastest +│ slowest": ("divan", "divan"),
    r"\| +err% \|": ("nanobench", "nanobench"),
    r"^ +Instructions: +\d.*\n +L1 ": ("iai-callgrind", "iai-callgrind"),
    r"^# JMH version": ("JMH", "jmh"),
    r"Mean \+- std dev: ": ("pyperf", "pyperf"),
    r"^ +Time \(mean ± .\):": ("hyperfine", "hyperfine"),
    r"^-+ benchmark.*: \d+ tests -+$": ("pytest-benchmark", "pytest-benchmark"),
    r"^// \* BenchmarkRunner: Start": ("BenchmarkDotNet", "benchmarkdotnet"),
    r"^ +name +hz +min +max +mean": ("vitest", "vitest"),
    r"avg \(min … max\)|time \(avg\) +\(min … max\)": ("mitata", "mitata"),
    r"Latency avg \(ns\)|Average Time \(ns\)": ("tinybench", None),
    r" x [\d,.]+ ops/sec ±": ("Benchmark.js", None),
    r"^ +Thread Stats +Avg +Stdev": ("wrk", "wrk"),
    r"^ +http_req_duration\.+: avg=": ("k6", "k6"),
    r"^Response time histogram:": ("hey", None),
    r"^Requests per second: .*\[#/sec\]": ("ab", None),
    r"^\d+k? requests in [\d.]+s, .* read$": ("autocannon", None),
    r"^\d+ loops?, best of \d+: ": ("timeit", None),
}
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def harness_problem(output: str) -> str | None:
    """Say why a command that printed this must not be timed as a whole, if it must not."""
    for tool, format in _recognised(output):
        remedy = f"Add --format {format}" if format else _NO_READER
        remedy = "Start each side's server with --serve" if format in _LOADS else remedy
        return f"{_SET_TIME.format(tool)}. {remedy}; or --format none to time it as a whole"
    return None


def load_problem(output: str) -> str | None:
    """Say why a command that printed this must not be a server's load, if it must not."""
    found = (tool for tool, format in _recognised(output) if format not in _LOADS)
    return next((f"{_SET_TIME.format(tool)}. Use wrk, k6 or `requests`" for tool in found), None)


def _recognised(output: str) -> list[tuple[str, str | None]]:
    text = _COLOURS.sub("", output)
    return [tool for pattern, tool in _PRINTED.items() if re.search(pattern, text, re.MULTILINE)]
