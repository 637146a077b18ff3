"""Set-ups in which one copy could serve both sides, and harmless ones that look like them."""

import json
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from benchproof import Settings, check

BRIEF = Settings(rounds=1, design="serial", warmup=1)
C = '#include <stdio.h>\nint main(void) {{ puts("{}"); }}\n'
SERVER = """import socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
open("up", "w")
while True: server.accept()[0].send(b"{}")
"""
CLIENT = "import socket, sys; socket.create_connection(('127.0.0.1', int(sys.argv[1]))).recv(9)\n"


@pytest.fixture
def seen(tmp_path, monkeypatch):
    """What a command prints on each side, and the kinds of the notes."""
    monkeypatch.setenv("LOG", str(tmp_path / "log"))

    def call(command, **options):
        result = check(f'{command} > "$LOG.${{BENCHPROOF_ROOT##*/}}"', settings=BRIEF, **options)
        assert not result.analysis.failures
        printed = (Path(tmp_path, f"log.{side}").read_text().strip() for side in "ab")
        return *printed, *(note.kind for note in result.analysis.notes)

    return call


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside"


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def change(repo, name, template="print('{}')", **others):
    repo.commit({name: template.format("old"), **others})
    repo.write({name: template.format("new")})


def refusal(command, **options):
    result = check(command, settings=BRIEF, **options)
    assert (result.exit_status, result.analysis.comparisons) == (3, [])
    return result.analysis.failures[0].problem


