"""`manage.py test`, with each test repeated under the timers."""

from __future__ import annotations

from importlib import import_module

from .unittest_driver import RepeatingRunner


def runner(**options: object) -> object:
    """The project's own, which still makes the test database."""
    settings = import_module("django.conf").settings
    own = import_module("django.test.utils").get_runner(settings)(**{**options, "parallel": 1})
    own.test_runner = RepeatingRunner
    return own
