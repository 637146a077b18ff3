"""The exit status, the headline, the Markdown and JUnit tell one story."""

from xml.etree import ElementTree

import pytest
from simulation import Cost, row, simulate

from benchproof.model.outcome import outcome_of
from benchproof.report import junit, markdown, terminal
from benchproof.report.answer import answer

SLOW = {"w": (Cost(cpu_ms=200), Cost(cpu_ms=1000))}
CASES = {
    "regressed": (SLOW, {}, 1, 1, "bad", "❌", "failure"),
    "passed": ({"w": (Cost(), Cost())}, {}, 0, 0, "good", "✅", "system-out"),
    "open": (SLOW, {"rounds": 3}, 0, 3, "open", "⚠️", "skipped"),
    "broken": (SLOW, {"budget": 6}, 3, 3, "open", "⚠️", "error"),
}


@pytest.mark.parametrize("state", CASES)
def test_every_report_is_drawn_from_the_outcome(clock, state):
    programs, settings, status, strict_status, tone, mark, tag = CASES[state]
    result, _ = simulate(programs, clock=clock, design="serial", **settings)
    outcome = outcome_of(result.analysis)
    assert (outcome.state, result.exit_status) == (state, status)
    assert outcome.exit_status(strict=True) == strict_status
    assert answer(result.analysis).tone == tone
    assert markdown.render(result.analysis, None).startswith(f"### {mark} ")
    tags = {
        case[0].tag
        for case in ElementTree.fromstring(junit.render(result.analysis, False)).iter("testcase")
    }
    assert min(tags, key=["failure", "error", "skipped", "system-out"].index) == tag


def test_a_budget_that_cannot_decide_is_told_after_warm_up_with_one_that_can(clock):
    told = []
    result, _ = simulate(
        SLOW, clock=clock, budget=6, listener=lambda p: told.append((clock.now, p.activity))
    )
    [(when, words)] = [one for one in told if "cannot decide" in one[1]]
    assert when == pytest.approx(2 * 1.2)
    screen = "\n".join(line.plain for line in terminal.render(result.analysis, None, False))
    assert "Nothing was compared" in screen and words[1:] in screen
    enough = float(words.rpartition("--budget ")[2])
    assert row(simulate(SLOW, clock=clock, budget=enough)[0]).verdict == "regressed"


def test_whoever_fixed_the_rounds_gets_an_open_run(clock):
    result, _ = simulate(SLOW, clock=clock, design="serial", budget=6, rounds=5)
    assert (result.analysis.stopped, result.exit_status) == ("budget", 0)
    assert answer(result.analysis).headline == "Inconclusive: 2 of 2 comparisons still open"
