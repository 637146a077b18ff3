import os
import re
import shlex
import shutil
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from reporting import configuration, harness
from simulation import Cost, simulate

from benchproof import Analysis, Comparison, Settings, check, compare, race, write_report
from benchproof.errors import RunFolderError
from benchproof.model.analysis import FailureRow, NoteRow
from benchproof.model.wire.findings import RunSummary
from benchproof.report import junit, markdown
from benchproof.report.text import plain

FIXTURES = sorted(Path(__file__).parents[1].glob("fixtures/v*/*"))
FILES = {"html": "out/r.html", "markdown": "out/r.md", "junit": "out/r.xml"}
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
OUR_TAGS = "h3 p table thead tbody tr th td code pre strong details summary ul li"


def outcomes(path):
    cases = ElementTree.parse(path).iter("testcase")
    return {(case.get("classname"), case.get("name")): case[0].tag for case in cases}


def analysis_of(names, verdict="regressed"):
    figures = {"baseline": 1, "candidate": 2, "percent_change": 100, "verdict": verdict}
    return Analysis(
        kind="check",
        baseline=RunSummary(run_id="old", label=names[0]),
        candidate=RunSummary(run_id="new"),
        comparisons=[Comparison(workload=n, metric="time", unit="ns", **figures) for n in names],
        failures=[FailureRow(workload=n, problem=n, error_output=f"```\n{n}\n") for n in names],
        notes=[NoteRow(message=name) for name in names],
    )


def test_the_files_are_written_when_the_gate_fails(repo, cli):
    repo.commit({"benchproof.toml": configuration("abc"), "a": "100", "b": "100", "c": "100"})
    repo.write({"b": "150", "c": "none"})
    flags = [word for name, file in FILES.items() for word in (f"--{name}", f"../{file}")]
    assert cli("check", *flags).returncode == 1
    text = Path("../out/r.md").read_text()
    assert text.startswith("### ❌ Regression: b: BenchmarkWork, time +50.0%")
    assert "Fix first" in text.partition("<details>")[0]
    assert outcomes("../out/r.xml") == {
        ("a", "BenchmarkWork time"): "system-out",
        ("b", "BenchmarkWork time"): "failure",
        ("c", "c failed on the candidate"): "error",
    }
    written = {file: Path("..", file).read_bytes() for file in FILES.values()}
    assert cli("report", "latest", *flags).returncode == 0
    assert written == {file: Path("..", file).read_bytes() for file in FILES.values()}


@pytest.mark.parametrize("path", [".", "file/r.md"])
def test_a_path_that_cannot_be_written_is_refused_before_measuring(cli, path):
    Path("file").touch()
    done = cli("race", "touch ran", "true", "--markdown", path)
    assert (done.returncode, "--markdown" in done.stderr, Path("ran").exists()) == (2, True, False)


