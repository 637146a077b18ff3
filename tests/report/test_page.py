import json
import re
from pathlib import Path

import pytest
from msgspec import convert
from playwright.sync_api import expect

from benchproof.formats import read_analysis
from benchproof.model.analysis import Analysis
from benchproof.model.details import Details
from benchproof.model.rows import all_rows
from benchproof.report.html.page import render_page
from benchproof.runs.details import details_of
from benchproof.runs.verification import open_run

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
    assert page.inner_text("h1") == "Regression: gamma, time +9.0% [+7.0, +11.0]"
    assert names(page) == ["gamma", "alpha", "beta"]
    band, bar = (page.locator(f"td.picture {s}").first.bounding_box() for s in ("rect", ".ends"))
    assert bar["x"] > band["x"] + band["width"]
    assert not page.is_visible("input")


def test_only_what_has_data_appears():
    html = render_page(three(), Details())
    assert sections(html) == ["answer", "comparisons"]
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
    assert page.locator("figure").count() == 0
    page.click(NAMES)
    plots = page.locator("figure")
    expect(plots).to_have_count(3)
    marks = plots.nth(1).locator(".candidate .marks").bounding_box()
    page.mouse.click(marks["x"] + marks["width"], marks["y"])
    expect(plots.nth(1).locator(".readout")).to_have_text("candidate, round 2: 4 ms")
    tick = plots.locator("text").first
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 26)")
    expect(tick).to_have_css("fill", "rgb(155, 165, 180)")
    page.click("#theme")
    expect(tick).to_have_css("fill", "rgb(91, 101, 115)")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


def test_the_filter_finds_what_the_page_shows_and_outlives_a_link(show):
    page = show(render_page(three(), Details()))
    page.fill("input", "regressed")
    assert not names(page)
    for words in ("+9.0%", "1.09 ms slower"):
        page.fill("input", words)
        assert names(page) == ["gamma"]
    page.evaluate("location.hash = document.querySelector('tbody[hidden]').id")
    expect(page.locator(NAMES)).to_have_count(3)
    page.go_back()
    expect(page.locator(NAMES)).to_have_count(1)
    page.reload()
    assert names(page) == ["gamma"]


def test_the_arrow_keys_keep_a_row_below_the_header(show):
    page = show(render_page(analysis(*(row(f"w{n}", 1) for n in range(60))), Details()))
    page.locator(NAMES).last.focus()
    for _ in range(25):
        page.keyboard.press("ArrowUp")
    header = page.locator("#comparisons thead").bounding_box()
    assert page.locator(":focus").bounding_box()["y"] >= header["y"] + header["height"]


def test_a_rise_from_zero_has_one_figure_and_does_not_lead(show):
    bytes_ = {"benchmark": "b", "key": "b", "metric": "allocated_bytes", "unit": "bytes"}
    item = {"workload": "w", "component": "w"}
    items = [
        item | {"key": "b|allocated_bytes", "label": "b", "percent_change": 19100},
        item | {"kind": "wall", "unit": "ns", "absolute_change": 9e4, "percent_change": 9},
    ]
    found = analysis(
        row("w", None, "regressed", baseline=0, candidate=192, **bytes_),
        row("w", 9, "regressed"),
        priority={"items": items, "components": [{"component": "w"}]},
    )
    page = show(render_page(found, Details()))
    assert page.inner_text("h1").endswith("time +9.0%")
    assert "Fix first: w is 90" in page.inner_text("#answer")
    assert all("0 to 192 B" in page.inner_text(f"#{one}") for one in ("comparisons", "ranking"))
    assert "19100" not in page.inner_text("main")


def ranked(*rows):
    items = [
        {"workload": one["workload"], "component": one["workload"], "unit": one["unit"]}
        | {"absolute_change": one["candidate"] - one["baseline"], "key": key}
        for key, one in rows
    ]
    components = [{"component": item["component"], "rank": at} for at, item in enumerate(items)]
    return analysis(*(one for _, one in rows), priority={"items": items, "components": components})


def test_a_headline_takes_its_name_and_its_figure_from_one_row(show):
    get = {"benchmark": "GET /", "key": "k"}
    found = ranked(
        ("k", row("shop", 231, "regressed", metric="cpu_time", **get)),
        ("k", row("shop", 242, "regressed", **get)),
    )
    assert "GET / is 2.42 ms slower" in show(render_page(found, Details())).inner_text("#answer")


def test_a_slowdown_is_fixed_before_a_few_allocations(show):
    few = {"benchmark": "a", "key": "a", "metric": "allocated_bytes", "unit": "bytes"}
    found = ranked(
        ("a|allocated_bytes", row("v", 300, "regressed", **few)),
        ("b", row("w", 18, "regressed", benchmark="b", key="b")),
    )
    assert "b is 180 us slower" in show(render_page(found, Details())).inner_text("#answer")


