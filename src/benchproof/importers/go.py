"""Go's benchmark text, as `go test -bench` prints it, also inside the events of `-json`."""

import re
from collections import Counter
from functools import lru_cache
from pathlib import PurePath
from urllib.parse import unquote

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format, any_of
from benchproof.importers.quantities import Quantity, quantity
from benchproof.importers.quantities import number as as_number
from benchproof.model.metric import METRICS, Metric

ESCAPED = "benchproof-names"
"""A configuration key of our exports: `Benchmark/NAME` stands for NAME, percent-encoded."""
COARSE = "benchproof-least-threshold"
"""A configuration key of `runtimes/go/binary.py`: the `least_percent` of the results below it."""
QUALIFIED = re.compile(r"(?=\S*\Z)(?:(\S+?)\.)?(Benchmark(?![a-z])\S*)")

_VALUE = r"(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|NaN|[-+]?Inf)"
_NAME = re.compile(r"\s*(Benchmark(?![a-z])\S*)(.*)")
_NUMBERS = re.compile(rf"\s*\d+((?:\s+{_VALUE}\s+\S+)+)\s*")
_WHOLE = re.compile(r"(Benchmark(?![a-z])\S*)\s+\d+((?:\s+[\d.]+ \S+)+)")  # nearly every line
# A unit is taken whole, or there would be exponentially many ways to part it from the next value.
_LAST_NUMBERS = re.compile(rf"\s\d+\t((?:\s*{_VALUE} \S++)+)\s*$")
_SOME_RESULT = re.compile(
    r"^[ \t]*(?:--- FAIL: )?Benchmark(?![a-z])\S*(?:[ \t]+\d+[ \t]|[ ]*\t)|^goos: ", re.M
)
_SETTING = re.compile(r"([a-z][^\s:]*):\s*(.*)")
_OUTCOME = re.compile(r"\s*--- (FAIL|SKIP): (Benchmark\S*)")
_STANDARD = ("ns/op", "B/op", "allocs/op")
_LONGEST_SETTING = 4096  # the package is copied into every name
_HOST = {"goos": "os", "goarch": "arch", "cpu": "cpu_model"}
_CUT_UNIT = re.compile(r"(?:n|ns|M|MB|B|a|al|all|allo|alloc|allocs)(?:/o?)?")


def _text(document: Document) -> str:
    events = document.objects("Action") if '"Action"' in document.text else []
    if not events:
        return document.text
    document.check_json()
    packages: dict[str, list[str]] = {}
    for event in events:
        packages.setdefault(str(event.get("Package")), []).append(str(event.get("Output", "")))
    # Before Go 1.24, a package that does not build is told in plain text among the events.
    unbuilt = re.findall(r"(?m)^FAIL\t.*\n?", document.text)
    return "".join(part for parts in (*packages.values(), unbuilt) for part in parts)


def _read(document: Document, out: Collector) -> None:
    settings: dict[str, str] = {}
    declared: dict[str, Quantity] = {}
    waiting: tuple[str, int] | None = None
    lines = _text(document).split("\n")

    def full(name: str) -> str:
        if ESCAPED in settings and name.startswith("Benchmark/"):
            return unquote(name.removeprefix("Benchmark/"))
        return f"{settings['pkg']}.{name}" if settings.get("pkg") else name

    def lost() -> None:
        if waiting:
            out.fail(waiting[0], f"its name is on line {waiting[1]}, but its numbers never came")

    def add(name: str, figures: str) -> None:
        words = figures.split()
        for at, (unit, what) in enumerate(_quantities(tuple(words[1::2]))):
            what = declared.get(unit, what)
            if least := settings.get(COARSE) and max(as_number(settings[COARSE]) or 0, 0):
                what = what._replace(traits=what.traits._replace(least_percent=least))
            out.add(name, what, words[2 * at])

    for number, line in enumerate(lines, 1):
        if not waiting and number < len(lines) and (whole := _WHOLE.fullmatch(line)):
            add(full(whole[1]), whole[2])
            continue
        if named := _NAME.match(line):
            lost()
            # With -v, a name alone announces a benchmark, or a group of them.
            name, line = full(named[1]), named[2]
            waiting = (name, number) if "\t" in line or line.strip()[:1].isdigit() else None
        if "---" in line and (outcome := _OUTCOME.match(line)):
            name, waiting = waiting[0] if waiting else full(outcome[2]), None
            if outcome[1] == "FAIL":
                why = _reason(lines, number - 1)
                out.fail(name, f"it failed (line {number}){': ' * bool(why)}{why.strip()[:200]}")
            else:
                out.skip(name)
        elif waiting and (
            numbers := _NUMBERS.fullmatch(line) or _LAST_NUMBERS.search(line[-2000:])
        ):
            if number == len(lines) and _CUT_UNIT.fullmatch(numbers[1].split()[-1]):
                break
            add(waiting[0], numbers[1])
            waiting = None
        elif named:
            continue
        elif line.startswith("Unit "):
            declared |= _declared(line.split())
        elif line.startswith(("panic: ", "FAIL\t")):
            lost()
            waiting = None
            # A package that does not build has no `pkg:` line of its own.
            package = line.split()[1:2] if line.startswith("FAIL") else ()
            out.fail(
                next(iter(package), settings.get("pkg", "go test")),
                f"line {number}: {line.expandtabs(1)[:200]}",
            )
        elif (setting := _SETTING.match(line)) and not waiting:
            settings[setting[1]] = setting[2].strip()[:_LONGEST_SETTING]
    if waiting and not any(line.startswith(("PASS", "ok")) for line in lines[waiting[1] :]):
        raise document.error(f"it is cut short in {waiting[0]}", waiting[1])
    lost()
    out.describe(**{fact: settings.get(key) for key, fact in _HOST.items()})


