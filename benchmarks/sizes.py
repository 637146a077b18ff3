"""Another project's build, made 3% larger by a patch: how soon is that found, and what is named?

Give a scratch clone, the patch, the build and the path of what it makes.
"""

import argparse
from pathlib import Path

from harness import benchproof, call, line, table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in (("folder", Path), ("patch", Path), ("setup", str), ("size", str)):
        parser.add_argument(name, type=kind)
    options = parser.parse_args()
    flags = ("HEAD", "--setup", options.setup, "--size", options.size)
    call("git", "apply", options.patch.resolve(), cwd=options.folder)
    try:
        _, building = benchproof("check", "--rebuild", *flags, cwd=options.folder)
        analysis, built = benchproof("check", *flags, cwd=options.folder)
    finally:
        call("git", "apply", "--reverse", options.patch.resolve(), cwd=options.folder)
    [row] = analysis["comparisons"]
    table("files", "change", "verdict", "grew most", "s with the builds", "s after them")
    piece = next((f"{one['name']} in {one.get('place')}" for one in row["pieces"]), "")
    change = f"{row['percent_change']:+.1f}%"
    line(options.size, change, row["verdict"], piece, f"{building:.1f}", f"{built:.1f}")


if __name__ == "__main__":
    main()
