"""How each compiled harness is told to run a few benchmarks, and for how long."""

import html
import math
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from benchproof.importers.format import any_of, unless_given

Words = tuple[str, ...]

_CATCH_SAMPLE_NS, _MOST_CATCH_SAMPLES = 40e3, 5000
_CATCH_LEAST_NS = 300e6  # its start takes up to a second, and the sides must still meet


class Length(NamedTuple):
    ns: float
    call_ns: float
    """This is 0 while the time of a call is not known."""
    in_whole_seconds: bool = False
    """Old versions of criterion take no fractions."""


class Dialect(NamedTuple):
    format: str
    mark: bytes
    """What only a program of this harness contains."""
    valued: Collection[str]
    """The flags whose value may be the next word."""
    select: Callable[[Sequence[str]], Words]
    """This turns units, which are the least that the harness can run, into arguments."""
    length: Callable[[Words, Length], Words]
    """This gives arguments for what the typed ones leave open."""
    unit_of: Callable[[str, Path], str] = lambda name, _results: re.sub(r" #\d+$", "", name)

    def select_one(self, name: str) -> Words:
        """Without results at hand, a test case is known by the start of its benchmarks' names."""
        if self.select is _catch_spec:
            return (f"{_catch_spec([name.partition('/')[0]])[0]}*",)
        return self.select([self.unit_of(name, Path())])

    def flags(self, words: Words) -> Words:
        """Return the command's flags, without the user's own selection of benchmarks."""
        pairs = zip(("", *words), words, strict=False)
        own = (w for before, w in pairs if w.startswith("-") or before in self.valued)
        return tuple(word for word in own if word != "--exact")  # our selection is a pattern


def _google_length(words: Words, length: Length) -> Words:
    # Old versions refuse a unit here, and new ones only warn without one.
    return unless_given(words, {"--benchmark_min_time": f"{length.ns / 1e9:f}"})


def _criterion_length(words: Words, length: Length) -> Words:
    stages = ("--warm-up-time --quick", "--measurement-time --quick")
    seconds = "1" if length.in_whole_seconds else f"{length.ns / 1e9:f}"
    rest = {"--sample-size --quick": "10", "--nresamples": "1001", "--noplot -n": ""}
    return unless_given(words, dict.fromkeys(stages, seconds) | rest)


def _catch_length(words: Words, length: Length) -> Words:
    each = max(length.call_ns, _CATCH_SAMPLE_NS)
    count = math.ceil(max(length.ns, _CATCH_LEAST_NS) / each) if length.call_ns else 5
    flags = {
        "--benchmark-samples": str(min(max(count, 2), _MOST_CATCH_SAMPLES)),
        "--benchmark-warmup-time": "20",
        "--benchmark-no-analysis --benchmark-resamples": "",
    }
    return unless_given(words, flags)


def _catch_case(name: str, results: Path) -> str:
    cases = re.findall(r'<TestCase name="([^"]*)"', results.read_text(errors="replace"))
    return max((case for case in map(html.unescape, cases) if name.startswith(case)), key=len)


def _catch_spec(cases: Sequence[str]) -> Words:
    return (",".join(re.sub(r"""[\\,\[\]*~"]""", r"\\\g<0>", case) for case in cases),)


GOOGLE = Dialect(
    "google-benchmark",
    b"_ZN9benchmark5State16StartKeepRunning",
    (),
    lambda names: (f"--benchmark_filter={any_of(names)}",),
    _google_length,
)
CRITERION = Dialect(
    "criterion",
    b"CRITERION_HOME",
    "-c --color --colour -s --save-baseline -b --baseline --baseline-lenient --load-baseline "  # noqa: SIM905
    "--sample-size --warm-up-time --measurement-time --nresamples --noise-threshold "
    "--confidence-level --significance-level --plotting-backend --output-format --format".split(),
    lambda names: (any_of(names),),
    _criterion_length,
)
CATCH2 = Dialect(
    "catch2",
    b"BenchmarkFunction5model",
    "-x --abortx -w --warn -d --durations -D --min-duration -c --section -v --verbosity --order "  # noqa: SIM905
    "--rng-seed -n --name --use-colour --colour-mode --benchmark-samples --benchmark-resamples "
    "--benchmark-confidence-interval --benchmark-warmup-time".split(),
    _catch_spec,
    _catch_length,
    _catch_case,
)
DIALECTS = {one.format: one for one in (GOOGLE, CRITERION, CATCH2)}
