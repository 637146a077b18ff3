"""What an invocation sets out to measure."""

import dataclasses
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from random import SystemRandom

from msgspec.structs import replace

from benchproof import host
from benchproof.cluster.shards import plan_digest, share
from benchproof.config.schema import Config
from benchproof.config.secrets import Secrets
from benchproof.config.settings import DEFAULT_CONFIDENCE, Settings
from benchproof.model.journal import Note
from benchproof.model.manifest import (
    Check,
    Manifest,
    Race,
    Schedule,
    Shard,
    Side,
    Source,
    SuiteFiles,
    Verb,
    WorkloadEntry,
)
from benchproof.stats.methods import CURRENT
from benchproof.store.writer import new_id
from benchproof.version import __version__


@dataclass(frozen=True, kw_only=True)
class Plan:
    kind: Verb
    home: Path
    """The folder whose store takes the run, unless the settings name another place."""
    settings: Settings
    config: Config
    sources: dict[Side, Source]
    workloads: list[WorkloadEntry]
    schedule: Schedule | None = None
    label: str | None = None
    invocation: Check | Race | None = None
    shard: Shard | None = None
    suite_files: SuiteFiles | None = None
    can_begin_again: bool = False
    """Whether the run may start again with other `suite_files`."""
    unasked: tuple[str, ...] = ()
    """These benchmarks were only found. Where they do not run, the tests can take their place."""
    remarks: tuple[Note, ...] = ()

    def part(self, index: int, count: int) -> "Plan":
        shard = Shard(index=index, count=count, plan=self._digest)
        return dataclasses.replace(self, workloads=share(self.workloads, shard), shard=shard)

    @cached_property
    def _digest(self) -> str:
        return plan_digest(self.manifest())

    @cached_property
    def secrets(self) -> Secrets:
        tables = (self.config, *self.config.workloads.values())
        environments = ({k: str(v) for k, v in table.env.items()} for table in tables)
        commands = (self.invocation, self.schedule, self.workloads, self.config)
        return Secrets.of(commands, *environments)

    def manifest(self) -> Manifest:
        """Make the manifest of a new run, which has no folder yet."""
        settings, hidden = self.settings, self.secrets
        workloads = [replace(hidden.record(entry), name=entry.name) for entry in self.workloads]
        return Manifest(
            run_id=new_id(),
            label=self.label,
            root="",
            schedule=self.schedule and hidden.record(self.schedule),
            invocation=self.invocation and hidden.record(self.invocation),
            kind=self.kind,
            created="",
            version=__version__,
            host=host.describe(self.config.host),
            optimize=self.config.optimize,
            sources=self.sources,
            seed=SystemRandom().getrandbits(32) if settings.seed is None else settings.seed,
            confidence_percent=settings.confidence or DEFAULT_CONFIDENCE,
            method=CURRENT.name,
            design=settings.design or "auto",
            workloads=workloads,
            flags=settings.as_flags(),
            accepted=sorted(set(settings.accept or ())),
            fail_on_removed=bool(settings.fail_on_removed),
            suite_files=self.suite_files and hidden.record(self.suite_files),
            shard=self.shard,
        )


def placed(manifest: Manifest, folder: Path) -> Manifest:
    """Stamp the manifest with its folder and the time, just before it is written there."""
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    return replace(manifest, root=str(folder), created=now)
