"""What `check`, `bisect` and `history` share: comparing any two revisions in one way."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from msgspec.structs import replace

from benchproof.checking.pipeline import measure_in_rounds
from benchproof.checking.prepare.contents import Files
from benchproof.checking.prepare.sides import Measure, measure_in_checkouts
from benchproof.checking.prepare.workloads import Selection, choose
from benchproof.config.selection import as_list
from benchproof.config.settings import Settings
from benchproof.measure.checkout.git import Repository
from benchproof.model import tested
from benchproof.model.journal import Failure, Note
from benchproof.model.manifest import SIDES, Check, Side, Source
from benchproof.model.progress import Listener, Progress
from benchproof.runs.options import CheckOptions, asked_for, folder_of
from benchproof.runs.plan import Plan
from benchproof.runs.result import Result
from benchproof.runs.session import CannotRun, OtherFiles

_REPEATS = "some are repeated many times on each side"


@dataclass(frozen=True)
class Checker:
    repository: Repository
    asked: Check
    choice: Selection
    files: Files

    @classmethod
    def asking(
        cls,
        command: str | Sequence[str] | None,
        options: CheckOptions,
        *,
        rebuild: bool = False,
        files_from_working_tree: bool = False,
        variables: dict[Side, list[str]] | None = None,
    ) -> Self:
        repository = Repository.around(folder_of(options))
        asked = replace(
            asked_for(command, options, repository.root),
            candidate_files=as_list(options.get("candidate_files")),
            tests=options.get("tests"),
            sizes=as_list(options.get("sizes")),
            variables=variables or {},
            files_from_working_tree=files_from_working_tree,
        )
        return cls.of(repository, asked, options.get("settings"), rebuild)

    @classmethod
    def of(
        cls, repository: Repository, asked: Check, settings: Settings | None, rebuild: bool = False
    ) -> Self:
        here = (repository.root / asked.directory).resolve()
        choice = choose(here, asked, settings).in_parts(asked.machines)
        return cls(repository, asked, choice, Files.named(choice.project, here, asked, rebuild))

    def divided(self, machines: int) -> Self:
        asked, choice = replace(self.asked, machines=machines), self.choice.in_parts(machines)
        return dataclasses.replace(self, asked=asked, choice=choice)

    def plan(self, baseline: Source, candidate: Source) -> Plan:
        return Plan(
            kind="check",
            home=self.repository.root,
            settings=self.choice.settings,
            config=self.choice.project.config,
            sources={"baseline": baseline, "candidate": candidate},
            workloads=self.choice.entries(SIDES),
            invocation=self.asked,
        )

    def plan_of_commits(self, old: str, new: str) -> Plan:
        return self.plan(*(Source(label=commit[:12], commit=commit) for commit in (old, new)))

    def measure(
        self, plan: Plan, listener: Listener | None, measure: Measure = measure_in_rounds
    ) -> Result:
        """Measure the workloads that the plan holds."""
        workloads = self.choice.of(plan.workloads)
        asked = self.asked
        found = self.choice.project.file is None and not (
            asked.command or asked.serve or asked.sizes
        )
        for one in workloads:
            if listener and one.config.format == tested.FORMAT:
                listener(Progress(f"{'found ' * found}tests: {one.name}; {_REPEATS}"))
            elif listener and found:
                listener(Progress(f"found benchmarks: {one.name}"))
        unasked = [one.name for one in workloads if one.config.format != tested.FORMAT]
        may_spare = found and len(unasked) < len(workloads) and not plan.shard
        may_spare &= not (asked.selection or asked.files_from_working_tree)
        may_spare &= not (plan.settings.strict or plan.settings.metrics)
        plan = dataclasses.replace(plan, can_begin_again=True, unasked=(*unasked,) * may_spare)
        while True:
            try:
                return measure_in_checkouts(
                    self.repository,
                    plan,
                    self.choice.of(plan.workloads),
                    self.files,
                    measure,
                    listener,
                )
            except CannotRun as broken:
                plan = _without(plan, broken.failures)
            except OtherFiles as other:
                plan = dataclasses.replace(plan, suite_files=other.files)
                if listener and other.files:
                    whose = f"the {side}" if (side := other.files.taken_from) else "each side"
                    listener(Progress(f"beginning again, with {whose}'s {other.files.cause}"))


def _without(plan: Plan, failures: list[Failure]) -> Plan:
    names, remarks = {one.workload for one in failures}, list(plan.remarks)
    for one in failures:
        message = (
            f"the tests take the place of `{one.workload}`, which on both sides {one.problem}. "
            "To see its output, add --no-tests"
        )
        remarks.append(Note(workload=None, kind="benchmarks_do_not_run", message=message))
    return dataclasses.replace(
        plan,
        workloads=[entry for entry in plan.workloads if entry.name not in names],
        unasked=tuple(name for name in plan.unasked if name not in names),
        remarks=tuple(remarks),
        suite_files=None,
    )
