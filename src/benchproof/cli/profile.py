"""`benchproof profile`."""

from typing import Any

from typer import Context

from benchproof.cli import options as o
from benchproof.errors import UsageError

_MOST_ROWS = 10


@o.takes("timeout", out=o.path("DIR", "Write the page and the stacks here."))
def profile(context: Context, **flags: Any) -> int:
    """Where does the time go now? Profile the command after `--`, and draw its flame graph."""
    from benchproof.cli.invoke import call, print_lines, say_written, terminal_width
    from benchproof.report.profile import HEADER, rows
    from benchproof.report.table import columns
    from benchproof.report.text import plain
    from benchproof.workflows.profile import profile

    if not context.obj:
        raise UsageError("give a command after `--`, as in: benchproof profile -- python app.py")
    done = call(profile, flags, context.obj)
    lines = [[*map(plain, row)] for row in rows(done.functions, _MOST_ROWS)]
    print_lines(columns([*HEADER], lines, {1, 2, 3}, terminal_width()))
    say_written([done.page])
    return 0
