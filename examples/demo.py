"""Commit the wordcount example to a scratch repository, make a harmless-looking edit, and
check it.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BEFORE, AFTER = "for word in text.split():", "for word in map(str.strip, text.split()):"

with tempfile.TemporaryDirectory() as scratch:
    project = shutil.copytree(Path(__file__).parent / "wordcount", Path(scratch, "wordcount"))
    git = ["git", "-C", project, "-c", "user.name=demo", "-c", "user.email=demo@example.invalid"]
    for arguments in (
        ["init", "-q", "-b", "main"],
        ["add", "."],
        ["commit", "-q", "-m", "Count words"],
    ):
        subprocess.run([*git, "-c", "commit.gpgsign=false", *arguments], check=True)

    source = project / "wordcount.py"
    source.write_text(source.read_text().replace(BEFORE, AFTER))
    print(f"The edit:\n- {BEFORE}\n+ {AFTER}\n\n$ benchproof check", flush=True)

    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "XDG_CACHE_HOME": scratch}
    status = subprocess.run(
        [sys.executable, "-m", "benchproof", "check"], cwd=project, env=env
    ).returncode
    print(f"\nThe exit status was {status}; 1 means a regression.")
    sys.exit(0 if status in (0, 1) else status)
