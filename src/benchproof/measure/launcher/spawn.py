"""Starting a process so that its figures are its own.

On Linux a child's peak memory starts at its parent's size, so a child of Python cannot be measured.
Instead a shell forks a subshell, which parks on a pipe. We end the shell, adopt the subshell as its
subreaper, and release it to execute the command. Forking and the shell's start-up stay outside the
clock. The subshell is a foreground one, because a background job would ignore SIGINT.
"""

import os
import re
import shlex
import signal
import time
from dataclasses import dataclass

from benchproof.agent.system import LINUX
from benchproof.measure.launcher import procfs
from benchproof.measure.launcher.messages import Launch

CAN_PARK = LINUX
SHELL = "/bin/sh"

_PARK = "read -r _benchproof <&4 || exit"
_EXECUTE = (
    "(read -r _benchproof _benchproof_rest </proc/self/stat; echo $_benchproof >&3; "
    f'{_PARK}; exec "$@" 3>&- 4<&-); :'
)
# A script gets a shell of its own, so that `$$` is its process.
_FORK = '"$@"; :'
_SCRIPT_PREFIX = f"echo $$ >&3; {_PARK}; exec 3>&- 4<&-; "
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SIGNALS = (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ)


@dataclass(frozen=True)
class Parked:
    """A process that waits for a line on `gate`, and what it has used so far."""

    pid: int
    group: int
    gate: int
    schedule: procfs.SchedulerTimes | None
    voluntary_switches: int


def start(launch: Launch, streams: list[int]) -> int:
    """Start at once, as the leader of a new process group."""
    command = launch.command
    argv = [*launch.words] if isinstance(command, str) else _executing(command)
    at = argv.index("-c") + 1
    # macOS takes these away from its own programs, such as the shell.
    lost = {
        k: v for k, v in launch.env.items() if k.startswith("DYLD_") and _SHELL_NAME.fullmatch(k)
    }
    argv[at] = "".join(f"export {k}={shlex.quote(v)}; " for k, v in lost.items()) + argv[at]
    return _spawn(argv, launch, streams)


def park(launch: Launch, streams: list[int]) -> Parked:
    # Some shells drop variables with names such as `a.b`; `env` puts them back.
    odd = [f"{k}={v}" for k, v in launch.env.items() if not _SHELL_NAME.fullmatch(k)]
    if isinstance(launch.command, str) and not odd:
        *shell_words, script = launch.words
        argv = [SHELL, "-c", _FORK, "sh", *shell_words, _SCRIPT_PREFIX + script]
    else:
        argv = [
            SHELL,
            "-c",
            _EXECUTE,
            "sh",
            *(["/usr/bin/env", *odd] if odd else []),
            *launch.words,
        ]
    ready, ready_end = os.pipe()
    gate_end, gate = os.pipe()
    try:
        shell = _spawn(argv, launch, [*streams, ready_end, gate_end])
    finally:
        os.close(ready_end)
        os.close(gate_end)
    answer = os.read(ready, 32)
    os.close(ready)
    os.kill(shell, signal.SIGKILL)
    os.waitpid(shell, 0)
    if not answer:
        os.close(gate)
        raise ChildProcessError("the shell could not read the command")
    pid = int(answer)
    while procfs.stat(procfs.main_task(pid))[:1] in ([b"R"], [b"D"]):
        time.sleep(0.00005)
    return Parked(pid, shell, gate, procfs.schedule(pid), procfs.voluntary_switches(pid))


def _executing(words: tuple[str, ...]) -> list[str]:
    """Go through the shell, which searches the command's own PATH and words the errors."""
    return [SHELL, "-c", 'exec "$@"', "sh", *words]


def _spawn(argv: list[str], launch: Launch, streams: list[int]) -> int:
    os.chdir(launch.cwd)
    return os.posix_spawn(
        argv[0],
        argv,
        {**launch.env, "PWD": launch.cwd},
        file_actions=[(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in enumerate(streams)],
        setpgroup=0,
        setsigdef=_SIGNALS,
    )
