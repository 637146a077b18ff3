"""Where the code of a check's two sides can come from."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from benchproof.measure.checkout.folder import Build
from benchproof.measure.dispatcher import Task
from benchproof.model.manifest import Side


@dataclass(frozen=True, kw_only=True)
class Origins:
    project: Path
    roots: dict[Side, Path]
    files: Collection[str]
    """The files that git has put into either side."""
    changed: tuple[str, ...]
    compiled: list[str]
    """The changed files that must be built."""
    spare: Path
    """What lies in this folder can be moved into the checkouts at no cost."""
    kept: Path
    """A folder that later checks of the project will find."""
    baseline_key: str
    """A digest of the baseline's files, its build and its variables."""
    builds: dict[Side, Build] = field(default_factory=dict)
    """There are no builds without a setup."""
    setups: dict[Side, Task] = field(default_factory=dict)
    products: list[str] | None = None
    """What builds and installations made, from the roots. None if that is not known."""
    included: tuple[str, ...] = ()
    copies: dict[Path, str] = field(default_factory=dict)
    """Files elsewhere that hold what a changed one does on either side, each with its name."""
