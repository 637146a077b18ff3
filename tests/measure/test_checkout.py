"""Snapshots, copies and the workspace, by call."""

import compileall
import os
import time
from pathlib import Path

import pytest

from benchproof.measure.checkout import snapshot
from benchproof.measure.checkout.copies import Copier, inventory
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.workspace import workspace
from benchproof.runtimes.table import CONVENTIONS


@pytest.fixture
def space(repo):
    with workspace(repo.path, CONVENTIONS.build_tools, lambda: None) as found:
        yield found


def take(repo, space, working_tree=True):
    made = CONVENTIONS.made_folder if working_tree else None
    return snapshot.take(
        Repository.around(repo.path), repo.git("rev-parse", "HEAD"), space.objects, made
    )


def test_the_changes_are_all_there_also_within_submodules(repo, make_repo, space):
    library = make_repo("library")
    library.commit({"code.c": "old", "same": ""})
    repo.git("submodule", "add", "-q", library.path, "lib")
    repo.commit({})
    many = dict.fromkeys((f"docs/{number}" for number in range(1500)), "")
    repo.write(many | {"lib/code.c": "new", "z": ""})
    old, new = take(repo, space, working_tree=False), take(repo, space)
    assert sorted(snapshot.changed_files(old, new)) == sorted([*many, "lib/code.c", "z"])
    assert "lib/same" in new.files()


def test_only_the_last_working_trees_are_kept(repo, space):
    repo.commit({})
    taken = []
    for number in range(6):
        repo.write({"steady": "kept", "out": str(number)})
        taken.append(take(repo, space))
        for file in space.objects.rglob("*"):  # as if a minute had passed
            os.utime(file, (0, file.stat().st_mtime - 60))
    shown = [taken[-1].git.maybe("show", f"{one.tree}:out", f"{one.tree}:steady") for one in taken]
    assert shown == [None, None, None, "3kept", "4kept", "5kept"]


def test_a_checkout_is_reused_only_as_it_was_built(repo, space):
    repo.commit({"a": "1"})
    checkout = space.checkouts["baseline"]
    checkout.fill(take(repo, space), [])
    assert not checkout.reuse("key")
    checkout.mark_built("key", "recipe", checkout.build)
    (checkout.root / "litter").touch()
    assert checkout.reuse("key") and not checkout.reuse("other")
    assert not (checkout.root / "litter").exists()
    (checkout.root / "a").write_text("spoilt")
    assert not checkout.reuse("key")


def test_a_copy_follows_its_source_and_spares_the_sides_own_files(repo, tmp_path):
    root = tmp_path / "side"
    repo.write({"data/same": "", "data/edited": "old", "data/gone/x": "", "data/own": "theirs"})
    repo.write({root / "data/own": "own", root / "data/deep/own": "own"})
    own = ["data/own", "data/deep/own"]
    Copier(repo.path, root, own).mirror(repo.path / "data")
    same = (root / "data/same").stat().st_ino
    repo.write({"data/edited": "newer", root / "data/litter": ""})
    (repo.path / "data/gone").rename(repo.path / "elsewhere")
    Copier(repo.path, root, own).mirror(repo.path / "data")
    files = {str(f.relative_to(root)): f.read_text() for f in root.rglob("*") if f.is_file()}
    assert files == {"data/same": "", "data/edited": "newer", **dict.fromkeys(own, "own")}
    assert (root / "data/same").stat().st_ino == same


@pytest.mark.parametrize("way", ["absolute", "out and back", "through another link", "relative"])
def test_no_link_of_a_side_leads_into_the_working_tree(repo, tmp_path, way):
    repo.write({"data/v1/db": "the user's", tmp_path / "beside/file": "shared"})
    (tmp_path / "alias").symlink_to(repo.path)
    starts = {"absolute": repo.path, "out and back": f"../../{repo.path.name}", "relative": ".."}
    Path("data/current").symlink_to(f"{starts.get(way, tmp_path / 'alias')}/data/v1")
    Path("data/beside").symlink_to("../../beside")
    before, root = inventory(repo.path), tmp_path / "far/side"
    Copier(repo.path, root, []).mirror(repo.path / "data")
    (root / "data/current/db").write_text("written by a benchmark")
    assert inventory(repo.path) == before
    assert (root / "data/v1/db").read_text() == "written by a benchmark"
    assert (root / "data/beside/file").read_text() == "shared"


def test_a_neighbour_is_found_by_the_same_relative_path(repo, space, tmp_path):
    root, project = space.checkouts["candidate"].root, tmp_path / "x/y/z/project"
    wanted = [
        project.parent / "dep",
        project.parents[1] / "more",
        project.parent / "a",
        tmp_path / "far",
    ]
    for folder in (root, *wanted):
        folder.mkdir(parents=True)
    assert sorted(space.stand_beside(project, wanted)) == sorted(wanted[2:])
    assert [(root / path).resolve() for path in ("../dep", "../../more")] == wanted[:2]
    space.stand_beside(project, [])
    assert not (root / "../dep").exists()


def test_a_workspace_that_has_long_been_unused_is_dropped(make_repo):
    old, new = make_repo("old"), make_repo("new")
    with workspace(old.path, (), lambda: None) as space:
        os.utime(space.folder / "repository", (0, time.time() - 31 * 86400))
    with workspace(new.path, (), lambda: None):
        assert not space.folder.exists()


def test_bytecode_stays_only_where_its_source_has(repo, space):
    repo.commit({"same.py": "1", "edited.py": "1", "gone/module.py": "1"})
    checkout = space.checkouts["baseline"]
    checkout.fill(take(repo, space), (), "recipe")
    time.sleep(0.05)
    compileall.compile_dir(checkout.root, quiet=1)
    repo.git("rm", "-rq", "gone")
    repo.commit({"edited.py": "2"})
    checkout.fill(take(repo, space), (), "recipe")
    assert [file.name[:5] for file in checkout.root.rglob("*.pyc")] == ["same."]
    assert not (checkout.root / "gone").exists()
