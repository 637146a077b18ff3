import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from benchproof import Settings, check

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that take seconds")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("slow"):
        pytest.skip("takes some seconds; add --slow")


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("GOCACHE", str(Path(sys.prefix, "go-cache")))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for name in ("FORCE_COLOR", "BENCHPROOF_HOST", "PYTHONHASHSEED", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    # A pytest that a test starts is no worker of ours.
    for name in [name for name in os.environ if name.startswith("PYTEST_XDIST")]:
        monkeypatch.delenv(name)
    # Loading these is a third of such a pytest's start.
    idle = ("hypothesispytest", "platformdirs", "codspeed", "xdist")
    monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(f"-p no:{name}" for name in idle))
    # A build of a few lines is over before the JVM's second compiler could pay for itself.
    brief = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    monkeypatch.setenv("MAVEN_OPTS", f"{os.environ.get('MAVEN_OPTS', '')} {brief}")
    monkeypatch.setenv("GRADLE_OPTS", f'{brief} "-Dorg.gradle.jvmargs={brief}"')
    # What other programs write to the temporary folder could pass for a file that the sides share.
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("t")))
    monkeypatch.setattr("tempfile.tempdir", None)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setattr("benchproof.checking.crosscheck.audit.SECONDS", 0.25)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lasting_builds(tmp_path, monkeypatch):
    """A build is outdated by any place that a variable names, and other tests write to some."""
    git_folder = Path(shutil.which("git")).parent
    for name, value in os.environ.items():
        if "/" in value and not value.startswith(str(tmp_path.parent)):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{os.defpath}{os.pathsep}{git_folder}")


@pytest.fixture
def plain_pytest(monkeypatch):
    """Spares every pytest that the test starts the fifth of its time that plugins take."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def unaudited(monkeypatch):
    """Leaves the audit out, for a test of our own samples or one that it would make slow."""
    monkeypatch.setattr("benchproof.checking.crosscheck.audit.Audit.announce", lambda _: iter(()))


@pytest.fixture
def clock(monkeypatch):
    """It stands still but for what a simulated machine adds to `now`."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("time.monotonic", lambda: clock.now)
    return clock


def _absent(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def needs():
    def check(program):
        if not shutil.which(program):
            _absent(f"needs {program}")

    return check


@pytest.fixture
def installed():
    def folder(name):
        if not (found := Path(sys.prefix, "runners", name)).is_dir():
            _absent(f"needs {name}, from tests/runtimes/install-runners")
        return found

    return folder


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the folder of other producers' sample files beside the checkout")
    return SHARED


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.path, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(content)

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def make_repo(tmp_path):
    return lambda name: Repo(tmp_path / name)


@pytest.fixture
def repo(make_repo, monkeypatch):
    made = make_repo("a project")
    monkeypatch.chdir(made.path)
    return made


@pytest.fixture
def cli():
    def call(*arguments, before=(), **options):
        command = [*before, sys.executable, "-m", "benchproof", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
        assert "Traceback" not in done.stderr
        if "--json" in arguments and done.stdout:
            done.json = json.loads(done.stdout)
        return done

    return call


@pytest.fixture
def sides(tmp_path):
    """What a command prints on the baseline and on the candidate of a check, and its notes."""

    def call(command, **options):
        script = f"({command}) > '{tmp_path}/printed.'${{BENCHPROOF_ROOT##*/}}"
        found = check(
            script, settings=Settings(rounds=1, design="serial", warmup=0), **options
        ).analysis
        assert not found.failures
        printed = ((tmp_path / f"printed.{side}").read_text().strip() for side in "ab")
        return *printed, *(note.message for note in found.notes)

    return call
