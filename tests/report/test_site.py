import re
from itertools import pairwise

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from benchproof.model.history import Change, Commit, History, Hole, Point, StoredRun, Trend
from benchproof.report import trends as in_the_terminal
from benchproof.report.html.site import render_site

HASHES = [letter * 40 for letter in "abcde"]


def trend(name, values, *changes, unit="ns"):
    pairs = zip(HASHES, values, strict=False)
    points = [Point(commit=c, value=value, gap=c == HASHES[3]) for c, value in pairs]
    return Trend(
        workload=name, metric="time", unit=unit, evidence="paired", points=points, changes=changes
    )


def change(kind, since, by):
    ends = {"since": HASHES[since], "commit": HASHES[by]}
    return Change(kind=kind, percent_change=10, worse=True, proved=True, **ends)


def index(*trends, title="a title", **more):
    commits = [Commit(commit=one, date="2026-01-02T03:04", title=title) for one in HASHES]
    return render_site(History(commits=commits, trends=list(trends), **more))


def test_a_linked_trend_marks_its_changes_and_leaves_gaps_open(show):
    moved = trend("parse", [10, 11, 11, 12, 13], change("step", 0, 1), change("creep", 3, 4))
    html = index(trend("load", [5] * 5), moved)
    anchor = re.search(r'<tbody id="([\w-]+)"', html)[1]
    page = show(html, f"#{anchor}")
    assert page.inner_text("h1") == "Worse now: 1 trend"
    row = page.locator(f"#{anchor}")
    expect(row.locator(".stretch.bad")).to_have_count(2)
    assert row.locator(".trace").get_attribute("d").count("M") == 2
    assert row.locator(".picture path").get_attribute("d").count("M") == 2
    assert 'at bbbbbbbbbb "a title", 2026-01-02' in page.inner_text("#answer")
    page.fill("input", "load")
    expect(page.locator("tbody .name:visible")).to_have_text(["load time, paired"])


def test_text_stays_text_and_odd_values_fit_a_phone(show, hostile, draw_all, overflow):
    run = StoredRun(run_id=hostile, folder="", kind="run", created="", label="\ud800")
    trends = [trend(hostile, [0, -1, 1e300], change("step", 0, 1), unit=hostile), trend("one", [0])]
    html = index(*trends, trend("empty", []), title=hostile, runs=[run], notes=[hostile])
    page = show(html, width=360, color_scheme="dark")
    assert hostile in draw_all(page)
    page.locator("figure svg").first.click()
    expect(page.locator(".readout").first).to_contain_text(hostile)
    assert all(hostile in page.text_content(f"#{one}") for one in ("trends", "notes", "runs"))
    assert page.locator("b:text-is('x'), a[href='#']").count() == 0
    assert overflow(page) <= 0


def test_the_terminal_lists_what_is_not_fixed_first():
    fixed = replace(change("step", 0, 1), fixed_by=HASHES[2])
    one = trend("w", [1, 2, 1, 1, 2], fixed, change("step", 3, 4))
    commits = [Commit(commit=commit, date="2026-01-02T03:04", title="t") for commit in HASHES]
    lines = in_the_terminal.render(History(commits=commits, trends=[one]), None, False, True)
    steps = [line.plain for line in lines if line.plain.startswith("w, time: ")]
    assert ["Fixed by" in step for step in steps] == [False, True]


def test_an_empty_history_says_so():
    html = index()
    assert re.findall(r'<section id="(\w+)"', html) == ["answer"]
    assert "No trends yet" in html


def test_a_hole_is_never_green(show, draw_all):
    hole = Hole(commit=HASHES[2], workload="load", kind="failed", detail="it broke")
    page = show(index(trend("load", [5] * 3), holes=[hole]), width=360)
    assert page.get_attribute("#answer", "class") == "open"
    assert page.inner_text("td.verdict") == "not fully judged"
    assert "failed: it broke" in page.inner_text("#holes")
    draw_all(page)
    boxes = [label.bounding_box() for label in page.locator("text:text('2026')").all()]
    assert boxes and all(a["x"] + a["width"] < b["x"] for a, b in pairwise(boxes))
    assert 'id="answer" class="open"' in index(trend("load", [5] * 3), newer_commits=1)


def worse(name, percent, **more):
    step = replace(change("step", 0, 1), percent_change=percent)
    return replace(trend(name, [100, 100 + percent], step), since_best_percent=percent, **more)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_first_screen_leads_with_the_worst_and_says_how_many_more(show, overflow, width):
    page = show(index(*(worse(f"w{n}", 10 + n) for n in range(11))), width=width)
    assert page.locator("#answer .conclusion").first.inner_text().startswith("w10, time")
    assert "+20.0% since its best level" in page.inner_text("#answer")
    page.get_by_text("And 3 more").press("Enter")
    expect(page.locator("tbody:target .name")).to_contain_text("w2")
    assert overflow(page) <= 0


def test_one_failed_benchmark_is_the_only_hole_and_shows_its_output(show, hostile):
    own = {"benchmarks": ("b",), "error_output": hostile}
    hole = Hole(commit=HASHES[1], workload="suite", kind="failed", detail="b: it broke", **own)
    trends = (replace(trend("suite", [5] * 3), benchmark=name) for name in "ab")
    page = show(index(*trends, holes=[hole]))
    assert page.locator("td.verdict").all_inner_texts() == ["not fully judged", "steady"]
    assert page.inner_text("#outputs pre") == hostile


def test_the_filter_sees_what_is_shown_and_outlives_a_link_with_the_order(show):
    faster = worse("rate", 30, higher_is_better=True, changes=[])
    page = show(index(worse("small", 5), faster, worse("large", 20)))
    names = page.locator("tbody .name:visible")
    page.fill("input", "chained")
    expect(names).to_have_count(0)
    page.fill("input", "worse")
    for _ in range(2):
        page.get_by_role("button", name="in all").press("Enter")
    page.locator("#answer a").first.press("Enter")
    for step in (page.reload, page.go_back, page.reload):
        step()
        expect(names).to_have_text(["small time, paired", "large time, paired"])
        expect(page.locator("input")).to_have_value("worse")
    page.fill("input", "")
    expect(names.first).to_contain_text("rate")
