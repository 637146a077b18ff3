"""The manual's examples. The recipes for CI are run in test_action.py."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from benchproof.cli.main import _app
from benchproof.config.load import find_project

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text())


@pytest.mark.slow
def test_the_tutorial_runs_as_it_stands(tmp_path):
    script = "".join(blocks(ROOT / "docs/tutorial.md", "sh"))
    script = re.sub(
        r"(?m)^(.*?) +# exits (\d)$", r"status=0; \1 || status=$?; test $status = \2", script
    )
    (project := tmp_path / "project").mkdir()
    done = subprocess.run(["sh", "-ec", script], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"unique\.py:\d+ unique .*edited", done.stdout)
    assert re.search(r"First bad commit: \w+ Keep the words in order", done.stdout)
    assert re.search(r'\(worse\) at \w+ "Keep the words in order"', done.stdout)
    assert "slower, accepted" in done.stdout and (tmp_path / "report.html").exists()


def test_the_api_example_runs(repo):
    repo.commit({"bench.py": ""})
    repo.write({"bench.py": "sum(range(4_000_000))", "benchproof.toml": "rounds = 16"})
    [example] = blocks(ROOT / "docs/reference/api.md", "python")
    done = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert re.search(r"(?m)^python bench.py time [\d.]+ regressed$", done.stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_configurations_and_links_are_real(page):
    text, commands = page.read_text(), get_command(_app(None)).commands
    lines = re.findall(
        r"(?m)(?:^|[-:] |`)benchproof ([a-z]+ [^`\n]*)", "\n".join(blocks(page, "(?:sh|yaml)"))
    )
    for line in lines + re.findall(r"`benchproof ([a-z]+ [^`\n]*)`", text):
        verb, *words = shlex.split(line.partition(" -- ")[0], comments=True)
        known = {
            flag
            for parameter in commands[verb].params
            for flag in parameter.opts + parameter.secondary_opts
        }
        assert {word for word in words if re.match(r"--?[a-zA-Z]", word)} <= known
    for block in blocks(page, "toml"):
        Path("benchproof.toml").write_text(block)
        assert find_project(Path.cwd()).config.workloads
    for block in blocks(page, "python"):
        compile(block, page.name, "exec")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_manual_stays_short():
    pages = (page for page in PAGES if page.parent != ROOT or page.name == "README.md")
    assert sum(len(page.read_text().split()) for page in pages) <= 28_000


def test_the_scripts_behind_the_results_can_be_imported():
    names = [path.stem for path in ROOT.glob("benchmarks/*.py")]
    assert "scoreboard" in names
    command = [sys.executable, "-c", f"import {', '.join(names)}"]
    done = subprocess.run(command, cwd=ROOT / "benchmarks", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
