"""Filling a template, and putting into the file everything that it needs."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from benchproof.report.text import plain

_PACKAGE = "benchproof.report.html"
_STYLES = ("theme.css", "layout.css", "listing.css", "charts.css")
_SCRIPTS = ("theme.js", "plot.js", "charts.js", "listing.js")


def document(template: str, figures: Iterable[str], **context: object) -> str:
    """`figures` are the scripts that know this template's charts."""
    script = "\n".join(map(_static, (*_SCRIPTS, *figures)))
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    style = "\n".join(map(_static, _STYLES))
    ours = {"policy": policy, "style": style, "script": script}
    trusted = {name: Markup(text) for name, text in ours.items()}
    return _environment().get_template(template).render(**trusted, **context)


def visible(text: str) -> str:
    """Control characters and lone surrogates are spelled out, as in the terminal."""
    return text if text.isprintable() else plain(text).plain


def anchors(names: Iterable[tuple[str | None, ...]]) -> Iterator[str]:
    """Make anchors from the names alone, so that a link finds the same row in the next report."""
    seen: Counter[str] = Counter()
    for name in names:
        anchor = f"row-{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
        seen[anchor] += 1
        yield anchor if seen[anchor] == 1 else f"{anchor}-{seen[anchor]}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["verbatim"] = _verbatim
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def _verbatim(text: str) -> Markup:
    """Escape text but keep its lines and tabs, which a command needs when it is pasted."""
    return escape("".join(c if c in "\n\t" else visible(c) for c in text))


def _static(name: str) -> str:
    return (files(_PACKAGE) / "static" / name).read_text("utf-8")


def _digest(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
