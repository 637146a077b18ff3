"""Does `explain` name the guilty function? Needs pip, cc and perf.

Regressions are planted in copies of the standard library's tomllib, difflib, textwrap and fnmatch,
and in LZ4. Every case also has an innocent edit in another busy function, and moves all lines.
"""

import argparse
import inspect
import re
import shutil
import sys
from importlib import import_module
from pathlib import Path
from statistics import median

from harness import PROGRAMS, STATES, benchproof, call, commit, line, row, scratch, table
from load import machine
from real_projects import copy_lz4

PARSER = "own_tomllib/_parser.py"
# The kind, the file, the guilty function, and what is put at its start.
PYTHON = [
    (
        "an added call",
        PARSER,
        "parse_key",
        "[skip_chars(src, pos, BARE_KEY_CHARS) for _ in range(8)]",
    ),
    ("a worse algorithm", PARSER, "parse_array", "src.count('#', 0, pos)"),
    ("a lost cache", "own_fnmatch.py", "_compile_pattern", None),
    ("extra allocation", PARSER, "key_value_rule", "[[n] for n in range(40)]"),
    ("a sleep", "own_textwrap.py", "_wrap_chunks", "__import__('time').sleep(0.015)"),
    ("more system calls", PARSER, "parse_value", "__import__('os').stat('.')"),
    ("a slower import", "own_difflib.py", "<module>", "import pathlib, decimal"),
]
REPEAT = "for (int n = 0; n < {}; n++) {{ {}; }}".format
BYTEWISE = "for (const BYTE *a = pIn, *b = pMatch; a < pInLimit && *a == *b; a++, b++) sink++;"
FRAMES = "lz4frame.c"
C = [
    (
        "an added call",
        FRAMES,
        "LZ4F_compressUpdate",
        REPEAT(8, "sink += XXH32(srcBuffer, srcSize, n)"),
    ),
    ("a worse algorithm", "lz4.c", "LZ4_count", BYTEWISE),
    (
        "a lost cache",
        "lz4hc.c",
        "LZ4_resetStreamHC_fast",
        "LZ4_streamHCPtr->internal_donotuse.dirty = 1;",
    ),
    (
        "extra allocation",
        FRAMES,
        "LZ4F_makeBlock",
        REPEAT(200, "void *volatile p = malloc(2000); free(p)"),
    ),
    ("a sleep", FRAMES, "LZ4F_compressEnd", "if (sink++ % 100 == 0) usleep(700);"),
    ("more system calls", FRAMES, "LZ4F_decodeHeader", REPEAT(8, 'sink += access(".", R_OK)')),
]
C_HEAD = "#include <stdlib.h>\n#include <unistd.h>\nstatic volatile unsigned sink;\n"
BUILD = "cc -O2 -g -o frames frames.c lz4.c lz4hc.c lz4frame.c xxhash.c"


def plant(path, function, statement):
    text = path.read_text()
    if path.suffix == ".c":
        start = re.search(rf"^\w[\w ]* {function}\s*\([^;{{]*\)\s*\{{", text, re.MULTILINE).end()
        text = f"\n\n{text[:start]} {statement}{text[start:]}"
        text = text if C_HEAD in text else C_HEAD + text
    elif statement is None:
        text = re.sub(rf"@functools.lru_cache.*\n(?=def {function})", "", text)
    elif function == "<module>":
        text += f"\n{statement}\n"
    else:
        found = re.search(rf"^( *)def {function}\([^)]*\)[^:]*:\n", text, re.MULTILINE)
        text = f"\n\n{text[: found.end()]}{found[1]}    {statement}\n{text[found.end() :]}"
    path.write_text(text)


def python_project(work):
    for name in ("difflib", "fnmatch", "textwrap"):
        shutil.copy(inspect.getfile(import_module(name)), work / f"own_{name}.py")
    source = Path(inspect.getfile(import_module("tomllib"))).parent
    shutil.copytree(source, work / "own_tomllib", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(PROGRAMS / "library_tour.py", work)
    return ["--", sys.executable, "library_tour.py"], (PARSER, "skip_chars", "pass"), PYTHON


def c_project(work):
    copy_lz4(work)
    shutil.copy(PROGRAMS / "frames.c", work)
    shutil.copy(work / "lz4.c", work / "data")
    return ["--setup", BUILD, "--", "./frames", "data"], ("lz4frame.c", "LZ4F_decompress", ";"), C


def attempt(work, arguments, state, forced=False):
    with machine(state):
        checked, _ = benchproof("check", *arguments, cwd=work)
        named = ["--workload", row(checked)["workload"]] * forced
        analysis, seconds = benchproof("explain", *named, cwd=work)
    functions = [f for one in analysis["explanations"] for f in one["functions"]]
    return (
        row(checked),
        [f["function"].rpartition(".")[2] for f in functions if f["blamed"]],
        seconds,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=["Python", "C"])
    places, times = [], []
    table("language", "planted", "machine", "slowdown", "design", "guilty", "blamed", "seconds")
    for language in parser.parse_args().languages:
        with scratch() as work:
            arguments, innocent, cases = {"Python": python_project, "C": c_project}[language](work)
            commit(work)
            for at, (kind, file, guilty, statement) in enumerate([*cases, ("nothing", "", "", "")]):
                call("git", "checkout", "-q", ".", cwd=work)
                plant(work / innocent[0], *innocent[1:])
                if file:
                    plant(work / file, guilty, statement)
                timed, blamed, seconds = attempt(work, arguments, STATES[at % 2], forced=not file)
                change = f"{timed['percent_change']:+.0f}%"
                figures = (change, timed["design"], guilty, ", ".join(blamed), f"{seconds:.0f}")
                line(language, kind, STATES[at % 2], *figures)
                if file:
                    places.append(blamed.index(guilty) + 1 if guilty in blamed else 99)
                    times.append(seconds)
    first, top = places.count(1), sum(place <= 3 for place in places)
    print(f"Of {len(places)}: first {first}, in the top three {top}; median {median(times):.0f} s")


if __name__ == "__main__":
    main()
