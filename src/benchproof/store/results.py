"""The files that a run's processes wrote, checked, and grouped into receipts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import msgspec

from benchproof.errors import RunFolderError
from benchproof.model.journal import Import, Process, ResultKind, Round
from benchproof.model.lines import NOT_JSON, numbered
from benchproof.model.manifest import Manifest, Side
from benchproof.model.metric import Reading
from benchproof.model.results import Results as ToolResults
from benchproof.model.wire.receipt import MOST_PROCESSES, Digest
from benchproof.model.wire.structured import KINDS, check_wrappers, wrap
from benchproof.model.wire.suite import Row, parse_suite
from benchproof.model.wire.summaries import parse_summaries
from benchproof.store import layout
from benchproof.store.files import digest_of, write_whole
from benchproof.store.reduction.capture import (
    Evidence,
    Execution,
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


class Results:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._root = folder, manifest.root
        self._numbers = {entry.name: number for number, entry in enumerate(manifest.workloads, 1)}
        self._measured: dict[tuple[int, Side], dict[int, list[Execution]]] = {}
        self._evidence: dict[object, Evidence] = {}
        self._parsed: dict[Side, tuple[bytes, list[Row]]] = {}
        self.digests: dict[str, Digest] = {}
        """Of every file that was read, by its name in the folder."""

    def paths(self, workload: str, round: int, side: Side) -> dict[ResultKind, Path]:
        kinds: tuple[ResultKind, ...] = ("suite", "summary")
        number = self._numbers[workload]
        return {kind: self._folder / layout.raw_file(number, round, side, kind) for kind in kinds}

    def output(self, workload: str, round: int, side: Side) -> Path:
        """Where another tool's harness is to write."""
        name = layout.results_file(self._numbers[workload], round, side)
        return self._folder / layout.output_file(name)

    def written(self, round: Round) -> Iterator[Path]:
        """Every place where a round's processes may have written."""
        for process in round.processes:
            place = (round.workload, round.number, process.side)
            yield from self.paths(*place).values()
            yield from (output := self.output(*place), layout.printed_file(output))

    def counts(self, side: Side) -> Path:
        """Where valgrind writes, until its count has been read."""
        return self._folder / layout.RAW / f"valgrind-{side[0]}"

    def keep(self, workload: str, round: int, side: Side, results: ToolResults) -> None:
        name = layout.results_file(self._numbers[workload], round, side)
        write_whole(self._folder / name, msgspec.json.encode(results))

    def keep_import(self, event: Import, results: ToolResults) -> ToolResults:
        self.keep(event.workload, event.number, "candidate", results)
        return self.imported(event)

    def imported(self, event: Import) -> ToolResults:
        return self._tool_results(
            layout.results_file(self._numbers[event.workload], event.number, "candidate")
        )

    def _tool_results(self, name: str) -> ToolResults:
        path = self._folder / name
        content = read_raw(str(path))
        self.digests[name] = digest_of(path, content)
        try:
            return msgspec.json.decode(content, type=ToolResults)
        except NOT_JSON as error:
            raise RunFolderError(f"{path}: {error}") from None

    def wrap(self, round: Round, process: Process) -> None:
        """Check what a process has just written, and write its structured files."""
        for kind in process.wrote:
            path = str(self.paths(round.workload, round.number, process.side)[kind])
            raw = read_raw(path)
            if kind == "summary":
                parse_summaries(raw, path)
            else:
                refuse_failure(path, process.exit_code)
                rows = parse_suite(raw, path, *self._keeps(round, process))
                by_key(rows, path)
                self._parsed[process.side] = (raw, rows)
            Path(layout.structured_file(path)).write_bytes(wrap(raw, path, KINDS[kind]))

    def read(self, round: Round) -> dict[Side, list[Reading] | ToolResults]:
        """Check a round's files. Those of a discarded one may be broken, and are only digested."""
        return {process.side: self._read(round, process) for process in round.processes}

    def _read(self, round: Round, process: Process) -> list[Reading] | ToolResults:
        readings: list[Reading] = []
        workload = self._numbers[round.workload]
        if "results" in process.wrote:
            if round.purpose == "discarded":
                return readings
            name = layout.results_file(workload, round.number, process.side)
            output = layout.output_file(name)
            self.digests[output] = digest_of(self._folder / output)
            return self._tool_results(name)
        for kind in process.wrote:
            name = layout.raw_file(workload, round.number, process.side, kind)
            if round.purpose == "discarded":
                self.digests[name] = digest_of(self._folder / name)
            elif kind == "suite":
                readings += self._suite(name, workload, round, process)
            else:
                readings += self._summaries(name)
        return readings

    def evidence(self, execution: Execution) -> Evidence:
        """What `read` found, so that no file is read again for its receipt."""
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
        """Whether the samples are needed, as they are of a first process, and whether the turns."""
        earlier = self._measured.get((self._numbers[round.workload], process.side), {})
        return round.purpose == "measurement" and round.part not in earlier, process.took_turns

    def _spelled(self, path: Path) -> str:
        return str(self._root / path.relative_to(self._folder))

    def _suite(self, name: str, workload: int, round: Round, process: Process) -> list[Reading]:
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
            parts = self._measured.setdefault((workload, process.side), {})
            parts.setdefault(round.part, []).append(execution)
            rows = [row._replace(turns=()) if row.turns else row for row in evidence.rows]
            self._evidence[path] = replace(evidence, rows=rows)
        return [reading for row in evidence.rows for reading in row.readings()]

    def _summaries(self, name: str) -> list[Reading]:
        path, wrapped = self._folder / name, layout.structured_file(name)
        raw, content = read_raw(str(path)), read_raw(str(self._folder / wrapped))
        readings = parse_summaries(raw, str(path))
        lines = [number for number, _ in numbered(raw)]
        check_wrappers(
            content, str(self._folder / wrapped), raw, self._spelled(path), KINDS["summary"], lines
        )
        self.digests |= {
            name: digest_of(path, raw),
            wrapped: digest_of(self._folder / wrapped, content),
        }
        return readings
