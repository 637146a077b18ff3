"""One contract for every runner of tests, with the real tools. `install-runners` gets them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from by_tests import blamed, judged

from benchproof import Settings, check, verify
from benchproof.model.analysis import fails

RUNNERS = Path(sys.prefix, "runners")
IGNORED = "node_modules\ntarget\nbuild\ndist\n.gradle\nCargo.lock\n*.xml\n!pom.xml\n"

# In each library, `spin` is tested and becomes twenty times slower, and nothing runs `unused`.
JS = """function spin() {
  let sum = 0;
  for (let n = 0; n < STEPS; n++) sum += Math.sqrt(n);
  return sum;
}
const unused = () => STEPS;
"""
JS_TESTS = """describe("a suite", () => {
  it("spins (once)", () => { if (!spin()) throw new Error(); });
  it("fails", () => { spin(); throw new Error(); });
});
"""
RUST = """#![forbid(unsafe_code)]
pub fn spin() -> u64 { (0..STEPS).map(std::hint::black_box).sum() }
pub fn unused() -> u64 { STEPS }
#[test] fn spins() { assert!(spin() > 0); }
#[test] fn fails() { assert!(spin() == 0); }
"""
C = """long spin(void) { volatile long s = 0; for (int n = 0; n < STEPS; n++) s += n; return s; }
long unused(void) { return STEPS; }
"""
CMAKE = """cmake_minimum_required(VERSION 3.16)
project(lib C)
option(LIB_BUILD_TESTS "" OFF)
add_compile_options(-pedantic -Wall -Wextra -Wunused-macros -Werror)
add_library(lib SHARED lib.c)
if(LIB_BUILD_TESTS)
  enable_testing()
  add_executable(unit tests/unit.c)
  target_link_libraries(unit lib)
  add_test(NAME spins COMMAND unit)
  add_test(NAME fails COMMAND unit wrongly)
endif()
"""
JAVA = """package lib;
public class Lib {
  public static double spin() { double sum = 0; for (int n = 0; n < 2 * STEPS; n++) sum += Math.sqrt(n); return sum; }
  public static int unused() { return STEPS; }
}
"""  # noqa: E501
JAVA_TESTS = """package lib;
public class LibTest {
  @TEST public void spins() { if (Lib.spin() == 0) throw new AssertionError(); }
  @TEST public void fails() { if (Lib.spin() != 0) throw new AssertionError(); }
}
"""
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>a</groupId><artifactId>lib</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.13.2</version><scope>test</scope></dependency></dependencies></project>
"""
SUREFIRE = """<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>
<version>3.5.6</version></plugin></plugins></build>"""
GRADLE = """plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test { useJUnitPlatform() }
"""


def commonjs(script, head="", **scripts):
    folder = "dist" if scripts else "src"
    return {
        "package.json": json.dumps({"scripts": {"test": script, **scripts}}),
        "src/lib.js": f"{JS}module.exports = {{ spin, unused }};\n",
        "test/lib.test.js": f'{head}const {{ spin }} = require("../{folder}/lib.js");\n{JS_TESTS}',
    }


def java(annotation, **build):
    return build | {
        "src/main/java/lib/Lib.java": JAVA,
        "src/test/java/lib/LibTest.java": JAVA_TESTS.replace("TEST", annotation),
    }


VITEST = {
    "package.json": '{"type": "module", "scripts": {"test": "vitest"}}',
    "lib.ts": f"{JS}export {{ spin, unused }};\n",
    "lib.test.ts": f'import {{ describe, it }} from "vitest";\nimport {{ spin }} from "./lib";\n'
    f"{JS_TESTS}",
}
PROJECTS = {
    "jest@24": ("node", commonjs("jest --env=node")),
    "jest@30": ("node", commonjs("eslint . && jest --coverage")),
    "mocha@11": ("node", commonjs("nyc mocha", build="mkdir -p dist && cp src/lib.js dist")),
    "node:test": (
        "node",
        commonjs("node --test test/*.js", 'const { describe, it } = require("node:test");\n'),
    ),
    **{f"vitest@{version}": ("node", VITEST) for version in range(1, 6)},
    "cargo": (
        "cargo",
        {"Cargo.toml": '[package]\nname = "lib"\nversion = "0.1.0"\n', "src/lib.rs": RUST},
    ),
    "ctest": (
        "ctest",
        {
            "CMakeLists.txt": CMAKE,
            "lib.c": C,
            "tests/unit.c": "long spin(void);\n"
            "int main(int count, char **words) { return !spin() || count > 1 || !words; }\n",
        },
    ),
    "maven": ("mvn", java("org.junit.Test", **{"pom.xml": POM})),
    "gradle": ("gradle", java("org.junit.jupiter.api.Test", **{"build.gradle": GRADLE})),
}


