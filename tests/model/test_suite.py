import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rows import bench_end, group, summary, text

from benchproof import errors
from benchproof.model.wire.suite import parse_suite
from benchproof.model.wire.summaries import parse_summaries

START, ROW, END = group([bench_end("parse", [10, 30, 20])])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


def parse(records):
    return parse_suite(text(records).encode(), "file")


def test_a_process_counts_by_its_recomputed_median():
    [row] = parse([START, ROW | {"mean_ns": "unchecked", "extra": 1}, END])
    assert (row.key, row.median_ns, row.sample_count, row.line) == ("5:suite5:parse", 20, 3, 2)


def test_keys_count_bytes():
    assert parse(group([bench_end("é", [1], suite="ü")], "ü"))[0].key == "2:ü2:é"


def test_a_bom_crlf_and_blank_lines_only_move_line_numbers():
    content = "\ufeff\r\n" + text([START, ROW, END]).replace("\n", " \t\r\n\r\n")
    assert parse_suite(content.encode(), "file") == [parse([START, ROW, END])[0]._replace(line=4)]


def many(count):
    return group([bench_end(str(n), [1]) for n in range(count)])


def test_the_limits_themselves_are_allowed():
    assert len(parse([*many(0), *many(256)])) == 256
    assert parse(group([bench_end("a", [2**64 - 1] * 10_000)]))[0].median_ns == 2**64 - 1


@pytest.mark.parametrize(
    ("records", "error"),
    [
        ([[1]], errors.InvalidBenchmarkProtocol),
        ([{"event": "hello"}], errors.InvalidBenchmarkProtocol),
        ([ROW], errors.InvalidBenchmarkProtocol),
        ([END], errors.InvalidBenchmarkProtocol),
        ([START, START], errors.InvalidBenchmarkProtocol),
        ([START, ROW], errors.InvalidBenchmarkProtocol),
        ([START, END], errors.InvalidBenchmarkProtocol),
        ([START, ROW, ROW, END], errors.InvalidBenchmarkProtocol),
        ([START, ROW, END | {"benches": 2}], errors.InvalidBenchmarkProtocol),
        ([START, ROW, END | {"benches": True}], errors.InvalidBenchmarkProtocol),
        ([START | {"definitions": 0}, ROW, END], errors.InvalidBenchmarkProtocol),
        ([START | {"suite": ""}, ROW, END], errors.InvalidBenchmarkProtocol),
        (many(257), errors.InvalidBenchmarkProtocol),
        (many(200) + many(57), errors.TooManyBenchmarks),
        ([], errors.EmptyBenchmarkProtocol),
        (many(0), errors.EmptyBenchmarkProtocol),
        ([START, ROW, END | {"errors": 1}], errors.FailedBenchmarkProtocol),
        ([START | {"protocol": "bench.suite/v2"}, ROW, END], errors.UnverifiedBenchmarkRow),
        (group([bench_end("a", [1] * 10_001)]), errors.TooManyInnerSamples),
        (group([bench_end("a", [2**64])]), errors.UnverifiedBenchmarkRow),
    ],
)
def test_a_broken_file_has_its_error_name(records, error):
    with pytest.raises(error, match=r"^file:"):
        parse(records)


@pytest.mark.parametrize("field", sorted(ROW.keys() - {"event", "mean_ns"}))
def test_every_field_is_needed_and_checked(field):
    value = ROW[field]
    wrong = {int: lambda: value + 1, str: lambda: value + "x", list: lambda: value[::-1]}.get(
        type(value), int
    )()
    for row in (ROW | {field: wrong}, {k: v for k, v in ROW.items() if k != field}):
        with pytest.raises(errors.UnverifiedBenchmarkRow, match=r"^file:2:"):
            parse([START, row, END])


@pytest.mark.parametrize(
    "change",
    [
        {"min_ns": 10.0},
        {"sample_ns": [10.0, 30, 20]},
        {"evals": True},
        {"allocation_attribution": "sample_call"},
        {"sample_sequence": ROW["sample_sequence"] | {"index_origin": False}},
    ],
)
def test_types_are_exact(change):
    with pytest.raises(errors.UnverifiedBenchmarkRow):
        parse([START, ROW | change, END])


@given(st.integers(0, 2), st.sampled_from(sorted(START | ROW | END)), JSON)
def test_any_value_anywhere_is_accepted_or_named(at, field, value):
    records = [START, ROW, END]
    records[at] = records[at] | {field: value}
    with contextlib.suppress(errors.FormatError):
        assert parse(records)[0].median_ns == 20


def test_summaries_of_all_three_kinds():
    counts = {
        f"mean_{n}": 2
        for n in ("pass_choir_ops_before", "pass_choir_ops_after", "alloc_count", "free_count")
    }
    records = [
        summary("lex", 120, size="small") | {"mean_ns_per_source_op": 30, "written_at": 1},
        summary("lex", 500, size="large"),
        summary("heap", 64, kind="memory"),
        summary("fold", 90, kind="pass") | counts | {"mean_alloc_bytes": 64},
    ]
    assert [
        (r.benchmark, r.metric, r.value) for r in parse_summaries(text(records).encode(), "f")
    ] == [
        ("compile/phase/lex size=small", "time", 120),
        ("compile/phase/lex size=large", "time", 500),
        ("compile/memory/heap", "memory", 64),
        ("compile/pass/fold", "time", 90),
        ("compile/pass/fold", "allocations", 2),
        ("compile/pass/fold", "allocated_bytes", 64),
    ]


@pytest.mark.parametrize(
    ("records", "error"),
    [
        ([ROW], errors.InvalidBenchmarkProtocol),
        ([summary("a", 5)] * 2, errors.DuplicateBenchmarkRow),
        ([summary("a", 5) | {"min_ns": 6}], errors.UnverifiedBenchmarkRow),
        ([summary("a", 5) | {"samples": 0}], errors.UnverifiedBenchmarkRow),
        ([summary("a", 5, kind="pass")], errors.UnverifiedBenchmarkRow),
    ],
)
def test_broken_summaries(records, error):
    with pytest.raises(error, match=r"^f:\d"):
        parse_summaries(text(records).encode(), "f")


def test_a_summary_s_figure_must_be_large_enough_to_divide_by():
    with pytest.raises(errors.UnverifiedBenchmarkRow, match="file:1: `min_ns` must be 0, or at"):
        parse_summaries(text([summary("lex", 5e-324)]).encode(), "file")
