"""Real servers, idle and loaded, beside wrk on one side and then on the other for as long.

Needs go, node and wrk, and on PATH uvicorn with FastAPI and gunicorn with Flask.
"""

import argparse
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from statistics import median

from harness import PROGRAMS, STATES, benchproof, call, commit, line, overall, scratch, table, tally
from load import machine

# The sources, the build, the server, and the steps of about a millisecond.
KINDS = {
    "fastapi": (
        ("handlers.py.txt", "fastapi_app.py.txt"),
        None,
        "uvicorn fastapi_app:app --no-access-log --port {port}",
        1000,
    ),
    "flask": (
        ("handlers.py.txt", "flask_app.py.txt"),
        None,
        "gunicorn -w 2 -b 127.0.0.1:{port} flask_app:app",
        1000,
    ),
    "node": (("server.js",), None, "node server.js", 3000),
    "go": (("server.go",), "go build -o server server.go", "./server", 3000),
}
FAULTS = {
    "a 5 ms blocking call": "time.sleep(0.005)",
    "a leak of 10 KiB": "kept.append(b'x' * (10240 + len(kept) % 2))",
    "1 in 20 ten times slower": "next(calls) % 20 or time.sleep(0.011)",
    "one of five": "[str(n) for n in range(2500)]",
}


def write(kind, folder, steps, fault="pass"):
    sources, build, _, _ = KINDS[kind]
    folder.mkdir(exist_ok=True)
    (folder / ".gitignore").write_text("/server\n__pycache__\n")
    for source in sources:
        text = (PROGRAMS / "servers" / source).read_text().replace("STEPS", str(round(steps)))
        (folder / source.removesuffix(".txt")).write_text(text.replace("FAULT", fault))
    if build:
        call("sh", "-c", build, cwd=folder)


def check(kind, folder, *flags):
    _, build, serve, _ = KINDS[kind]
    flags += ("--setup", build) if build else ()
    return benchproof("check", "--serve", serve, "--request", "/items", *flags, cwd=folder)


def latency(analysis):
    return next(r for r in analysis["comparisons"] if r["benchmark"] and r["metric"] == "time")


def wrk(kind, folder, seconds):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve, env = KINDS[kind][2].format(port=port), os.environ | {"PORT": str(port)}
    options = {"cwd": folder, "env": env, "start_new_session": True, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(serve, shell=True, stdout=subprocess.DEVNULL, **options) as server:
        try:
            time.sleep(2)
            url = f"http://127.0.0.1:{port}/items"
            printed = call("wrk", "-t1", "-c1", f"-d{max(round(seconds) - 2, 1)}s", url)
        finally:
            os.killpg(server.pid, signal.SIGTERM)
    return 1 / float(re.search(r"Requests/sec: +([\d.]+)", printed)[1])


def by_wrk(kind, work, seconds):
    old, new = (wrk(kind, work / side, seconds / 2) for side in ("old", "new"))
    return f"{new / old - 1:+.0%}"


def measure(kind, work, case, state, tries, peer_tries):
    others = [word for n in range(4) for word in ("--request", f"/other/{n}")]
    flags = others if case == "one of five" else []
    found = [check(kind, work / "new", *flags) for _ in range(tries)]
    seconds = median(seconds for _, seconds in found)
    theirs = [by_wrk(kind, work, seconds) for _ in range(peer_tries * (case not in FAULTS))]
    rows = [r for analysis, _ in found for r in analysis["comparisons"] if r["gates"]]
    moved = {f"{r['benchmark']} {r['metric']}" for r in rows if r["verdict"] == "regressed"}
    if flags:
        explained, _ = benchproof("explain", cwd=work / "new")
        moved.add(f"blamed: {explained['priority']['items'][0]['cause']}")
    change = median(latency(analysis)["percent_change"] for analysis, _ in found)
    verdicts = tally(overall(analysis) for analysis, _ in found)
    quick = sum(overall(analysis) == "unchanged" and took <= 30 for analysis, took in found)
    figures = (
        f"{change:+.1f}%",
        f"{seconds:.0f}",
        quick,
        "; ".join(sorted(moved)),
        ", ".join(theirs),
    )
    line(kind, case, state, verdicts, *figures)
    said = [
        (r["metric"], r["verdict"][:3], round(r["percent_change"], 1), r["rounds"]) for r in rows
    ]
    print(kind, case, said, [round(seconds) for _, seconds in found], file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--cases", nargs="+", default=["5%", "none", *FAULTS])
    parser.add_argument("--state", dest="states", action="append", choices=STATES)
    parser.add_argument("--tries", type=int, default=5)
    parser.add_argument("--peer-tries", type=int, default=3)
    options = parser.parse_args()
    titles = ("benchproof", "latency", "median seconds", "passed in 30 s", "findings", "wrk")
    table("server", "change", "machine", *titles)
    for kind in options.kinds:
        with scratch() as work:
            steps = KINDS[kind][3]
            write(kind, work / "old", steps)
            commit(shutil.copytree(work / "old", work / "new"))
            # The steps that add 5% to the whole latency.
            write(kind, work / "new", steps * 1.5)
            more = (
                steps * 0.5 * 5 / latency(check(kind, work / "new", "-r", 2)[0])["percent_change"]
            )
            for case in (c for c in options.cases if kind == "fastapi" or c not in FAULTS):
                write(kind, work / "new", steps + more * (case == "5%"), FAULTS.get(case, "pass"))
                for state in options.states or STATES:
                    with machine(state):
                        measure(kind, work, case, state, options.tries, options.peer_tries)


if __name__ == "__main__":
    main()
