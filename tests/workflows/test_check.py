"""Real git and real processes. Each command logs what it saw, so no test depends on a clock."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from benchproof import Settings, check
from benchproof.errors import GitError, NoMatchingWorkload, UsageError

ONCE = Settings(rounds=1, design="serial", warmup=0)
TWICE = Settings(rounds=1, design="serial")


@pytest.fixture
def seen(tmp_path, monkeypatch):
    """What a command prints on the baseline and on the candidate."""
    monkeypatch.setenv("LOG", str(tmp_path / "log"))

    def call(command, **options):
        script = f'({command}) > "$LOG.$(basename "$BENCHPROOF_ROOT")"'
        result = check(script, settings=ONCE, **options)
        assert not result.analysis.failures
        return tuple((tmp_path / f"log.{slot}").read_text().strip() for slot in "ab")

    return call


def everything(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and ".benchproof" not in p.parts)
    return {path: path.read_bytes() for path in files}


def test_uncommitted_and_untracked_work_counts_and_nothing_of_the_users_changes(repo, seen):
    repo.commit({"a": "old ", "gone": "gone", "hidden": "", ".gitignore": "secret"})
    repo.git("update-index", "--assume-unchanged", "hidden")
    repo.write({"a": "staged "})
    repo.git("add", "a")
    repo.write({"a": "new ", "b": "untracked ", "hidden": "edited", "secret": "ignored"})
    (repo.path / "gone").unlink()
    before = everything(repo.path)
    assert seen("cat *", setup="echo > made") == ("old gone", "new untracked edited")
    assert everything(repo.path) == before
    assert ".benchproof" not in repo.git("status", "--porcelain")


def test_the_baseline_is_the_merge_base_also_with_a_detached_head(repo, seen):
    repo.commit({"a": "fork"})
    repo.git("checkout", "-q", "-b", "feature")
    feature = repo.commit({"a": "feature"})
    repo.git("checkout", "-q", "main")
    repo.commit({"a": "later"})
    repo.git("checkout", "-q", "--detach", feature)
    assert seen("cat a") == ("fork", "feature")
    assert seen("cat a", base="feature", candidate="main") == ("feature", "later")


def test_paths_are_equally_long_and_the_subfolder_is_kept(repo, seen):
    repo.commit({"sub/a": ""})
    baseline, candidate = seen("pwd", directory="sub")
    assert baseline != candidate
    assert len(baseline) == len(candidate)
    assert baseline.endswith("/sub")


@pytest.mark.usefixtures("lasting_builds")
def test_builds_are_reused_until_something_changes(repo, seen, tmp_path):
    repo.commit({"a": "1"})
    setup = 'test ! -e built && cp a built && echo >> "$LOG"'

    def builds(command="cat built", **options):
        outputs = seen(command, setup=setup, **options)
        return outputs, len((tmp_path / "log").read_text())

    assert builds() == (("1", "1"), 2)
    assert builds("cat built; touch litter") == (("1", "1"), 2)
    repo.write({"a": "2"})
    assert builds("cat built; test ! -e litter") == (("1", "2"), 3)
    assert builds("echo spoilt > built") == (("", ""), 3)
    assert builds() == (("1", "2"), 5)
    assert builds(rebuild=True) == (("1", "2"), 7)


def test_a_failed_setup_is_an_outcome_and_is_not_reused(repo):
    repo.commit({"ok": ""})
    (repo.path / "ok").unlink()
    for _ in range(2):
        result = check("true", setup="cat ok", settings=ONCE)
        [failure] = result.analysis.failures
        assert (failure.side, failure.step, result.exit_status) == ("candidate", "setup", 3)
        assert "ok" in failure.error_output


def test_the_candidates_benchmark_files_run_against_both_sides(repo, seen):
    repo.commit({"code": "old", "bench/stale": "stale"})
    (repo.path / "bench/stale").unlink()
    repo.write({"code": "new", "bench/run": "run "})
    assert seen("cat bench/* code", candidate_files=["bench"]) == ("run old", "run new")
    with pytest.raises(UsageError, match="no file that matches"):
        check("true", candidate_files=["benhc"])


def test_named_ignored_files_reach_both_sides_as_copies(repo, seen):
    repo.commit({".gitignore": "data\n.env"})
    repo.write({"data/x": "x", ".env": "e"})
    assert seen("cat data/x .env; echo > .env", include=["data", ".env"]) == ("xe", "xe")
    assert (repo.path / ".env").read_text() == "e"
    with pytest.raises(UsageError, match="not inside"):
        check("true", include=[".."])


def test_submodules_with_their_uncommitted_work(repo, make_repo, seen):
    library = make_repo("library")
    library.commit({"code": "old"})
    repo.git("submodule", "add", "-q", library.path, "lib")
    repo.commit({})
    repo.write({"lib/code": "new"})
    assert seen("cat lib/code") == ("old", "new")


def test_builds_can_ask_git_for_their_version(repo, seen):
    repo.commit({"a": ""})
    repo.git("tag", "-a", "-m", "release", "v1")
    assert seen("git describe") == ("v1", "v1")


def test_inside_a_git_hook_the_users_index_is_left_alone(repo, seen, monkeypatch):
    repo.commit({"a": "old"})
    repo.write({"a": "new"})
    index = (repo.path / ".git/index").read_bytes()
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / ".git/index"))
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    assert seen("cat a; touch b; git add b") == ("old", "new")
    assert (repo.path / ".git/index").read_bytes() == index


def test_a_shallow_clone_gets_the_command_that_fixes_it(repo, tmp_path, seen):
    repo.commit({"a": "main"})
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit({"a": "feature"})
    clone = tmp_path / "clone"
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), clone)
    # As a CI system leaves it: no remote HEAD.
    subprocess.run("git remote set-head origin -d", shell=True, cwd=clone, check=True)
    with pytest.raises(GitError, match="Run: git fetch") as error:
        check("true", directory=clone)
    subprocess.run(str(error.value).partition("Run: ")[2], shell=True, cwd=clone, check=True)
    assert seen("cat a", directory=clone) == ("main", "feature")


FINDER = """\
import sys, importlib.util
MAPPING = {{"pkg": {source!r} + "/pkg"}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.insert(0, Finder)
"""


@pytest.mark.parametrize("install", ["path file", "import hook", "copy"])
def test_each_side_imports_its_own_code_however_the_project_is_installed(repo, seen, install):
    files = {"pyproject.toml": "", ".gitignore": ".venv", "src/pkg/__init__.py": ""}
    repo.commit(files | {"src/pkg/core.py": "print('old')"})
    repo.write({"src/pkg/core.py": "print('new')"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    site, source = sysconfig.get_path("purelib", "venv", {"base": ".venv"}), str(repo.path / "src")
    installed = {
        "path file": {"pkg.pth": source},
        "import hook": {"pkg.pth": "import hook", "hook.py": FINDER.format(source=source)},
        "copy": {"pkg/__init__.py": "", "pkg/core.py": "print('installed')"},
    }[install] | {"dependency.py": "", "sitecustomize.py": "print('site')"}
    repo.write({f"{site}/{name}": content for name, content in installed.items()})
    # The interpreter's own sitecustomize still runs: the one above, unless it ships another.
    greeting = subprocess.check_output([".venv/bin/python", "-c", ""], text=True)
    own = (f"{greeting}old", f"{greeting}new")
    assert seen("true; .venv/bin/python -c 'import dependency, pkg.core'") == own
    assert seen("PYTHONPATH=. .venv/bin/python -c 'import pkg.core'") == own
    wrapped = check(
        ["env", "PYTHONPATH=.", ".venv/bin/python", "-c", "import pkg.core"], settings=TWICE
    )
    assert [note.kind for note in wrapped.analysis.notes] == ["output_differs"]
    if install != "copy" and sys.platform == "linux":
        for escape in ("unset PYTHONPATH; .venv/bin/python", ".venv/bin/python -I"):
            result = check(f"{escape} -c 'import pkg.core'", settings=TWICE)
            assert (result.exit_status, result.analysis.comparisons) == (3, [])
            assert "src/pkg/core.py in the working tree" in result.analysis.failures[0].problem


def test_a_changed_input_file_is_no_shared_code(repo):
    repo.commit({"input": "old", "own": "old"})
    repo.write({"input": "new", "own": "new"})
    analysis = check("cat - own", input="input", settings=TWICE).analysis
    assert (analysis.failures, analysis.workloads[0].rounds) == ([], 1)


def test_paths_into_the_working_tree_are_moved_to_the_side(repo, seen, monkeypatch):
    repo.commit({"lib/module.py": "print('old')"})
    repo.write({"lib/module.py": "print('new')"})
    assert seen(f"python '{repo.path}/lib/module.py'") == ("old", "new")
    monkeypatch.setenv("PYTHONPATH", f"/nowhere{os.pathsep}{repo.path}/lib")
    assert seen("python -c 'import module'") == ("old", "new")


@pytest.mark.parametrize(
    ("command", "notes"),
    [("cat a", ["output_differs"]), ("pwd; : < a", []), ("echo $$ < a", ["output_varies"])],
)
def test_different_output_is_noted(repo, command, notes):
    repo.commit({"a": "old"})
    repo.write({"a": "new"})
    result = check(command, settings=Settings(rounds=1, design="serial"))
    assert [note.kind for note in result.analysis.notes] == notes


def test_configured_workloads_are_chosen_by_name(repo):
    tables = "".join(
        f'[workloads.{name}]\ncommand = "true"\n' for name in ("io_a", "io_b", "parse")
    )
    repo.commit({"benchproof.toml": tables})
    result = check(workloads=["io_*"], settings=ONCE)
    assert [w.workload for w in result.analysis.workloads] == ["io_a", "io_b"]
    with pytest.raises(NoMatchingWorkload, match="did you mean 'parse'"):
        check(workloads=["prase"])


def test_checkouts_of_deleted_repositories_are_pruned(repo, make_repo):
    other = make_repo("other")
    for made in (repo, other):
        made.commit({})
    check("true", directory=other.path, settings=ONCE)
    other.path.rename(other.path.with_name("moved"))
    check("true", settings=ONCE)
    assert len(list(Path(os.environ["XDG_CACHE_HOME"], "benchproof").iterdir())) == 1


@pytest.mark.parametrize("remote", ["upstream", "theirs"])
def test_a_fork_that_lags_is_not_blamed_for_its_upstream(repo, tmp_path, seen, remote):
    repo.commit({"a": "old"})
    repo.git("clone", "-q", "--bare", ".", tmp_path / "fork")
    repo.git("clone", "-q", tmp_path / "fork", tmp_path / "mine")
    repo.commit({"a": "upstream"})
    for words in (
        ("remote", "add", "-f", remote, repo.path),
        ("checkout", "-qb", "topic", f"{remote}/main"),
        ("commit", "-q", "--allow-empty", "-m", "mine"),
    ):
        repo.git("-C", tmp_path / "mine", *words)
    (tmp_path / "mine/a").write_text("mine")
    assert seen("cat a", directory=tmp_path / "mine") == ("upstream", "mine")


def test_our_own_reports_are_no_part_of_the_change(repo, seen, cli):
    repo.commit({"a": ""})
    reports = ("--html", "page", "--markdown", "summary", "--junit", "cases")
    cli("check", "--rounds", 1, *reports, "--", "true")
    repo.write({"notes": "### Notes"})
    assert {"page", "summary", "cases"} < {file.name for file in repo.path.iterdir()}
    assert seen("echo *") == ("a", "a notes")
