import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.config.secrets import Secrets
from benchproof.model.service import Request
from benchproof.service.scenario import Scenario

ESCAPES = {
    "JSON": lambda text: json.dumps(text)[1:-1],
    "PHP": lambda text: json.dumps(text)[1:-1].replace("/", r"\/"),
    "Go": lambda text: json.dumps(text)[1:-1].replace("&", r"\u0026"),
    "bytes": lambda text: repr(text.encode())[2:-1],
    "HTML": html.escape,
    "path": quote,
    "form": quote_plus,
}
TWICE = [("JSON", "JSON"), ("JSON", "bytes"), ("HTML", "HTML"), ("form", "JSON"), ("path", "path")]
PASSWORD = 'wr"ong/pä&ss w\\ord'


def escaped(text, ways):
    for way in ways:
        text = ESCAPES[way](text)
    return text


@pytest.mark.parametrize("ways", [*((way,) for way in ESCAPES), *TWICE], ids="+".join)
def test_an_escaped_secret_is_neither_shown_nor_stored(monkeypatch, ways):
    monkeypatch.setenv("PASSWORD", PASSWORD)
    log, scenario = f"got <{escaped(PASSWORD, ways)}>", Scenario()
    scenario.message(Request(path="/", body='{"p": "${PASSWORD}"}'), "host")
    assert scenario.hidden(log) == "got <[secret]>"
    assert Secrets().output(log) == "got <[secret PASSWORD]>"
    assert Secrets().content(log.encode()) == b"got <[secret PASSWORD]>"


@given(st.text(st.characters(codec="utf-8"), max_size=12), st.sampled_from(TWICE))
def test_any_secret_is_found_when_escaped_twice(middle, ways):
    secrets = Secrets({"MY_TOKEN": (secret := f"begins-{middle}-ends")})
    shown = secrets.output(f"<{escaped(secret, ways)}>")
    assert shown.startswith("<[secret MY_TOKEN") and shown.endswith("]>")


def test_other_bytes_stay_as_they_are():
    content = b"begins \xff\x00 ends \\\\ %41"
    assert Secrets({"MY_TOKEN": "begins-here-ends"}).content(content) == content


def test_a_cut_secret_is_hidden_although_it_holds_a_shorter_one():
    secrets = Secrets({"A_TOKEN": "first-9f3k-inner-77x-last-q8z", "B_TOKEN": "inner-77x"})
    assert secrets.output("9f3k-inner-77x-last-q8z is wrong") == "[secret A_TOKEN] is wrong"
