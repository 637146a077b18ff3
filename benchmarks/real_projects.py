"""Real libraries from PyPI, committed to scratch repositories. Needs pip and cc.

idna 3.7 stops a scan early that made labels full of joiners quadratic. So with joiners 3.7 must be
faster than 3.6, and with other characters the same. The C library inside the lz4 package is built
for each side and compared with itself.
"""

import shutil
import sys

from harness import (
    PROGRAMS,
    benchproof,
    call,
    commit,
    line,
    overall,
    row,
    scratch,
    table,
    unpack_source,
)

IDNA_BENCHMARK = """\
import sys, idna
labels = {
    "joiners": "\\u0628" + "\\u200c" * 200 + "\\u0628",
    "dots": "a" + "\\u30fb" * 200 + "\\u6f22",
}
try:
    idna.encode(labels[sys.argv[1]])
except idna.IDNAError:
    pass
"""
IDNA_CASES = (
    ("3.6", "3.7", "joiners", "improved"),
    ("3.7", "3.6", "joiners", "regressed"),
    ("3.6", "3.7", "dots", "unchanged"),
)


def report(name, expected, analysis, seconds):
    time = row(analysis)
    interval = f"[{time['low_percent']:+.1f}, {time['high_percent']:+.1f}]"
    change = f"{time['percent_change']:+.1f}% {interval}"
    line(name, expected, overall(analysis), change, time["design"], f"{seconds:.1f}")


def commit_idna(work):
    """Each release as a commit with its version as the tag."""
    (work / "bench.py").write_text(IDNA_BENCHMARK)
    for version in ("3.6", "3.7"):
        shutil.rmtree(work / "idna", ignore_errors=True)
        pip = (sys.executable, "-m", "pip", "install", "--no-compile", "--no-deps")
        call(*pip, "--target", work, f"idna=={version}")
        commit(work)
        call("git", "tag", version, cwd=work)


def copy_lz4(work):
    source = unpack_source("lz4==4.3.3", work.parent)
    shutil.copytree(source / "lz4libs", work, dirs_exist_ok=True)


def idna():
    with scratch() as work:
        commit_idna(work)
        for old, new, label, expected in IDNA_CASES:
            result = benchproof(
                "check", old, new, "--", sys.executable, "bench.py", label, cwd=work
            )
            report(f"idna {old} to {new}, {label}", expected, *result)


def lz4():
    with scratch() as work:
        copy_lz4(work)
        shutil.copy(PROGRAMS / "compress.c", work)
        commit(work)
        setup = "cc -O2 -o compress compress.c lz4.c lz4hc.c"
        for _ in range(3):
            result = benchproof(
                "check", "--rebuild", "--setup", setup, "--", "./compress", "lz4.c", cwd=work
            )
            report("LZ4 against itself, built anew", "unchanged", *result)


if __name__ == "__main__":
    table("project", "expected", "verdict", "time", "design", "seconds")
    idna()
    lz4()
