import json
import re
from pathlib import Path

import pytest
from msgspec import convert
from playwright.sync_api import expect

from benchproof.engine.details import details_of
from benchproof.engine.verification import open_run
from benchproof.formats import read_analysis
from benchproof.model.analysis import Analysis
from benchproof.model.details import Details
from benchproof.report.html.page import render_page

FIXTURES = Path(__file__).parents[1] / "fixtures"
NAMES = "tbody .name button:visible"


def row(workload, change, verdict="unchanged", **more):
    figures = {"baseline": 1e6, "candidate": 1e6 + 1e4 * (change or 0), "percent_change": change}
    fixed = {"metric": "time", "unit": "ns", "threshold_percent": 2, "design": "lockstep"}
    return {"workload": workload, "verdict": verdict} | figures | fixed | more


def analysis(*rows, **more):
    sides = {"baseline": {"run_id": "old"}, "candidate": {"run_id": "new"}}
    return convert({"kind": "check", "comparisons": rows} | sides | more, Analysis)


def three():
    return analysis(
        row("beta", 0.5),
        row("gamma", 9, "regressed", low_percent=7, high_percent=11),
        row("alpha", -30, "improved"),
    )


def names(page):
    return [text.split()[0] for text in page.locator(NAMES).all_inner_texts()]


def sections(html):
    return re.findall(r'<section id="(\w+)"', html)


def stored(folder):
    found = read_analysis(folder)
    return found, details_of(open_run(folder, Path.cwd())[0].run_state, folder, found)


def test_the_answer_and_the_table_need_no_script(show):
    page = show(render_page(three(), Details()), java_script_enabled=False)
    assert page.inner_text("h1") == "Regression: gamma, time +9.0%"
    assert names(page) == ["gamma", "alpha", "beta"]
    band, bar = (page.locator(f"td.picture {s}").first.bounding_box() for s in ("rect", ".ends"))
    assert bar["x"] > band["x"] + band["width"]
    assert not page.is_visible("input")


def test_only_what_has_data_appears():
    html = render_page(three(), Details())
    assert sections(html) == ["answer", "comparisons"]
    assert len(html) < 100_000  # no chart, so no library
    assert "default-src 'none'" in html


def test_sorting_and_filtering(show):
    page = show(render_page(three(), Details()))
    page.click("thead .name button")
    assert names(page) == ["alpha", "beta", "gamma"]
    page.click("thead .change button")
    assert names(page) == ["gamma", "beta", "alpha"]
    page.click("thead .change button")
    assert names(page) == ["alpha", "beta", "gamma"]
    page.fill("input", "TIME bet")
    assert (names(page), page.inner_text("output")) == (["beta"], "1 of 3")
    page.fill("input", "")
    page.select_option("select", "improved")
    assert names(page) == ["alpha"]


def test_the_keyboard_reaches_a_row_and_its_link(show):
    page = show(render_page(three(), Details()))
    page.keyboard.press("/")
    expect(page.locator("input")).to_be_focused()
    for key in ["Tab"] * 7 + ["ArrowDown", "Enter", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("tbody:target .name")).to_contain_text("alpha")
    expect(page.locator("tbody:target .details")).to_be_visible()


def test_a_link_outlives_its_report_and_finds_a_row_far_down(show):
    last = row("last", 0)
    [anchor] = re.findall(r'<tbody id="([\w-]+)"', render_page(analysis(last), Details()))
    many = analysis(*(row(f"w{n}", 1) for n in range(210)), last)
    page = show(render_page(many, Details()), f"#{anchor}")
    expect(page.locator(f"#{anchor} .details")).to_be_in_viewport()
    assert page.locator(NAMES).count() == 201
    page.click(".rest")
    assert page.locator(NAMES).count() == 211


