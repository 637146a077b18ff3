"""What goes into each side's checkout."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from benchproof.config.load import Project
from benchproof.errors import BenchproofError, UsageError
from benchproof.measure.checkout import snapshot
from benchproof.measure.checkout.copies import Copier
from benchproof.measure.checkout.folder import Checkout
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.snapshot import Snapshot
from benchproof.measure.checkout.workspace import (
    Workspace,
    digest,
    ignored_files,
    workspace,
)
from benchproof.model.journal import Note
from benchproof.model.manifest import Check, Side, Source
from benchproof.model.progress import Listener
from benchproof.runs.plan import Plan
from benchproof.runs.queueing import our_turn, waiting
from benchproof.runtimes.table import CONVENTIONS
from benchproof.store import layout
from benchproof.store.reader import read_manifest

# How our own page, JUnit file and Markdown begin.
_REPORT = re.compile(r'(?s)<.*(· benchproof</title>|<testsuites name="benchproof")|### [❌⚠✅📊]')


@dataclass(frozen=True)
class Files:
    """What goes into the checkouts beside their own files: patterns, each with its folder."""

    ignored: list[tuple[Path, str]]
    from_candidate: list[tuple[Path, str]]
    rebuild: bool

    @classmethod
    def named(cls, project: Project, here: Path, asked: Check, rebuild: bool) -> Self:
        def both(configured: list[str], flags: Sequence[str]) -> list[tuple[Path, str]]:
            return [(project.folder, p) for p in configured] + [(here, p) for p in flags]

        shared = both(project.config.candidate_files, asked.candidate_files)
        return cls(both(project.config.include, asked.include), shared, rebuild)


@dataclass(frozen=True, kw_only=True)
class Contents:
    project: Path
    """The working tree that commands and folders were written for."""
    sources: dict[Side, Source]
    keys: dict[Side, str]
    """Each side that gets a checkout has a key, which changes with its files."""
    fill: Callable[[Side, Checkout, Sequence[Path], str | None], None]
    """This fills a side's checkout, and takes the arguments of `Checkout.fill`."""
    files: dict[Side, dict[str, bool]]
    """Each side's files are mapped to whether they are links."""
    included: Sequence[Path] = ()
    rebuild: bool
    changed: list[str]
    remarks: list[Note]
    one_suite: bool = False
    """The revisions differ in tests or benchmarks, of which both sides have one version."""


@contextmanager
def from_repository(
    repository: Repository, plan: Plan, files: Files, listener: Listener | None
) -> Iterator[tuple[Workspace, Contents]]:
    ignored, made = ignored_files(repository, files.ignored), partial(_made_folder, repository.root)
    with (
        our_turn(repository.root, listener),
        workspace(repository.root, CONVENTIONS.build_tools, waiting(listener)) as space,
    ):
        snapshots = {
            side: snapshot.take(
                repository, source.commit, space.objects, made if source.uncommitted else None
            )
            for side, source in plan.sources.items()
            if plan.kind == "check" or side == "candidate"
        }
        for side, source in plan.sources.items():
            if source.uncommitted and side in snapshots:
                snapshots[side] = snapshot.taken_before(snapshots[side], source.identity)
        wanted = plan.sources["baseline"] if "baseline" in snapshots else None
        if (
            wanted
            and wanted.uncommitted
            and wanted.identity not in (None, snapshots["baseline"].identity)
        ):
            raise UsageError(
                f"the uncommitted files of {wanted.label} are no longer kept; name a commit"
            )
        sources = {
            side: replace(
                s,
                uncommitted=s.uncommitted
                and snapshots.get(side, snapshots["candidate"]).uncommitted,
                identity=snapshots.get(side, snapshots["candidate"]).identity,
            )
            for side, s in plan.sources.items()
        }
        if files.from_candidate and "baseline" in snapshots:
            snapshots |= _with_shared_files(snapshots, plan, files, space)
        set_apart = isinstance(plan.invocation, Check) and bool(plan.invocation.variables)
        remarks, suite = list(_remarks(snapshots, set_apart)), plan.suite_files
        if suite and suite.taken_from:
            donor, paths = snapshots[suite.taken_from], [f":(literal){p}" for p in suite.paths]
            snapshots = {
                side: one if one is donor else snapshot.with_files_of(one, donor, paths, False)
                for side, one in snapshots.items()
            }
        yield (
            space,
            Contents(
                project=repository.root,
                sources=sources,
                keys={side: digest(one.identity, one.commit) for side, one in snapshots.items()},
                fill=lambda side, checkout, *rest: checkout.fill(snapshots[side], *rest),
                files={side: taken.files() for side, taken in snapshots.items()},
                included=ignored,
                rebuild=files.rebuild,
                changed=snapshot.changed_files(
                    snapshots.get("baseline", snapshots["candidate"]), snapshots["candidate"]
                ),
                remarks=remarks,
                one_suite=bool(suite and suite.taken_from),
            ),
        )


def _made_folder(root: Path, file: str) -> str | None:
    """Return the file's folder of packages, of a build or of a run. A report stands for itself."""
    folder, _, name = file.rpartition("/")
    with suppress(OSError):
        if (root / file).is_file():
            with (root / file).open(encoding="utf-8", errors="replace") as content:
                if _REPORT.match(content.read(2000)):
                    return file
    if folder and name == layout.MANIFEST:
        with suppress(BenchproofError, OSError):
            read_manifest(root / folder)
            return folder
    return CONVENTIONS.made_folder(file)


def _with_shared_files(
    snapshots: dict[Side, Snapshot], plan: Plan, files: Files, space: Workspace
) -> dict[Side, Snapshot]:
    donor = snapshots["candidate"]
    repository = donor.repository
    if isinstance(plan.invocation, Check) and plan.invocation.files_from_working_tree:
        made = partial(_made_folder, repository.root)
        donor = snapshot.take(repository, repository.git.commit_of("HEAD"), space.objects, made)
    paths = [os.path.relpath(folder / p, repository.root) for folder, p in files.from_candidate]
    return {
        side: snapshot.with_files_of(taken, donor, paths)
        for side, taken in snapshots.items()
        if taken is not donor
    }


def _remarks(snapshots: dict[Side, Snapshot], set_apart: bool) -> Iterator[Note]:
    """Note empty submodules, and identical sides unless their variables set them apart."""
    if len(snapshots) > len({taken.identity for taken in snapshots.values()}) and not set_apart:
        message = (
            "both sides hold the same files; to measure the last commit, give HEAD~1 as the "
            "baseline"
        )
        yield Note(workload=None, kind="same_code", message=message)
    if empty := {path for s in snapshots.values() for path, sub in s.submodules.items() if not sub}:
        message = (
            f"submodules left empty: {', '.join(sorted(empty))}. "
            "To fill them, run: git submodule update --init --recursive"
        )
        yield Note(workload=None, kind="empty_submodule", message=message)


def copy_into(contents: Contents, side: Side, root: Path, copies: Sequence[Path]) -> None:
    """Copy the working tree's `copies` into a freshly filled side, and repoint its links."""
    copier = Copier(contents.project, root, contents.files[side])
    for source in copies:
        copier.mirror(source)
    for name, is_link in contents.files[side].items():
        if is_link and (root / name).is_symlink():
            copier.repoint(root / name)
