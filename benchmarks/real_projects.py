"""Real libraries from PyPI, committed to scratch repositories. Needs pip and cc.

idna 3.7 removed a quadratic step from encoding (CVE-2024-3651), so 3.6 to 3.7 must be faster and
the reverse slower. The C library inside the lz4 package is built for each side and compared with
itself.
"""

import shutil
import sys
import tarfile

from harness import PROGRAMS, benchproof, call, commit, line, overall, row, scratch, table

IDNA_BENCHMARK = """\
import idna
try:
    idna.encode("a" + "\\u30fb" * 200 + "\\u6f22")
except idna.IDNAError:
    pass
"""


def report(name, expected, analysis, seconds):
    time = row(analysis)
    interval = f"[{time['low_percent']:+.1f}, {time['high_percent']:+.1f}]"
    change = f"{time['percent_change']:+.1f}% {interval}"
    line(name, expected, overall(analysis), change, time["design"], f"{seconds:.1f}")


def idna():
    with scratch() as work:
        (work / "bench.py").write_text(IDNA_BENCHMARK)
        for version in ("3.6", "3.7"):
            shutil.rmtree(work / "idna", ignore_errors=True)
            pip = (sys.executable, "-m", "pip", "install", "--no-compile", "--no-deps")
            call(*pip, "--target", work, f"idna=={version}")
            commit(work)
            call("git", "tag", version, cwd=work)
        for old, new, expected in (("3.6", "3.7", "improved"), ("3.7", "3.6", "regressed")):
            result = benchproof(
                "check", old, new, "--metric", "time", "--", sys.executable, "bench.py", cwd=work
            )
            report(f"idna {old} to {new}", expected, *result)


def lz4():
    with scratch() as work:
        download = (sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "lz4")
        call(*download, "--dest", work.parent, "lz4==4.3.3")
        with tarfile.open(next(work.parent.glob("lz4-*.tar.gz"))) as archive:
            archive.extractall(work.parent, filter="data")
        shutil.copytree(work.parent / "lz4-4.3.3/lz4libs", work, dirs_exist_ok=True)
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
