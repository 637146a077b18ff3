"""How soon a report of 2,000 comparisons is usable in Chromium, beside a plain table of its rows.

The seconds run from navigation until the filter has found the last row, and then until that row's
charts are drawn. Each try has a browser context of its own, so nothing is cached.
"""

import random
import shutil
import time
from statistics import median

from harness import line, scratch, table
from playwright.sync_api import sync_playwright

from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.details import Details
from benchproof.model.wire.findings import RunSummary
from benchproof.report.html.page import render_page
from benchproof.report.table import change_texts, subject, verdict_word
from benchproof.units import format_quantity

ROWS, ROUNDS, TRIES = 2000, 30, 5
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def made_up():
    chance, rows, values = random.Random(1), [], {}
    for number in range(ROWS):
        name, size = f"case_{number:04}", 10 ** chance.uniform(3, 8)
        change = 10 if number % 50 == 0 else 0
        means = size, size * (1 + change / 100)
        values["suite", name, "time"] = tuple(
            [mean * chance.gauss(1, 0.01) for _ in range(ROUNDS)] for mean in means
        )
        row = Comparison(
            workload="suite",
            benchmark=name,
            key=name,
            metric="time",
            unit="ns",
            baseline=means[0],
            candidate=means[1],
            percent_change=change,
            low_percent=change - 1,
            high_percent=change + 1,
            verdict="regressed" if change else "unchanged",
            rounds=ROUNDS,
            design="lockstep",
            threshold_percent=2,
        )
        rows.append(row)
    old, new = RunSummary(run_id="old"), RunSummary(run_id="new")
    analysis = Analysis(kind="check", baseline=old, candidate=new, comparisons=rows)
    return analysis, Details(values=values)


def plain_table(rows):
    def cells(row):
        sizes = (format_quantity(size, row.unit) for size in (row.baseline, row.candidate))
        return subject(row), row.metric, *sizes, *change_texts(row), verdict_word(row)

    body = "".join(f"<tr><td>{'<td>'.join(cells(row))}" for row in rows)
    return f"<!doctype html><table>{body}</table>"


def seconds(browser, file, *steps):
    """From navigation until the last step's result is on the screen."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        started = time.monotonic()
        page.goto(file.as_uri())
        for step in steps:
            step(page)
        page.evaluate(PAINTED)
        return time.monotonic() - started


def find(page):
    page.fill("input", f"case_{ROWS - 1}")
    page.wait_for_selector(f"output:text-is('1 of {ROWS}')")


def open_row(page):
    page.click("tbody:not([hidden]) .name button")
    page.wait_for_selector("figure:last-child .marks")


def main():
    analysis, details = made_up()
    with scratch() as work, sync_playwright() as playwright:
        report, plain = work / "report.html", work / "plain.html"
        report.write_text(render_page(analysis, details), encoding="utf-8")
        plain.write_text(plain_table(analysis.comparisons), encoding="utf-8")
        cases = {
            "a plain table, shown": (plain,),
            "the report, filtered": (report, find),
            "the report, filtered and a row's charts drawn": (report, find, open_row),
        }
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tries = [[seconds(browser, *case) for case in cases.values()] for _ in range(TRIES)]
        medians = [median(column) for column in zip(*tries, strict=True)]
        table("page", "size", f"seconds, median of {TRIES}", "ratio")
        for (name, (file, *_)), taken in zip(cases.items(), medians, strict=True):
            size = format_quantity(file.stat().st_size, "bytes")
            line(name, size, f"{taken:.2f}", f"{taken / medians[0]:.1f}")


if __name__ == "__main__":
    main()
