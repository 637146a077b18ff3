"""What benchproof and its launcher say to each other."""

from typing import Literal

from msgspec import Struct

from benchproof.model.process import Usage

Output = Literal["null", "pipe", "inherit", "log"]
"""Where standard output goes. `pipe` is read and digested; `log` joins the error output."""


class Launch(Struct, frozen=True, kw_only=True):
    command: tuple[str, ...] | str
    """Arguments to execute, or a script for `/bin/sh`."""
    cwd: str
    env: dict[str, str]
    stdin: str | None = None
    output: Output = "null"


class Request(Struct, frozen=True, kw_only=True):
    """Start these together, in this order, and wait for them all."""

    launches: list[Launch]
    timeout: float | None
    cpu: int | None = None
    watch: bool = False
    keep_children: bool = False
    """Let what they leave running, such as a server started by `setup`, live until we end."""


class Outcome(Struct, frozen=True, kw_only=True):
    exit_code: int
    """Minus the signal's number if one ended it."""
    timed_out: bool
    usage: Usage
    error_tail: str
    output_digest: str
    resources: frozenset[str]
    """Files seen open for writing, and `NETWORK`. Empty unless watched while alone."""
    left_children: bool


NETWORK = "network"