def environment(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return Path(sysconfig.get_path("purelib", "venv", {"base": folder}))


@pytest.mark.parametrize(
    ("source", "installed", "described"),
    [
        ("single.py", "single.py", '[project]\nname = "The-Tool"'),
        ("deep/code/single.py", "single.py", ""),
        ("lib/__init__.py", "single/__init__.py", '[project]\nname = "the.tool"'),
        ("x/single/part.py", "single/part.py", ""),
    ],
    ids=["one module", "known by its folder", "a renamed folder", "a namespace"],
)
def test_an_install_of_any_layout_is_found_by_its_metadata(
    repo, seen, outside, source, installed, described
):
    change(repo, source, **{"pyproject.toml": described, "tests/__init__.py": "", "other.txt": ""})
    site = environment(outside)
    origin = {} if described else {"url": repo.path.as_uri(), "dir_info": {}}
    repo.write(
        {
            site / installed: "print('installed')",
            site / "the_tool-1.dist-info/RECORD": f"{installed},sha256=x,1\r\n",
            site / "the_tool-1.dist-info/direct_url.json": json.dumps(origin),
        }
    )
    module = installed.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    assert seen(f"../outside/bin/python -P -c 'import {module}'") == ("old", "new")


@pytest.mark.parametrize(
    ("setup", "command"),
    [
        ("cc -o {0}/app app.c", "{0}/app"),
        ("cc -o app app.c && cp app {0}", "app"),
        ("test -e {0}/app || cc -o {0}/app app.c", "sh -c {0}/app"),
        ("sh build.sh", "sh run.sh"),
    ],
    ids=["overwritten", "installed on PATH", "taken to be up to date", "named only in scripts"],
)
@pytest.mark.usefixtures("lasting_builds")
def test_a_program_that_both_builds_write_is_refused(
    repo, needs, outside, monkeypatch, setup, command
):
    needs("cc")
    scripts = {"build.sh": f"cc -o {outside}/app app.c", "run.sh": f"{outside}/app"}
    change(
        repo, "app.c", "#include <unistd.h>\n" + C.replace("puts", "usleep(50000); puts"), **scripts
    )
    if command == "app":
        monkeypatch.setenv("PATH", str(outside), prepend=":")
    for _ in range(2):  # the second time, neither is built again
        problem = refusal(command.format(outside), setup=setup.format(outside))
        assert f"runs {outside}/app, which `setup` writes for both sides" in problem


def test_a_library_that_both_builds_install_is_refused(repo, needs, outside, monkeypatch):
    needs("cc")
    change(repo, "f.c", C.replace("main", "f"), **{"app.c": "int f(); int main() { f(); }"})
    monkeypatch.setenv("LD_LIBRARY_PATH", str(outside))
    setup = (
        'cc -shared -fPIC -o "$LD_LIBRARY_PATH/libf.so" f.c && cc app.c -L"$LD_LIBRARY_PATH" -lf'
    )
    assert f"runs {outside}/libf.so" in refusal("./a.out", setup=setup)


def test_a_program_that_was_built_in_the_working_tree_is_refused(repo, needs):
    needs("cc")
    change(repo, "app.c", C, **{".gitignore": "a.out"})
    subprocess.run(["cc", "app.c"], check=True)
    assert "not built from each side's app.c" in refusal("./a.out", include=["a.out"])


@pytest.mark.parametrize("way", ["variable", "configuration"])
def test_each_side_gets_its_own_cargo_target(repo, needs, seen, outside, monkeypatch, way):
    needs("cargo")
    files = {"Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'}
    if way == "variable":
        monkeypatch.setenv("CARGO_BUILD_TARGET_DIR", str(outside))
    else:
        files[".cargo/config.toml"] = f'[build]\ntarget-dir = "{outside}"'
    change(repo, "src/main.rs", 'fn main() {{ println!("{}"); }}', **files)
    assert seen(f"{outside}/debug/app", setup="cargo build -q --offline") == ("old", "new")
    assert not list(outside.iterdir())


def test_a_server_on_a_fixed_port_is_refused_each_time(repo, port):
    change(repo, "server.py", SERVER, **{"client.py": CLIENT})
    setup = f"python server.py {port} & until test -e up || ! kill -0 $!; do sleep 0.02; done"
    for _ in range(2):
        problem = refusal(f"python client.py {port}", setup=setup)
        assert f"one server for both sides, which `setup` started at port {port}" in problem


@pytest.mark.parametrize("source", ["pkg/_speedups.c", "src/lib.rs"])
def test_an_edited_extension_that_is_not_built_is_refused(repo, source):
    fallback = "try:\n    from . import _speedups\nexcept ImportError:\n    pass\n"
    change(repo, source, "// {}", **{"pkg/__init__.py": fallback})
    problem = refusal("python -c 'import pkg'")
    assert f"{source} was edited, but the module pkg._speedups is not built" in problem


def test_a_change_that_is_never_opened_is_said(repo, seen):
    change(repo, "tool.c", C, **{"bench.py": "print(1)"})
    assert seen("python bench.py") == ("1", "1", "change_not_reached", "unmeasured_edits")
    assert seen("python bench.py", setup="echo 1 > made") == ("1", "1", "change_not_reached")


def test_node_modules_serve_both_sides_but_a_workspace_is_each_sides_own(repo, needs, seen):
    needs("node")
    files = {"package.json": "{}", ".gitignore": "node_modules"}
    change(repo, "packages/own/index.js", "console.log('{}')", **files)
    repo.write({"node_modules/dep/index.js": "", "node_modules/@scope/other/index.js": ""})
    Path("node_modules/@scope/own").symlink_to("../../packages/own")
    command = 'node -e \'["dep", "@scope/other", "@scope/own"].map(require)\''
    assert seen(command) == seen(command) == ("old", "new")


def test_installs_and_builds_that_nobody_ignored_are_no_part_of_the_change(repo, seen):
    change(repo, "lib.py", **{"in source/a": "", "vendor/node_modules/a": ""})
    environment(repo.path / "new/env [1]")
    made = ["node_modules/a/b", "target/CACHEDIR.TAG", "build/CMakeCache.txt", "c/conda-meta/a"]
    own = ["in source/CMakeCache.txt", "my_node_modules/a", "new/a", "vendor/node_modules/b"]
    repo.write(dict.fromkeys([*made, *own], ""))
    old, new = seen("find . -name .git -prune -o -type f -printf '%P\\n'")[:2]
    assert sorted({*new.split("\n")} - {*old.split("\n")}) == own

    (environment(repo.path / ".venv") / "dependency.py").touch()
    result = check(".venv/bin/python -c 'import dependency, lib'", settings=Settings(rounds=1))
    assert not result.analysis.failures


def test_a_path_that_a_setup_names_is_moved_for_both_sides(repo, seen):
    change(repo, "a", "{}", **{".gitignore": "build\ndata"})
    repo.write({"build/old.o": "", "data/x": "x"})
    setup = f"cat a '{repo.path}/data/x' > '{repo.path}/build/made'"
    assert seen(f"cat '{repo.path}/build/made'", setup=setup) == ("oldx", "newx")
    assert [path.name for path in Path("build").iterdir()] == ["old.o"]


@pytest.mark.parametrize(
    "setup",
    [
        "echo data > {0}/input",
        "printf '#!/bin/sh\\n' > {0}/tool; chmod +x {0}/tool",
        "test -e {0}/tool || cp /bin/true {0}/tool",
        "python {0}/database.py {1} & until test -e up || ! kill -0 $!; do sleep 0.02; done",
        "python -m compileall -q .",
    ],
    ids=["shared data", "the same tool twice", "a tool once", "a database", "bytecode"],
)
def test_a_harmless_set_up_gets_no_warning(repo, seen, outside, port, setup):
    change(repo, "lib.py")
    (outside / "database.py").write_text(SERVER)
    command = f"cat {outside}/input >&2 || :; {outside}/tool || :; python -c 'import lib'"
    assert seen(command, setup=setup.format(outside, port)) == ("old", "new")


CMAKE = """cmake_minimum_required(VERSION 3.13)
project(app C)
option(LOUD "" {})
add_executable(app app.c other.c)
target_compile_definitions(app PRIVATE LOUD=$<BOOL:${{LOUD}}>)
"""


@pytest.mark.slow
def test_a_cmake_build_is_kept_but_never_stale(repo, needs, seen, tmp_path):
    needs("cmake")
    app = '#include <stdio.h>\n#include "n.h"\nint main(void) { printf("%d%d", N, LOUD); }'
    files = {"CMakeLists.txt": CMAKE.format("OFF"), "app.c": app, "other.c": "int other;"}
    repo.commit(files | {"n.h": "#define N 1"})
    setup = 'cmake -B "my build" && cmake --build "my build" > "$LOG.built"'
    for edit, printed, whole in (
        ({"n.h": "#define N 2"}, "20", True),
        ({"n.h": "#define N 1"}, "10", False),
        ({"CMakeLists.txt": CMAKE.format("ON")}, "11", True),
    ):
        repo.write(edit)
        assert seen("'my build/app'", setup=setup)[:2] == ("10", printed)
        assert ("other.c" in (tmp_path / "log.built").read_text()) == whole


DAEMON = """import os, socket, sys
line, door = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
if line.connect_ex(sys.argv[1]):
    door.bind(sys.argv[1]), door.listen()
    if not os.fork():
        os.setsid(), os.closerange(0, 3)
        import lib
        while True: door.accept()[0].send(lib.WORD)
    line.connect(sys.argv[1])
print(line.recv(9).decode())
"""


def test_a_daemon_that_one_side_starts_must_not_answer_the_other(repo, seen):
    change(repo, "lib.py", "WORD = b'{}'", **{"app.py": DAEMON})
    assert "leaves a daemon running at" in refusal('python app.py "$TMPDIR/d"')
    assert seen('python app.py "$TMPDIR/${BENCHPROOF_ROOT##*/}"')[:2] == ("old", "new")


def test_a_command_that_uses_nothing_of_its_side_is_no_pass(repo):
    change(repo, "app.py")
    assert "opens no file of its own checkout" in refusal("sleep 0")


@pytest.mark.parametrize("way", ["named", "imported", "installed"])
def test_a_copy_of_a_changed_file_is_refused(repo, outside, way):
    text = "print('this is the {} code')"
    copy = (Path("node_modules/lib") if way == "installed" else outside) / "lib.py"
    script = {
        "named": "import sys; exec(open(sys.argv[1] + '/lib.py').read())",
        "imported": f"import sys; sys.path.insert(0, '{outside}'); import lib",
        "installed": f"exec(open('{copy}').read())",
    }[way]
    files = {"app.py": script, "package.json": "{}", ".gitignore": "node_modules"}
    change(repo, "lib.py", text, **files)
    repo.write({copy: text.format("old")})
    command = f"python app.py {outside if way == 'named' else ''}"
    assert "which is a copy of lib.py" in refusal(command)
