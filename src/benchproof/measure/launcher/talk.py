"""What a benchmark process says to the launcher. `bench/turns.py` is the other end."""

from msgspec import Struct


class _Message(Struct, tag_field="say", tag=str.lower):
    pass


class Next(_Message):
    key: str
    name: str
    insists: bool = False


class Begin(_Message):
    evals: int
    call_ns: int
    parallel: bool
    direct: bool = False
    """It can take its turns over a line to the other side, which spares us each of them."""


class Stuck(_Message):
    """On such a line, the other side has not answered in time."""


class Failed(_Message):
    key: str
    name: str
    problem: str
    details: str


class Withdrawn(_Message):
    key: str


class Remark(_Message):
    kind: str
    message: str


Message = int | Next | Begin | Stuck | Failed | Withdrawn | Remark
"""A number asks for a turn."""
