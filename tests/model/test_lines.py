import pytest

from benchproof.errors import FormatError, StructuredBenchmarkMismatch
from benchproof.model.lines import numbered, required_object
from benchproof.model.wire.structured import check_wrappers, wrap


def test_blank_lines_only_count():
    content = b"a\r\n" + b"\n" * 1_000_000 + b" \t b\rc \n \nd"
    assert list(numbered(content)) == [(1, b"a"), (1_000_002, b"b\rc"), (1_000_004, b"d")]


def test_the_limit_on_nesting():
    def nested(levels):
        return b'{"a":' + b"[" * (levels - 1) + b"1" + b"]" * (levels - 1) + b"}"

    assert required_object(nested(200), FormatError)
    with pytest.raises(FormatError, match=r"file: .*more than 200 levels"):
        required_object(nested(201), FormatError, "file: ")


def test_rows_that_cannot_be_decoded_do_not_pass_for_each_other():
    raw, other = b'{"a":1,"b":1e999}', b'{"a":2,"b":1e999}'
    check_wrappers(wrap(raw, "raw", "kind"), "file", raw, "raw", "kind", [1])
    with pytest.raises(StructuredBenchmarkMismatch, match="file:1: its row is not line 1"):
        check_wrappers(wrap(other, "raw", "kind"), "file", raw, "raw", "kind", [1])
