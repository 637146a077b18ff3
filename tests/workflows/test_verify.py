import hashlib
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rows import suite_text, summary, text

from benchproof import BenchproofError, Settings, compare, errors, run, verify

FIXTURES = sorted(Path(__file__).parents[1].glob("fixtures/v*/*"))
RAW = "raw/1-0002-b.suite.jsonl"


@pytest.fixture
def folder():
    Path("rows").write_text(suite_text({"a": [10, 30, 20]}))
    Path("sums").write_text(text([summary("lex", 5)]))
    command = 'cat rows > "$BENCH_JSONL"; cat sums > "$BENCH_SUMMARY_JSONL"'
    return Path(shutil.move(run(command, settings=Settings(rounds=2)).folder, "moved away"))


def edit(path, old, new):
    content = path.read_text()
    assert old in content
    path.write_text(content.replace(old, new, 1))


def reseal(folder):
    digests = json.loads((folder / "digests.json").read_text())
    for digest in digests:
        content = (folder / digest["path"]).read_bytes()
        digest.update(bytes=len(content), sha256=hashlib.sha256(content).hexdigest())
    (folder / "digests.json").write_text(json.dumps(digests))


def test_a_moved_run_verifies_and_so_does_its_copy(folder):
    (folder / "notes.txt").write_text("not part of the run")
    assert verify(folder).receipts == verify(shutil.copytree(folder, "copy")).receipts == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "error"),
    [
        (RAW, '"errors":0}\n', '"errors":0}\n ', "ArtifactDigestMismatch"),
        (RAW, "[10,30,20]", "[10,30,21]", "UnverifiedBenchmarkRow"),
        (RAW, '"min_ns":10', '"min_ns":10.0', "UnverifiedBenchmarkRow"),
        (
            RAW.replace("suite", "suite.structured"),
            '"min_ns":10',
            '"min_ns":10.0',
            "StructuredBenchmarkMismatch",
        ),
        ("receipts/1-b-1.json", '"median_ns":20', '"median_ns":19', "InvalidBenchmarkReduction"),
        ("analysis.json", '"median": 20.0', '"median": 19.0', "AnalysisMismatch"),
        ("journal.jsonl", '"wall_ns":', '"wall_ns":1', "ArtifactDigestMismatch"),
        ("run.json", '"cpu_count": ', '"cpu_count": 1', "ArtifactDigestMismatch"),
        ("run.json", "benchproof.run/v", "benchproof.run/v99", "RunFolderError"),
    ],
)
def test_an_edit_is_named_with_its_file(folder, cli, file, old, new, error):
    edit(folder / file, old, new)
    done = cli("verify", folder)
    assert done.returncode == 2
    assert error in done.stderr or error == "RunFolderError"  # the formats do not name it
    assert file in done.stderr
    with pytest.raises(getattr(errors, error)):
        compare(folder, folder)


def test_whole_process_figures_are_recomputed_even_past_new_digests(folder):
    lines = (folder / "journal.jsonl").read_text().splitlines()
    lines[1] = lines[1].replace('"wall_ns":', '"wall_ns":1')
    (folder / "journal.jsonl").write_text("\n".join(lines))
    reseal(folder)
    with pytest.raises(errors.AnalysisMismatch, match="measurements"):
        verify(folder)


def test_no_file_can_go_missing(folder):
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        path.rename("aside")
        with pytest.raises(BenchproofError, match=path.name):
            verify(folder)
        Path("aside").rename(path)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.integers(0, 99), st.floats(0, 1), st.integers(0, 2), st.binary(max_size=2))
def test_no_change_to_a_file_passes(folder, which, where, removed, inserted):
    files = sorted(p for p in folder.rglob("*") if p.is_file() and p.name != "digests.json")
    path = files[which % len(files)]
    original = path.read_bytes()
    at = int(where * len(original))
    changed = original[:at] + inserted + original[at + removed :]
    path.write_bytes(changed if changed != original else original + b" ")
    try:
        with pytest.raises(BenchproofError):
            verify(folder)
    finally:
        path.write_bytes(original)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_runs_of_every_format_version_still_verify_and_compare(fixture):
    verified = verify(fixture)
    assert verified.files >= 3
    assert (verified.processes > 0) == (fixture.name != "import")  # an import runs nothing
    rows = compare(fixture, fixture).analysis.comparisons
    assert {row.percent_change for row in rows} == {0}


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("journal.jsonl", '"max_rss_kib":', '"max_rss_kib":-', r"journal\.jsonl:\d+: .*>= 0"),
        ("journal.jsonl", '"wall_ns":', '"wall_ns":' + "9" * 400, r"journal\.jsonl:\d+"),
        ("journal.jsonl", '"number":', '"number":' + "9" * 400, r"journal\.jsonl:\d+"),
        ("run.json", '"seed":', '"method": "later", "seed":', "has no method 'later'"),
        ("run.json", '"sources": {\n  "baseline"', '"sources": {\n  "candidate"', "a baseline too"),
    ],
)
def test_a_forged_figure_is_an_error_of_the_folder(file, old, new, words):
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "fixtures/v1/lockstep", "forged"))
    edit(folder / file, old, new)
    reseal(folder)
    with pytest.raises(errors.RunFolderError, match=words):
        verify(folder)
