import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchproof.agent.climbing import CannotReplay
from benchproof.agent.confinement import MORE_MEMORY
from benchproof.agent.system import LINUX
from benchproof.runtimes.gate import Gate

pytestmark = pytest.mark.skipif(not LINUX, reason="needs Linux")
PROGRAM = """import ctypes, mmap, os, socket, subprocess, sys, threading
kept, (ours, theirs) = open("kept", "r+b", 0), socket.socketpair()
{before}
requests, replies = os.open("requests", os.O_RDONLY), os.open("replies", os.O_WRONLY)
os.write(replies, b"%d\\n" % replies)
os.read(requests, 1) or os._exit(1)
try:
    {action}
    os.write(replies, b"done")
except (OSError, MemoryError) as error:
    os.write(replies, type(error).__name__.encode())
os._exit(0)
"""


def confined(action, before=""):
    """Return how the action has ended in a process that was confined while it ran."""
    Path("kept").write_text("text")
    for pipe in ("requests", "replies"):
        os.mkfifo(pipe)
    program = PROGRAM.format(action=action, before=before)
    gate = Gate([sys.executable, "-c", program], ".", os.environ)
    try:
        with Path("requests").open("wb", 0) as requests, Path("replies").open() as replies:
            gate.confine(gate.process.pid, int(replies.readline()))
            requests.write(b".")
            return replies.read()
    finally:
        gate.process.kill()
        gate.process.wait()


@pytest.mark.parametrize(
    ("action", "end"),
    [
        ("open('kept')", "PermissionError"),
        ("os.unlink('kept')", "PermissionError"),
        ("os.mkdir('new')", "PermissionError"),
        ("os.fork()", "PermissionError"),
        ("subprocess.run(['touch', 'new'])", "PermissionError"),
        ("socket.socket()", "PermissionError"),
        ("ours.send(b'lost')", "PermissionError"),
        ("ctypes.CDLL(None).unlink(b'kept')", "done"),
        ("kept.write(b'lost')", "done"),
        ("(one := threading.Thread(target=os.unlink, args=['kept'])).start(); one.join()", "done"),
        (f"bytearray({2 * MORE_MEMORY})", "MemoryError"),
    ],
)
def test_a_confined_process_reaches_nothing(action, end):
    assert confined(action) == end
    assert Path("kept").read_text() == "text" and not Path("new").exists()


def test_a_file_that_is_mapped_for_writing_refuses_the_search():
    with pytest.raises(CannotReplay, match="mapped a file"):
        confined("mapped.write(b'lost')", before="mapped = mmap.mmap(kept.fileno(), 0)")
    assert Path("kept").read_text() == "text"


def test_until_then_a_command_runs_as_it_would():
    gate = Gate(["sh", "-c", "echo text > new && cat new > copy"], ".", os.environ)
    assert (gate.process.wait(), Path("copy").read_text()) == (0, "text\n")
    assert subprocess.run(["touch", "ours"], check=False).returncode == 0
