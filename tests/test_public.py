"""Released names and flags stay. `fixtures/public.json` lists them, and only ever grows."""

import inspect
import json
from importlib import import_module
from pathlib import Path

from typer.main import get_command

from benchproof.cli.main import _app


def surface():
    found = {}
    for module in map(
        import_module, ("benchproof", "benchproof.formats", "benchproof.errors", "benchproof.bench")
    ):
        for name in module.__all__:
            value = getattr(module, name)
            plain = inspect.isfunction(value) or (
                inspect.isclass(value) and not issubclass(value, Exception)
            )
            found[f"{module.__name__}.{name}"] = (
                list(inspect.signature(value).parameters) if plain else []
            )
    for verb, command in get_command(_app(None)).commands.items():
        found[verb] = [flag for parameter in command.params for flag in parameter.opts]
    return found


def test_nothing_that_was_released_is_gone():
    released, now = (
        json.loads(Path(__file__).with_name("fixtures").joinpath("public.json").read_text()),
        surface(),
    )
    assert {
        name: [word for word in words if word in now[name]] for name, words in released.items()
    } == released
