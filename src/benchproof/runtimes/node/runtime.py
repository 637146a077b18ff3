"""Node's part in the table."""

import re
import shlex
from collections.abc import Iterator

from benchproof.measure.conventions import Conventions
from benchproof.runtimes.node import bundles, harnesses, installers, tests
from benchproof.runtimes.runtime import Counts, Environment, Harnesses, Recording, Runtime
from benchproof.runtimes.tree import Suggestion, Tree


def _discover(tree: Tree) -> Iterator[Suggestion]:
    if tree.files(r".*\.bench(mark)?\.[cm]?[jt]sx?", r"""['"]vitest['"]"""):
        yield Suggestion("vitest", "npx vitest bench --run")
    scripts = tree.files(r".*\.[cm]?js", r"""(from|require\() *['"](tinybench|mitata)['"]""")
    for script in scripts:
        built = re.search(r"""['"]\.[./]*/(dist|build)\b""", tree.text(script))
        setup = "npm run build" if built and '"build"' in tree.text("package.json") else None
        yield Suggestion(script.stem, shlex.join(["node", str(script)]), setup)


RUNTIME = Runtime(
    name="node",
    conventions=Conventions(
        manifests=("package.json",),
        interpreted=(*tests.SYNTAXES,),
        libraries=(".node",),
        package_folders=("node_modules",),
        interpreters=("node|deno|bun",),
        tests=("*.test.*", "*.spec.*"),
        only_tests=("*.test.*", "*.spec.*", "*.bench.*"),
    ),
    programs="npm|npx|pnpm|yarn|vitest",
    environment=Environment(
        carried=("node_modules", ".npmrc", ".yarnrc", ".yarnrc.yml"),
        found_above=("node_modules",),
        starters={
            "npx": "-- node_modules/.bin/NAME",
            **dict.fromkeys(("npm run", "npm start", "pnpm run", "yarn run"), "-- node SCRIPT"),
        },
        dependencies=installers.DEPENDENCIES,
    ),
    harnesses=Harnesses(discover=_discover, drive=harnesses.driven),
    recorder=Recording(watch=harnesses.watch),
    counts=Counts(pieces=bundles.pieces, own_heap=True),
    test_runners=(tests.NODE_TESTS,),
    syntaxes=tests.SYNTAXES,
    has_profiler=True,
)
