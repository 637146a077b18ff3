"""Rust's part in the table. Cargo fetches each side's crates, and builds inside the side."""

import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchproof.measure.checkout.redirect import Arrangement
from benchproof.measure.conventions import BuildTool, Conventions
from benchproof.runtimes.runtime import Environment, Harnesses, Runtime, Workplace
from benchproof.runtimes.rust import benches, tests
from benchproof.runtimes.tree import Suggestion, Tree

_LINES = "CARGO_PROFILE_RELEASE_DEBUG"
_TARGETS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR")


def _discover(tree: Tree) -> Iterator[Suggestion]:
    harnesses = {"criterion": "criterion", "divan": "divan", "iai_callgrind": "iai-callgrind"}
    for source in tree.files(r"(.*/)?benches/[^/]*(/main)?\.rs"):
        target = source.parent if source.name == "main.rs" else source.with_suffix("")
        text, package = tree.text(source), target.parent.parent
        format = next((f for crate, f in harnesses.items() if f"{crate}::" in text), None)
        words = ["cargo", "bench", "--bench", target.name]
        words += [] if package == Path() else ["--manifest-path", str(package / "Cargo.toml")]
        if format and tree.text(package / "Cargo.toml"):
            build = shlex.join([*words, "--no-run"])
            yield Suggestion(target.name, shlex.join(words), build, format)


def _arrange(place: Workplace) -> Arrangement:
    # Line tables change no code, and let `explain` name a function that was inlined.
    variables, own = {_LINES: place.env.get(_LINES, "1")}, str(place.root / "target")
    near = (str(folder / "Cargo.toml") for folder in place.upwards)
    packages = (name for name in (*near, *place.sides.files) if name.endswith("Cargo.toml"))
    manifest = next((place.root / name for name in packages if (place.root / name).is_file()), None)
    said = {
        name: place.env[name] for name in _TARGETS if Path(place.env.get(name, "")).is_absolute()
    }
    if manifest and (cargo := place.program("cargo")):
        asking = [cargo, "metadata", "--no-deps", "--offline", "--format-version=1"]
        done = subprocess.run(asking, cwd=manifest.parent, env=place.env, capture_output=True)
        said |= {} if done.returncode else json.loads(done.stdout)
    targets = (said[name] for name in (*_TARGETS, "target_directory") if name in said)
    shared = [folder for folder in targets if not Path(folder).is_relative_to(place.root)]
    builds = place.env.get("CARGO_BUILD_BUILD_DIR") or said.get("build_directory", own)
    if shared or not Path(builds).is_relative_to(place.root):
        variables["CARGO_BUILD_BUILD_DIR"] = own
    variables |= {"CARGO_TARGET_DIR": own} if shared else {}
    return Arrangement(variables, moved=dict.fromkeys(shared, own))


def _programs(folder: Path) -> Iterator[Path]:
    """Cargo links them again at no cost, unless they are no longer built."""
    for deps in (*folder.glob("*/deps"), *folder.glob("*/*/deps")):
        files = (*deps.parent.glob("*"), *deps.parent.glob("examples/*"))
        yield from (file for file in files if file.is_file() and os.access(file, os.X_OK))


RUNTIME = Runtime(
    name="rust",
    conventions=Conventions(
        manifests=("Cargo.toml",),
        compiled=(".rs",),
        intermediates=(".rlib",),
        build_markers=("CACHEDIR.TAG",),
        build_tools=(BuildTool(".rustc_info.json", results=_programs),),
        usual_places=("~/.cargo/config.toml", "~/.rustup/settings.toml", "~/.rustup/toolchains"),
    ),
    programs="cargo|rustc",
    environment=Environment(
        carried=("Cargo.lock", ".cargo", "rust-toolchain.toml"),
        found_above=(".cargo", "rust-toolchain.toml"),
        usual_builds={"Cargo.toml": "cargo build --release"},
        starters={"cargo run": "--setup 'cargo build --release' -- target/release/NAME"},
        arrange=_arrange,
        equip=lambda program: program.sized_by("RAYON_NUM_THREADS", "TOKIO_WORKER_THREADS"),
    ),
    harnesses=Harnesses(
        discover=_discover,
        setup_of=benches.setup_of,
        format_when_built=benches.format_of,
        in_turns=benches.in_turns,
        alone=benches.alone,
    ),
    syntaxes=tests.SYNTAXES,
    test_runners=(tests.CARGO_TEST,),
)
