"""Gathering a file's figures, with the rules that hold for every format."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from benchproof.errors import UnreadableResults
from benchproof.importers.quantities import Quantity, number
from benchproof.model.results import NO_TIME, Figure, Results
from benchproof.model.wire.host import Host, spelled

MOST_FIGURES = 1_000_000
# A file can state a name once and have it repeated for every figure.
MOST_CHARACTERS = 256_000_000


class Collector:
    def __init__(self, source: object, ignores_statuses: bool = False) -> None:
        self.ignores_statuses = ignores_statuses
        self.results = Results(source=str(source))
        self._without_figure: dict[str, str] = {}
        self._undirected: dict[str, None] = {}
        self._names: Counter[str] = Counter()
        self._entries = self._characters = 0

    def distinct(self, name: str) -> str:
        """Number a name that a tool has given twice: the second is `name #2`."""
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name} #{self._names[name]}"

    def add(
        self,
        benchmark: str,
        what: Quantity,
        value: object,
        *,
        samples: Iterable[object] = (),
        span: tuple[object, object] | None = None,
        method: str = "",
        group: str | None = None,
    ) -> None:
        """A time or a rate of zero is how some tools write that there is none."""
        metric, traits, scale, directed = what
        self._count(len(benchmark) + len(metric) + len(traits.unit) + len(method))
        found = number(value)
        if found is None or found < 0 or (found == 0 and traits.is_speed):
            zero = found == 0 and metric == "time"
            self._without_figure.setdefault(
                benchmark, NO_TIME if zero else "it has no usable figure"
            )
            return
        if not directed:
            self._undirected[metric] = None
        usable = (n * scale for n in map(number, samples) if n and n > 0) if samples else ()
        inner, ends = tuple(sorted(usable)), _ends(span, scale) if span else None
        self.results.figures.append(
            Figure(benchmark, metric, traits, found * scale, inner, ends, method, None, group)
        )

    def fail(self, benchmark: str, problem: str) -> None:
        self._count(len(benchmark))
        self.results.failed.setdefault(benchmark, problem)

    def skip(self, benchmark: str) -> None:
        self._count(len(benchmark))
        self.results.skipped.append(benchmark)

    def describe(self, **facts: object) -> None:
        """Set the fields of the host record that the file has, spelled as we spell them."""
        known = {name: spelled(name, str(fact).strip()) for name, fact in facts.items() if fact}
        count = number(known.pop("cpu_count", None))
        host = Host(**known, cpu_count=int(count) if count else None)
        self.results.host = replace(
            self.results.host, **{name: getattr(host, name) for name in facts}
        )

    def finish(self) -> Results:
        results = self.results
        if self._without_figure:
            measured = {figure.benchmark for figure in results.figures if figure.traits.gates}
            measured |= {f.benchmark for f in results.figures if f.metric in self._undirected}
            for name, problem in self._without_figure.items():
                if name not in measured:
                    results.failed.setdefault(name, problem)
        if self._undirected:
            names = ", ".join(list(self._undirected)[:8])
            results.warnings.append(
                f"nothing says which way is better, so these do not gate: {names}"
            )
        return results

    def _count(self, characters: int) -> None:
        self._entries += 1
        self._characters += characters
        if self._entries > MOST_FIGURES or self._characters > MOST_CHARACTERS:
            raise UnreadableResults(
                f"{self.results.source}: more than the limit of {MOST_FIGURES:,} figures, "
                f"or of {MOST_CHARACTERS:,} characters in their names"
            )


def _ends(span: tuple[object, object], scale: float) -> tuple[float, float] | None:
    low, high = map(number, span)
    if low is None or high is None or max(low, 0) > high:
        return None
    return max(low, 0) * scale, high * scale
