import random
import sys
from pathlib import Path

import pytest

from benchproof import Settings, bisect, check, errors, explain, run, verify

BUNDLER = Path(__file__).parents[1] / "node/node_modules/.bin/rolldown"
NOISE = random.Random(1).randbytes(6000).hex()


def only(result):
    [row] = (row for row in result.analysis.comparisons if row.metric == "size")
    return row


@pytest.mark.parametrize("kind", ["char", "const char"])
def test_a_program_names_the_symbol(repo, needs, cli, kind):
    needs("cc")
    source = kind + " table[%d] = {1}; int main(void) { return table[1]; }"
    repo.commit({"a.c": source % 100})
    repo.write({"a.c": source % 9000})
    done = cli("check", "--setup", "cc -o app a.c", "--size", "app")
    assert done.returncode == 1 and "table in app grew by 8.69 KiB" in done.stdout
    assert verify("latest") and "+8.69 KiB  table in app" in cli("explain").stdout


def test_an_archive_names_the_member_whatever_its_version(repo):
    setup = f"mkdir dist; {sys.executable} -m zipfile -c dist/p-$(cat version)-py3-none-any.whl p"
    repo.commit({"version": "1.9", "p/a.py": NOISE, "p/b.py": "b"})
    repo.write({"version": "1.10.dev1", "p/b.py": NOISE[:400]})
    row = only(check(setup=setup, sizes=["dist/*.whl"]))
    assert (row.verdict, [piece.name for piece in row.pieces]) == ("regressed", ["p/b.py"])
    assert 2 < row.percent_change < 5


def test_a_bundle_names_the_source(repo):
    if not BUNDLER.exists():
        pytest.skip("needs `npm install --prefix tests/node`")
    files = {f"{name}.js": f"export const {name} = () => '{NOISE[:900]}';" for name in "ab"}
    repo.commit(files | {"main.js": "export * from './a.js'; export * from './b.js';"})
    repo.write({"b.js": f"export const b = () => '{NOISE[:1000]}';"})
    row = only(check(setup=f"'{BUNDLER}' main.js -d dist -m -s", sizes=["dist/*.js"]))
    assert [(p.name, p.candidate - p.baseline) for p in row.pieces] == [("b.js", 100)]


def test_a_folder_beside_a_command_names_the_file_and_can_be_accepted(repo):
    repo.commit({"d/app.1a2b3c4d.css": "a" * 100, "d/e/same": "a" * 100})
    (repo.path / "d/app.1a2b3c4d.css").unlink()
    repo.write({"d/app.9f8e7d6c.css": "a" * 110})
    result = check("ls -R d", sizes=["d"], settings=Settings(rounds=1, accept=("size",)))
    [piece] = only(result).pieces
    assert (piece.baseline, piece.candidate, result.exit_status) == (100, 110, 0)
    assert {row.workload for row in result.analysis.comparisons} == {"ls -R d", "size"}


def test_bisect_follows_a_configured_size_and_run_says_that_it_does_not(repo):
    repo.commit({"benchproof.toml": '[workloads.a]\nsize = "out"\nsetup = "cp in out"', "in": "1"})
    bad = repo.commit({"in": "123"})
    repo.commit({})
    assert bisect("HEAD~2").analysis.first_bad == bad
    assert check(base="HEAD~1").exit_status == 0 and not explain().analysis.explanations
    with pytest.raises(errors.UsageError, match="sizes are compared by `check`"):
        run()


def test_a_file_that_is_gone_is_never_a_gain(repo):
    repo.commit({"a": "1"})
    (repo.path / "a").unlink()
    result = check(sizes=["a"])
    assert (
        result.exit_status == 3 and "no file that matches a" in result.analysis.failures[0].problem
    )


@pytest.mark.parametrize("pattern", ["../a", "/etc/hosts", "a**"])
def test_a_pattern_that_cannot_be_a_sides_own_is_refused(repo, pattern):
    repo.commit({})
    with pytest.raises(errors.UsageError, match="--size"):
        check(sizes=[pattern])
