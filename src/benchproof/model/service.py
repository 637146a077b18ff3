"""A server and its requests, as the configuration gives them and as one side's driver gets them."""

import re
from typing import Annotated

from msgspec import Meta, Struct

FORMAT = "service"
SERVER = "server"
"""The benchmark that has the figures of the whole server."""
ORDER = "BENCHPROOF_SERVICE"
"""The variable that holds the `ServicePlan`."""
RESULTS, ONLY, EXAMINED = f"{ORDER}_RESULTS", f"{ORDER}_ONLY", f"{ORDER}_EXAMINED"
"""The file to write; and under `explain`, the one request and the profiler's folder."""
UNPROBED = f"{ORDER}_UNPROBED"
"""The variables that an instrument has set, as they were, for a command that makes requests."""

Path = Annotated[str, Meta(pattern=r"^(/|\{\w+\})[^\x00-\x1f\x7f]*\Z")]
_Token = Annotated[str, Meta(pattern=r"^[A-Za-z0-9!#$%&'*+.^_`|~-]+\Z")]
_Name = Annotated[str, Meta(pattern=r"^\w+\Z")]
_Line = Annotated[str, Meta(pattern=r"^[^\x00\r\n]*\Z")]


class Request(Struct, kw_only=True, forbid_unknown_fields=True):
    path: Path
    name: Annotated[str, Meta(pattern=r"^\S([^\x00-\x1f]*\S)?\Z")] | None = None
    method: _Token = "GET"
    headers: dict[_Token, _Line] = {}
    body: str | None = None
    body_file: str | None = None
    status: Annotated[int, Meta(ge=200, le=599)] | None = None
    """The expected status, by default any from 200 to 299."""
    once: bool = False
    """It is made before the others, and not measured."""
    capture: dict[_Name, str] = {}
    """Values of its answer for later requests, each with where it is found."""

    def __post_init__(self) -> None:
        if self.capture and not self.once:
            raise ValueError(f"{self.label} has `capture`, and so needs `once = true`")
        for kind, _, what in (source.partition(":") for source in self.capture.values()):
            if kind not in ("json", "header", "cookie", "regex") or not what:
                raise ValueError("a `capture` is json:KEY, header:NAME, cookie:NAME or regex:TEXT")
            try:
                re.compile(what if kind == "regex" else "")
            except re.error as error:
                raise ValueError(f"{what!r} is no regular expression: {error}") from None

    @property
    def label(self) -> str:
        return self.name or f"{self.method.upper()} {self.path}".strip()


class ServicePlan(Struct, kw_only=True):
    serve: tuple[str, ...] | str
    ready: str | None
    requests: list[Request]
    load: tuple[str, ...] | str | None
    connections: int
    timeout: float
