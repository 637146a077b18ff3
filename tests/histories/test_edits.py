"""Real reverts, in every order, under recorded noise."""

import csv
import math
import random
from itertools import permutations
from pathlib import Path

import pytest

from benchproof.analysis.overview import overview
from benchproof.analysis.timeline import Commands, Placed
from benchproof.histories.edits import Edits
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.line import first_parents
from benchproof.model.history import StoredFigure
from benchproof.stats.methods import CURRENT

TRACE = Path(__file__).parents[2] / "benchmarks/traces/python-lockstep-loaded.csv"
SLOWDOWNS = {"a": 1.3, "b": 1.3, "c": 1.33}


@pytest.mark.parametrize(
    "order", [*permutations(SLOWDOWNS, 1), *permutations(SLOWDOWNS, 2)], ids=str
)
def test_a_revert_clears_its_own_commit_among_steps_of_one_size(repo, order):
    repo.commit({"first": "text"})
    slow = {name: repo.commit({name: f"slow {name}\n"}) for name in SLOWDOWNS}
    for name in order:
        repo.git("revert", "--no-edit", slow[name])
    repository = Repository.around(repo.path)
    line, _ = first_parents(repository, "HEAD")
    with TRACE.open() as file:
        noise = [math.log(int(r["second_ns"]) / int(r["first_ns"])) for r in csv.DictReader(file)]
    coin, figures, placed = random.Random(str(order)), [], {}
    for at, times in enumerate([*SLOWDOWNS.values(), *(1 / SLOWDOWNS[n] for n in order)], 1):
        changes = [math.log(times) + one for one in coin.sample(noise, 12)]
        found = CURRENT.judge(changes, math.log(1.02), 0.009)
        ends = (100 * math.expm1(end) for end in found.interval)
        name = (str(at), "w", None, None, "time", "ns", False, 2)
        figures.append(StoredFigure(*name, math.exp(found.median), 1, *ends, found.verdict))
        placed[str(at)] = Placed(at - 1, at, "", "")
    undone = Edits(repository, line).undone
    [trend], _ = overview([], figures, placed, line, {}, Commands([], "."), undone)
    assert [one.commit for one in trend.worse_now] == [slow[n] for n in slow if n not in order]


@pytest.mark.parametrize(("then", "is_a_revert"), [("old\n", True), ("old\nless slow\n", False)])
def test_a_rewrite_is_no_revert(repo, then, is_a_revert):
    parent = repo.commit({"code": "old\n"})
    edits = [{"code": "old\nslow\n"}, {"other": "a\n"}, {"code": then}, {"other": "b\n"}]
    path, found = [*map(repo.commit, edits)], Edits(Repository.around(repo.path))
    assert found.reverting(parent, path) == (path[2] if is_a_revert else None)
    assert found.reverting(parent, path[:2]) is None