def test_charts_wait_for_their_row_and_follow_the_theme(show):
    values = {("gamma", None, "time"): ([1e6, 2e6], [3e6, 4e6])}
    page = show(render_page(three(), Details(values=values)), color_scheme="dark")
    assert page.evaluate("window.Plotly") is None
    page.click(NAMES)
    plots = page.locator(".js-plotly-plot")
    expect(plots).to_have_count(3)
    assert plots.nth(1).evaluate("plot => plot.data.map(one => one.y)") == [[1, 2], [3, 4]]
    expect(plots.nth(1)).to_contain_text("ms")
    tick = page.locator(".ytick text").first
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 26)")
    expect(tick).to_have_css("fill", "rgb(155, 165, 180)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
    expect(tick).to_have_css("fill", "rgb(91, 101, 115)")


def test_every_section_keeps_text_as_text_and_fits_a_phone(show, hostile, draw_all, overflow):
    name = hostile + "w" * 80
    its = {"workload": name}
    support = {"state": name, "supported": True}
    found = analysis(
        row(name, 9, "regressed", unit=hostile, accepted=True, group="\ud800\x00\x1b"),
        failures=[its | {"problem": name, "error_output": f"{name}\n\udc80"}],
        notes=[{"message": name}],
        unmatched=[its | {"change": "added"}],
        workloads=[its | {"host": {"hostname": name}}],
        measurements=[its | {"metric": name}],
        explanations=[
            its
            | {
                "functions": [{"function": name, "blamed": True}],
                "allocation_sites": [{"function": name}],
                "counters": [{"event": name}],
                "zones": [{"zone": name}],
                "unavailable": [{"instrument": name}],
            }
        ],
        coz_results=[its | {"file": hostile, "support": {"status": ""}, "curve": [[0, 0], [1]]}],
        workload_comparison_skips=[its | {"state": name, "reason": name}],
        priority={"items": [its | {"cause": name}], "components": [{"component": name}]},
        order_effects={"support": support, "fixed_run_id": "", "random_run_id": "", "rows": [its]},
        bisection={"outcome": "found", "steps": [{"good": "a", "bad": "b", "title": name}]},
    )
    details = Details(
        values={(name, None, "time"): ([1, 2], [3, 4])},
        samples={(name, None, name): [1, 2]},
        stacks={0: (b"<b>%{x}</b> 5\n", b"<b>%{x}</b> 9\n")},
        command=f"benchproof check -- {name}\n\tmore",
    )
    html = render_page(found, details)
    assert " ".join(sections(html)) == (
        "answer failures comparisons measurements notes bisection ranking profiles zones counters "
        "allocations coz unavailable order skips unmatched workloads hosts reproduce"
    )
    page = show(html, width=360)
    labels = draw_all(page)
    assert {hostile, f"{hostile}:0", "<b>%{x}</b> +4 ns"} <= set(labels)
    page.locator("#profiles .slice").last.hover(force=True)
    expect(page.locator("#profiles .hovertext")).to_contain_text("<b>%{x}</b>5 ns → 9 ns")
    for section in sections(html)[1:]:
        assert name in page.text_content(f"#{section}")
    assert page.locator("b:text-is('x'), a[href='#']").count() == 0
    assert "\\ud800\\x00\\x1b" in page.inner_text(".details")
    assert page.inner_text("td.verdict") == "larger, accepted"
    assert page.text_content("#reproduce code") == details.command
    assert overflow(page) <= 0


def test_odd_values_stay_on_the_axis(show, draw_all, overflow):
    rows = [
        row("from zero", None, "regressed", baseline=0, threshold_percent=0),
        row("to zero", -100, "regressed", higher_is_better=True, unit="ops/s"),
        row("huge", 1e300, "regressed", low_percent=-100, high_percent=1e308),
        row("negative", 0, baseline=-5, candidate=-5),
    ]
    sides = [([0, 0], [1, 2]), ([1], [0]), ([1, 2], [1e300, float("inf")]), ([-5], [])]
    values = {(r["workload"], None, "time"): s for r, s in zip(rows, sides, strict=True)}
    html = render_page(analysis(*rows), Details(values=values))
    places = re.findall(r' (?:x|x1|x2|cx)="([^"]*)%"', html.partition('id="library"')[0])
    assert places and all(0 <= float(place) <= 100 for place in places)
    page = show(html, width=360)
    page.click("thead .change button")
    assert names(page) == ["from", "huge", "negative", "to"]
    assert "candidate" in draw_all(page)
    assert overflow(page) <= 0


@pytest.mark.parametrize(
    ("file", "shown", "words"),
    [
        ("order-effects", "order", "depends on order"),
        ("regressions-three-findings", "comparisons ranking counters energy skips", "Fix first"),
    ],
)
def test_other_producers_files(show, shared, file, shown, words):
    html = render_page(read_analysis(shared / f"formats/examples/{file}.json"), Details())
    assert sections(html) == ["answer", *shown.split()]
    assert words in show(html).inner_text("main")


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("v*/*")), ids=lambda path: path.name)
def test_stored_runs_have_values_for_every_row(folder):
    found, details = stored(folder)
    html = render_page(found, details)
    title = html.partition("<h1>")[2].partition("</h1>")[0]
    rows = json.loads((folder / "analysis.json").read_text())["comparisons"]
    regressed = [
        r for r in rows if r["gates"] and r["verdict"] == "regressed" and not r.get("accepted")
    ]
    assert bool(re.match(r"Regression|\d+ regressions|Slower|Larger", title)) == bool(regressed)
    if any(r["gates"] and r["verdict"] == "inconclusive" for r in rows):
        assert 'id="answer" class="good"' not in html
    assert html.count('data-kind="rounds"') == len(found.comparisons) + len(found.measurements)


def test_an_explained_run_draws_its_flame_graph(show, draw_all):
    page = show(render_page(*stored(FIXTURES / "v2/explained")))
    assert "work +62.9 ms" in draw_all(page)
    assert "blamed" in page.inner_text("#profiles table")
