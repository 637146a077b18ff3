"""Which commands a bare check takes for a project's tests. Nothing is run."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchproof.runtimes import junit, table


def package(name="", **more):
    return json.dumps({"name": name, **more})


def found(repo, files):
    repo.write(files)
    return {one.label: one.setup for one in table.discover_tests(repo.path)}


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"test": "npm run lint && npm run unit", "unit": "nyc mocha -R dot"}, "npx mocha -R dot"),
        ({"test": "cross-env A=1 yarn unit --ci", "unit": "jest"}, "env A=1 npx jest --ci"),
        ({"test": "TZ=UTC jest zones && jest | tee log"}, "npx jest"),
        ({"test": "run-s test:*", "test:a": "tsc --noEmit", "test:b": "vitest"}, "npx vitest"),
        ({"test": "vitest run --config a.js && vitest run a"}, "npx vitest run --config a.js"),
        ({"test": "npm test", "test:unit": "node --test"}, "node --test"),
    ],
)
def test_a_script_is_followed_to_its_runner(repo, scripts, expected):
    assert found(repo, {"package.json": package(scripts=scripts)}) == {expected: None}


def test_only_the_builds_before_the_runner_are_taken(repo):
    scripts = {
        "pretest": "npm run build",
        "build": "npm run build:code && npm run build:types",
        "build:code": "mkdir -p dist && cp src/* dist",
        "build:types": "tsc",
        "test": "eslint . && mocha && npm run bundle",
    }
    files = {"package.json": "\ufeff" + package(scripts=scripts)}
    assert found(repo, files) == {"npx mocha": "npm run build:code"}
    assert table.tests_behind("A=1 pnpm test", repo.path)[0].command == "env A=1 npx mocha"
    files = {"package.json": package(scripts={"test": "make build && mocha"})}
    assert found(repo, files) == {"npx mocha": "npm exec -c 'make build'"}
    files = {"package.json": package(scripts={"test": "jest && tsup && mocha"})}
    assert found(repo, files)["npx mocha"] == "npm exec -c tsup"


def test_a_workspace_has_a_command_for_each_package_and_builds_what_that_imports(repo):
    scripts = {"test": "jest", "build": "tsc"}
    files = {
        ".gitignore": "dist/\n",
        "package.json": package(scripts={"test": "npm test --workspaces"}),
        "core/package.json": package("core", scripts=scripts, main="dist/index.js"),
        "app/package.json": package("app", scripts=scripts, dependencies={"core": "*"}),
        "examples/one/package.json": package("one", scripts=scripts),
    }
    assert found(repo, files) == {
        "npx jest in app": "npm run build --prefix ../core",
        "npx jest in core": None,
    }
    assert [one.covers for one in table.discover_tests(repo.path)] == [("core", "app"), ("core",)]


def test_each_project_of_a_repository_gets_its_own_command(repo):
    files = {
        "tests/test_a.py": "def test_a(): ...",
        "core/pyproject.toml": "",
        "core/tests/test_a.py": "def test_a(): ...",
        "core/Cargo.toml": "[workspace]",
        "core/inner/Cargo.toml": "",
        "core/inner/src/lib.rs": "#[test] fn a() {}",
        "tool/go.mod": "module tool",
        "tool/a_test.go": "func TestA(",
        "java/pom.xml": "<project/>",
        "java/build.gradle": "plugins {}",
        "java/one/src/test/java/ATest.java": "",
    }
    assert set(found(repo, files)) == {
        "python3 -m pytest --ignore=core",
        "python3 -m pytest in core",
        "cargo test --release --workspace in core",
        "go test ./... in tool",
        "mvn test in java",
    }


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.lists(st.sampled_from([*"&|;'\"=> ", "&&", "npm ", "run ", "test ", "jest ", "env "])))
def test_any_script_is_read_without_an_error(repo, words):
    files = {"package.json": package(scripts={"test": "".join(words)})}
    assert all("jest" in command for command in found(repo, files))


def test_a_report_is_read_among_log_lines_and_a_test_without_a_time_is_no_pass():
    report = b"""\xef\xbb\xbfstarting\r\n<?xml version="1.0"?><testsuites><testsuite>
    <testcase classname="A" name="slow" time="1,234.5"/><testcase name="comma" time="0,5"/>
    <testcase name="twice" time="1"/><testcase name="twice" time="2"/><testcase name="untimed"/>
    <testcase name="fails" time="1"><failure/></testcase><testcase name="fails" time="1"/>
    <testcase name="off"><skipped/></testcase></testsuite></testsuites>\r\ndone"""
    cases = junit.cases_in([report], lambda owner, name: owner + name)
    assert {name: one.problem or one.runs[0].time / 1e9 for name, one in cases.items()} == {
        "Aslow": 1234.5,
        "comma": 0.5,
        "twice": 3,
        "untimed": "failed",
        "fails": "failed",
        "off": "skipped",
    }


def overlooked(repo, files):
    repo.write(files)
    return {path for one in table.discover_tests(repo.path) for path, _ in one.overlooks}


@pytest.mark.parametrize(
    ("script", "paths"),
    [
        ("node --test && node integration.js", {"."}),
        ("npm run browser && jest", {"."}),
        ("ava && mocha", {"."}),
        ("date && eslint . && node scripts/generate.js && jest && npm run check:types", set()),
    ],
)
def test_a_step_that_may_run_other_tests_is_known(repo, script, paths):
    scripts = {"test": script, "browser": "karma start", "check:types": "node types.js"}
    assert overlooked(repo, {"package.json": package(scripts=scripts)}) == paths


def test_a_package_with_an_unknown_runner_may_test_what_it_uses(repo):
    files = {
        "package.json": package(scripts={"test": "npm test --workspaces"}),
        "core/package.json": package("core", scripts={"test": "jest"}),
        "other/package.json": package("other", scripts={"test": "echo none"}),
        "app/package.json": package("app", scripts={"test": "tap"}, dependencies={"core": "*"}),
    }
    assert overlooked(repo, files) == {"app", "core"}


def test_code_behind_a_feature_that_is_off_is_known(repo):
    files = {
        "Cargo.toml": '[features]\ndefault = ["std"]\nstd = []\nmore = []',
        "src/lib.rs": '#[cfg(feature = "more")]\npub mod more;\n#[cfg(feature = "std")] mod a;',
        "src/a.rs": '#[test] fn a() {}\n#[cfg(not(feature = "more"))] fn b() {}',
        "src/b.rs": '#[cfg(all(unix, feature = "more"))]\nfn c() {}',
    }
    assert overlooked(repo, files) == {"src/more", "src/b.rs"}


def test_unittest_starts_in_each_folder_that_is_no_package(repo):
    case = "class A(TestCase):\n def test_a(self): ..."
    names = ("tests/test_a.py", "tests/unit/test_b.py", "tests/inner/test_c.py", "docs/test_d.py")
    files = dict.fromkeys(names, case) | {"tests/inner/__init__.py": ""}
    assert [line.split()[-1] for line in found(repo, files)] == ["tests", "tests/unit"]


def test_node_test_is_known_by_its_import(repo):
    files = {"package.json": package(scripts={"test": "node test.js"}), "test.js": '"node:test"'}
    assert found(repo, files) == {"node --test": None}
