import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

# Only a failing test waits this long; a busy machine can take seconds to draw a chart.
expect.set_options(timeout=30_000)

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def launcher():
    """Starts the browser on first use, so that a test can be skipped before that."""
    with ExitStack() as stack:
        started = []

        def browser():
            if not started:
                chromium = stack.enter_context(sync_playwright()).chromium
                # Chromium keeps a socket in TMPDIR, and each test's own is too long a path for one.
                path = shutil.which("chromium")
                started.append(chromium.launch(executable_path=path, args=QUIET, env={}))
                stack.callback(started[0].close)
            return started[0]

        yield browser


@pytest.fixture
def show(needs, launcher, tmp_path):
    """Opens HTML from a file. The test fails on any request for more, and on any error."""
    needs("chromium")
    pages, trouble = [], []

    def open_page(html, anchor="", width=1280, **options):
        file = tmp_path / f"{len(pages)}.html"
        file.write_text(html, encoding="utf-8")
        size = {"width": width, "height": 900}
        page = launcher().new_page(viewport=size, offline=True, **options)
        pages.append(page)
        page.on("request", lambda r: r.url.startswith(file.as_uri()) or trouble.append(r.url))
        page.on("console", lambda said: said.type == "error" and trouble.append(said.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.goto(file.as_uri() + anchor)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not trouble


@pytest.fixture
def hostile():
    return "</script><!--<b>x</b><a href='#'>y</a>&amp;%{x}\"{{7*7}}"


@pytest.fixture
def draw_all():
    """Opens every row and draws every chart, and returns the charts' labels."""

    def draw(page):
        for button in page.locator("tbody .name button").all():
            button.click()
        for holder in page.locator(".charts").all():
            holder.scroll_into_view_if_needed()
            holder.locator("figure").first.wait_for()
        return page.locator(".charts :is(text, .legend span, .flame button)").all_text_contents()

    return draw


@pytest.fixture
def overflow():
    """How many pixels of the page, or of a table on it, are cut off at the side."""
    parts = "[document.documentElement, ...document.querySelectorAll('.sheet')]"
    return lambda page: page.evaluate(
        f"Math.max(...{parts}.map(one => one.scrollWidth - one.clientWidth))"
    )
