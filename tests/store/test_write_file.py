import resource
import signal
from pathlib import Path

import pytest

from benchproof.store.files import write_file


def test_a_write_that_fails_half_way_leaves_the_old_file():
    write_file("out/report.html", "old")
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limit[1]))
    try:
        with pytest.raises(OSError, match=r"out/report\.html"):
            write_file("out/report.html", bytes(2**21))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"report.html": "old"}


def test_a_link_and_a_mode_are_kept():
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    write_file("link", "new")
    assert Path("link").is_symlink() and Path("real").read_text() == "new"
    assert Path("real").stat().st_mode & 0o777 == 0o600
