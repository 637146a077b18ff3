"""A machine that starts no process: each command's cost is a function, so outcomes are exact."""

from dataclasses import dataclass, field
from pathlib import Path

from benchproof.checking.pipeline import measure_in_rounds
from benchproof.config.rules import flag_rules
from benchproof.config.schema import Config
from benchproof.config.settings import Settings
from benchproof.measure.job import Job
from benchproof.measure.kinds.command import PlainCommand
from benchproof.measure.launcher.messages import Ended
from benchproof.measure.program import Program
from benchproof.model.manifest import SIDES, Source, WorkloadEntry
from benchproof.runs.invocation import run_session
from benchproof.runs.plan import Plan
from benchproof.runtimes.table import CONVENTIONS
from benchproof.stats.clocks import Usage


@dataclass
class Cost:
    cpu_ms: float = 60
    sleep_ms: float = 0
    cpus: int = 1
    children: bool = False
    rss_mib: float = 10
    exit_code: int = 0
    resources: frozenset = field(default_factory=frozenset)


class Machine:
    def __init__(self, programs, clock=None):
        self.programs, self.requests, self.clock = programs, [], clock
        self.batches = []

    def run_all(self, requests, waiting):
        self.batches.append(requests)
        started = self.clock and self.clock.now
        answers = [self._run(request) for request in requests]
        if self.clock:
            self.clock.now = started + (self.clock.now - started) / len(requests)
        return answers

    def _run(self, request):
        self.requests.append(request)
        together = len(request.launches) > 1 and not request.staggered
        outcomes = [self._outcome(launch, request, together) for launch in request.launches]
        if self.clock:
            self.clock.now += sum(outcome.usage.own_time_ns for outcome in outcomes) / 1e9
        return outcomes

    def _outcome(self, launch, request, together):
        name, side = launch.command
        cost = self.programs[name][SIDES.index(side)]
        cost = cost(together) if callable(cost) else cost
        cpu, sleep = round(cost.cpu_ms * 1e6), round(cost.sleep_ms * 1e6)
        queue = cpu if together else 0
        single = cost.cpus == 1 and not cost.children
        usage = Usage(
            wall_ns=cpu // (cost.cpus if request.cpu is None else 1) + sleep + queue,
            user_ns=cpu,
            system_ns=0,
            max_rss_kib=round(cost.rss_mib * 1024),
            voluntary_switches=1 + bool(sleep),
            main_cpu_ns=cpu if single else 0,
            main_queue_ns=queue if single else 0,
            single_task=single,
            busy_ns=cpu // cost.cpus if request.watch and not single else None,
            idle_ns=sleep if request.watch else None,
        )
        return Ended(
            exit_code=cost.exit_code,
            timed_out=False,
            usage=usage,
            error_tail="",
            output_digest="",
            resources=cost.resources,
            left_children=False,
        )


def simulate(programs, ignore_failure=False, clock=None, listener=None, kind=None, **settings):
    """`programs` maps a workload to its two costs. Returns the result and the machine."""
    settings, machine = Settings(seed=1, **settings), Machine(programs, clock)
    plan = Plan(
        kind="check",
        home=Path.cwd(),
        settings=settings,
        config=Config(),
        sources={side: Source(label=side) for side in SIDES},
        workloads=[
            WorkloadEntry(
                name=name, commands=dict.fromkeys(SIDES, name), rules=flag_rules(settings)
            )
            for name in programs
        ],
    )
    jobs = [
        Job(
            name=name,
            programs={
                side: Program(command=(name, side), cwd=Path(side), env={}) for side in SIDES
            },
            timeout=600,
            conventions=CONVENTIONS,
            kind=kind or PlainCommand(),
            ignore_failure=ignore_failure,
            jobs=settings.jobs,
            design=settings.design or "auto",
        )
        for name in programs
    ]

    def work(session):
        session.dispatcher.cpus = session.dispatcher.cores = [0, 1]
        session.dispatcher.allowed_cpus = 2
        measure_in_rounds(session, jobs)

    return run_session(plan, work, listener, machine), machine


def row(result, metric="time", workload=None, benchmark=None):
    return next(
        r
        for r in result.analysis.comparisons
        if r.metric == metric and workload in (None, r.workload) and r.benchmark == benchmark
    )