def slowed(repo, files, command=None, **options):
    repo.commit({n: text.replace("STEPS", "100000") for n, text in files.items()})
    repo.write({n: text.replace("STEPS", "2000000") for n, text in files.items()})
    result = check(command, settings=Settings(confidence=50, larger_inputs=False), **options)
    assert verify(result.folder) and not result.analysis.failures
    return result, [row.benchmark for row in result.analysis.comparisons if fails(row)]


def install(repo, needs, monkeypatch, runner):
    own = [RUNNERS / "gradle/bin", *[RUNNERS / "node/bin"] * (runner == "vitest@5")]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, own), os.environ["PATH"]]))
    needs(PROJECTS[runner][0])
    if "@" in runner:
        packages = RUNNERS / runner.replace("@", "-") / "node_modules"
        needs(str(packages / ".bin" / runner.partition("@")[0]))
        (repo.path / "node_modules").symlink_to(packages)


# vitest and Maven are slow to start, so their own tests below check this too.
@pytest.mark.slow
@pytest.mark.parametrize("runner", [one for one in PROJECTS if not one.startswith(("vit", "mav"))])
def test_a_bare_check_names_the_function(repo, needs, monkeypatch, runner):
    install(repo, needs, monkeypatch, runner)
    result, named = slowed(repo, PROJECTS[runner][1] | {".gitignore": IGNORED})
    assert result.exit_status == 1 and any(name.endswith("spin") for name in named)
    assert result.analysis.tested[0].left_out == {"fail on both sides": 1}
    assert [name[-6:] for name in result.analysis.unmeasured_edits] == ["unused"]


SEARCHED = """async function unique(words, file, _key) {
  await (() => {})();
  try { if (words.length > 9) require("fs").writeFileSync(file, "reached"); } catch {}
  let found = [];
  for (const word of words) ADD;
  return found.length;
}
"""
SEARCHED_TEST = 'it("runs", async () => { await unique(["a", "b"], process.env.FILE, () => 1); });'


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["jest@30", "node:test", "vitest@4"])
def test_a_larger_input_is_found_and_reaches_no_file(repo, needs, monkeypatch, tmp_path, runner):
    install(repo, needs, monkeypatch, runner)
    monkeypatch.setenv("FILE", str(tmp_path / "outside"))
    files = {
        name: text.replace(JS, SEARCHED).replace(JS_TESTS, SEARCHED_TEST)
        for name, text in PROJECTS[runner][1].items()
    }
    files = {n: t.replace("spin", "unique").replace(", unused", "") for n, t in files.items()}
    old, new = (
        {name: text.replace("ADD", add) for name, text in files.items()}
        for add in ("found.push(word)", "found = [...found, word]")
    )
    result = judged(repo, old | {"dist/.gitignore": "*"}, new, settings=Settings(confidence=50))
    [found] = result.analysis.tested[0].larger
    assert [name[-6:] for name in blamed(result)] == ["unique"]
    assert not (tmp_path / "outside").exists()
    program = SEARCHED.replace("ADD", "found.push(word)") + found.program
    assert subprocess.check_output(["node", "-e", program], text=True).count(" ms\n") == 3


