"""Where the code of a check's two sides can come from."""

from dataclasses import dataclass, field
from pathlib import Path

from benchproof.measure.checkout.folder import Build
from benchproof.model.manifest import Side

COMPILED = (
    ".c",
    ".cc",
    ".cpp",
    ".cxx",
    ".h",
    ".hpp",
    ".pyx",
    ".pxd",
    ".rs",
    ".go",
    ".zig",
    ".java",
)
INTERPRETED = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".sh")


@dataclass(frozen=True, kw_only=True)
class Origins:
    project: Path
    roots: dict[Side, Path]
    changed: tuple[str, ...]
    builds: dict[Side, Build] = field(default_factory=dict)
    """Empty without a setup."""
    products: list[str] | None = None
    """What builds and installations made, from the roots. None if that is not known."""
    included: tuple[str, ...] = ()

    @property
    def compiled(self) -> list[str]:
        return [name for name in self.changed if name.endswith(COMPILED)]
