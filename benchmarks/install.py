"""Install from a built wheel and from a git URL, outside the checkout, and do the main job
with each.
"""

import json
import subprocess
import sys
from pathlib import Path

from harness import call, commit, line, row, scratch, table

PROJECT = Path(__file__).resolve().parent.parent
CLEAR = ("--threshold", "50", "--metric", "time")


def main():
    table("installed from", "verdict")
    with scratch() as work:
        (work / "bench.py").write_text("sum(range(1_000_000))\n")
        commit(work)
        (work / "bench.py").write_text("sum(range(5_000_000))\n")
        call(sys.executable, "-m", "build", "--wheel", "--outdir", work.parent, PROJECT)
        sources = {"wheel": next(work.parent.glob("*.whl")), "git": f"git+{PROJECT.as_uri()}"}
        measured = (sys.executable, "-S", "bench.py")
        programs = work.parent / "env/bin"
        call(sys.executable, "-m", "venv", programs.parent)
        for name, source in sources.items():
            call(programs / "pip", "install", "--quiet", "--no-compile", source)
            command = [programs / "benchproof", "check", "--json", *CLEAR, "--", *measured]
            done = subprocess.run(command, cwd=work, capture_output=True, text=True)
            if done.returncode != 1:
                sys.exit(f"expected exit status 1, not {done.returncode}:\n{done.stderr}")
            line(name, row(json.loads(done.stdout))["verdict"])
            call(programs / "pip", "uninstall", "--yes", "benchproof")


if __name__ == "__main__":
    main()
