"""Makes a measured Python process import its own side's code.

`check` puts this file on PYTHONPATH as `sitecustomize`. An editable install, of any kind, points at
the user's working tree, and an ordinary one holds a single version, so both sides would otherwise
run the same code. It runs in the project's interpreter, which may be as old as 3.7, at every start:
so it imports nothing that the interpreter has not loaded already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


_lists: "dict[str, list[str]]" = {}


class OwnCode:
    """A finder that lets the others find a module, and then corrects where it comes from."""

    def __init__(self, root: str, others: "list[str]", packages: "list[str]") -> None:
        self._root, self._others = root, others
        self._packages = packages
        self._records: dict[str, list[str]] = {}
        self.listener: Any = None
        prefixes = {sys.prefix, sys.base_prefix}
        self._installed = tuple(os.path.realpath(prefix) + os.sep for prefix in prefixes)

    def moved(self, path: str) -> str:
        """The same place in this side, if `path` is in another copy of the project."""
        if path.startswith(self._root + os.sep):
            return path
        for other in self._others:
            if (path + os.sep).startswith(other + os.sep) and not self._is_installed(path, other):
                return self._root + path[len(other) :]
        return path

    def _is_installed(self, path: str, other: str) -> bool:
        """A virtual environment inside the project holds its dependencies, not its code."""
        inside = any(path.startswith(p) and p.startswith(other + os.sep) for p in self._installed)
        return inside or "site-packages" in path[len(other) :]

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        spec = None
        for finder in sys.meta_path:
            if finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
                if spec is not None:
                    break
        if spec is None:
            _refuse_a_fallback(name, bool(path) and str(next(iter(path))).startswith(self._root))
        if spec is None or not (spec.has_location or spec.submodule_search_locations):
            return spec
        if self.listener:
            self.listener.when_loaded(name, spec.loader)
        places = [spec.origin] if spec.origin else list(spec.submodule_search_locations or ())
        own = self.moved(places[0])
        if "-packages" in own and not own.startswith(self._root + os.sep):
            own = self._own_file(own) or (path is None and self._own_package(name)) or own
        if own == places[0]:
            return spec
        is_installed = "-packages" in places[0]
        if is_installed and not os.path.exists(own) and self._is_only_in_a_wheel(own):
            return spec
        moved = self._spec_at(name, own)
        if is_installed and moved and isinstance(moved.submodule_search_locations, list):
            moved.submodule_search_locations += spec.submodule_search_locations or ()
        return moved

    def _is_only_in_a_wheel(self, file: str) -> bool:
        """What a build has made serves both sides, unless a source that is built was edited."""
        if file.endswith(".so"):
            return not _listed("compiled")
        return os.path.relpath(file, self._root) not in _listed("sources")

    def _own_file(self, file: str) -> "str | None":
        """The side's source of an installed file, if the metadata says that it is the project's."""
        head, _, rest = file.rpartition("-packages" + os.sep)
        site = head + "-packages"
        if site not in self._records:
            self._records[site] = self._installed_files(site)
        if rest not in self._records[site]:
            return None
        sources = _listed("sources")
        # The folder may have another name in the sources, so its files tell which one it is.
        folder, name = os.path.split(rest)
        inside = [
            os.path.relpath(f, folder or ".") for f in self._records[site] if f.startswith(folder)
        ]
        known = set(sources)

        def likeness(source: str) -> "tuple[object, ...]":
            home = os.path.dirname(source)
            same = sum(os.path.join(home, one) in known for one in inside)
            here = os.path.exists(os.path.join(self._root, source))
            return here, ("/" + source).endswith("/" + rest), same, -len(source)

        alike = [source for source in sources if os.path.basename(source) == name]
        return os.path.join(self._root, max(alike, key=likeness, default=rest))

    def _installed_files(self, site: str) -> "list[str]":
        """Of the distributions that have the project's name, or were installed from its folder."""
        marks = os.environ["BENCHPROOF_DISTRIBUTIONS"].split("\n")
        found: list[str] = []
        for entry in os.listdir(site) if os.path.isdir(site) else ():
            if not entry.endswith(".dist-info"):
                continue
            origin = _text(os.path.join(site, entry, "direct_url.json")).replace(" ", "")
            named = entry.partition("-")[0].lower().replace(".", "_") in marks
            local = any(url + end in origin for url in marks if "/" in url for end in '"/')
            # An editable install's own files only lead to the working tree.
            if (named or (local and "dir_info" in origin)) and '"editable":true' not in origin:
                lines = _text(os.path.join(site, entry, "RECORD")).splitlines()
                files = (line.rsplit(",", 2)[0] for line in lines)
                found += [file for file in files if file.endswith((".py", ".so"))]
        return found

    def _own_package(self, name: str) -> "str | None":
        """The side's package whose folder has this name, for a copy without metadata."""
        folders = [folder for folder in self._packages if os.path.basename(folder) == name]
        files = [os.path.join(self._root, folder, "__init__.py") for folder in folders]
        return max(files, key=os.path.exists, default=None)

    def _spec_at(self, name: str, path: str) -> "ModuleSpec | None":
        from importlib.machinery import PathFinder
        from importlib.util import spec_from_file_location

        if os.path.isdir(path):
            return PathFinder.find_spec(name, [os.path.dirname(path)])
        if not os.path.exists(path):
            raise ModuleNotFoundError(
                f"benchproof: this side has no {os.path.relpath(path, self._root)} for module "
                f"{name!r}. If it is generated, build it with `setup` or name it in `include`.",
                name=name,
            )
        return spec_from_file_location(name, path)


