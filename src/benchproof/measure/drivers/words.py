"""Looking into a command line."""

import re
import shlex

from benchproof.measure.command import Command

# A shell would only split these: `$` ends a word, as in -run=^$.
_SIMPLE = re.compile(r"""(?:[\w@%+=:,./^ \t-]|\$(?= |\Z)|'[^']*'|"[^"$`\\]*")*""")


def plain_words(command: Command) -> tuple[dict[str, str], list[str]]:
    """The variables that it sets, and the rest. No words if it needs a shell."""
    if isinstance(command, str):
        command = tuple(shlex.split(command)) if _SIMPLE.fullmatch(command) else ()
    words, variables = list(command[command[:1] == ("env",) :]), {}
    while words and re.match(r"\w+=", words[0]):
        name, _, variables[name] = words.pop(0).partition("=")
    return variables, words
