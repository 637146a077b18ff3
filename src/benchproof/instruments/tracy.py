"""Zones from `tracy-csvexport`: its summary, or with `-u` one row for each time that a zone ran."""

import re
from pathlib import Path

from msgspec.structs import replace

from benchproof.errors import UnreadableResults
from benchproof.instruments.rerun import Missing, Rerun, read_output
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.runner import ALONE
from benchproof.model.evidence import Zone
from benchproof.model.manifest import SIDES, Side

# A separator that can be part of a number would give a row exponentially many readings.
_HEADER = re.compile(r'"?name"?([^-+\w.])"?src_file"?\1"?src_line"?\1', re.IGNORECASE)
_WHOLE = re.compile(r"\d{1,20}")
_MOST_COLUMNS = 100
_MOST_ZONES = 20

Zones = dict[str, tuple[float, int]]
"""The total nanoseconds and the count of each zone, by name and file."""


def parse_zones(text: str, name: str) -> Zones:
    lines = text.split("\n")
    start, header = next(
        ((at, h) for at, line in enumerate(lines, 1) if (h := _HEADER.match(line))), (0, None)
    )
    if header is None:
        raise UnreadableResults(f"{name}: no line names the columns of tracy-csvexport")
    mark = re.escape(header[1])
    titles = lines[start - 1].lower().replace('"', "").strip().split(header[1])[3:]
    if 3 + len(titles) > _MOST_COLUMNS:
        raise UnreadableResults(f"{name}:{start}: more than the limit of {_MOST_COLUMNS} columns")
    summary = "total_ns" in titles
    if not {"total_ns", "counts"} <= set(titles) and "exec_time_ns" not in titles:
        raise UnreadableResults(
            f"{name}:{start}: it has neither total_ns and counts nor exec_time_ns"
        )
    # Tracy quotes nothing, and a name may hold the separator; so the numbers mark the columns.
    numbers = len(titles) if summary else titles.index("exec_time_ns") + 1
    row = re.compile(
        rf"(.*?){mark}([^{mark}]*){mark}\d+((?:{mark}[-+\w.]+){{{numbers}}})(?:{mark}.*)?"
    )
    plot, in_text = re.compile(rf".*{mark}{{3}}\d+{mark}{{3}}[-+\w.]+"), False
    totals: Zones = {}
    for at, line in enumerate(lines[start:], start + 1):
        if header[1] not in line.strip(f"{header[1]} ") or plot.fullmatch(line.strip()):
            continue
        found = row.fullmatch(line.strip())
        if in_text and not found and at < len(lines):  # a zone's text may have several lines
            continue
        in_text = titles[-1] == "value" and not line.rstrip().endswith(header[1])
        cells = dict(zip(titles, found[3].split(header[1])[1:], strict=False)) if found else {}
        time = cells.get("total_ns" if summary else "exec_time_ns", "")
        count = cells.get("counts", "1")
        if not (found and _WHOLE.fullmatch(time) and _WHOLE.fullmatch(count)):
            raise UnreadableResults(f"{name}:{at}: this zone is cut short or garbled")
        # The file's folder and the line differ from one checkout to the next.
        file = re.split(r"[/\\]", found[2].strip('"'))[-1]
        zone = f"""{found[1].strip('"')} ({file})"""
        time_so_far, count_so_far = totals.get(zone, (0, 0))
        totals[zone] = time_so_far + int(time), count_so_far + int(count)
    if not totals:
        raise UnreadableResults(f"{name}: it holds no zone")
    return totals


def add_zones(rerun: Rerun, texts: list[tuple[str, str]]) -> None:
    """Add the zones of the baseline's and the candidate's export, each given with its name."""
    old, new = (parse_zones(*text) for text in texts)
    files = [(f"tracy.{s}.csv", t.encode()) for s, (t, _) in zip(SIDES, texts, strict=True)]
    rerun.keep("tracy", files, "tracy")
    zones = [
        Zone(
            zone=zone,
            baseline_ns=a[0],
            baseline_count=a[1],
            candidate_ns=b[0],
            candidate_count=b[1],
        )
        for zone in old | new
        for a, b in [(old.get(zone, (0, 0)), new.get(zone, (0, 0)))]
    ]
    zones.sort(key=lambda zone: zone.baseline_ns - zone.candidate_ns)
    rerun.found.zones = zones[:_MOST_ZONES]


def tracy(rerun: Rerun) -> None:
    """The workload's own step makes a trace and prints its export."""
    if not all(program.tracy for program in rerun.job.programs.values()):
        raise Missing("the workload has no `tracy` step" if rerun.asked else "")
    add_zones(rerun, [(_export(rerun, side), f"the {side}'s export") for side in SIDES])


def _export(rerun: Rerun, side: Side) -> str:
    def wrap(launch: Launch, folder: Path) -> Launch:
        step = rerun.job.programs[side].tracy
        return replace(launch, command=step, output_file=str(folder / "zones"))

    path = rerun.play(wrap, ALONE, only=side)[side] / "zones"
    return read_output(path).decode("utf-8-sig", "replace")
