"""The headline, and the sentence on what to fix first."""

from pathlib import Path

import pytest

from benchproof import compare
from benchproof.report.advice import conclusion
from benchproof.report.answer import answer


def compared(name, old, new, unit):
    for file, value in (("old.csv", old), ("new.csv", new)):
        rows = (f"{name},{value + step / 100},{unit}\n" for step in range(6))
        Path(file).write_text("name,value,unit\n" + "".join(rows))
    return compare("old.csv", "new.csv").analysis


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("example.com/m/enc.BenchmarkEncode/small-8", "BenchmarkEncode/small-8"),
        ("api.v2/users", "api.v2/users"),
        ("tests/test_a.py::test_b", "test_b"),
        ("src/a.bench.ts/sort > small", "sort > small"),
    ],
)
def test_the_headline_drops_only_a_files_or_a_packages_name(name, shown):
    assert answer(compared(name, 40, 80, "ms")).headline.startswith(f"Regression: {shown}, time")


def test_a_rate_of_bytes_falls_and_is_not_slower_by_a_time():
    [sentence] = conclusion(compared("copy", 80, 40, "MB/s"))
    assert "copy: throughput fell by 38.1 MiB/s" in sentence.plain
