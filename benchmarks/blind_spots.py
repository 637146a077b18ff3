"""What `auto` says of the changes that lockstep alone would misjudge, beside `serial`. Needs cc."""

import argparse
import shlex
import socket
import sys
from collections import Counter
from statistics import median

from harness import PROGRAMS, STATES, benchproof, call, line, row, scratch, table
from load import machine


def python(code, size=100_000):
    work = f"import os, socket, sys, time; {code}; sum(len(str(n)) for n in range({size}))"
    return shlex.join([sys.executable, "-c", work])


def cases():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    listen = f"server = socket.create_server(('127.0.0.1', {port}))"
    write = "file = open('out.txt', 'w'); file.write('x' * 9999); file.flush()"
    child = "os.waitpid(os.posix_spawnp('sleep', ['sleep', '{}'], os.environ), 0)"
    size = 400_000
    return {
        "a 6 ms sleep": (python("pass", size), python("time.sleep(0.006)", size)),
        "a 6 ms sleep in a child": (
            python(child.format(0), size),
            python(child.format(0.006), size),
        ),
        "two threads become one": ("./shapes threads 2", "./shapes threads 1"),
        "working set 4 to 8 MiB": ("./shapes cache 4", "./shapes cache 8"),
        "working set 8 to 48 MiB": ("./shapes cache 8", "./shapes cache 48"),
        "one port, 50% more work": (python(listen, size), python(listen, size * 3 // 2)),
        "one output file, 50% more work": (python(write, size), python(write, size * 3 // 2)),
        "20 MiB more memory": ("./shapes memory 10", "./shapes memory 30"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--only", default="", help="the changes whose name holds this")
    options = parser.parse_args()
    table("change", "machine", "regressed", "designs", "auto", "serial, 40 rounds")
    with scratch() as work:
        call("cc", "-O2", "-pthread", "-o", "shapes", PROGRAMS / "shapes.c", cwd=work)
        for state in STATES:
            for name, commands in cases().items():
                if options.only not in name:
                    continue
                metric = "peak_memory" if "memory" in name else "time"
                with machine(state):
                    rows = [
                        row(benchproof("race", *commands, cwd=work)[0], metric)
                        for _ in range(options.tries)
                    ]
                    serial = ("--design", "serial", "--rounds", 40)
                    truth = row(benchproof("race", *serial, *commands, cwd=work)[0], metric)
                designs = Counter(r["design"] for r in rows)
                line(
                    name,
                    state,
                    f"{sum(r['verdict'] == 'regressed' for r in rows)} of {len(rows)}",
                    ", ".join(f"{count} {design}" for design, count in designs.items()),
                    f"{median(r['percent_change'] for r in rows):+.0f}%",
                    f"{truth['percent_change']:+.0f}% "
                    f"[{truth['low_percent']:+.0f}, {truth['high_percent']:+.0f}]",
                )


if __name__ == "__main__":
    main()
