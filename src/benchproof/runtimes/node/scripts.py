"""The tests that a package's scripts run, and the builds that those need. Nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import groupby, pairwise, takewhile
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import msgspec

from benchproof.measure.checkout.git import Git
from benchproof.measure.command import plain_words, with_variables
from benchproof.runtimes.tree import Suggestion, Tree, is_a_part

_RUNNERS = ("vitest", "jest", "mocha")
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_WRAPPERS = ("npx", "pnpm", "yarn", "exec", "nyc", "c8", "cross-env", "env")
_TESTS = r"(.*/)?((__)?(tests?|spec)(__)?/.*|([^/]*[._-])?(test|spec))\.[cm]?[jt]sx?"
_IMPORTS = re.compile(r"""(?:from|require|import)[ (]+['"]([^'"\n]+)""")
_ASIDE = r"lint|--noEmit|check|\b(docs?|types|man|reset|clean|size)\b"
_BUILDS = re.compile(rf"(?!.*({_ASIDE})).*\b(build|compile|bundle|generate|tsc|rollup|tsup)")
_MAY_TEST = re.compile(
    r"(^|&& |npx )(node|tsx|ts-node|ava|tape?|uvu|jasmine|karma|qunit|playwright)\b"
)
_DEEPEST = 8


class _Package(msgspec.Struct, rename="camel"):
    name: str = ""
    main: Any = None
    exports: Any = None
    scripts: dict[str, Any] = {}
    dependencies: dict[str, Any] = {}
    dev_dependencies: dict[str, Any] = {}
    peer_dependencies: dict[str, Any] = {}

    @property
    def needs(self) -> list[str]:
        return [*self.dependencies, *self.dev_dependencies, *self.peer_dependencies]


class _Step(NamedTuple):
    variables: dict[str, str]
    words: list[str]


def unwrapped(words: list[str]) -> list[str]:
    """Return them from the runner's own name on, if only such as `npx` or `nyc` comes first."""
    names = [re.sub(r"^_|\.[cm]?js$", "", PurePath(word).name) for word in words]
    starts = (at for at, name in enumerate(names) if name in (*_RUNNERS, "node"))
    return words[next(starts, 0) :] if names[:1] and names[0] in _WRAPPERS else words


def runner_of(words: list[str]) -> str | None:
    program, *rest = unwrapped(words)
    name = re.sub(r"^_|\.[cm]?js$", "", PurePath(program).name)
    if name == "node":
        return name if "--test" in rest else None
    return name if name in _RUNNERS and "bench" not in rest else None


def discover(tree: Tree) -> list[Suggestion]:
    """If the top has no tests of its own to run, each package of the workspace may have."""
    packages = _packages(tree)
    if Path() not in packages and tree.text("package.json") and _test_files(tree, Path()):
        return [Suggestion("tests", "npm test")]  # npm will say what is wrong with that file
    if Path() in packages and (found := _of_a_package(tree, packages, Path())):
        return found
    homes = [home for home in packages if home != Path() and is_a_part(home)]
    each = {home: _of_a_package(tree, packages, home) for home in homes}
    others = {h: _steps(packages[h], _Step({}, ["npm", "test"])) for h in homes if not each[h]}
    more = tuple(pair for home, steps in others.items() for pair in _unknown(packages, home, steps))
    return [one._replace(overlooks=one.overlooks + more) for own in each.values() for one in own]


def behind(words: list[str], tree: Tree) -> list[Suggestion]:
    if PurePath(words[0]).name not in _MANAGERS or runner_of(words):
        return []
    if not (package := (packages := _packages(tree)).get(Path())):
        return []
    found = _suggestions(tree, packages, Path(), _steps(package, _Step({}, words)))
    return found or (discover(tree) if words[1:] in (["test"], ["run", "test"]) else [])


def _packages(tree: Tree) -> dict[Path, _Package]:
    found = {}
    for file in tree.files(r"(.*/)?package\.json"):
        with suppress(msgspec.DecodeError):
            found[file.parent] = msgspec.json.decode(tree.text(file), type=_Package)
    return found


def _of_a_package(tree: Tree, packages: dict[Path, _Package], home: Path) -> list[Suggestion]:
    """With no script that we understand, a runner that it depends on is run as it comes."""
    package = packages[home]
    starts = [["npm", "run", name] for name in ("test", "test:unit", "unit")]
    inner = (p for other, p in packages.items() if home in other.parents and is_a_part(other))
    files = _test_files(tree, home)
    if files and not any("test" in one.scripts for one in inner):
        starts += [[name] for name in _RUNNERS if name in package.needs]
        if any("node:test" in tree.text(file) for file in files[:9]):
            starts.append(["node", "--test"])
    found = (_suggestions(tree, packages, home, _steps(package, _Step({}, w))) for w in starts)
    return next(filter(None, found), [])


def _steps(package: _Package, step: _Step, depth: int = 0) -> list[_Step]:
    """Return the commands that this one comes to. A script stays whole if it runs no tests, and
    does more than call other scripts.
    """
    names, more = _scripts_named(package, step.words) if depth < _DEEPEST else ([], [])
    own = []
    for name in names:
        last = _commands(package.scripts[name])
        last[-1:] = [[*words, *more] for words in last[-1:]]
        for command in (*_commands(package.scripts.get(f"pre{name}", "")), *last):
            variables, words = plain_words(tuple(command[command[0] == "cross-env" :]))
            own += [_Step(step.variables | variables, words)] if words else []
    inner = [found for one in own for found in _steps(package, one, depth + 1)]
    calls = [_scripts_named(package, one.words)[0] for one in own]
    only_calls = all(calls) or (any(calls) and re.search(_ASIDE, " ".join(step.words)))
    return inner if own and (only_calls or any(runner_of(s.words) for s in inner)) else [step]


def _scripts_named(package: _Package, words: list[str]) -> tuple[list[str], list[str]]:
    """Return the scripts that a command runs, and the words that it hands on to them."""
    program, *rest = words
    if program in ("run-s", "run-p", "npm-run-all"):
        return [name for one in rest for name in package.scripts if fnmatchcase(name, one)], []
    own = [*takewhile("--".__ne__, rest)]
    named = [word for word in own if word not in ("run", "run-script", "-s", "--silent")][:1]
    elsewhere = any(re.match(r"-[rw]|--(workspace|recursive|filter|prefix)", word) for word in own)
    if program not in _MANAGERS or elsewhere or package.scripts.keys().isdisjoint(named):
        return [], []
    return named, [word for word in rest[rest.index(named[0]) + 1 :] if word != "--"]


def _commands(script: object) -> list[list[str]]:
    """Split a script at its operators. What follows a pipe or a redirection is left out."""
    lexer = shlex.shlex(str(script), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    with suppress(ValueError):
        groups = groupby(lexer, ("&&", "||", ";").__contains__)
        found = ([*takewhile(lambda w: w.strip("<>|&"), words)] for op, words in groups if not op)
        return [words for words in found if words]
    return []


def _suggestions(
    tree: Tree, packages: dict[Path, _Package], home: Path, every: list[_Step]
) -> list[Suggestion]:
    if not (tests := [step for step in every if runner_of(step.words)]):
        return []
    # A run of all the tests makes needless those of some, as in another time zone.
    whole = {runner_of(step.words) for step in tests if not _is_filtered(step.words)}
    kept = [s for s in tests if not (_is_filtered(s.words) and runner_of(s.words) in whole)]
    used = _used(packages, home, {})
    own = [_build(s) for s in every[: every.index(kept[-1])] if _BUILDS.match(" ".join(s.words))]
    builds = []
    for one in (one for one in used if _is_needed_built(tree, packages, one, home)):
        if one != home:
            builds.append(f"npm run build --prefix {shlex.quote(os.path.relpath(one, home))}")
        own = own or ["npm run build"] * (one == home)
    setup, covers = " && ".join([*builds, *own]) or None, tuple(map(str, used))
    found = Suggestion("tests", "", setup, cwd=str(home), covers=covers)
    found = found._replace(overlooks=tuple(_unknown(packages, home, every)))
    return [found._replace(command=one) for one in dict.fromkeys(map(_command, kept))]


def _unknown(
    packages: dict[Path, _Package], home: Path, steps: list[_Step]
) -> Iterator[tuple[str, str]]:
    """Yield the packages that a step may test by other means than our runners, with a reason."""
    scripts = packages[home].scripts
    for step in (step for step in steps if not runner_of(step.words)):
        names = _scripts_named(packages[home], step.words)[0]
        line = " && ".join(str(scripts[name]) for name in names) or shlex.join(step.words)
        is_aside = re.search(_ASIDE, f"{' '.join(names)} {line}") or _BUILDS.match(line)
        if _MAY_TEST.search(line) and not is_aside:
            why = f"`{line}` may run it, but gives no test's time. Have a known runner run that"
            yield from ((str(used), why) for used in _used(packages, home, {}))


def _is_filtered(words: list[str]) -> bool:
    """Whether it names some of the files that the runner would find by itself."""
    pairs = pairwise(word for word in unwrapped(words) if word != "run")
    named = any(word[0:1] != "-" and (last[:1] != "-" or "=" in last) for last, word in pairs)
    return named and runner_of(words) in ("jest", "vitest")


def _command(step: _Step) -> str:
    words = unwrapped(step.words)
    return shlex.join(with_variables(step.variables, ["npx"] * (words[0] in _RUNNERS) + words))


def _build(step: _Step) -> str:
    """`npm exec -c` finds programs as a script does. Unlike `npx`, it never fetches one."""
    line = shlex.join(with_variables(step.variables, step.words))
    return line if step.words[0] in _MANAGERS else shlex.join(["npm", "exec", "-c", line])


def _used(packages: dict[Path, _Package], home: Path, seen: dict[Path, None]) -> list[Path]:
    """Return the package and those of the workspace that it needs, each after its own."""
    seen[home], needs = None, packages[home].needs
    others = (other for other, one in packages.items() if one.name in needs and other not in seen)
    return [*(found for other in others for found in _used(packages, other, seen)), home]


def _test_files(tree: Tree, home: Path) -> list[Path]:
    return [file for file in tree.files(_TESTS) if home in file.parents]


def _is_needed_built(tree: Tree, packages: dict[Path, _Package], one: Path, home: Path) -> bool:
    """Whether the tests at home import a file of this package that git ignores."""
    package = packages[one]
    entries = re.findall(
        r'"([^"]+\.[cm]?js)"', msgspec.json.encode([package.main, package.exports]).decode()
    )
    wanted = [one / entry for entry in entries[:1] if one != home]
    for file in _test_files(tree, home) if one == home else ():
        for name in _IMPORTS.findall(tree.text(file)):
            path = Path(os.path.normpath(file.parent / name))
            if (name == package.name and package.exports) or path == home:
                wanted += [home / entry for entry in entries[:1]]
            elif name[0] == "." and {"..", "node_modules"}.isdisjoint(path.parts):
                wanted += [path, path / "index.js"]
    asked = sorted(set(map(str, wanted)))[:500]
    return "build" in package.scripts and bool(
        asked and Git(tree.root).maybe("check-ignore", "--", *asked)
    )
