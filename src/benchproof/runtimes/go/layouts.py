"""Build flags that put a Go program's functions at other addresses."""

import json
import subprocess
from pathlib import Path
from random import Random

from benchproof.measure.program import Program

_MARK = b"\xff Go buildinf:"
_MOST_PADDING = 24
_LISTING = "{{if and .Module .Module.Main}}{{.Name}} {{.Dir}}{{end}}"


def layout_flags(go: str, cwd: Path, seed: int, folder: Path, linker: str = "") -> list[str]:
    """`linker` has the user's own flags. A linker from before Go 1.23 cannot shuffle functions."""
    usage = subprocess.run([go, "tool", "link", "-h"], cwd=cwd, capture_output=True).stderr
    if b"-randlayout" not in usage:
        return [f"-overlay={_padded(go, cwd, Random(seed), folder)}"]
    return [f"-ldflags={linker} -randlayout={seed}".replace("= ", "=", 1)]


def relink(file: Path, program: Program, seed: int, folder: Path) -> dict[str, str]:
    if _MARK not in file.read_bytes():
        return {}
    flags = layout_flags("go", program.cwd, seed, folder)
    return {"GOFLAGS": " ".join([program.env.get("GOFLAGS", ""), *flags]).strip()}


def _padded(go: str, cwd: Path, draws: Random, folder: Path) -> Path:
    """Write an overlay that adds a function of some length after each of the project's files."""
    module = subprocess.run([go, "list", "-m"], cwd=cwd, capture_output=True, text=True).stdout
    listing = [go, "list", "-e", "-f", _LISTING, *(f"{name}/..." for name in module.split())]
    added: dict[str, str] = {}
    for line in subprocess.run(
        listing, cwd=cwd, capture_output=True, text=True
    ).stdout.splitlines():
        package, _, home = line.partition(" ")
        stems = {file.stem.partition("_")[0] for file in Path(home).glob("*.go")}
        for stem in sorted({"0", *stems} - {""}) if package else ():
            name, calls = (
                f"benchproofPad{len(added)}",
                "println();" * draws.randrange(_MOST_PADDING),
            )
            text = (
                f"package {package}\nvar {name} bool\nfunc init() {{ if {name} {{ {calls} }} }}\n"
            )
            (source := folder / f"{name}.go").write_text(text, "utf-8")
            added[f"{home}/{stem}.pad.go"] = str(source)
    (overlay := folder / "overlay.json").write_text(json.dumps({"Replace": added}))
    return overlay