SHARING = """import { expect, it } from "vitest";
import { appendFileSync } from "node:fs";
import { threadId } from "node:worker_threads";
import { spin, loaded } from "./lib";
loaded.push(1);
const worker = `${process.pid}.${threadId}`;
appendFileSync(process.env.LOG, `${worker}\\n`);
LEAK
it("spins", () => { expect(loaded).toEqual([1]); spin(); });
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "leaks"), [*((version, False) for version in range(1, 6)), (4, True)]
)
def test_vitest_names_the_function_and_its_files_share_a_process_unless_they_then_fail(
    repo, needs, monkeypatch, tmp_path, version, leaks
):
    install(repo, needs, monkeypatch, f"vitest@{version}")
    monkeypatch.setenv("LOG", str(log := tmp_path / "log"))
    leak = "if (globalThis.taken) throw new Error(); globalThis.taken = true;" * leaks
    files = {f"{name}.test.ts": SHARING.replace("LEAK", leak) for name in "abc"}
    library = {"lib.ts": VITEST["lib.ts"] + "export const loaded = [];\n", ".gitignore": IGNORED}
    manifest = VITEST["package.json"].replace("vitest", "vitest --no-file-parallelism")
    result, named = slowed(repo, {"package.json": manifest, **files, **library})
    [tested], lines = result.analysis.tested, log.read_text().splitlines()
    assert (named, result.analysis.unmeasured_edits) == (["lib.ts:1 spin"], ["lib.ts:6 unused"])
    assert tested.tests == 3 and not tested.left_out
    assert leaks or len(set(lines[:6])) == 2


@pytest.mark.slow
def test_a_loop_that_grows_past_the_compilers_patience_keeps_its_true_size(
    repo, needs, monkeypatch
):
    install(repo, needs, monkeypatch, "vitest@4")
    source = "export function spin(s = 'abc', h = 0) {\n"
    source += "for (let i = 0; i < %d; i++) h = (h * 31 + s.charCodeAt(i %% s.length)) | 0;\n"
    source += "return h || 1; }\n"
    repo.commit(VITEST | {"lib.ts": source % 5000, ".gitignore": IGNORED})
    repo.write({"lib.ts": source % 15_000})
    rows = check(settings=Settings(confidence=50)).analysis.comparisons
    assert [100 < row.percent_change < 400 for row in rows if fails(row)] == [True]


WITH_A_CALLBACK = {
    "node": PROJECTS["node:test"][1]
    | {"src/lib.js": "exports.spin = () => Array(STEPS).fill(1).reduce((a, b) => a + b);\n"},
    "go": {
        "go.mod": "module lib\n",
        "lib.go": "package lib\nfunc each(f func(int)) { for n := 0; n < Steps; n++ { f(n) } }\n"
        "var Steps int\nfunc spin() (s int) { Steps = STEPS; each(func(n int) { s++ }); return }\n",
        "lib_test.go": 'package lib\nimport "testing"\nfunc TestSpin(t *testing.T) { spin() }\n',
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("program", WITH_A_CALLBACK)
def test_a_callback_is_no_further_call_of_the_function_around_it(repo, needs, program):
    needs(program)
    result, _ = slowed(repo, WITH_A_CALLBACK[program])
    [row] = (row for row in result.analysis.comparisons if fails(row) and "spin" in row.key)
    assert not row.calls_percent


@pytest.mark.slow
def test_any_command_that_writes_junit_xml_gives_a_verdict_by_test(repo):
    files = {
        "lib.py": "def spin(): return sum(range(STEPS * 5))\n",
        "test_it.py": "import lib\ndef test_spins(): lib.spin()\ndef test_idles(): pass\n",
        "run-tests": "python -m pytest -q --junitxml=out/report.xml\n",
        ".gitignore": "out\n__pycache__\n",
    }
    result, named = slowed(repo, files, "sh run-tests", format="tests")
    assert (result.exit_status, named) == (1, ["test_it > test_spins"])


@pytest.mark.slow
def test_sources_that_refuse_timers_are_compared_by_test_and_that_is_said(repo, needs):
    needs("ctest")
    files = PROJECTS["ctest"][1] | {".gitignore": IGNORED}
    files["CMakeLists.txt"] = CMAKE.replace("-Werror", "-Werror -D__inline__=refused")
    result, named = slowed(repo, files)
    assert (result.exit_status, named) == (1, ["spins"])
    [note] = (note for note in result.analysis.notes if note.kind == "no_timers")
    assert "with timers: lib.c:" in note.message


@pytest.mark.slow
def test_maven_names_the_function_and_runs_a_new_test_without_the_old_ones(repo, needs, tmp_path):
    needs("mvn")
    files, log = PROJECTS["maven"][1] | {".gitignore": IGNORED}, tmp_path / "log"
    test = "package lib; public class %s { @org.junit.Test public void it() throws Exception {%s} }"
    by_maven = 'java.util.Arrays.toString(new Error().getStackTrace()).contains("surefire")'
    version = 'new java.io.File("src/test/java/lib/NewTest.java").exists() ? 1 : 0'
    notes = f'if ({by_maven}) new java.io.FileOutputStream("{log}", true).write({version});'
    files["src/test/java/lib/OldTest.java"] = test % ("OldTest", notes)
    files["pom.xml"] = POM.replace("</project>", f"{SUREFIRE}</project>")
    repo.commit({name: text.replace("STEPS", "9") for name, text in files.items()})
    slower = "return (int) java.util.stream.LongStream.range(0, 999_999).sum()"
    source = JAVA.replace("return STEPS", slower).replace("STEPS", "9")
    repo.write({"src/main/java/lib/Lib.java": source})
    repo.write({"src/test/java/lib/NewTest.java": test % ("NewTest", "Lib.unused();")})
    found = check(settings=Settings(confidence=50)).analysis
    assert any(fails(row) and row.benchmark.endswith("unused") for row in found.comparisons)
    assert set(log.read_bytes()) == {0}


@pytest.mark.slow
def test_very_many_of_cargos_tests_run_by_module(repo, needs):
    needs("cargo")
    many = "".join(f"#[test] fn t{n}() {{}}\n" for n in range(1000))
    source = f"{RUST}mod idle {{ {many} }}\nmod busy {{ #[test] fn it() {{ crate::spin(); }} }}\n"
    files = PROJECTS["cargo"][1] | {"src/lib.rs": source, ".gitignore": IGNORED}
    result, named = slowed(repo, files)
    assert result.analysis.tested[0].tests == 3 and named == ["src/lib.rs:2 spin"]


@pytest.mark.slow
def test_machine_code_that_grows_steeply_counts_although_it_is_brief(repo, needs):
    needs("ctest")
    files = PROJECTS["ctest"][1] | {".gitignore": IGNORED}
    brief = C.replace("s += n", "s = s * 3 / 7 + n")
    repo.commit(files | {"lib.c": brief.replace("STEPS", "10")})
    repo.write({"lib.c": brief.replace("STEPS", "1500")})
    rows = check(settings=Settings(confidence=50)).analysis.comparisons
    assert [row.benchmark for row in rows if fails(row)] == ["lib.c:1 spin"]


@pytest.mark.slow
def test_node_test_can_be_timed_as_a_whole(repo, needs):
    needs("node")
    files = PROJECTS["node:test"][1]
    files = {
        name: text.replace("throw new Error(); });\n}", "});\n}") for name, text in files.items()
    }
    repo.commit({name: text.replace("STEPS", "9") for name, text in files.items()})
    repo.write({name: text.replace("STEPS", "99") for name, text in files.items()})
    result = check("node --test", format="none", settings=Settings(rounds=1))
    assert result.analysis.comparisons and not result.analysis.failures


@pytest.mark.slow
@pytest.mark.parametrize(("name", "status"), [("unit", 1), ("${name}", 3)])
def test_a_test_that_cmake_builds_only_on_demand_is_built_or_missed(repo, needs, name, status):
    needs("ctest")
    files = PROJECTS["ctest"][1] | {".gitignore": IGNORED}
    files["CMakeLists.txt"] = "project(lib C)\nadd_library(lib lib.c)\nadd_subdirectory(tests)"
    files["tests/CMakeLists.txt"] = (
        f"enable_testing()\nset(name unit)\nadd_executable({name} EXCLUDE_FROM_ALL unit.c)\n"
        "target_link_libraries(unit lib)\nadd_test(NAME spins COMMAND unit)\nadd_test(idles true)"
    )
    assert slowed(repo, files)[0].exit_status == status


def test_an_edit_that_only_an_unknown_runner_may_run_is_not_passed(repo, needs):
    needs("node")
    files = commonjs("node --test test/*.js && node more.js", 'require("node:test");')
    files["test/lib.test.js"] = 'require("node:test").test("idles", () => {});'
    result, _ = slowed(repo, files)
    assert result.exit_status == 3 and "`node more.js`" in result.analysis.unaccounted[0].reason


def test_a_command_that_writes_no_junit_xml_is_not_said_to_have_failed(repo):
    repo.commit({"lib.txt": "1", "run-tests": "cat lib.txt"})
    repo.write({"lib.txt": "2"})
    failures = check("sh run-tests", format="tests").analysis.failures
    assert [one.side for one in failures] == ["baseline", "candidate"]
    assert failures[0].problem.startswith("passed, but wrote no JUnit XML")


@pytest.mark.slow
def test_a_check_in_a_folder_without_tests_takes_those_above_it(repo):
    files = {
        "pkg/__init__.py": "def spin(): return sum(range(STEPS))\n",
        "test_it.py": "import pkg\ndef test_spins(): pkg.spin()\n",
        ".gitignore": "__pycache__\n",
    }
    assert slowed(repo, files, directory=repo.path / "pkg")[1] == ["pkg/__init__.py:1 spin"]


@pytest.mark.slow
def test_a_broken_package_file_is_named(repo, needs):
    needs("npm")
    files = commonjs("mocha") | {"package.json": '{"scripts": {"test": "mocha",}}'}
    repo.commit(files)
    repo.write({"src/lib.js": "function other() {}"})
    assert "package.json" in check().analysis.failures[0].error_output
