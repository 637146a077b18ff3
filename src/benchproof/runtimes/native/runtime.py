"""The part of C and C++ in the table. Their profiler is perf, which serves any language."""

import re
import shlex
from collections.abc import Iterator

from benchproof.compiled import harnesses
from benchproof.measure.conventions import BuildTool, Conventions
from benchproof.runtimes.native import layouts, same_code, symbols, tests
from benchproof.runtimes.native_timers import SYNTAXES
from benchproof.runtimes.runtime import Counts, Environment, Harnesses, Linker, Recording, Runtime
from benchproof.runtimes.tree import Suggestion, Tree

_CMAKE = "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build"
# CMake remembers options, and leaves behind the programs that it no longer builds. A plain Makefile
# often misses a header or a flag, so what that made is never kept.
_DEFINITIONS = ("CMakeLists.txt", ".cmake", "CMakePresets.json")
_TESTS = ("test", "*[!a]test", "*tests", "test_*")


def _discover(tree: Tree) -> Iterator[Suggestion]:
    linked = r"(?i)target_link_libraries\s*\(\s*([\w.-]+)[^)]*\bbenchmark(::benchmark|_main)?\b"
    for rules in tree.files(r"(.*/)?CMakeLists\.txt") if tree.text("CMakeLists.txt") else ():
        text = tree.text(rules)
        for name in dict.fromkeys(found[1] for found in re.finditer(linked, text)):
            if re.search(rf"(?i)add_executable\s*\(\s*{re.escape(name)}\s", text):
                program = shlex.quote(str("build" / rules.parent / name))
                yield Suggestion(name, program, f"{_CMAKE} --target {name}", "google-benchmark")


RUNTIME = Runtime(
    name="native",
    conventions=Conventions(
        manifests=("CMakeLists.txt", "*.cmake", "[Mm]akefile", "*.mk", "meson.build"),
        compiled=(*SYNTAXES,),
        libraries=(".so", ".dylib", ".wasm"),
        intermediates=(".o", ".a", ".so", "CMakeCache.txt", "build.ninja"),
        build_markers=("CMakeCache.txt",),
        build_tools=(BuildTool("CMakeCache.txt", _DEFINITIONS),),
        tests=(*(f"{name}.{end}" for name in _TESTS for end in ("c", "cc", "cpp")),),
        only_tests=("*_test.c", "*_test.cc", "*_test.cpp", "*_unittest.cc"),
        search_paths=("LD_LIBRARY_PATH",),
        usual_places=("/usr/local/lib", "/usr/local/include", "~/.local/lib", "/etc/ld.so.cache"),
    ),
    programs="cc|c\\+\\+|gcc|clang|cmake|meson",
    environment=Environment(
        carried=("CMakeUserPresets.json",),
        usual_builds={"CMakeLists.txt": _CMAKE, "Makefile": "make"},
    ),
    harnesses=Harnesses(
        discover=_discover,
        format_when_built=harnesses.format_of,
        in_turns=harnesses.in_turns,
        alone=harnesses.alone,
    ),
    has_profiler=True,
    recorder=Recording(alike=same_code.alike, executed=same_code.executed),
    linker=Linker(relink=layouts.relink, link_again=layouts.link_again),
    counts=Counts(pieces=symbols.pieces),
    syntaxes=SYNTAXES,
    test_runners=(tests.CTEST,),
)
