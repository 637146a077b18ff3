"""Any command. It is timed whole, unless it turns out to report benchmarks in our protocol."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchproof.measure.kinds.kind import Kind, Subset
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.self_timed import harness_problem

_VARIABLES = {"suite": "BENCH_JSONL", "summary": "BENCH_SUMMARY_JSONL"}


@dataclass
class PlainCommand(Kind):
    whatever_it_prints: bool = False
    """It is to be timed even if it looks like a harness."""

    def __post_init__(self) -> None:
        self.may_run_for_a_set_time = self.whatever_it_prints

    def launch(self, launch: Launch, folder: Path, subset: Subset | None) -> Launch:
        outlets = {name: f"{folder}/{part}.jsonl" for part, name in _VARIABLES.items()}
        return replace(launch, env=launch.env | outlets)

    def raw_files(self, folder: Path) -> dict[str, Path]:
        files = {part: folder / f"{part}.jsonl" for part in _VARIABLES}
        return {part: file for part, file in files.items() if file.exists()}

    def refusal(self, output: str) -> str | None:
        return None if self.whatever_it_prints else harness_problem(output)

    def examined(self, launch: Launch, folder: Path, key: str | None) -> Launch:
        if key is None:
            return launch
        # A summary record's key starts with the name of its pipeline.
        selected = msgspec.json.decode(key)[0] if key.startswith("[") else key
        (path := folder.with_name("selection")).write_text(f"{selected}\n", "utf-8")
        return replace(launch, env=launch.env | {"BENCH_SELECT": str(path)})
