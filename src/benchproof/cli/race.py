"""`benchproof race`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Context, Option

from benchproof.cli import options as o
from benchproof.errors import UsageError

# Typer cannot declare a repeatable flag of several words, so `join_words` makes them one.
_SEVERAL_WORDS = {"-L": 2, "--parameter-list": 2, "-P": 3, "--parameter-scan": 3}
_JOIN = "\0"


class OutputFlag(StrEnum):
    null = "null"
    pipe = "pipe"
    inherit = "inherit"


def join_words(arguments: list[str]) -> list[str]:
    joined, rest = [], list(arguments)
    while rest:
        joined.append(word := rest.pop(0))
        if count := _SEVERAL_WORDS.get(word):
            joined.append(_JOIN.join(rest[:count]))
            del rest[:count]
    return joined


def race(
    context: Context,
    commands: Annotated[list[str] | None, Argument(help="Command lines, each in quotes.")] = None,
    names: Annotated[
        list[str] | None,
        o.flag(
            "NAME", "Name the commands, in order. Repeatable.", "--name", "--command-name", "-n"
        ),
    ] = None,
    lists: Annotated[
        list[str] | None,
        o.flag(
            "VAR A,B,...", "Put each value in place of {VAR}. Repeatable.", "--parameter-list", "-L"
        ),
    ] = None,
    scans: Annotated[
        list[str] | None,
        o.flag("VAR MIN MAX", "The same with a range of numbers.", "--parameter-scan", "-P"),
    ] = None,
    step: Annotated[
        str, o.flag("N", "The step of a scan. [default: 1]", "--parameter-step-size", "-D")
    ] = "1",
    setup: Annotated[
        list[str] | None,
        o.flag(
            "COMMAND",
            "Runs once, first. Give each step once, or once for each command.",
            "--setup",
            "-s",
        ),
    ] = None,
    prepare: Annotated[
        list[str] | None, o.flag("COMMAND", "Runs before every process.", "--prepare", "-p")
    ] = None,
    conclude: Annotated[
        list[str] | None, o.flag("COMMAND", "Runs after every process.", "--conclude", "-C")
    ] = None,
    cleanup: Annotated[
        list[str] | None, o.flag("COMMAND", "Runs once, last.", "--cleanup", "-c")
    ] = None,
    format: o.Format = None,
    input: o.Input = None,
    output: Annotated[
        OutputFlag, Option(help="Where the commands' output goes.")
    ] = OutputFlag.null,
    show_output: Annotated[
        bool, Option("--show-output", help="The same as --output inherit.")
    ] = False,
    shell: Annotated[
        str | None,
        o.flag(
            "SHELL", "Such as bash, or none. [default: sh, where one is needed]", "--shell", "-S"
        ),
    ] = None,
    no_shell: Annotated[bool, Option("-N", help="The same as --shell none.")] = False,
    ignore_failure: Annotated[
        bool, Option("--ignore-failure", "-i", help="Measure commands whatever their exit status.")
    ] = False,
    threshold: o.Threshold = None,
    confidence: o.Confidence = None,
    metrics: o.Metrics = None,
    floors: o.Floors = None,
    budget: o.Budget = None,
    rounds: o.Rounds = None,
    warmup: o.Warmup = None,
    design: o.Design = None,
    jobs: o.Jobs = None,
    seed: o.Seed = None,
    timeout: o.Timeout = None,
    strict: o.Strict = False,
    resume: o.Resume = False,
    out: o.Out = None,
    html: o.Html = None,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    json: o.Json = False,
    verbose: o.Verbose = False,
) -> int:
    """Compare commands, each with the first.

    \b
    benchproof race 'gzip -1' 'gzip -9' --input data.txt
    benchproof race -L n 1,2,4 'make -j{n}' --prepare 'make clean'
    """
    from benchproof.cli.invoke import measure, settings_from
    from benchproof.config.contenders import list_values, scan_values
    from benchproof.workflows.race import race

    parameters = [(name, list_values(text)) for name, text in _words(lists, "-L VAR A,B,...")]
    parameters += [
        (name, scan_values(low, high, step)) for name, low, high in _words(scans, "-P VAR MIN MAX")
    ]
    if len(dict(parameters)) < len(parameters):
        raise UsageError("a parameter is given twice")
    output = OutputFlag.inherit if show_output else output
    return measure(
        lambda listener: race(
            [*(commands or ()), *(context.obj or ())],
            names=names or (),
            parameters=dict(parameters),
            format=format,
            setup=setup,
            prepare=prepare,
            conclude=conclude,
            cleanup=cleanup,
            input=input,
            output=output.value,
            shell="none" if no_shell else shell,
            ignore_failure=ignore_failure,
            settings=settings_from(context.params),
            on_progress=listener,
        ),
        context.params,
        live=output != OutputFlag.inherit,
    )


def _words(values: list[str] | None, usage: str) -> list[list[str]]:
    split = [value.split(_JOIN) for value in values or ()]
    if any(len(words) != usage.count(" ") for words in split):
        raise UsageError(f"write it as {usage}")
    return split
