"""Deciding how a command line is run: directly where that means the same, else by a shell."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path

from benchproof.errors import UsageError

Command = tuple[str, ...] | str
"""Arguments to execute, or a script for the shell."""

OPERATOR = re.compile(r"\||\|\||&&|\d?>>?|<|\d>&\d")
# Plain words, and quotes with nothing to expand inside them.
_PLAIN = re.compile(r"""(?:[\w@%+=:,./ \t-]|'[^']*'|"[^"$`\\]*")*""")
# A shell would only split these: `$` ends a word, as in -run=^$.
_SIMPLE = re.compile(r"""(?:[\w@%+=:,./^ \t-]|\$(?= |\Z)|'[^']*'|"[^"$`\\]*")*""")
_SHELL_WORD = re.compile(
    r"\w+=.*|[.:]|alias|cd|command|eval|exec|exit|export|hash|read|set|source|trap|type|ulimit"
    r"|umask|unset|wait"
)


def from_text(text: str, shell: str | None = None, placeholders: Sequence[str] = ()) -> Command:
    """Parse a command. `shell` is a command line such as `bash --norc`, or `none` to split the
    words only. The `placeholders` are filled in later, and need no shell."""
    if not text.strip() or "\0" in text:
        raise UsageError(f"{text!r} is not a command")
    if shell == "none":
        return _split(text)
    if shell is not None:
        return (*_split(shell), "-c", text)
    bare = reduce(lambda rest, name: rest.replace(name, "x"), placeholders, text)
    if _PLAIN.fullmatch(bare) and not _SHELL_WORD.fullmatch((words := _split(text))[0]):
        return words
    return text


def from_arguments(command: str | Sequence[str]) -> Command:
    """A single argument is a whole command line; several are its words."""
    words = (command,) if isinstance(command, str) else tuple(command)
    if not words:
        raise UsageError("the command is empty")
    if len(words) == 1:
        return from_text(words[0])
    if any("\0" in word for word in words):
        raise UsageError(f"{words!r} is not a command")
    if operator := next(filter(OPERATOR.fullmatch, words), None):
        raise UsageError(
            f"{operator!r} would be passed to {words[0]} as an argument. To have a shell run it, "
            f"give the whole command as one string: {shlex.quote(' '.join(words))}"
        )
    if re.match(r"\w+=", words[0]):
        return ("env", *words)
    return shlex.join(words) if _SHELL_WORD.fullmatch(words[0]) else words


def plain_words(command: Command) -> tuple[dict[str, str], list[str]]:
    """Split a command into the variables that it sets and its words: none if it needs a shell."""
    if isinstance(command, str):
        command = tuple(shlex.split(command)) if _SIMPLE.fullmatch(command) else ()
    words, variables = list(command[command[:1] == ("env",) :]), {}
    while words and re.match(r"\w+=", words[0]):
        name, _, variables[name] = words.pop(0).partition("=")
    return variables, words


def with_variables(variables: Mapping[str, str], words: Sequence[str]) -> list[str]:
    given = [f"{name}={value}" for name, value in variables.items()]
    return [*(["env", *given] if given else []), *words]


def parts(command: Command | None) -> tuple[str, ...]:
    """Return the command's words, counting a script as one word."""
    return (command,) if isinstance(command, str) else command or ()


def rough_words(command: Command) -> list[str]:
    """Split a command roughly, enough to tell which programs and files a script may name."""
    return re.findall(r"""[^\s'"=<>|;&(),]+""", command) if isinstance(command, str) else [*command]


def ours(module: str) -> tuple[str, ...]:
    """Return a command that runs the module's `main` in a Python that ignores user variables."""
    path = [str(Path(entry).absolute()) for entry in sys.path if entry]
    boot = f"import sys; sys.path[:] = {path!a}; from {module} import main; main()"
    return (sys.executable, "-I", "-S", "-c", boot)


def display(command: Command) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def _split(text: str) -> tuple[str, ...]:
    try:
        words = tuple(shlex.split(text))
    except ValueError as error:
        raise UsageError(f"cannot split {text!r} into words: {error}") from None
    if not words:
        raise UsageError(f"{text!r} is not a command")
    return words
