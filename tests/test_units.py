import pytest

from benchproof.errors import UsageError
from benchproof.units import format_percent, format_quantity, parse_percent


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (2, "ns", "2 ns"),
        (2e9, "ns", "2.00 s"),
        (61.23e6, "ns", "61.2 ms"),
        (14.1 * 2**20, "bytes", "14.1 MiB"),
        (2048, "kib", "2.00 MiB"),
        (0, "count", "0"),
    ],
)
def test_quantities_keep_their_digits(value, unit, text):
    assert format_quantity(value, unit) == text


def test_zero_has_no_sign():
    assert [format_percent(p) for p in (-0.01, 4.62)] == ["0.0", "+4.6"]


def test_percentages():
    assert [parse_percent(text) for text in ("100", "0.5", "5%", " 5 % ")] == [100, 0.5, 5, 5]


@pytest.mark.parametrize("text", ["", "nan", "inf", "five", "0,5"])
def test_what_is_no_percentage(text):
    with pytest.raises(UsageError):
        parse_percent(text)
