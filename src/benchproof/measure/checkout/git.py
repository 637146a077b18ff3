"""Calling git without writing to the user's repository."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchproof.errors import GitError

# Set inside git hooks, where they would point every git command at the user's index.
LOCATION_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in [
        "DIR",
        "WORK_TREE",
        "INDEX_FILE",
        "PREFIX",
        "COMMON_DIR",
        "OBJECT_DIRECTORY",
        "NAMESPACE",
    ]
)
_PLAIN = [
    word
    for setting in (
        "core.splitIndex=false",
        "core.fsmonitor=false",
        "core.untrackedCache=false",
        "core.sparseCheckout=false",
        "index.sparse=false",
        "core.safecrlf=false",
        "core.bigFileThreshold=1000g",  # so that each object is a file, and can be dropped alone
        f"core.hooksPath={os.devnull}",
        "submodule.recurse=false",
    )
    for word in ("-c", setting)
]


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: dict[str, str] = field(default_factory=dict)

    def __call__(self, *arguments: str, stdin: str = "") -> str:
        inherited = {k: v for k, v in os.environ.items() if k not in LOCATION_VARIABLES}
        try:
            done = subprocess.run(
                ["git", *_PLAIN, *arguments],
                cwd=self.cwd,
                env={**inherited, "GIT_OPTIONAL_LOCKS": "0", **self.env},
                input=os.fsencode(stdin),
                capture_output=True,
                close_fds=False,  # it inherits the checkouts' lock, in case it outlives a kill
                check=False,
            )
        except FileNotFoundError as error:
            raise GitError(f"cannot run git: {error.filename} was not found") from None
        if done.returncode:
            problem = done.stderr.decode(errors="replace").strip()
            raise GitError(f"`git {arguments[0]}` failed in {self.cwd}: {problem}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def maybe(self, *arguments: str) -> str | None:
        try:
            return self(*arguments)
        except GitError:
            return None

    def commit_of(self, revision: str) -> str | None:
        return self.maybe("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def records(self, *arguments: str) -> list[str]:
        """Run a command that was given `-z`, and split its output."""
        return self(*arguments).split("\0")[:-1]

    def given(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    @contextmanager
    def scratch_index(self, copy_of: Path | None = None) -> Iterator["Git"]:
        with TemporaryDirectory(prefix="benchproof-") as folder:
            index = Path(folder, "index")
            if copy_of and copy_of.exists():
                shutil.copy2(copy_of, index)  # with its time, by which git tells what may be stale
            yield self.given(GIT_INDEX_FILE=str(index))


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    common_dir: Path
    object_format: str

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        wanted = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        try:
            *paths, object_format = Git(folder)("rev-parse", *wanted).split("\n")
        except GitError as error:
            raise GitError(
                f"{error}\nThis needs a git repository. To compare two commands, use "
                "`benchproof race`."
            ) from None
        root, git_dir, common_dir = ((folder / path).resolve() for path in paths)
        return cls(root, git_dir, common_dir, object_format)

    @property
    def git(self) -> Git:
        return Git(self.root)

    def writing_to(self, objects: Path) -> Git:
        """A git that reads the repository's objects and adds new ones to `objects` instead."""
        (objects / "info").mkdir(parents=True, exist_ok=True)
        (objects / "info/alternates").write_bytes(os.fsencode(self.common_dir / "objects") + b"\n")
        return self.git.given(GIT_OBJECT_DIRECTORY=str(objects))
