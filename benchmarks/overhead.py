"""What benchproof adds to a measurement, beside hyperfine and GNU time. Needs both, and cc."""

import json
import shlex
import sys
from pathlib import Path
from statistics import median

from harness import PROGRAMS, benchproof, call, line, row, scratch, table


def hyperfine_ms(work, command, runs):
    call("hyperfine", "-N", "-w", 3, "-r", runs, "--export-json", "h.json", command, cwd=work)
    return json.loads((work / "h.json").read_text())["results"][0]["median"] * 1e3


def main():
    table("figure", "benchproof", "peer", "ratio")
    with scratch() as work:
        for design in ("auto", "serial"):
            ours, theirs = [], []
            for _ in range(9):  # in turns, since the machine drifts
                flags = ("--design", design, "--rounds", 100)
                ours.append(
                    row(benchproof("race", *flags, "true", "true", cwd=work)[0])["baseline"] / 1e6
                )
                theirs.append(hyperfine_ms(work, "true", 300))
            a, b = median(ours), median(theirs)
            line(
                f"time of `true`, {design}",
                f"{a:.2f} ms",
                f"{b:.2f} ms (hyperfine -N)",
                f"{a / b:.2f}",
            )

        call("cc", "-O2", "-pthread", "-o", "shapes", PROGRAMS / "shapes.c", cwd=work)
        programs = {
            "`true`": "true",
            "Python": f"{sys.executable} -c pass",
            "200 MiB": "./shapes memory 200",
        }
        for name, command in programs.items():
            analysis, _ = benchproof("race", "--rounds", 11, command, command, cwd=work)
            ours, peaks = row(analysis, "peak_memory")["baseline"] / 1024, []
            for _ in range(11):
                call("/usr/bin/time", "-f", "%M", "-o", "peak", *shlex.split(command), cwd=work)
                peaks.append(int((work / "peak").read_text()))
            theirs = median(peaks)
            line(
                f"peak memory of {name}",
                f"{ours:.0f} KiB",
                f"{theirs} KiB (GNU time)",
                f"{ours / theirs:.2f}",
            )

        ours = hyperfine_ms(work, f"{Path(sys.executable).with_name('benchproof')} --help", 20)
        bare = hyperfine_ms(work, f"{sys.executable} -c pass", 20)
        line(
            "`benchproof --help`",
            f"{ours:.0f} ms",
            f"{bare:.0f} ms (bare Python)",
            f"{ours / bare:.1f}",
        )


if __name__ == "__main__":
    main()