@pytest.mark.parametrize("folder", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_every_stored_run_is_drawn_from_its_folder_and_from_its_analysis_alone(folder):
    whole = write_report(folder, **FILES)
    cases = outcomes(FILES["junit"])
    bare = write_report(folder / "analysis.json", **FILES)
    assert cases and outcomes(FILES["junit"]) == cases and bare.exit_status == whole.exit_status


def test_another_producers_findings_are_shown(shared):
    write_report(shared / "formats/examples/regressions-three-findings.json", **FILES)
    assert Path(FILES["markdown"]).read_text().startswith("### ❌ 3 regressions")
    assert "mistyped field: 2 of" in Path(FILES["markdown"]).read_text()
    assert sorted(outcomes(FILES["junit"]).values()) == ["error", *["failure"] * 3]


def test_a_file_that_is_no_analysis_is_named():
    Path("other.json").write_text("{}")
    with pytest.raises(RunFolderError, match=r"other\.json is no analysis"):
        write_report("other.json")


PIECES = [
    "<b>",
    "|",
    "\\",
    "`",
    "*x*",
    "_",
    "[a](b)",
    "\n",
    "# ",
    "- ",
    "12. ",
    "~~",
    "&lt;",
    "\x1b",
]


@given(
    st.lists(st.sampled_from([*PIECES, "</details>", "]]>", "@me", "a"]), min_size=1, max_size=9)
)
def test_names_stay_text(pieces):
    name = "".join(pieces)
    text = markdown.render(analysis_of([name]), name)
    page = GITHUB.render(text)
    assert set(re.findall(r"</?(\w+)", page)) <= set(OUR_TAGS.split())
    assert (page.count("<details>"), page.count("</details>"), page.count("<li>")) == (4, 4, 1)
    assert unescape(re.search(r"<td><code>(.*?)</code></td>", page)[1]) == plain(name).plain
    assert "@me" not in re.sub(r"(?s)<code>.*?</code>", "", page)
    root = ElementTree.fromstring(junit.render(analysis_of([name]), strict=False))
    assert (root[0].get("name"), root.get("failures")) == (plain(name).plain, "1")


def test_markdown_fits_a_comment_whatever_the_size():
    names = [f"{n}" + "<é*" * 300 for n in range(2000)]
    text = markdown.render(analysis_of(names), "benchproof check")
    assert len(text.encode()) < 65_536 and "more; `benchproof report --html`" in text
    assert text.count("<details>") == text.count("</details>")


@pytest.mark.parametrize(("strict", "outcome"), [(False, "skipped"), (True, "error")])
def test_an_open_verdict_is_no_passed_case(strict, outcome):
    root = ElementTree.fromstring(junit.render(analysis_of(["a"], "inconclusive"), strict))
    assert root[0][0][0].tag == outcome


@pytest.mark.slow
def test_the_command_in_a_report_measures_the_same_again(repo, cli):
    repo.commit({"sub dir/cost": "100"})
    repo.commit({"sub dir/cost": "120"})
    settings = Settings(threshold=5, rounds=12, design="serial", metrics=("time",))
    options = {"format": "go", "settings": settings, "directory": "sub dir"}
    lines = [harness(), "echo BenchmarkWork 1 7 ns/op"]
    for first in (
        check(harness(), base="HEAD~1", setup="true", **options),
        race(lines, names=["a", "b"], prepare=["true", ":"], **options),
    ):
        write_report(first.folder, markdown="../r.md")
        words = shlex.split(
            re.search(r"(?m)^    (.*benchproof .*)", Path("../r.md").read_text())[1]
        )
        verb = words.index("benchproof") + 1
        assert words[: verb - 1] == ["cd", "sub dir", "&&"] * (words[verb] == "check")
        cli(*words[verb:], cwd="sub dir")
        again = write_report("latest")
        assert again.folder != first.folder
        assert again.analysis.comparisons[3:] == first.analysis.comparisons[3:] != []


@pytest.mark.parametrize(
    ("accept", "status"),
    [(("a", "b"), 0), (("*",), 0), (("a: time", "b: peak_memory"), 0), (("a",), 1), (("b",), 1)],
)
def test_an_accepted_regression_is_shown_and_passes(accept, status):
    programs = {"a": (Cost(), Cost(cpu_ms=90)), "b": (Cost(), Cost(rss_mib=20))}
    result, _ = simulate(programs, accept=accept)
    assert result.exit_status == status == write_report(result.folder, **FILES).exit_status
    assert sum(row.verdict == "regressed" and row.gates for row in result.analysis.comparisons) == 2
    text = Path(FILES["markdown"]).read_text()
    assert (
        ", accepted" in text and list(outcomes(FILES["junit"]).values()).count("failure") == status
    )
    assert re.findall(r"Fix first: (\w)", text) == sorted({"a", "b"} - set(accept))[:status]


def test_a_trailer_accepts_only_from_the_commits_that_are_compared(repo):
    repo.commit({"benchproof.toml": configuration("a"), "a": "100"})
    repo.write({"a": "150"})
    message = "Check more\r\n\r\nbenchproof-accept: BenchmarkWork \r\nBenchproof-Accept: typo\r\n"
    repo.git("commit", "-qa", "--cleanup=verbatim", "-m", message)
    accepted = check(base="HEAD~1")
    assert accepted.exit_status == 0
    assert [note.message for note in accepted.analysis.notes] == [
        "'typo' is accepted, but names nothing"
    ]
    repo.commit({"a": "200"})
    assert check(base="HEAD~1").exit_status == 1
    sides = ("latest:baseline", "latest")
    assert compare(*sides).exit_status == 1
    assert compare(*sides, settings=Settings(accept=("a",))).exit_status == 0


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_run_of_any_kind_is_readable_wherever_it_was_cut(fixture):
    folder = Path(shutil.copytree(fixture, "cut"))
    (folder / "digests.json").unlink()
    size = (folder / "journal.jsonl").stat().st_size
    for fifths in (4, 3, 2, 1, 0):
        os.truncate(folder / "journal.jsonl", size * fifths // 5)
        assert write_report(folder, markdown="r.md", junit="r.xml").exit_status == 130
        assert "--resume" in Path("r.md").read_text()
