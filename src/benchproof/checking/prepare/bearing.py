"""Which of a project's suites of tests a change bears on, and what each must build for it."""

import os
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from benchproof.change.change import is_of_the_tests, is_only_read
from benchproof.checking.prepare.contents import Contents
from benchproof.checking.prepare.workloads import Chosen
from benchproof.measure.command import display, plain_words
from benchproof.model import tested
from benchproof.runtimes import table
from benchproof.runtimes.table import CONVENTIONS


def for_the_change(workloads: list[Chosen], contents: Contents) -> list[Chosen]:
    """A file is left to the suites that claim it. One that none claims is for all of them."""
    claims = {
        file: [one.name for one in workloads if _claims(one, contents.project / file)]
        for file in contents.changed
    }
    return [_adapted(one, contents, claims) for one in workloads]


def _adapted(one: Chosen, contents: Contents, claims: dict[str, list[str]]) -> Chosen:
    """Tests that have nothing to cover are not built."""
    foreign = [f for f, names in claims.items() if one.covers and names and one.name not in names]
    own = (file for file in claims if file not in foreign and not is_only_read(file))
    home, command = os.path.relpath(one.cwd, contents.project), display(one.command)
    edits = [file for file in own if not is_of_the_tests(file, command, CONVENTIONS, home)]
    setup, runner = one.config.setup, table.test_runner(one.command)
    if one.config.format == tested.FORMAT and not (edits or one.variables):
        setup = None
    elif runner and not setup:
        paths = [contents.project / file for file in edits]
        setup = runner.build_for(plain_words(one.command)[1], one.cwd, paths)
    return replace(one, config=structs.replace(one.config, setup=setup), foreign=tuple(foreign))


def _claims(one: Chosen, path: Path) -> bool:
    """Whether it is a source or a manifest of the tests' language, or must be built for them."""
    runner = table.test_runner(one.command)
    if not runner or not any(path.is_relative_to(os.path.normpath(up)) for up in one.covers):
        return False
    known = (r.conventions.manifests for r in table.RUNTIMES if runner in r.test_runners)
    is_own = path.name.endswith(runner.endings) or any(map(path.match, next(known, ())))
    return is_own or bool(runner.build_for(plain_words(one.command)[1], one.cwd, [path]))