def _reason(lines: list[str], at: int) -> str:
    """What a benchmark has logged stands below its failure or, with -v, above it."""
    near = (*lines[at + 1 : at + 2], *lines[max(at - 1, 0) : at])
    return next((one for one in near if one[:1].isspace() and not _OUTCOME.match(one)), "")


@lru_cache(maxsize=1024)
def _quantities(units: tuple[str, ...]) -> list[tuple[str, Quantity]]:
    """Beside ns/op, a rate says the same again, and another time or rate needs its own name."""
    found = []
    timed = any(quantity(unit).metric == "time" for unit in units)
    usual, metrics = "ns/op" in units, Counter(quantity(unit).metric for unit in set(units))
    for unit in units:
        what = quantity(unit)
        if what.metric == "throughput":
            what = what.named("throughput" if unit in ("MB/s", "ops/s") else unit, gates=not timed)
        elif what.metric == "time" and unit != "ns/op" and usual:
            what = what.named(unit)
        elif what.metric == "memory" or what.metric not in METRICS:
            what = what.named(unit, gates=not timed)
        elif unit not in _STANDARD and metrics[what.metric] > 1:
            what = what.named(unit)
        found.append((unit, what))
    return found


def _declared(words: list[str]) -> dict[str, Quantity]:
    """Parse a line like `Unit hits/op better=higher`. Our exports add the metric and its unit."""
    facts = {key: unquote(value) for key, _, value in (word.partition("=") for word in words[2:])}
    if facts.get("better") not in ("higher", "lower"):
        return {}
    higher, unit = facts["better"] == "higher", words[1]
    if "metric" in facts:
        floor = METRICS[facts["metric"]].floor if facts["metric"] in METRICS else 0
        traits = Metric(facts.get("unit", ""), facts.get("gates") != "false", floor, higher)
        return {unit: Quantity(facts["metric"], traits)}
    return {unit: _quantities((unit,))[0][1].pointing(higher)}


def _pattern(names: list[str]) -> str:
    """Go matches each part between slashes on its own, and without the -GOMAXPROCS suffix."""
    paths = []
    for name in names:
        *groups, last = (found[2] if (found := QUALIFIED.fullmatch(name)) else name).split("/")
        parts = [*([group] for group in groups), [last, re.sub(r"-\d+$", "", last)]]
        paths.append("/".join(map(any_of, parts)))
    return "|".join(dict.fromkeys(paths))


def _takes_flags(words: tuple[str, ...]) -> bool:
    go_test = PurePath(words[0]).name == "go" and words[1:2] == ("test",) and "-args" not in words
    binary = all(word.startswith("-") for word in words[1:]) and "-test.bench" in " ".join(words)
    return go_test or binary


def _narrowed(words: tuple[str, ...], wanted: list[str], _dropped: list[str]) -> tuple[str, ...]:
    return (*words, f"-test.bench={_pattern(wanted)}") if _takes_flags(words) else words


def _short(words: tuple[str, ...]) -> tuple[str, ...]:
    chosen = any(re.match(r"--?(test\.)?benchtime", word) for word in words)
    return ("-test.benchtime=20ms",) if _takes_flags(words) and not chosen else ()


FORMAT = Format(
    name="go",
    recognises=lambda doc: (
        ("Benchmark" in doc.text or "goos" in doc.text) and _SOME_RESULT.search(_text(doc))
    ),
    read=_read,
    repeat="use -count",
    # Or pinning a process to one CPU would change the suffix of every name.
    variables={"GOMAXPROCS": "{cpus}"},
    pattern=_pattern,
    narrowed=_narrowed,
    short_arguments=lambda words, _: _short(words),
)
