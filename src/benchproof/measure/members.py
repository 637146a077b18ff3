"""The benchmarks that a workload's processes have told the launcher of."""

from dataclasses import dataclass, field

from benchproof.agent.allocations import LONGEST_COUNTED_NS
from benchproof.measure.launcher.messages import Advice, Report
from benchproof.measure.launcher.talk import Begin
from benchproof.measure.runner import Played
from benchproof.model.manifest import Side


@dataclass
class Member:
    name: str
    advice: Advice = field(default_factory=Advice)
    sides: set[Side] = field(default_factory=set)
    worth_counting: dict[Side, bool] = field(default_factory=dict)
    """This is fixed at first sight, or a call near the limit would be counted only at times."""
    first_offers: dict[Side, Begin] = field(default_factory=dict)


class Members(dict[str, Member]):
    """The suite's benchmarks, by key."""

    def enrol(self, played: Played) -> None:
        reports = {side: outcome.report or Report() for side, outcome in played.outcomes.items()}
        for side, report in reports.items():
            for key, name in report.turned_away.items():
                self.setdefault(key, Member(name)).sides.add(side)
            for key, (name, offer, insists) in report.begun.items():
                member = self.setdefault(key, Member(name))
                if side not in member.worth_counting:
                    member.worth_counting[side] = insists or offer.call_ns <= LONGEST_COUNTED_NS
                    member.first_offers[side] = offer
                member.sides.add(side)
                advice = member.advice
                advice.call_ns = min(advice.call_ns or offer.call_ns, offer.call_ns)
                advice.parallel |= offer.parallel
                for fact, value in offer.facts.items():
                    advice.unlike |= {fact} if advice.facts.get(fact, value) != value else set()
                    advice.facts[fact] = max(advice.facts.get(fact, value), value)
        for key in set.intersection(*(report.steady for report in reports.values())) & self.keys():
            self[key].advice.steady = len(reports) > 1
