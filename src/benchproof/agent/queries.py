"""Counting the statements of one benchmark, request or test, call by call."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CALLS, _FEWEST_CALLS, _SECONDS = 7, 3, 0.5
_MOST_STATEMENTS = 200


def sent_so_far() -> int:
    """Return the number of statements in the call that is being counted."""
    return len(getattr(getattr(sys, "_benchproof_statements", None), "sent", None) or ())


class QueryCount:
    """It does nothing in a process that has no `statements.Listener`."""

    def __init__(self) -> None:
        self._listener = getattr(sys, "_benchproof_statements", None)
        self.samples: list[tuple[float, list[tuple[str, str]]]] = []
        """The calls of each, and the statements with their places."""

    @contextmanager
    def during(self, calls: int = 1) -> Iterator[None]:
        if self._listener is None or len(self.samples) >= _CALLS:
            yield
            return
        self._listener.sent = []
        self.samples.append((calls, self._listener.sent))
        try:
            yield
        finally:
            self._listener.sent = None

    def complete(self, call: Callable[[], object]) -> None:
        """Further calls, to see whether the count varies."""
        until = time.monotonic() + _SECONDS
        while self.told() and len(self.samples) < _CALLS:
            if len(self.samples) >= _FEWEST_CALLS and time.monotonic() > until:
                break
            call()

    def told(self) -> dict[str, object] | None:
        """As a `Queries`. The first call may connect, or fill a cache, and is left out."""
        samples = self.samples[1:] or self.samples
        if not any(sent for _, sent in samples):
            return None
        pairs = Counter(pair for _, sent in samples for pair in sent)
        texts = Counter(text for _, sent in samples for text, _ in sent)
        calls, most = sum(calls for calls, _ in samples), dict(texts.most_common(_MOST_STATEMENTS))
        return {
            "counts": [len(sent) / calls for calls, sent in samples],
            "statements": {text: count / calls for text, count in most.items()},
            "places": {text: at for (text, at), _ in reversed(pairs.most_common()) if text in most},
        }
