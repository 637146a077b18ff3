"""The keywords that the public functions share. Each is declared here, once."""

import inspect
import os
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypedDict, TypeVar, get_args

from benchproof.config.selection import as_list
from benchproof.config.settings import Settings
from benchproof.model.manifest import Check
from benchproof.model.progress import Listener

Place = str | os.PathLike[str]
_P = ParamSpec("_P")
_T = TypeVar("_T")


class RunOptions(TypedDict, total=False):
    workloads: Sequence[str]
    serve: str | None
    requests: Sequence[str]
    format: str | None
    setup: str | None
    prepare: str | None
    input: Place | None
    include: Sequence[str]
    config: Place | None
    directory: Place
    settings: Settings | None
    on_progress: Listener | None


class CheckOptions(RunOptions, total=False):
    candidate_files: Sequence[str]
    tests: bool | None
    sizes: Sequence[str]


def spelled_out(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Turn a function's `**options` into keywords, so `help` lists them and others are refused."""
    *named, options = inspect.signature(function).parameters.values()
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in get_args(options.annotation)[0].__annotations__.items()
    ]
    signature = inspect.signature(function).replace(parameters=[*named, *keywords])

    @wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        signature.bind(*args, **kwargs)
        return function(*args, **kwargs)

    vars(checked)["__signature__"] = signature
    return checked


def folder_of(options: RunOptions) -> Path:
    return Path(options.get("directory") or ".").resolve(strict=True)


def asked_for(command: str | Sequence[str] | None, options: RunOptions, root: Path) -> Check:
    """Return the command and its options in the form that a run stores."""
    here, stdin, config = folder_of(options), options.get("input"), options.get("config")
    return Check(
        directory=os.path.relpath(here, root),
        command=command if command is None or isinstance(command, str) else list(command),
        format=options.get("format"),
        setup=options.get("setup"),
        prepare=options.get("prepare"),
        input=None if stdin is None else os.fspath(stdin),
        include=as_list(options.get("include")),
        config=None if config is None else os.path.relpath(config, here),
        selection=as_list(options.get("workloads")),
        serve=options.get("serve"),
        requests=as_list(options.get("requests")),
    )
