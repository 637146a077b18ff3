"""Go's part in the table. Its own tool fetches and caches each side's modules."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchproof.measure.checkout.redirect import Arrangement
from benchproof.measure.conventions import Conventions
from benchproof.runtimes.go import command, layouts, tests
from benchproof.runtimes.runtime import Counts, Environment, Harnesses, Linker, Runtime, Workplace
from benchproof.runtimes.tree import Suggestion, Tree

_LOCAL = re.compile(r"""(?m)(^\s*(?:use\s+)?|=>\s*)("[./][^"]*"|(?!//)[./]\S*)""")


def _discover(tree: Tree) -> Iterator[Suggestion]:
    if tree.text("go.mod") and tree.files(r".*_test\.go", r"func Benchmark"):
        yield Suggestion("go", "go test -bench=. ./...")


def _arrange(place: Workplace) -> Arrangement:
    """A workspace file that is ignored, or lies above the project, is written anew for a side."""
    project, named = place.sides.project, place.env.get("GOWORK")
    nearest = (folder / "go.work" for folder in (place.cwd, *place.cwd.parents))
    file = Path(named) if named else next(filter(Path.is_file, nearest), None)
    if not (file and file.is_file()) or file.is_relative_to(place.root):
        return Arrangement()
    if file.is_relative_to(project) and str(file.relative_to(project)) in place.sides.files:
        return Arrangement()
    modules = [file]

    def move(found: re.Match[str]) -> str:
        path = Path(os.path.normpath(file.parent / found[2].strip('"')))
        own = place.root / path.relative_to(project) if path.is_relative_to(project) else path
        modules.extend([path] if own == path else [])
        return found[1] + json.dumps(str(own), ensure_ascii=False)

    name = hashlib.sha256(bytes(file)).hexdigest()[:8]
    written = place.sides.scratch / f"{place.root.name}-{name}.work"
    written.write_text(_LOCAL.sub(move, file.read_text("utf-8-sig")), "utf-8")
    with suppress(FileNotFoundError):
        shutil.copy(f"{file}.sum", f"{written}.sum")
    return Arrangement({"GOWORK": str(written)}, rests_on=modules)


RUNTIME = Runtime(
    name="go",
    conventions=Conventions(
        manifests=("go.mod", "go.work"),
        compiled=(".go",),
        search_paths=("GOBIN",),
        usual_places=("~/go/bin",),
        only_tests=("*_test.go",),
    ),
    programs="go",
    harnesses=Harnesses(
        discover=_discover,
        drive=tests.uncached,
        format_of=lambda line: "go" if command.is_go_bench(line) else None,
        in_turns=command.in_turns,
    ),
    environment=Environment(
        usual_builds={"go.mod": "go build ./..."},
        starters={"go run": "--setup 'go build -o app .' -- ./app"},
        arrange=_arrange,
        equip=lambda program: program.sized_by("GOMAXPROCS"),
    ),
    linker=Linker(relink=layouts.relink),
    counts=Counts(own_heap=True),
    test_runners=(tests.GO_TEST,),
    syntaxes=tests.SYNTAXES,
    has_profiler=True,
)
