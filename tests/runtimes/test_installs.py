"""When the sides need their own dependencies, and the real tools that install them."""

import json
import os
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pip
import pytest
from packages import BACKEND, BUILD_SYSTEM, tarball, wheel

from benchproof import Settings, check
from benchproof.runtimes.installs import install_for
from benchproof.runtimes.runtime import Sides, Workplace
from benchproof.runtimes.table import RUNTIMES

PROJECT = '[project]\nname = "p"\nversion = "1"\nrequires-python = ">=3.11"\n'
IMPORT, REQUIRE = "python -c 'import dep'", "node -e 'require(\"dep\")'"


def differing(tmp_path, both, old, new, cwd=""):
    """By call, on two plain folders."""
    roots = [tmp_path / "a", tmp_path / "b"]
    for root, own in zip(roots, (old, new), strict=True):
        for name, text in (both | own).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, newline="")
    files, project = [*(both | old | new)], tmp_path / "project"
    sides = Sides(
        project=project,
        spellings=[],
        roots=roots,
        files=files,
        compiled=[],
        scratch=tmp_path,
        spare=tmp_path,
    )
    site = Workplace(
        sides=sides, root=roots[1], cwd=project / cwd, env={}, words=["x"], builds=False
    )
    found = filter(None, (install_for(runtime, site, old | new) for runtime in RUNTIMES))
    return [(str(one.home), one.differing) for one in found]


@pytest.mark.parametrize(
    ("both", "file"),
    [
        ({}, "requirements.txt"),
        ({}, "requirements/bench.txt"),
        ({}, "setup.py"),
        ({"pyproject.toml": ""}, "uv.lock"),
        ({"requirements.txt": "-r deps/a.txt", "deps/a.txt": "-c pins.in"}, "deps/pins.in"),
        ({"requirements.txt": "--find-links vendor\ndep"}, "vendor/dep-1-py3-none-any.whl"),
        ({"setup.py": "open('deps.list')"}, "deps.list"),
        ({"package.json": "{}"}, "patches/dep+1.0.0.patch"),
        ({"package.json": "{}", "pnpm-lock.yaml": ""}, ".pnpmfile.cjs"),
        ({"package.json": '{"scripts": {"postinstall": "node tools/fix.js"}}'}, "tools/fix.js"),
        ({"package.json": '{"dependencies": {"dep": "file:vendor/dep.tgz"}}'}, "vendor/dep.tgz"),
    ],
)
def test_whatever_an_install_reads_counts(tmp_path, both, file):
    assert differing(tmp_path, both, {file: "1"}, {file: "2"}) == [(".", file)]


@pytest.mark.parametrize(
    ("both", "file", "old", "new"),
    [
        ({"setup.py": "open('README.md'); 'lib/a.py'"}, "README.md", "1", "2"),
        ({"setup.py": "open('lib/version.py')"}, "lib/version.py", "1", "2"),
        ({"setup.py": "sources=['lib/fast.c']"}, "lib/fast.c", "1", "2"),
        ({"setup.py": "packages=['lib']"}, "lib/data.json", "1", "2"),
        ({"requirements.txt": ""}, "docs/requirements.txt", "a==1", "a==2"),
        ({}, "requirements.txt", "a==1\n", "a==1\r\n"),
        ({}, "pyproject.toml", PROJECT, PROJECT.replace('"1"', '"2"') + "[tool.benchproof]\nx=1"),
        ({}, "package.json", '{"version": "1"}', '{"version": "2", "scripts": {"test": "x"}}'),
    ],
)
def test_what_no_install_reads_does_not(tmp_path, both, file, old, new):
    assert differing(tmp_path, both, {file: old}, {file: new}) == []


def test_the_nearest_folder_that_differs_is_installed(tmp_path):
    old, new = ({"requirements.txt": v, "app/requirements.txt": v} for v in "12")
    assert differing(tmp_path, {}, old, new, "app") == [("app", "app/requirements.txt")]


