import ctypes
import mmap
import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from benchproof.agent.confinement import MORE_MEMORY, confine
from benchproof.agent.system import LINUX

pytestmark = [
    pytest.mark.skipif(not LINUX, reason="needs Linux"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def confined(action):
    """Return how the action has ended in a confined fork."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writer, b"confined, " if confine(writer) else b"free, ")
            action()
            os.write(writer, b"done")
        except (OSError, MemoryError) as error:
            os.write(writer, type(error).__name__.encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    with os.fdopen(reader) as file:
        return file.read()


@pytest.mark.parametrize(
    "action",
    [
        lambda: Path("kept").read_text(),
        lambda: Path("kept").unlink(),
        lambda: Path("new").mkdir(),
        lambda: subprocess.run(["touch", "new"], check=False),
        socket.socket,
    ],
)
def test_it_reaches_no_file_program_or_network(action):
    Path("kept").write_text("text")
    assert confined(action) == "confined, PermissionError"
    assert [path.name for path in Path().iterdir()] == ["kept"]


def test_native_code_is_confined_too():
    Path("kept").touch()
    unlink = ctypes.CDLL(None).unlink
    assert confined(lambda: unlink(b"kept")) == "confined, done"
    assert Path("kept").exists()


def test_what_was_open_leads_nowhere():
    Path("kept").write_text("text")
    ours, theirs = socket.socketpair()
    with ours, theirs, Path("kept").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        assert confined(lambda: os.write(file.fileno(), b"lost")) == "confined, done"
        assert confined(lambda: os.write(ours.fileno(), b"lost")) == "confined, done"
        assert confined(lambda: mapped.write(b"lost")).startswith("confined")
        received = b""
        with suppress(BlockingIOError):
            received = theirs.recv(4, socket.MSG_DONTWAIT)
    assert (Path("kept").read_text(), received) == ("text", b"")


def test_its_memory_has_a_cap():
    assert confined(lambda: bytearray(2 * MORE_MEMORY)) == "confined, MemoryError"
    assert confined(lambda: bytearray(1 << 20)) == "confined, done"
