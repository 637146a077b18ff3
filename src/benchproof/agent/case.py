"""One benchmark, however it was declared."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Literal

    Step = Callable[..., Any]
    Attribution = Literal["sample_call", "prepare_owner", "none"]
    Labels = Mapping[str, "str | int | float | bool"]


class Case:
    """A decorated function, with one value for each of its parameters."""

    def __init__(self, suite: str, id: str, function: Step) -> None:
        self.suite, self.function = suite, function
        # A selection is a file with one key a line.
        self.id = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in id).strip()
        self.name = f"{suite}/{self.id}"
        self.key = "".join(f"{len(part.encode())}:{part}" for part in (suite, self.id))
        self.params: Mapping[str, object] = {}
        self.setup: Step | None = None
        self.prepare: Step | None = None
        self.teardown: Step | None = None
        self.units: Mapping[str, float | Step] = {}
        self.allocations: Attribution = "sample_call"
        self.insists = False
        """The case insists on having its allocations counted, however long a call takes."""
        self.gc = False
        self.warmup = 0.0
        self.min_time: float | None = None
        self.labels: tuple[Labels, Labels] | None = None
        """A pipeline's leading and trailing identity fields."""
        self.size: Callable[[Any], int] | None = None

    @classmethod
    def named(cls, key: str, name: str | None = None) -> Case:
        """Make a case that is no function of this process."""
        case = cls("", key, bool)
        case.key, case.name = key, key if name is None else name
        return case
