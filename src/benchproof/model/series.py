"""The one shape in which every measurement reaches a comparison."""

from collections.abc import Iterable, Sequence

from msgspec import Struct, field

from benchproof.model.journal import WHOLE
from benchproof.model.manifest import Rule, Side, name_matches
from benchproof.model.metric import CUSTOM, Metric, Reading
from benchproof.stats.methods import CURRENT


class Series(Struct, kw_only=True, gc=False):
    """One figure's values, one a process. In a paired run, a round's two values share an index."""

    workload: str
    benchmark: str | None
    key: str | None = None
    """Tells benchmarks apart even where their names read alike."""
    metric: str
    traits: Metric
    usual_percent: float = CURRENT.percent
    obeys: bool = False
    """Any threshold of the user's holds, however fine."""
    may_gate: bool = True
    """This is False if no rule can make the figure mean anything."""
    values: dict[Side, list[float]] = field(
        default_factory=lambda: {"baseline": [], "candidate": []}
    )
    latest: dict[Side, Reading] = {}
    looks: dict[Side, float] = {}
    """What each side's warm-up gave at best."""
    audit: dict[Side, float] = {}
    """What the harness itself gave, in the latest audit that ran it."""
    own_way: bool = False
    """Its values come from the harness's own loop."""
    as_built: list[float] = []
    """Each round's change before its code was given other addresses."""
    means: list[float] = []
    """Each round's change in the mean of a process's samples, where those are known."""
    percentiles: list[tuple[Sequence[float], Sequence[float]]] = []
    """A server's latency percentiles, for both sides in each round."""
    solo: list[tuple[float, float]] | None = None
    """In the mixed design, both sides' times in the rounds that had every CPU."""

    @property
    def unit(self) -> str:
        return self.traits.unit

    def forget(self) -> None:
        self.values, self.means = {"baseline": [], "candidate": []}, []

    def stop_gating(self) -> None:
        """From now on the series gates only if a rule asks for it."""
        self.traits = self.traits._replace(gates=False)

    @property
    def on_both_sides(self) -> bool:
        methods = [reading.method for reading in self.latest.values()]
        return self.key is None or (len(methods) == 2 and methods[0] == methods[1])

    @property
    def source(self) -> str | None:
        return next((reading.source for reading in self.latest.values()), None)

    @property
    def origin(self) -> str:
        """Return its source as the journal names it, which has a name for the whole process too."""
        return self.source or WHOLE

    @property
    def group(self) -> str | None:
        return self.latest["candidate"].group if "candidate" in self.latest else None

    def threshold(self, rules: list[Rule]) -> tuple[float, bool]:
        """Return the threshold in percent, and whether it gates."""
        percent, least, gates = self.asked(rules)
        return max(percent, least), gates

    def asked(self, rules: list[Rule]) -> tuple[float, float, bool]:
        """Return the user's threshold, the least one that noise allows, and whether it gates."""
        percent, gates = self.usual_percent, self.traits.gates
        least = self.traits.least_percent
        for rule in rules:
            if self.is_of(rule) and self.named(rule.benchmark):
                percent = percent if rule.percent is None else rule.percent
                least = 0 if (rule.benchmark or self.obeys) and rule.percent else least
                gates = gates if rule.gates is None else rule.gates
        return percent, least, gates and self.may_gate

    def floor(self, rules: list[Rule], usual: Iterable[tuple[str, float]]) -> float | None:
        """Return the floor of the last rule that has one for it, or else its unit's `usual` one."""
        for rule in reversed(rules):
            fits = self.is_of(rule) and rule.floor_unit in (None, self.unit)
            if rule.floor is not None and fits and self.named(rule.benchmark):
                return rule.floor
        return dict(usual).get(self.unit)

    def is_of(self, rule: Rule) -> bool:
        """Whether the rule covers its metric. Rules prefix other tools' metrics; series do not."""
        return rule.metric in (None, self.metric, CUSTOM + self.metric)

    def named(self, pattern: str | None) -> bool:
        return pattern is None or name_matches(self.benchmark, pattern)
