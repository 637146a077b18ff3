"""Larger inputs for tests that cannot fork. Once they have ended, their own process is confined.

It finds two named pipes in the folder that a variable names. Its first line says which calls it
has heard. It then answers as `agent/climbing.py` describes, and gets each value as JSON.
"""

import json
import os
import select
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from benchproof.agent import policy, records
from benchproof.agent.climbing import CannotReplay, Climber, Try
from benchproof.agent.copies import Copy
from benchproof.agent.scripts import ANSWER, Line, Script, may_hold_a_secret, new_name
from benchproof.runtimes.gate import Gate

_PIPES = "BENCHPROOF_REPLAY"
_TAKEN = ("n", "i", "t", "began", "all", "time", "strings", "strconv", "performance", ANSWER)
_LEAST_SHARE, _LOOK_SECONDS, _TEARDOWN_SECONDS = 0.5, 0.02, 20


class Start(NamedTuple):
    """How a process is started that runs some tests."""

    command: Sequence[str]
    cwd: str
    variables: dict[str, str]


def replay(orders: Any, place_of: Callable[[str], str], start: Callable[..., Start]) -> None:
    """The tests of one place share a process. The first place's start is part of the time."""
    places = {place: at for at, place in enumerate(dict.fromkeys(map(place_of, orders["tests"])))}
    ordered = sorted(orders["tests"], key=lambda test: places[place_of(test)])
    seconds, began = orders["larger"]["seconds"], monotonic()
    end, found = began + seconds, list[dict[str, Any]]()
    for place, tests in groupby(ordered, place_of):
        if seconds and monotonic() > end:
            break
        sitting = _Sitting(orders, partial(start, place, list(tests)))
        try:
            scripts = sitting.begin()
            if not found:
                end = max(end, monotonic() + seconds * _LEAST_SHARE)
            share = _LEAST_SHARE if places[place] + 1 < len(places) else 1
            found += sitting.observations(scripts, monotonic() + (end - monotonic()) * share)
            end += sitting.waited
        except CannotReplay as reason:
            found.append({"test": policy.NOT_REPLAYED, "error": str(reason)})
        finally:
            sitting.end()
    records.append(os.environ[policy.OBSERVATIONS], found)


class _Sitting(Climber):
    """A run that is stopped takes its process with it, and the tests then run again."""

    def __init__(self, orders: Any, start: Callable[[], Start]) -> None:
        super().__init__(orders)
        self._start, self._gate, self._copy = start, list[Gate](), list[Copy]()
        self._places: dict[str, tuple[int, list[int]]] = {}

    def begin(self) -> list[Script]:
        self.end()
        with tempfile.TemporaryDirectory() as folder:
            os.mkfifo(to_it := Path(folder, "requests"))
            os.mkfifo(from_it := Path(folder, "replies"))
            # Neither end of a pipe waits for the other while it is open both ways.
            with to_it.open("r+b", 0), from_it.open("r+b", 0) as pipe:
                command, cwd, variables = self._start()
                gate = Gate(command, cwd, {**os.environ, **variables, _PIPES: folder})
                self._gate.append(gate)
                while not select.select([pipe], [], [], _LOOK_SECONDS)[0]:
                    if gate.process.poll() is not None:
                        raise CannotReplay("their process has ended with the tests")
                requests, replies = os.open(to_it, os.O_WRONLY), os.open(from_it, os.O_RDONLY)
        with open(replies, "rb", closefd=False) as file:
            heard = json.loads(file.readline())
        self._copy.append(Copy(heard["pid"], requests, replies, is_a_child=False))
        gate.confine(heard["pid"], heard["channel"])
        scripts = [_script(call) for call in heard["calls"] or ()]
        self._places = {ascii(one): (at, given) for at, (one, given) in enumerate(scripts)}
        return [script for script, _ in scripts]

    def end(self) -> None:
        """What has started the process may still have to tidy up after the tests."""
        while self._copy:
            self._copy.pop().end()
        while self._gate:
            process = self._gate.pop().process
            with suppress(subprocess.TimeoutExpired):
                process.wait(_TEARDOWN_SECONDS)
            process.kill()

    def copy_for(self, script: Script) -> Copy:
        if not self._copy[0].is_alive:
            self.begin()
        return self._copy[0]

    def request(self, one: Try, n: int) -> dict[str, object]:
        """A test that draws its values anew may not have made the call again."""
        if not (place := self._places.get(ascii(one.script))):
            return {"call": -1}
        grown = {place[1][at]: eval(own.source, {"n": n}) for at, own in one.growths.items()}
        return {"call": place[0], "values": {at: json.dumps(own) for at, own in grown.items()}}


def _script(call: Any) -> tuple[Script, list[int]]:
    """Also return, for each line of a value, which argument that is."""
    taken, lines, words, places, given = set(_TAKEN), [], [], [], dict[str, object]()
    for at, one in enumerate(call["arguments"]):
        text, word = one.get("json") or "", one.get("source")
        if text[:1] in ('"', "[", "{") and not _has_a_secret(value := json.loads(text)):
            lines.append(
                Line(new_name(taken, one["name"]), ascii(value), True, one.get("type", ""))
            )
            word = one.get("around", "%s") % lines[-1].name
            places.append(at)
        elif text and text[0] not in '"[{':
            word = text
        elif not word:
            given[word := new_name(taken, one["name"])] = None
        words.append(word)
    given |= dict.fromkeys(filter(None, [call.get("receiver")]))
    lines.append(Line(ANSWER, f"{call['callee']}({', '.join(words)}){call.get('after', '')}"))
    is_inner = call.get("is_inner", False)
    return Script(call["test"], lines, [call["place"]], given, call["callee"], is_inner), places


def _has_a_secret(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_a_secret, [*value, *getattr(value, "values", tuple)()]))
    return isinstance(value, str) and may_hold_a_secret(value)
