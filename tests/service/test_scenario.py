import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.model.service import Request
from benchproof.service.process import Broken
from benchproof.service.scenario import Scenario


def after(*cookies, body=b"", **capture):
    scenario, headers = Scenario(), [("set-cookie", text) for text in cookies]
    scenario.hear(Request(path="/", once=True, capture=capture), headers, body)
    return scenario


def test_cookies_are_kept_replaced_scoped_and_dropped():
    gone = ("c=3", "c=; Max-Age=0", "d=4", "d=; expires=Thu, 01 Jan 1970 00:00:00 GMT")
    scenario = after("a=0", "a=1; Secure; HttpOnly", "b=2; Path=/admin", *gone)
    assert b"cookie: a=1\r\n" in scenario.message(Request(path="/x"), "host")
    assert b"cookie: b=2; a=1\r\n" in scenario.message(Request(path="/admin/x"), "host")
    assert b"cookie: a=1\r\n" in scenario.message(Request(path="/administer"), "host")


def test_a_cookie_without_a_path_stays_in_the_folder_that_set_it():
    scenario, cookie = Scenario(), "id=1; Domain=example.test"
    scenario.hear(Request(path="/admin/login?to=/a/b"), [("set-cookie", cookie)], b"")
    assert b"cookie: id=1" in scenario.message(Request(path="/admin/users"), "host")
    assert b"cookie" not in scenario.message(Request(path="/shop"), "host")


@pytest.mark.parametrize(
    ("location", "asked"),
    [
        ("/items/a%20b?view=full", "/items/a%20b?view=full"),
        ("http://127.0.0.1:8123/items/7#top", "/items/7"),
        ("7", "/shop/7"),
        ("?page=2", "/shop/new?page=2"),
    ],
)
def test_a_captured_location_is_followed_as_a_link(location, asked):
    scenario = Scenario()
    request = Request(path="/shop/new", once=True, capture={"next": "header:Location"})
    scenario.hear(request, [("location", location)], b"")
    assert scenario.message(Request(path="{next}"), "host").startswith(f"GET {asked} ".encode())
    assert asked not in scenario.hidden(f"GET {asked} failed")
    with pytest.raises(Broken, match="no earlier request captures"):
        scenario.message(Request(path="{other}"), "host")


def test_a_value_is_spelled_for_its_place_and_other_braces_stay():
    scenario = after(body=b'{"a": [{"b": "x \\"&y"}]}', value="json:a.0.b")
    request = Request(path="/{value}", method="POST", body='{"v": "{value}", "q": "{other}"}')
    message = scenario.message(request, "host")
    assert message.startswith(b"POST /x%20%22%26y ")
    assert message.endswith(b'{"v": "x \\"&y", "q": "{other}"}')
    assert scenario.message(Request(path="/", body="v={value}"), "host").endswith(b"v=x+%22%26y")


def test_a_variable_that_is_not_set_is_named():
    with pytest.raises(Broken, match="needs the variable NO_SUCH_ONE, which is not set"):
        Scenario().message(Request(path="/", body="p=${NO_SUCH_ONE}"), "host")


def test_a_value_that_is_missing_is_a_failure():
    with pytest.raises(Broken, match=r"without json:a\.b, which is to give \{id\}"):
        after(body=b'{"a": 1}', id="json:a.b")


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\n"), min_size=12), st.integers(0, 6)
)
def test_no_value_is_left_in_a_log(secret, cut):
    scenario = after(body=secret.encode(), value="regex:.+")
    line = scenario.message(Request(path="/?t={value}"), "host").decode().split("\r\n")[0]
    assert scenario.hidden(f"~{line}").startswith("~GET /?t=[secret] ")
    assert secret[cut:] not in scenario.hidden(secret[cut:] + " was refused")
