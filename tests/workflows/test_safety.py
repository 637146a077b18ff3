"""Other people's run folders, and the environment's secrets."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulation import Cost, simulate

from benchproof import Settings, check, explain, order, race, verify, write_report
from benchproof.config.secrets import Secrets, restored
from benchproof.errors import RunFolderError, UsageError
from benchproof.model.wire.suite import FIELDS
from benchproof.store.reader import made_here, read_manifest

FIXTURES = Path(__file__).parents[1] / "fixtures"
TOKEN = "tok-93hf'\"k2Lq77"
ONCE = Settings(rounds=1, design="serial", warmup=0)


@pytest.mark.parametrize("name", ["run.json", "journal.jsonl", "raw", "receipts", "run.partial"])
@pytest.mark.parametrize("read", [verify, write_report, explain])
def test_a_link_out_of_the_folder_is_refused(name, read):
    folder = Path(shutil.copytree(FIXTURES / "v1/run", "theirs"))
    if (folder / name).exists():
        shutil.move(folder / name, "outside")
    (folder / name).symlink_to("../outside")
    with pytest.raises(RunFolderError, match="leads out of the run folder"):
        read(folder)


def test_a_resume_writes_through_no_link():
    programs = {"a": (Cost(), Cost())}
    folder = simulate(programs)[0].folder
    Path("precious").write_text("kept")
    for name in ("digests.json", "journal.jsonl"):
        (folder / name).unlink()
    (folder / "journal.jsonl").symlink_to(Path("precious").resolve())
    with pytest.raises(RunFolderError, match="leads out"):
        simulate(programs, resume=True)
    assert Path("precious").read_text() == "kept"


def test_a_folder_that_guessed_its_path_is_still_not_ours():
    folder = race(["true", "true 2"], settings=ONCE).folder
    assert made_here(folder, read_manifest(folder))
    record = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(record | {"created": "2026-01-01T00:00:00+00:00"}))
    assert not made_here(folder, read_manifest(folder))


def everything(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def test_no_secret_reaches_a_folder_or_a_report(repo, cli, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", TOKEN)
    monkeypatch.setenv("DATABASE", "postgres://app:pw-8831-zz@db/app")
    monkeypatch.setenv("ODDLY_NAMED", "value-5521-qq")
    config = """
        env.API_KEY = "configured-7712"
        workloads.dumps.command = "env | grep -E 'TOKEN|API_|DATAB|ODDLY' >&2; exit 1"
        workloads.harness.command = 'echo "log $DEPLOY_TOKEN"; echo "BenchmarkA 1 5 ns/op"'
        workloads.harness.format = "go"
    """
    repo.commit({"benchproof.toml": config})
    files = ["--markdown", "../o/r.md", "--junit", "../o/r.xml", "--html", "../o/r.html"]
    done = cli("check", "-r", 1, "--out", "../o/run", *files)
    typed = cli("check", "-r", 1, "--out", "../o/typed", "--", "test", "-n", TOKEN)
    assert "DEPLOY_TOKEN=[secret DEPLOY_TOKEN]" in done.stdout
    kept = everything("../o") + (done.stdout + done.stderr + typed.stdout + typed.stderr).encode()
    for secret in (b"93hf", b"k2Lq77", b"pw-8831", b"value-5521", b"configured-7712"):
        assert secret not in kept
    assert verify("../o/run") and verify("../o/typed")


def test_explain_runs_a_command_whose_secret_was_left_out(repo, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", TOKEN)
    script = "import os, sys; assert sys.argv[1] == os.environ['DEPLOY_TOKEN']; [[] for _ in 'ab']"
    repo.commit({"bench.py": script})
    first = check([sys.executable, "bench.py", TOKEN], settings=ONCE)
    [name] = (workload.workload for workload in first.analysis.workloads)
    again = explain(workloads=[name], instruments=["allocations"]).analysis
    assert again.explanations[0].counters and not again.explanations[0].captures
    assert not any("exited" in note.message for note in again.notes)
    assert b"93hf" not in everything(first.folder)
    verify(first.folder)


def test_a_reset_runs_with_its_secret_and_is_stored_without(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "tok-93hf")
    Path("benchproof.toml").write_text("workloads.a.command = 'true'\nworkloads.b.command = 'true'")
    result = order(reset='test tok-93hf = "$DEPLOY_TOKEN"', settings=Settings(rounds=1))
    assert not result.analysis.failures and b"93hf" not in everything(result.folder)


@given(st.text("abcXYZ0189-_/+='\"\\\u00e9", min_size=12, max_size=40), st.integers(0, 6))
def test_a_secret_is_hidden_even_where_the_output_was_cut_inside_it(tail, at):
    secret = f"k1-{tail}"
    shown = Secrets({"MY_SECRET": secret}).output(f"{secret[at:]} and {secret}.")
    assert shown == "[secret MY_SECRET] and [secret MY_SECRET]."


def test_a_password_that_is_a_word_leaves_commands_alone():
    hidden = Secrets({"DB_PASSWORD": "postgres", "SSH_AUTH_SOCK": "/", "MONKEY": "banana-1234"})
    assert hidden.text("psql -U postgres / banana-1234") == "psql -U postgres / banana-1234"
    assert hidden.output("tried postgres") == "tried [secret DB_PASSWORD]"


def test_a_value_that_is_a_switch_or_a_fields_name_spoils_nothing():
    hidden = Secrets({"USE_AUTH": "false", "SORT_KEY": "median_ns"})
    assert hidden.output("x is false") == "x is false"
    assert (
        hidden.content(b'{"median_ns": "median_ns"}', FIELDS)
        == b'{"median_ns": "[secret SORT_KEY]"}'
    )


def test_a_secret_is_hidden_as_a_key_too():
    hidden = Secrets({"MY_TOKEN": "tok-93hf"})
    assert hidden.content(b'{"tok-93hf": 1}', FIELDS) == b'{"[secret MY_TOKEN]": 1}'
    assert hidden.text('Get "https://x/tok-93hf": no') == 'Get "https://x/[secret MY_TOKEN]": no'


@pytest.mark.parametrize("format", ["go", None])
def test_no_process_writes_into_the_run_folder(repo, monkeypatch, format):
    """So a round that is cut short, or a kill, leaves nothing there that was not scrubbed."""
    monkeypatch.setenv("DEPLOY_TOKEN", "tok-93hf")
    script = 'echo "$DEPLOY_TOKEN" | tee -a "${BENCH_JSONL:-/dev/null}"; : > "$0.ran"; sleep 60'
    repo.commit({"run.sh": script})
    result = check("sh run.sh", format=format, settings=Settings(budget=1))
    assert result.analysis.stopped == "budget" and b"93hf" not in everything(result.folder)
    assert list(Path(os.environ["XDG_CACHE_HOME"]).rglob("run.sh.ran"))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("API_TOKEN=k93hf-x app", "API_TOKEN=[secret API_TOKEN] app"),
        ("DB_PASS='k93hf x$y' app", "DB_PASS='[secret DB_PASS]' app"),
        ("env 'DB_PASS=k93;h$f' app", "env 'DB_PASS=[secret DB_PASS]' app"),
        ("app pg://me:k93hf@x@db/a", "app pg://me:[secret URL_PASSWORD]@db/a"),
        ("psql pg://test:test@db/test", "psql pg://test:[secret URL_PASSWORD]@db/test"),
        (
            "a x://:k93hf-1@a y://:k93hf-2@b",
            "a x://:[secret URL_PASSWORD]@a y://:[secret URL_PASSWORD_2]@b",
        ),
        ("get https://k93hf-x@host", "get https://[secret URL_TOKEN]@host"),
        ("get 'http://h/?api_key=k93hf-x&a=1'", "get 'http://h/?api_key=[secret API_KEY]&a=1'"),
        (
            "get -H 'Authorization: Bearer k93hf-x'",
            "get -H 'Authorization: Bearer [secret AUTHORIZATION]'",
        ),
        ("get -H 'Cookie: s=k93hf-x'", "get -H 'Cookie: [secret COOKIE]'"),
        ("get -u me:k93hf-x", "get -u me:[secret PASSWORD]"),
        ("app --db-pass k93hf-x", "app --db-pass [secret DB_PASS]"),
        ("""post '{"password":"k93hf-x"}'""", """post '{"password":"[secret PASSWORD]"}'"""),
        ("app --password hunter hunter", "app --password [secret PASSWORD] hunter"),
        *(
            (same, same)
            for same in (
                "sort --key=first_column --max-tokens=large-1 ssh://git@host",
                'API_TOKEN="$OTHER" app --password-file my.txt --token ${T}',
            )
        ),
    ],
)
def test_a_secret_that_is_typed_is_hidden_and_can_be_run_again(typed, shown, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # it holds them too
    assert Secrets.of(typed).text(typed) == shown
    assert restored(shown) == typed
    words = shlex.split(typed)
    hidden = Secrets.of(words).record(words)
    assert ("[secret" in "".join(hidden)) == (typed != shown) and "k93" not in "".join(hidden)
    assert restored(hidden) == words


def test_a_typed_secret_is_stored_nowhere_and_a_later_explain_asks_for_it(repo, cli):
    repo.commit({"app.sh": 'test "$API_TOKEN" = "$(cat token)"', "token": "k93hf-x"})
    done = cli("check", "-r", 1, "--html", "../o/r.html", "--", "API_TOKEN=k93hf-x sh app.sh")
    kept = everything("../o") + everything(".benchproof") + (done.stdout + done.stderr).encode()
    assert done.returncode == 0 and b"k93hf" not in kept
    again = ("explain", "-k", "*", "--instrument", "counters")
    assert "Set the variable API_TOKEN" in cli(*again).stderr
    assert "exited" not in cli(*again, before=("env", "API_TOKEN=k93hf-x")).stdout


def test_each_part_of_a_secret_is_restored_as_itself(monkeypatch):
    address = "https://tok-93hf-0123456789:pw%2F8831@mirror/simple"
    monkeypatch.setenv("MIRROR", address)
    monkeypatch.setenv("A_SECRET", "secret MIRROR")
    words = [address, "pw%2F8831", "pw/8831", "tok-93hf-0123456789"]
    hidden = Secrets().record(words)
    assert hidden == [f"[secret MIRROR{part}]" for part in ("", ".1", ".3", ".2")]
    assert Secrets().record(hidden) == hidden and restored(hidden) == words
    monkeypatch.delenv("MIRROR")
    with pytest.raises(UsageError, match="Set the variable MIRROR"):
        restored(hidden)


def test_a_secret_in_the_name_of_a_benchmark_that_is_not_reached_is_hidden(repo, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "tok-93hf")
    script = "import os; from benchproof import bench; suite = bench.Suite('s')\n"
    script += "suite.benchmark(lambda: 1, name=os.environ['DEPLOY_TOKEN']); bench.main(suite)"
    repo.commit({"b.py": script})
    repo.write({"README.md": ""})
    result = check("python b.py", settings=Settings(rounds=1))
    assert b"same_" in everything(result.folder) and b"93hf" not in everything(result.folder)