@pytest.fixture
def index(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    for version in "12":
        wheel(tmp_path / "index", "dep", version)
    for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "PDM_PYPI_URL"):
        monkeypatch.setenv(name, (tmp_path / "index").as_uri())
    settings = {"PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    settings |= {"PDM_CHECK_UPDATE": "false", "POETRY_KEYRING_ENABLED": "false"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    return tmp_path / "index"


def run(*words):
    return subprocess.run([*map(str, words)], check=True, capture_output=True, text=True).stdout


def test_pip_installs_both_at_once_and_names_what_differs(repo, sides, index):
    wheel(index, "free", "1")
    repo.commit({"requirements.txt": "\ufeff# pins\r\nfree\r\n-r more.in\r\n", "more.in": "dep==1"})
    repo.write({"more.in": "dep==2"})
    command = "python -c 'import dep, free, pytest'"  # the user's own packages are still there
    note = "more.in differs, so each side has its own dependencies: dep 1 -> 2"
    assert sides(command) == ("1\n1", "2\n1", note)
    wheel(index, "free", "2")
    assert sides(command) == ("1\n1", "2\n1", note)
    repo.write({"edited": ""})
    assert sides(command) == ("1\n2", "2\n2", note)


@pytest.mark.slow
def test_a_failed_install_stops_the_check_unless_a_setup_makes_up_for_it(repo, sides, index):
    repo.commit({"requirements.txt": "dep==1"})
    repo.write({"requirements.txt": "dep==3"})
    result = check(IMPORT, settings=Settings(rounds=1))
    [failure] = result.analysis.failures
    assert (result.exit_status, failure.side) == (3, "candidate")
    assert "--setup" in failure.problem and "dep==3" in failure.error_output
    setup = "python -m venv --without-pip env && "
    setup += "cd env/lib/*/site-packages && mkdir dep && cp ../../../../*.txt dep"
    old, new, note = sides("cat env/lib/*/site-packages/dep/*", setup=setup)
    assert (old, new) == ("dep==1", "dep==3") and "that `setup` has installed" in note
    assert check(IMPORT, setup="true", settings=Settings(rounds=1)).exit_status == 3


def test_a_setup_that_never_reads_the_list_makes_up_for_nothing(repo, index):
    repo.commit({"requirements.txt": "dep==1"})
    repo.write({"requirements.txt": "dep==3"})
    result = check(IMPORT, setup="python -m pip install dep", settings=Settings(rounds=1))
    assert result.exit_status == 3 and "requirements.txt" in result.analysis.failures[0].problem


def test_a_dependency_that_was_dropped_is_gone_though_the_user_has_it(repo, sides, index):
    run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    run(sys.executable, "-m", "pip", "--python", ".venv", "install", "dep==1")
    repo.commit({"requirements.txt": "dep==1", ".gitignore": ".venv"})
    repo.write({"requirements.txt": ""})
    script = 'import importlib.util as u; print(bool(u.find_spec("dep")))'
    assert sides(f".venv/bin/python -c '{script}'")[:2] == ("True", "False")
    assert sides(".venv/bin/python -m dep >/dev/null && echo started")[:2] == ("started", "started")


def test_uv_keeps_to_the_index_and_the_markers_of_its_lock(repo, sides, index, tmp_path):
    own = tmp_path / "own"
    tables = f'[[tool.uv.index]]\nname = "own"\nurl = "{own.as_uri()}"\nexplicit = true\n'
    tables += '[tool.uv.sources]\ndep = { index = "own" }\n'
    for version in "12":
        wheel(own, "dep", version, f"own {version}")
        wheel(index, "windows", version, platform="win_amd64")
        wanted = [f"dep=={version}", f"windows=={version}; sys_platform == 'win32'"]
        repo.write({"pyproject.toml": f"{PROJECT}dependencies = {json.dumps(wanted)}\n{tables}"})
        run("uv", "lock", "--python", sys.executable)
        if version == "1":
            repo.commit({})
    assert sides(IMPORT)[:2] == ("own 1", "own 2")


UV_INDEX = '[[tool.uv.index]]\nname = "own"\nurl = "OWN"\nexplicit = true\n'
UV_SOURCE = UV_INDEX + '[tool.uv.sources]\ndep = { index = "own" }\n'
NEEDS_DEP = PROJECT + 'dependencies = ["dep==VERSION"]\n'
PIPFILE = '[[source]]\nname = "own"\nurl = "OWN"\nverify_ssl = true\n'
PIPFILE += '[packages]\ndep = "==VERSION"\n'
WITHOUT_A_LOCK = {
    "uv source": {"pyproject.toml": NEEDS_DEP + UV_SOURCE},
    "uv source with an ignored lock": {"pyproject.toml": NEEDS_DEP + UV_SOURCE, "uv.lock": None},
    "uv source of a listed package": {
        "pyproject.toml": f'{PROJECT}dependencies = ["dep"]\n{UV_SOURCE}',
        "requirements.txt": "dep==VERSION",
    },
    "uv settings": {"uv.toml": '[[index]]\nurl = "OWN"', "requirements.txt": "dep==VERSION"},
    "uv settings for pip": {
        "pyproject.toml": NEEDS_DEP + '[tool.uv.pip]\nextra-index-url = ["OWN"]'
    },
    "uv workspace": {
        "pyproject.toml": f'{UV_SOURCE}[tool.uv.workspace]\nmembers = ["part"]',
        "part/pyproject.toml": NEEDS_DEP,
    },
    "pdm source": {
        "pyproject.toml": NEEDS_DEP + '[[tool.pdm.source]]\nname = "own"\nurl = "OWN"\n'
        'include_packages = ["dep"]\n[tool.pdm]\ndistribution = false'
    },
    "poetry source": {
        "pyproject.toml": NEEDS_DEP + "[tool.poetry]\npackage-mode = false\n"
        '[tool.poetry.dependencies]\ndep = { source = "own" }\n'
        '[[tool.poetry.source]]\nname = "own"\nurl = "OWN"'
    },
}


@pytest.fixture
def two_indexes(repo, index, tmp_path):
    """Commits files that ask for `dep` 1 and edits them to 2. The default index is a stranger's."""
    for version in "12":
        wheel(tmp_path / "own", "dep", version, f"own {version}")

    def write(files, address=None):
        address = address or (tmp_path / "own").as_uri()
        repo.write({".gitignore": "*.lock"})
        for version in "12":
            texts = {name: text.replace("OWN", address) for name, text in files.items() if text}
            repo.write({name: text.replace("VERSION", version) for name, text in texts.items()})
            if version == "1":
                repo.commit({})

    return write


@pytest.fixture
def served(tmp_path):
    """The address of the project's own index, since Poetry takes no folder for one."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "own")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("way", WITHOUT_A_LOCK)
def test_without_a_lock_in_git_the_projects_index_is_asked(
    two_indexes, served, sides, needs, monkeypatch, way
):
    needs(way.split()[0])
    two_indexes(files := WITHOUT_A_LOCK[way], served)
    if "uv.lock" in files:
        run("uv", "lock", "--python", sys.executable)
    monkeypatch.chdir(Path([*files][-1]).parent)
    assert sides(IMPORT)[:2] == ("own 1", "own 2")


@pytest.mark.parametrize("sign", ["lock", "environment"])
def test_what_uv_has_left_shows_that_its_settings_count(
    two_indexes, sides, tmp_path, monkeypatch, sign
):
    two_indexes({"pyproject.toml": NEEDS_DEP})
    monkeypatch.setenv("UV_DEFAULT_INDEX", (tmp_path / "own").as_uri())
    run("uv", "lock" if sign == "lock" else "venv", "--python", sys.executable)
    assert sides(IMPORT if sign == "lock" else f".venv/bin/{IMPORT}")[:2] == ("own 1", "own 2")


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("pipenv", {"Pipfile": PIPFILE, "requirements.txt": "dep==VERSION"}),
        ("rye", {"pyproject.toml": NEEDS_DEP + '[[tool.rye.sources]]\nurl = "OWN"'}),
    ],
)
def test_pip_never_stands_in_for_a_missing_tool(two_indexes, monkeypatch, tool, files):
    two_indexes(files)
    monkeypatch.setattr("benchproof.runtimes.python.installers._tool", lambda *_: f"absent-{tool}")
    result = check(IMPORT, settings=Settings(rounds=1))
    failure = result.analysis.failures[0]
    assert result.exit_status == 3 and tool in failure.command and "--setup" in failure.problem


@pytest.mark.slow
def test_a_category_of_pipenv_that_the_user_has_is_installed(repo, sides, index, needs):
    needs("pipenv")
    run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    run(sys.executable, "-m", "pip", "--python", ".venv", "install", "dep==2")
    source = f'[[source]]\nname = "own"\nurl = "{index.as_uri()}"\nverify_ssl = false\n'
    for version in "12":
        repo.write({"Pipfile": f'{source}[bench]\ndep = "=={version}"\n', ".gitignore": ".venv"})
        run("pipenv", "lock")
        if version == "1":
            repo.commit({})
    assert sides(f".venv/bin/{IMPORT}")[:2] == ("1", "2")


@pytest.mark.parametrize("tool", ["pip", "uv", "pdm"])
def test_an_extra_that_the_user_has_is_installed(repo, sides, index, needs, tool):
    needs(tool)
    run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    run(sys.executable, "-m", "pip", "--python", ".venv", "install", "dep==2")
    wheel(index, "unwanted", "1")
    for version in "12":
        extras = f'fast = ["dep=={version}"]\nother = ["unwanted"]\n'
        tables = f"[project.optional-dependencies]\n{extras}[tool.pdm]\ndistribution = false"
        repo.write({"pyproject.toml": PROJECT + tables, ".gitignore": ".venv\n.pdm-python"})
        if tool != "pip":
            run(tool, "lock", *(["-G:all"] if tool == "pdm" else []))
        if version == "1":
            repo.commit({})
    script = 'import dep, importlib.util as u; assert not u.find_spec("unwanted")'
    assert sides(f".venv/bin/python -c '{script}'")[:2] == ("1", "2")


@pytest.mark.slow
def test_an_extra_that_only_the_build_tells_is_installed(repo, sides, index):
    run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    run(sys.executable, "-m", "pip", "--python", ".venv", "install", "dep==2")
    extra = 'Provides-Extra: fast\nRequires-Dist: dep=={}; extra == "fast"\n'
    files = {"backend.py": BACKEND, "pyproject.toml": BUILD_SYSTEM, "setup.cfg": "file: extra"}
    repo.commit(files | {"extra": extra.format(1), ".gitignore": ".venv"})
    repo.write({"extra": extra.format(2)})
    assert sides(f".venv/bin/{IMPORT}")[:2] == ("1", "2")


@pytest.mark.slow
def test_poetry_run_finds_each_sides_environment(repo, sides, index, needs):
    needs("poetry")
    for version in "12":
        file = next(index.glob(f"dep/dep-{version}-*"))
        table = f'python = ">=3.11"\ndep = {{ path = "{file}" }}'
        head = "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\n"
        repo.write({"pyproject.toml": head + table})
        run("poetry", "lock")
        if version == "1":
            repo.commit({})
    assert sides(f"poetry run {IMPORT}")[:2] == ("1", "2")


@pytest.mark.slow
def test_a_group_is_installed_although_the_user_lacks_what_one_side_lists(
    repo, sides, index, needs
):
    needs("poetry")
    wheel(index, "dropped", "1")
    run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    run(sys.executable, "-m", "pip", "--python", ".venv", "install", "dep==2")
    head = "[tool.poetry]\npackage-mode = false\n[tool.poetry.group.test]\noptional = true\n"
    head += "[tool.poetry.group.test.dependencies]\n"
    for names in (("dep-1", "dropped-1"), ("dep-2",)):
        files = (next(index.glob(f"*/{name}-*")) for name in names)
        table = "".join(f'{file.parent.name} = {{ path = "{file}" }}\n' for file in files)
        repo.write({"pyproject.toml": head + table})
        run("poetry", "lock")
        if "dep-1" in names:
            repo.commit({".gitignore": ".venv"})
    assert sides(f".venv/bin/{IMPORT}")[:2] == ("1", "2")


@pytest.mark.parametrize("way", ["named", "active", "beside"])
def test_a_setup_installs_into_the_side_and_never_into_the_users_environment(
    repo, sides, index, monkeypatch, way
):
    files = {"backend.py": BACKEND, "pyproject.toml": BUILD_SYSTEM, ".gitignore": ".venv"}
    repo.commit(files | {"src/lib.py": "print('old')"})
    repo.write({"src/lib.py": "print('new')"})
    home = Path("../env" if way == "beside" else ".venv")
    run(sys.executable, "-m", "venv", "--without-pip", home)
    [packages] = home.resolve().glob("lib/*/site-packages")
    (packages / "pip").symlink_to(Path(pip.__file__).parent)
    (home / "bin/pip").write_text(f"#!{home.resolve()}/bin/python\nimport pip; pip.main()")
    (home / "bin/pip").chmod(0o755)
    run(home / "bin/python", "-m", "pip", "install", "-e", ".", "dep==1")
    before = {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}
    if way == "active":
        monkeypatch.setenv("PATH", str(home.resolve() / "bin"), prepend=os.pathsep)
    folder = "" if way == "active" else f"{home}/bin/"
    found = sides(f"{folder}python -Bc 'import lib, dep'", setup=f"{folder}pip install -e . dep==2")
    assert found[:2] == ("old\n2", "new\n2")
    assert {f: f.read_bytes() for f in home.rglob("*") if f.is_file()} == before


@pytest.fixture
def node(needs, tmp_path, monkeypatch):
    needs("npm")
    tools = Path(__file__).parents[1] / "node/node_modules/.bin"
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    for name in ("npm_config_cache", "npm_config_store_dir", "YARN_GLOBAL_FOLDER"):
        monkeypatch.setenv(name, str(tmp_path / name))
    for name in ("ENABLE_NETWORK", "ENABLE_TELEMETRY", "ENABLE_IMMUTABLE_INSTALLS"):
        monkeypatch.setenv(f"YARN_{name}", "0")
    monkeypatch.setenv("npm_config_offline", "true")


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["none", "npm", "pnpm", "yarn"])
def test_nodes_tools_install_each_side(repo, sides, node, needs, tool):
    needs(tool if tool != "none" else "npm")
    repo.write(
        {".gitignore": "node_modules\n.yarn\n.pnp.*"}
        | ({"yarn.lock": ""} if tool == "yarn" else {})
    )
    for version in "12":
        wanted = {"dep": f"file:{tarball(repo.path, version).name}"}
        repo.write({"package.json": json.dumps({"dependencies": wanted})})
        if tool != "none":
            run(tool, "install", *(["--no-frozen-lockfile"] if tool == "pnpm" else []))
        if version == "1":
            repo.commit({})
    old, new, note, *_ = sides(f"yarn {REQUIRE}" if tool == "yarn" else REQUIRE)
    assert (old, new) == ("1", "2") and "dependencies: dep " in note
    assert Path("node_modules").exists() == (tool in ("npm", "pnpm"))


def test_a_folder_that_was_installed_by_itself_keeps_its_packages(repo, sides, node):
    repo.write({".gitignore": "node_modules", "bench/node_modules/.package-lock.json": "{}"})
    repo.write({"bench/node_modules/own/index.js": ""})
    for version in "12":
        wanted = {"dep": f"file:{tarball(repo.path, version).name}"}
        repo.write(
            {"package.json": json.dumps({"dependencies": wanted}), "bench/package.json": "{}"}
        )
        if version == "1":
            repo.commit({})
    assert sides(f"cd bench && node -e 'require(\"own\")' && {REQUIRE}")[:2] == ("1", "2")


CONFLICTS = '[tool.uv]\nconflicts = [[{ extra = "a" }, { extra = "b" }]]\n'
PART = PROJECT.replace('"p"', '"part"') + 'dependencies = ["dep==VERSION"]\n'
HARD_TO_CHOOSE = {
    "member": {
        "pyproject.toml": PROJECT + '[tool.uv.workspace]\nmembers = ["part"]\n',
        "part/pyproject.toml": PART,
    },
    "conflict": {
        "pyproject.toml": f"{PROJECT}[project.optional-dependencies]\n"
        f'a = ["dep==VERSION"]\nb = ["dep==VERSION"]\n{CONFLICTS}'
    },
    "left out": {
        "pyproject.toml": f"{PROJECT}[tool.uv.workspace]\nmembers = ['part']\n",
        "part/pyproject.toml": PART.replace("dependencies", "optional-dependencies.fast"),
    },
}


@pytest.mark.parametrize("kind", HARD_TO_CHOOSE)
def test_the_users_package_never_fills_a_gap(repo, sides, index, kind):
    run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    run(sys.executable, "-m", "pip", "--python", ".venv", "install", "dep==2")
    for version in "12":
        repo.write(
            {n: text.replace("VERSION", version) for n, text in HARD_TO_CHOOSE[kind].items()}
        )
        run("uv", "lock", "--python", sys.executable)
        if version == "1":
            repo.commit({".gitignore": ".venv"})
    if kind == "left out":
        result = check(f".venv/bin/{IMPORT}", settings=Settings(rounds=1))
        assert result.exit_status == 3
        assert "has left out dep," in result.analysis.failures[0].problem
    else:
        assert sides(f".venv/bin/{IMPORT}")[:2] == ("1", "2")
