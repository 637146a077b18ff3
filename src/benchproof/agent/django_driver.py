"""`manage.py test`, with each test observed."""

from __future__ import annotations

from importlib import import_module

from .unittest_driver import ObservingRunner


def __getattr__(name: str) -> type:
    """`Runner` is the project's own class, which still adds its flags and makes the database."""
    if name != "Runner":
        raise AttributeError(name)
    own = import_module("django.test.utils").get_runner(import_module("django.conf").settings)

    def begin(runner: object, **options: object) -> None:
        own.__init__(runner, **{**options, "parallel": 1})

    return type(name, (own,), {"__init__": begin, "test_runner": ObservingRunner})
