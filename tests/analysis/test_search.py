"""The search on exact levels. Commits are numbers, and a level is a change in percent."""

from itertools import accumulate

from hypothesis import given
from hypothesis import strategies as st

from benchproof.analysis.search import Search
from benchproof.model.bisection import Stretch


class Judge:
    threshold = 2

    def __init__(self, rises, mistakes=(), reverts=()):
        self.reverts = dict(reverts)
        self.levels, self.mistakes, self.asked = [0, *accumulate(rises)], mistakes, 0

    def verdict(self, good, bad):
        size = self.levels[bad] - self.levels[good]
        verdict = "regressed" if size >= self.threshold else "unchanged"
        verdict = "improved" if size <= -self.threshold else verdict
        return Stretch(good=good, bad=bad, commits=bad - good, verdict=verdict), size

    def side(self, good, commit, cut):
        self.asked += 1
        worse = self.levels[commit] - self.levels[good] > cut
        return "bad" if worse != (self.asked in self.mistakes) else "good"

    def path(self, good, bad):
        return list(range(good, bad + 1))

    def branch(self, merge, parent):
        return None

    def reverting(self, parent, path):
        return self.reverts.get(path[0])


def searched(rises, mistakes=(), reverts=()):
    search = Search(judge := Judge(rises, mistakes, reverts))
    search.between(0, len(rises))
    return [one.bad for one in search.culprits], search.ranges, judge.asked


@given(st.integers(1, 64))
def test_one_culprit_among_64_takes_six_steps(at):
    assert searched([5 * (n == at) for n in range(1, 65)]) == ([at], [], 6)


@given(st.integers(1, 64), st.sets(st.integers(1, 8), max_size=3))
def test_wrong_steps_cost_time_and_never_the_answer(at, mistakes):
    assert searched([5 * (n == at) for n in range(1, 65)], mistakes)[:2] == ([at], [])


@given(st.dictionaries(st.integers(1, 40), st.integers(3, 20), min_size=2, max_size=4))
def test_several_culprits_are_all_named_oldest_first(steps):
    assert searched([steps.get(n, 0) for n in range(1, 41)])[:2] == (sorted(steps), [])


@given(st.integers(3, 30))
def test_creep_blames_no_commit(count):
    culprits, ranges, _ = searched([0, 0, *[1] * count, 0])
    assert (culprits, bool(ranges)) == ([], True)


@given(st.permutations(range(1, 17)), st.integers(0, 3))
def test_a_reverted_commit_is_not_blamed_for_a_lasting_slowdown_of_its_size(places, count):
    lasting, reverts = places[0], dict(sorted(places[at : at + 2]) for at in (1, 3, 5)[:count])
    steps = {lasting: 10} | dict.fromkeys(reverts, 10) | dict.fromkeys(reverts.values(), -10)
    assert searched([steps.get(n, 0) for n in range(1, 17)], reverts=reverts)[:2] == ([lasting], [])


def test_a_revert_that_gains_nothing_clears_no_commit():
    assert searched([0, 10, 0, 0], reverts={2: 4})[:2] == ([2], [])
