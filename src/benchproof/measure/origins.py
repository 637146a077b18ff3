"""Where the code of a check's two sides can come from."""

from dataclasses import dataclass, field
from pathlib import Path

from benchproof.measure.checkout.folder import Build
from benchproof.model.manifest import Side


@dataclass(frozen=True, kw_only=True)
class Origins:
    project: Path
    roots: dict[Side, Path]
    changed: tuple[str, ...]
    compiled: list[str]
    """The changed files that must be built."""
    builds: dict[Side, Build] = field(default_factory=dict)
    """Empty without a setup."""
    products: list[str] | None = None
    """What builds and installations made, from the roots. None if that is not known."""
    included: tuple[str, ...] = ()
