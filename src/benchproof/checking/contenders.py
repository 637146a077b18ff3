"""Setting up the commands of a race, and measuring them where they are."""

import os
from pathlib import Path

from benchproof.checking.prepare.sides import Measure
from benchproof.checking.prepare.workloads import Chosen, kind_of
from benchproof.config.contenders import Contender
from benchproof.config.rules import threshold_rules
from benchproof.config.schema import Config, Workload
from benchproof.config.secrets import Secrets
from benchproof.config.settings import Settings
from benchproof.measure.command import OPERATOR, from_text
from benchproof.measure.dispatcher import Task
from benchproof.measure.program import Program, input_file
from benchproof.model.journal import Note
from benchproof.model.manifest import Race, Side, Source, WorkloadEntry
from benchproof.model.progress import Listener
from benchproof.model.wire.receipt import DIRECT
from benchproof.runs import instructions
from benchproof.runs.invocation import run_session
from benchproof.runs.plan import Plan
from benchproof.runs.queueing import our_turn
from benchproof.runs.result import Result
from benchproof.runs.session import Session
from benchproof.runtimes.table import format_of
from benchproof.store.layout import store_home


def run_race(
    asked: Race, settings: Settings, measure: Measure, listener: Listener | None
) -> Result:
    cwd, env, shell = Path(asked.directory), dict(os.environ), asked.shell
    hidden = Secrets.of(asked)
    contenders = [Contender(hidden.text(name), line, own) for name, line, own in asked.contenders]
    first, *others = contenders
    format = asked.format or format_of(from_text(one.command, shell) for one in contenders)
    kind, rules = kind_of(format), threshold_rules(Config(), None, settings)
    step_shell = None if shell == "none" else shell
    # A shell adds a little to a command, so either all of them have one or none does.
    scripts = any(isinstance(from_text(c.command, shell), str) for c in contenders)

    def program(contender: Contender) -> Program:
        own = {step: from_text(text, step_shell) for step, text in contender.steps.items()}
        return Program(
            command=contender.command if scripts else from_text(contender.command, shell),
            cwd=cwd,
            env=env,
            stdin=input_file(cwd, asked.input),
            prepare=own.get("prepare"),
            conclude=own.get("conclude"),
        )

    variants = instructions.variants(rules)
    pairs: dict[str, dict[Side, Contender]] = {
        other.name + suffix: {"baseline": first, "candidate": other}
        for other in others
        for suffix, _ in variants
    }
    counted = {other.name + suffix for other in others for suffix, counts in variants if counts}
    table = Workload(
        command=first.command,
        format=format,
        design=settings.design,
        timeout=settings.timeout,
        warmup=settings.warmup,
        jobs=settings.jobs,
    )
    jobs = [
        Chosen(name, table, pair["candidate"].command, cwd).job(
            {side: program(contender) for side, contender in pair.items()},
            output="drain" if asked.output == "pipe" else asked.output,
            ignore_failure=asked.ignore_failure,
            same_output_expected=False,
        )
        for name, pair in pairs.items()
    ]
    plan = Plan(
        kind="race",
        invocation=asked,
        home=store_home(cwd),
        settings=settings,
        config=Config(),
        sources={
            "baseline": Source(label=first.name),
            "candidate": Source(
                label=others[0].name if len(others) == 1 else f"{len(others)} others"
            ),
        },
        workloads=[
            WorkloadEntry(
                name=name,
                commands={side: contender.command for side, contender in pair.items()},
                rules=rules,
                domain=instructions.DOMAIN if name in counted else DIRECT,
                format=kind.format,
            )
            for name, pair in pairs.items()
        ],
    )
    setups = [
        Task(name, side, from_text(text, step_shell), cwd, env)
        for name, pair in pairs.items()
        for side, contender in pair.items()
        if (text := contender.steps.get("setup"))
    ]

    def work(session: Session) -> None:
        with session.keeping_results():
            if shell == "none" and (sign := _operator(contenders)):
                message = f"without a shell, {sign} is passed to the program as an argument"
                session.record(Note(workload=None, kind="no_shell", message=message))
            session.set_up(setups)
            measure(session, jobs)
        for text in dict.fromkeys(c.steps["cleanup"] for c in contenders if "cleanup" in c.steps):
            session.clean_up(from_text(text, step_shell), cwd, env)

    with our_turn(cwd, listener) as mark:
        env.update(mark)  # which every program and step shares
        return run_session(plan, work, listener)


def _operator(contenders: list[Contender]) -> str | None:
    words = (word for one in contenders for word in one.command.split())
    return next((found[0] for word in words if (found := OPERATOR.match(word))), None)