def _listed(name: str) -> "list[str]":
    if name not in _lists:
        with open(os.path.join(os.environ["BENCHPROOF_SITE"], name), "rb") as listing:
            _lists[name] = list(filter(None, os.fsdecode(listing.read()).split("\0")))
    return _lists[name]


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def _refuse_a_fallback(name: str, own: bool) -> None:
    """End the process if an edited extension is missing: an ImportError might well be caught."""
    last = name.rpartition(".")[2].strip("_")
    for source in _listed("compiled") if "BENCHPROOF_REFUSAL" in os.environ else ():
        stem = os.path.basename(source).partition(".")[0].strip("_")
        if stem == last or (own and "version" not in last and os.environ["BENCHPROOF_UNBUILT"]):
            _refuse(
                f"{source} was edited, but the module {name} is not built, so a "
                "fallback would be measured. Build it on each side, as with: "
                "--setup 'python setup.py build_ext --inplace'"
            )


def _refuse(problem: str) -> None:
    """In a file, since pytest would keep the error output to itself."""
    with open(os.environ["BENCHPROOF_REFUSAL"], "w") as file:
        file.write(problem)
    os._exit(1)


def _put_ahead(environment: str, root: str) -> None:
    """The side's own dependencies, unless this Python has nothing that both sides share."""
    import site

    # As the standard library's is: `python3.14t` if it is free-threaded, or `pypy3.11`.
    folder = os.path.join(environment, "lib", os.__file__.split(os.sep)[-2], "site-packages")
    shared = [p for p in sys.path if p.endswith("-packages") and not p.startswith(root + os.sep)]
    if shared and folder not in sys.path:
        sys.path.insert(sys.path.index(shared[0]), folder)
        site.addsitedir(folder)
    others = os.environ["BENCHPROOF_OTHER_ROOTS"].split("\n")
    theirs = {name for other in others for name in _modules(other + folder[len(root) :])}
    dropped = theirs - _modules(folder)
    for shared_folder in filter(os.path.isdir, shared if dropped else ()):
        sys.path_importer_cache[shared_folder] = Without(shared_folder, dropped)


def _modules(folder: str) -> "set[str]":
    return (
        {name.partition(".")[0] for name in os.listdir(folder)} if os.path.isdir(folder) else set()
    )


class Without:
    """The user's packages, less those that only the other side depends on."""

    def __init__(self, folder: str, dropped: "set[str]") -> None:
        self._folder, self._dropped, self._finder = folder, dropped, sys.path_hooks[-1](folder)

    def find_spec(self, name: str, target: "Any" = None) -> "ModuleSpec | None":
        frame = sys._getframe(1)
        while frame.f_back and (
            frame.f_globals is globals() or "importlib" in frame.f_code.co_filename
        ):
            frame = frame.f_back
        # It may be one of the user's tools, started by `-m`, or one of those may need it.
        started = frame.f_globals.get("__name__") == "runpy"
        for_a_tool = started or frame.f_code.co_filename.startswith(self._folder)
        hidden = name in self._dropped and not for_a_tool
        return None if hidden else self._finder.find_spec(name, target)


def install() -> None:
    root = os.environ["BENCHPROOF_ROOT"]
    if "BENCHPROOF_INSTALLED" in os.environ:
        _put_ahead(os.environ["BENCHPROOF_INSTALLED"], root)
    others = os.environ["BENCHPROOF_OTHER_ROOTS"].split("\n")
    finder = OwnCode(root, others, os.environ["BENCHPROOF_PACKAGES"].splitlines())
    here, watch = os.path.dirname(__file__), os.environ.get("BENCHPROOF_WATCH")
    if watch and sys.implementation.name == "cpython" and sys.version_info >= (3, 8):
        recorder = __import__("_benchproof_recorder").Recorder(root, watch)
        vars(sys)["_benchproof_recorder"] = recorder
    log = os.environ.get("BENCHPROOF_QUERIES")
    if log:
        finder.listener = __import__("_benchproof_statements").Listener(
            root, "" if log == "-" else log
        )
        vars(sys)["_benchproof_statements"] = finder.listener
    # An install may have recorded a way to the project through a symbolic link.
    entries = [(entry, os.path.realpath(entry)) for entry in sys.path if entry != here]
    sys.path[:] = [
        entry if finder.moved(real) == real else finder.moved(real) for entry, real in entries
    ]
    lent = os.environ.get("BENCHPROOF_LENT")
    if lent and lent not in sys.path:  # the command has replaced PYTHONPATH
        sys.path.append(lent)
    probe = os.environ.get("BENCHPROOF_PROBE")
    if probe and "_benchproof_probe" not in sys.modules:
        sys.path.insert(0, probe)
    sys.meta_path.insert(0, finder)
    if lent and "BENCHPROOF_ORDERS" in os.environ and sys.version_info >= (3, 8):
        __import__("benchproof.agent.ledger")
    # This file hides the interpreter's own `sitecustomize`, which must still run.
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


if __name__ == "sitecustomize" and "BENCHPROOF_ROOT" in os.environ:
    install()
