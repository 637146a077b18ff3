"""Running the candidate under Coz. Left alone it rarely repeats an experiment, so we choose
them.
"""

import time
from pathlib import Path

from msgspec.structs import replace

from benchproof.instruments.coz_profile import busiest_lines, curves
from benchproof.instruments.rerun import Missing, Rerun, read_output, require
from benchproof.measure.dispatcher import Failed
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.runner import ALONE

_LINES = 2
_SPEEDUPS = (0, 50)
_FEWEST_RUNS = 3
_BUILD = "build with -g -gdwarf-4 -gno-variable-location-views"


def coz(rerun: Rerun) -> None:
    rerun.whole_process_only()
    require("coz", "sudo apt-get install coz-profiler")
    text = _run(rerun)
    lines = busiest_lines(text)[:_LINES]
    if not lines:
        raise Missing("Coz found no line of source", _BUILD)
    # A program without progress points, or too short for an experiment, is one experiment a run.
    whole = [] if "-point" in text else ["--end-to-end"]
    text, started, runs = "", time.monotonic(), 0
    while runs < _FEWEST_RUNS or time.monotonic() - started < rerun.seconds:
        for line in lines:
            for speedup in _SPEEDUPS[:: 1 if runs % 2 else -1]:
                text += _run(rerun, "--fixed-line", line, "--fixed-speedup", str(speedup), *whole)
        runs += 1
        if whole and "experiment" not in text:
            reason = "from 0.2.4 on, Coz drops the experiments of a program without progress points"
            raise Missing(reason, "put COZ_PROGRESS from <coz.h> in its main loop")
    add_profile(rerun, text, "profile.coz")


def add_profile(rerun: Rerun, text: str, name: str) -> None:
    found = curves(text, name, rerun.job.name)
    rerun.keep("coz", [("profile.coz", text.encode())], "causal")
    if not found:
        raise Missing("the profile holds no experiment that reached a progress point", _BUILD)
    root = f"{rerun.root('candidate')}/"
    rerun.evidence.coz_results += [
        replace(
            r, file=r.file.removeprefix(root), progress_point=r.progress_point.removeprefix(root)
        )
        for r in found
    ]


def _run(rerun: Rerun, *options: str) -> str:
    def wrap(launch: Launch, folder: Path) -> Launch:
        if isinstance(launch.command, str):
            raise Missing("Coz needs a plain command, not a shell's")
        return launch.under("coz", "run", "--output", folder / "profile", *options, "---")

    try:
        path = rerun.play(wrap, ALONE, only="candidate")["candidate"] / "profile"
    except Failed as failed:
        raise Missing(f"under Coz it {failed.failures[0].problem}", _BUILD) from None
    return read_output(path).decode(errors="replace")
