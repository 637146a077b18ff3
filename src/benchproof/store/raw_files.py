"""The files that a run's processes wrote, checked, and grouped into receipts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from benchproof.model.journal import Import, Process, Round
from benchproof.model.lines import numbered
from benchproof.model.manifest import Manifest, Side
from benchproof.model.metric import Reading
from benchproof.model.results import Reported, Results
from benchproof.model.wire.receipt import MOST_PROCESSES, Digest
from benchproof.model.wire.structured import KINDS, check_wrappers, wrap
from benchproof.model.wire.suite import Row, parse_suite
from benchproof.model.wire.summaries import parse_summaries
from benchproof.store import layout
from benchproof.store.files import decode, digest_of
from benchproof.store.reduction.capture import (
    Execution,
    ProcessFiles,
    by_key,
    read_evidence,
    read_raw,
    refuse_failure,
)


@dataclass(frozen=True)
class Batch:
    """The processes of one receipt."""

    file: str
    executions: list[Execution]


class RawFiles:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._root = folder, manifest.root
        self._numbers = {entry.name: number for number, entry in enumerate(manifest.workloads, 1)}
        self._measured: dict[tuple[int, Side], dict[int, list[Execution]]] = {}
        self._evidence: dict[object, ProcessFiles] = {}
        self._parsed: dict[Side, tuple[bytes, list[Row]]] = {}
        self.digests: dict[str, Digest] = {}
        """The digest of every file that was read, by its name in the folder."""

    def keep(self, round: Round | Import, side: Side, part: str, content: bytes) -> Path:
        (path := self._folder / self._name(round, side, part)).write_bytes(content)
        return path

    def _name(self, round: Round | Import, side: Side, part: str) -> str:
        return layout.raw_file(self._numbers[round.workload], round.number, side, part)

    def imported(self, event: Import) -> Results:
        return self._tool_results(self._name(event, "candidate", "results"))

    def _tool_results(self, name: str) -> Results:
        path = self._folder / name
        content = read_raw(str(path))
        self.digests[name] = digest_of(path, content)
        return decode(path, content, Results)

    def wrap(self, round: Round, process: Process) -> None:
        """Check what a process has just written, and write its structured files."""
        for kind in process.wrote:
            path = str(self._folder / self._name(round, process.side, kind))
            raw = read_raw(path)
            if kind == "summary":
                parse_summaries(raw, path)
            else:
                refuse_failure(path, process.exit_code)
                rows = parse_suite(raw, path, *self._keeps(round, process))
                by_key(rows, path)
                self._parsed[process.side] = (raw, rows)
            Path(layout.structured_file(path)).write_bytes(wrap(raw, path, KINDS[kind]))

    def read(self, round: Round) -> dict[Side, Reported]:
        """Check a round's files. Those of a discarded one may be broken, and are only digested."""
        return {process.side: self._read(round, process) for process in round.processes}

    def _read(self, round: Round, process: Process) -> Reported:
        found = Reported([], {}, [])
        for part in process.wrote:
            name = self._name(round, process.side, part)
            if round.purpose == "discarded":
                if part != "results":
                    self.digests[name] = digest_of(self._folder / name)
            elif part == "results":
                output = self._name(round, process.side, "output")
                self.digests[output] = digest_of(self._folder / output)
                found = self._tool_results(name).of_a_process(
                    round.own_clock and not process.took_turns
                )
            elif part == "suite":
                found.readings.extend(self._suite(name, round, process))
            else:
                found.readings.extend(self._summaries(name))
        return found

    def evidence(self, execution: Execution) -> ProcessFiles:
        """Return what `read` found, so that no file is read again for its receipt."""
        if execution.spelled != self._spelled(Path(execution.bench_jsonl)):
            return read_evidence(execution)
        return self._evidence[execution.bench_jsonl]

    def batches(self) -> Iterator[Batch]:
        """A new receipt starts after 100 processes, and when the set of benchmarks changes."""

        def shape(execution: Execution) -> set[tuple[str, str]]:
            return {(row.key, row.attribution) for row in self.evidence(execution).rows}

        for (workload, side), by_part in self._measured.items():
            alike = [list(g) for measured in by_part.values() for _, g in groupby(measured, shape)]
            parts = [
                group[start : start + MOST_PROCESSES]
                for group in alike
                for start in range(0, len(group), MOST_PROCESSES)
            ]
            for number, part in enumerate(parts, 1):
                executions = [replace(execution, index=i) for i, execution in enumerate(part, 1)]
                yield Batch(layout.receipt_file(workload, side, number), executions)

    def _keeps(self, round: Round, process: Process) -> tuple[bool, bool]:
        """Return whether to keep the samples, as for a first process, and whether the turns."""
        earlier = self._measured.get((self._numbers[round.workload], process.side), {})
        return round.purpose == "measurement" and _group(round) not in earlier, process.took_turns

    def _spelled(self, path: Path) -> str:
        return str(self._root / path.relative_to(self._folder))

    def _suite(self, name: str, round: Round, process: Process) -> list[Reading]:
        path, wrapped = self._folder / name, layout.structured_file(name)
        execution = Execution(
            index=0,
            bench_jsonl=path,
            structured=self._folder / wrapped,
            exit_code=process.exit_code,
            acquisition_position=round.position,
            structured_bench_path=self._spelled(path),
        )
        parsed = self._parsed.pop(process.side, None)
        evidence = read_evidence(execution, *self._keeps(round, process), parsed)
        self.digests |= {name: evidence.raw, wrapped: evidence.structured}
        if round.purpose == "measurement":
            parts = self._measured.setdefault((self._numbers[round.workload], process.side), {})
            parts.setdefault(_group(round), []).append(execution)
            rows = [row._replace(turns=()) if row.turns else row for row in evidence.rows]
            self._evidence[path] = replace(evidence, rows=rows)
        return [reading for row in evidence.rows for reading in row.readings()]

    def _summaries(self, name: str) -> list[Reading]:
        path, wrapped = self._folder / name, layout.structured_file(name)
        wrapped_path = self._folder / wrapped
        raw, content = read_raw(str(path)), read_raw(str(wrapped_path))
        readings = parse_summaries(raw, str(path))
        lines = [number for number, _ in numbered(raw)]
        spelled = self._spelled(path)
        check_wrappers(content, str(wrapped_path), raw, spelled, KINDS["summary"], lines)
        self.digests |= {name: digest_of(path, raw), wrapped: digest_of(wrapped_path, content)}
        return readings


def _group(round: Round) -> int:
    """Processes share a receipt only if they play the same part."""
    return 0 if round.own_way else round.part
