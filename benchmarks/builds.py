"""Kept build folders: how soon measuring starts after an edit, and whether it is ever stale.

Needs cmake, cargo and pip. With --cargo, a clone of a crate with dependencies is timed too.
"""

import argparse
import random
import shutil
import time
from pathlib import Path
from statistics import median

from harness import call, commit, line, scratch, table, unpack_source

from benchproof import Settings, check

ONCE = Settings(rounds=1, design="serial", warmup=0)
CMAKE = "cmake -B build -DCMAKE_BUILD_TYPE=Release >/dev/null && cmake --build build"
RULES = """cmake_minimum_required(VERSION 3.13)
project(app C)
file(GLOB sources *.c)
add_executable(app ${sources})
"""


def until_measuring(folder, setup):
    started, seen = time.monotonic(), []

    def listen(progress):
        if progress.activity.startswith("warming up"):
            seen.append(time.monotonic() - started)

    result = check("true", setup=setup, directory=folder, settings=ONCE, on_progress=listen)
    assert not result.analysis.failures, result.analysis.failures
    return seen[0]


def after_an_edit(name, folder, setup, source):
    call("sh", "-c", setup, cwd=folder)
    whole, own, ours = until_measuring(folder, setup), [], []
    for edit in range(3):
        (folder / source).write_text(f"{(folder / source).read_text()}\n// {edit}\n")
        started = time.monotonic()
        call("sh", "-c", setup, cwd=folder)
        own.append(time.monotonic() - started)
        ours.append(until_measuring(folder, setup))
    line(name, *(f"{seconds:.1f}" for seconds in (whole, median(own), median(ours))))


def sources(language, values):
    """A program that prints the values, each from a file of its own."""
    if language == "c":
        files = {f"{name}.h": f"#define V {value}\n" for name, value in values.items()}
        files |= {f"{n}.c": f'#include "{n}.h"\nint {n}(void) {{ return V; }}\n' for n in values}
        body = "".join(f'int {name}(void); printf("%d ", {name}());' for name in values)
        main = f"#include <stdio.h>\nint main(void) {{ {body} }}\n"
        return files | {"main.c": main, "CMakeLists.txt": RULES}
    files = {f"src/{name}.rs": f"pub const V: u8 = {value};\n" for name, value in values.items()}
    body = "".join(f'print!("{{}} ", {name}::V);' for name in values)
    main = "".join(f"mod {name};" for name in values) + f"fn main() {{ {body} }}\n"
    return files | {
        "src/main.rs": main,
        "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n',
    }


def stale_count(language, folder, steps):
    draws, log = random.Random(1), folder.parent / "printed"
    setup, program = {"c": (CMAKE, "build/app"), "rust": ("cargo build -q", "target/debug/app")}[
        language
    ]

    def write(values):
        for file in (*folder.glob("*.[ch]"), *folder.glob("src/*")):
            file.unlink()
        for name, text in sources(language, values).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    values, stale = {"a0": 1, "b0": 2}, 0
    write(values)
    commit(folder)
    branches, current = {"main": values}, "main"
    for step in range(steps):
        action, name = (
            draws.choice(("edit", "edit", "revert", "rename", "switch")),
            draws.choice([*values]),
        )
        if action == "switch":
            call("git", "add", "-A", cwd=folder)
            call("git", "checkout", "-qb", f"b{step}", cwd=folder)
            commit(folder)
            branches[f"b{step}"] = values
            call("git", "checkout", "-q", current := draws.choice([*branches]), cwd=folder)
        if action in ("switch", "revert"):
            values = branches[current]
        elif action == "edit":
            values = values | {name: draws.randrange(10)}
        else:
            values = {f"{n[0]}{step + 1}" if n == name else n: v for n, v in values.items()}
        write(values)
        command = f'{program} > "{log}.${{BENCHPROOF_ROOT##*/}}"'
        result = check(command, base="HEAD", setup=setup, directory=folder, settings=ONCE)
        printed = [[*map(int, Path(f"{log}.{side}").read_text().split())] for side in "ab"]
        wanted = [[*one.values()] for one in (branches[current], values)]
        stale += bool(result.analysis.failures) or printed != wanted
    return stale


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cargo", nargs=2, metavar=("FOLDER", "SOURCE"))
    parser.add_argument("--steps", type=int, default=100, help="for each of the two tools")
    options = parser.parse_args()
    table("project", "first check, s", "own incremental build, s", "until measuring, s")
    with scratch() as work:
        project = unpack_source("brotli==1.0.9", work)
        rules = RULES.replace("GLOB sources *.c", "GLOB sources c/common/*.c c/dec/*.c")
        rules = rules.replace("add_executable", "include_directories(c/include)\nadd_library")
        (project / "CMakeLists.txt").write_text(rules)
        (project / ".gitignore").write_text("build\n")
        commit(project)
        after_an_edit("Brotli's decoder, CMake", project, CMAKE, "c/dec/huffman.c")
    if options.cargo:
        with scratch() as work:
            folder = shutil.copytree(options.cargo[0], work / "crate")
            after_an_edit("cargo", folder, "cargo build -q --release", options.cargo[1])
    for language in ("c", "rust"):
        with scratch() as work:
            stale = stale_count(language, work / "project", options.steps)
            print(f"{language}: {stale} stale in {options.steps} steps", flush=True)


if __name__ == "__main__":
    main()