def test_the_worst_change_sorts_first_in_a_rate_as_in_a_time(show):
    rate = {"metric": "throughput", "unit": "ops/s", "higher_is_better": True}
    rows = row("slow", 9), row("quick", -9), row("fewer", -20, **rate), row("more", 20, **rate)
    page = show(render_page(analysis(*rows), Details()))
    page.click("thead .change button")
    assert names(page) == ["fewer", "slow", "quick", "more"]


@pytest.mark.parametrize("width", [1280, 360])
def test_a_long_name_leaves_the_headline_readable(show, overflow, width):
    name = "tests/benchmarks/test_execution_async.py::TestExecution::test_execute_basic[large]"
    own = {"benchmark": name, "key": "k", "low_percent": 7, "high_percent": 11}
    page = show(render_page(analysis(row("w", 9, "regressed", **own)), Details()), width=width)
    assert page.inner_text("h1").endswith("test_execute_basic[large], time +9.0% [+7.0, +11.0]")
    assert len(page.inner_text("h1")) < 90 and overflow(page) <= 0


def test_what_must_be_acted_on_is_at_the_top():
    faster = {"function": "f", "growth_ns": -9e6, "noise_ns": 1e5}
    found = analysis(
        row("open", 3, "inconclusive", rounds=5, more_rounds=7),
        failures=[{"workload": "bad", "problem": "broke", "step": "command"}],
        workloads=[{"workload": "bad", "design": "serial", "rounds": 2}],
        unmatched=[{"workload": "gone", "change": "removed"}],
        notes=[{"message": "the outputs differ"}],
        explanations=[{"workload": "open", "functions": [faster]}],
    )
    html = render_page(found, Details()).partition("<body>")[2]
    top = html.partition("<nav")[0]
    assert all(words in top for words in ("broke", "gone", "the outputs differ", "--rounds 12"))
    assert "serial" not in html and "looks faster, not proved" in html


def test_a_comparison_of_files_has_charts_whenever_it_is_drawn(cli):
    Path("old.txt").write_text("BenchmarkA 1 5 ns/op\n" * 4)
    Path("new.txt").write_text("BenchmarkA 1 9 ns/op\n" * 4)
    assert (
        "Wrote a.html"
        in cli("compare", "old.txt", "new.txt", "--out", "c", "--html", "a.html").stderr
    )
    assert "Wrote b.html" in cli("report", "c", "--html", "b.html").stderr
    for name in ("a.html", "b.html"):
        assert '"baseline":[5.0,5.0,5.0,5.0],"candidate":[9.0' in Path(name).read_text()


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
                "functions": [{"function": name, "blamed": True, "edited_lines": [name]}],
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
        "answer failures comparisons measurements bisection ranking profiles zones counters "
        "allocations coz unavailable order skips unmatched workloads hosts reproduce"
    )
    page = show(html, width=360)
    labels = draw_all(page)
    assert {hostile, f"{hostile}:0", "<b>%{x}</b> +4 ns"} <= set(labels)
    page.locator(".flame button").last.hover()
    expect(page.locator("#profiles .readout")).to_contain_text("<b>%{x}</b>: 5 ns → 9 ns")
    for section in sections(html):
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
    places = re.findall(r' (?:x|x1|x2|cx)="([^"]*)%"', html)
    assert places and all(0 <= float(place) <= 100 for place in places)
    page = show(html, width=360)
    page.click("thead .change button")
    assert names(page) == ["huge", "from", "to", "negative"]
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
    timed = [row for row in all_rows(found) if row.rounds and row.design != "counted"]
    assert html.count('data-kind="rounds"') == len(timed) + len(found.measurements)


def test_an_explained_run_draws_its_flame_graph(show, draw_all):
    page = show(render_page(*stored(FIXTURES / "v2/explained")))
    assert "work +62.9 ms" in draw_all(page)
    assert "blamed" in page.inner_text("#profiles table")


def test_the_cause_leads_to_its_frame_and_the_keyboard_through_the_graph(show):
    cause = {"function": "tiny", "file": "a.py", "blamed": True, "edited_lines": ["+3  x = 1"]}
    found = analysis(explanations=[{"workload": "w", "functions": [cause]}])
    stacks = (b"m;big 9000\nm;tiny (a.py) 1\n", b"m;big 9000\nm;tiny (a.py) 90\n")
    page = show(render_page(found, Details(stacks={0: stacks})), width=360)
    assert page.inner_text(".cause-of ins") == "+3  x = 1"
    page.click("#answer a")
    expect(page.locator(".cause-of ins")).to_be_in_viewport()
    page.click(".cause-of a")
    frame = page.locator(".flame :focus")
    expect(frame).to_have_text("tiny +89 ns")
    assert frame.evaluate("one => one.scrollWidth <= one.clientWidth")
    for key in ("Escape", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    expect(frame).to_contain_text("big")
    page.fill("figure input", "TIN")
    expect(page.locator(".flame .found")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(frame).to_contain_text("tiny")
