"""`benchproof race`."""

from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

from benchproof.cli import options as o
from benchproof.errors import UsageError

# Typer cannot declare a repeatable flag of several words, so `join_words` makes them one.
_SEVERAL_WORDS = {"-L": 2, "--parameter-list": 2, "-P": 3, "--parameter-scan": 3}
_JOIN = "\0"


def join_words(arguments: list[str]) -> list[str]:
    joined, rest = [], list(arguments)
    while rest:
        joined.append(word := rest.pop(0))
        if count := _SEVERAL_WORDS.get(word):
            joined.append(_JOIN.join(rest[:count]))
            del rest[:count]
    return joined


@o.takes(
    f"format input {o.MEASURING} strict resume {o.OUTPUT}",
    names=o.texts("NAME", "Name the commands, in order.", "--name", "--command-name", "-n"),
    lists=o.texts("VAR A,B,...", "Put each value in place of {VAR}.", "--parameter-list", "-L"),
    scans=o.texts("VAR MIN MAX", "The same with a range of numbers.", "--parameter-scan", "-P"),
    step=o.text("N", "The step of a scan. [default: 1]", "--parameter-step-size", "-D"),
    setup=o.texts("COMMAND", "Runs first. Give a step once, or for each command.", "--setup", "-s"),
    prepare=o.texts("COMMAND", "Runs before every process.", "--prepare", "-p"),
    conclude=o.texts("COMMAND", "Runs after every process.", "--conclude", "-C"),
    cleanup=o.texts("COMMAND", "Runs once, last.", "--cleanup", "-c"),
    output=Annotated[
        Literal["null", "pipe", "inherit"] | None,
        Option(help="Where their output goes. [default: pipe]"),
    ],
    show_output=o.switch("The same as --output inherit.", "--show-output"),
    shell=o.text("SHELL", "Such as bash, or none. [default: sh, if needed]", "--shell", "-S"),
    no_shell=o.switch("The same as --shell none.", "-N"),
    ignore_failure=o.switch("Measure whatever the exit status.", "--ignore-failure", "-i"),
)
def race(
    context: Context,
    commands: Annotated[list[str] | None, Argument(help="Command lines, each in quotes.")] = None,
    **flags: Any,
) -> int:
    """Compare commands, each with the first.

    \b
    benchproof race 'gzip -1' 'gzip -9' --input data.txt
    benchproof race -L n 1,2,4 'make -j{n}' --prepare 'make clean'
    """
    from benchproof.cli.invoke import measure
    from benchproof.config.contenders import list_values, scan_values
    from benchproof.workflows.race import race

    lists, scans, step = flags["lists"], flags["scans"], flags["step"] or "1"
    parameters = [(name, list_values(text)) for name, text in _words(lists, "-L VAR A,B,...")]
    parameters += [
        (name, scan_values(low, high, step)) for name, low, high in _words(scans, "-P VAR MIN MAX")
    ]
    if len(dict(parameters)) < len(parameters):
        raise UsageError("a parameter is given twice")
    output = "inherit" if flags["show_output"] else flags["output"] or "pipe"
    shell = "none" if flags["no_shell"] else flags["shell"]
    lines = [*(commands or ()), *(context.obj or ())]
    return measure(race, flags, lines, parameters=dict(parameters), output=output, shell=shell)


def _words(values: list[str] | None, usage: str) -> list[list[str]]:
    split = [value.split(_JOIN) for value in values or ()]
    if any(len(words) != usage.count(" ") for words in split):
        raise UsageError(f"write it as {usage}")
    return split
