"""The command line. Commands import their workflows when called, which keeps `--help` quick."""

import io
import os
import signal
import sys
import traceback
from importlib import import_module
from typing import Annotated, NoReturn

from typer import Exit, Option, Typer

from benchproof.cli.race import join_words
from benchproof.errors import BenchproofError, NoMatchingWorkload, UsageError
from benchproof.version import __version__

_BAD_INPUT, _NO_VERDICT, _INTERRUPTED = 2, 3, 130

_WITH_COMMAND = ("check", "race", "bisect", "history", "run", "init", "profile")


def _exit_with(status: int, **_: object) -> NoReturn:
    raise Exit(status)


_VERBS = [
    "check",
    "race",
    "explain",
    "profile",
    "bisect",
    "report",
    "history",
    "run",
    "compare",
    "import",
    "export",
    "merge",
    "verify",
    "order",
    "init",
    "doctor",
]
_MODULES = {"import": "files", "export": "files", "init": "check"}


def _app(verb: str | None) -> Typer:
    """With only the command that was named, since building each one's flags takes time."""
    app = Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        result_callback=_exit_with,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_top)
    for name in [verb] if verb in _VERBS else () if verb == "--version" else _VERBS:
        module = vars(import_module(f"benchproof.cli.{_MODULES.get(name, name)}"))
        app.command(name)(module.get(name) or module[f"{name}_"])
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"benchproof {__version__}")
        raise Exit


def _top(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Did my change make it slower or hungrier, how sure is that, and what do I fix first?

    Exit status: 0 no regression, 1 a regression, 2 bad input, 3 no full verdict, 130 interrupted.
    """


def main() -> None:
    if os.name != "posix":
        print("benchproof runs on Linux and macOS; on Windows, use WSL 2", file=sys.stderr)
        sys.exit(_BAD_INPUT)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    arguments, command = sys.argv[1:], None
    if "--" in arguments:
        at = arguments.index("--")
        arguments, command = arguments[:at], arguments[at + 1 :]
    try:
        verb = next(iter(arguments), None)
        if command and verb in _VERBS and verb not in _WITH_COMMAND:
            raise UsageError(f"`{verb}` takes no command after `--`")
        _app(verb)(join_words(arguments), prog_name="benchproof", obj=command)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except (BenchproofError, OSError, UnicodeEncodeError) as error:
        from benchproof.report.text import console, in_words, plain

        problem = "\n".join([in_words(error), *getattr(error, "__notes__", ())])
        if isinstance(error, UnicodeEncodeError):
            problem = f"{error.object!r} is not valid UTF-8"
        for line in f"benchproof: {problem}".split("\n"):
            console(stderr=True).print(plain(line))
        sys.exit(_NO_VERDICT if isinstance(error, NoMatchingWorkload) else _BAD_INPUT)
    except Exception:  # a bug of ours; Python's own status for it, 1, would read as a regression
        traceback.print_exc()
        sys.exit(_NO_VERDICT)
