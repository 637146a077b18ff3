"""Progress on standard error: live in a terminal, and a few plain lines in a log."""

import math
import time
from typing import Self

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from benchproof.model.analysis import Comparison
from benchproof.model.progress import Progress
from benchproof.report.rows import worst_first
from benchproof.report.table import change_texts, comparison_table, metric_name, verdict_word
from benchproof.report.text import console, plain
from benchproof.units import format_seconds

_REDRAW_SECONDS, _BAR_WIDTH = 0.1, 40
_LOG_SECONDS, _LEAST_LOG_SECONDS = 30, 2.5
_MOST_NEWS, _MOST_FINDINGS = 10, 20


class ProgressDisplay:
    """It draws only when called: between rounds, and once a second during a long one."""

    def __init__(self, live: bool = True) -> None:
        self._console = console(stderr=True)
        self._live: Live | None = None
        if live and self._console.is_interactive:
            self._live = Live(
                console=self._console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
        self._rows: dict[str, list[Comparison]] = {}
        self._activity, self._lines, self._settled = "", 0, 0
        self._drawn = time.monotonic()
        self._proved: set[object] = set()

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def __call__(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.comparisons:
            self._rows[progress.comparisons[0].workload] = [
                r for r in progress.comparisons if r.gates
            ]
        if progress.activity != "measuring":
            self._rows.clear()
            self._proved.clear()
        self._tell_findings(progress)
        news, self._activity = progress.activity != self._activity, progress.activity
        # With many workloads, a line for each would bury the log.
        news &= not (self._activity.startswith("warming up") and self._lines >= _MOST_NEWS)
        self._lines += news
        rows = [row for rows in self._rows.values() for row in rows]
        settled = sum(row.verdict != "inconclusive" for row in rows)
        pause = _LOG_SECONDS if settled == self._settled else _LEAST_LOG_SECONDS
        if not news and now - self._drawn < (_REDRAW_SECONDS if self._live else pause):
            return
        self._drawn, self._settled = now, settled
        rows.sort(key=lambda row: row.verdict != "inconclusive" and len(rows) > 8)
        status = self._status(progress, rows)
        if self._live:
            visible = rows[: max(self._console.height // 2 - 2, 1)]
            table = comparison_table(visible, None, self._console.width) if visible else []
            is_long = not rows and progress.elapsed_seconds >= _LEAST_LOG_SECONDS
            total = None if progress.share_done is None else 1
            bar = [ProgressBar(total, progress.share_done or 0, _BAR_WIDTH)] * is_long
            self._live.update(Group(status, *table, *bar), refresh=True)
        else:
            self._console.print(status)

    def _tell_findings(self, progress: Progress) -> None:
        """Print findings as they are proved, since the rest of the run may take much longer."""
        moved = (
            r for r in progress.comparisons if r.gates and r.verdict in ("regressed", "improved")
        )
        for row in worst_first(r for r in moved if r.benchmark or len(self._rows) > 1):
            name = (row.workload, row.key, row.metric)
            if name not in self._proved and len(self._proved) < _MOST_FINDINGS:
                self._proved.add(name)
                change = " ".join(change_texts(row)).strip()
                told = f"{row.benchmark or row.workload}: {metric_name(row.metric)} {change}"
                self._console.print(plain(f"{verdict_word(row)}: {told}"))

    def _status(self, progress: Progress, rows: list[Comparison]) -> Text:
        parts = [progress.activity]
        if progress.share_done is not None:
            parts.append(f"{progress.share_done:.0%} done")
        if rows:
            rounds = max(row.rounds for row in rows)
            parts.append(f"round {rounds}, {self._settled} of {len(rows)} settled")
        so_far = f"{format_seconds(progress.elapsed_seconds)} so far"
        least, most = progress.expected_seconds or (0, math.inf)
        ahead = []
        if progress.elapsed_seconds < least < most:
            ahead.append(f"about {format_seconds(least)} if the answer is clear")
        if progress.elapsed_seconds <= most < math.inf:
            ahead.append(f"{'up to' if least < most else 'about'} {format_seconds(most)}")
        if ahead:
            expected = f"expect {', else '.join(ahead)}"
            parts.append(f"{so_far}, {expected}" if progress.elapsed_seconds else expected)
        elif progress.elapsed_seconds >= 1:
            parts.append(so_far)
        return plain("; ".join(parts), "dim")
