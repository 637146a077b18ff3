import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import benchproof
from benchproof.config.load import find_project

ROOT = Path(__file__).parents[2]
ONCE = ("--rounds", 1, "--design", "serial")


def test_the_main_job(repo, cli):
    repo.commit({"bench.py": "x = b'x'"})
    repo.write({"bench.py": "x = b'x' * (100 << 20); sum(range(3_000_000))"})
    done = cli("check", "--json", "--threshold", "5%", "--", "python", "bench.py")
    verdicts = {row["metric"]: row["verdict"] for row in done.json["comparisons"]}
    assert (done.returncode, verdicts["time"], verdicts["peak_memory"]) == (
        1,
        "regressed",
        "regressed",
    )
    assert {item["kind"] for item in done.json["priority"]["items"]} == {"wall", "rss"}
    [stored] = repo.path.glob(".benchproof/runs/*/analysis.json")
    assert stored.read_text() == done.stdout
    assert "expect" in done.stderr
    assert cli("verify", "latest").returncode == 0


def test_a_race_only_informs(cli):
    done = cli("race", "-L", "t", "0,0.1", "sleep {t}", "--threshold", "100")
    assert done.returncode == 0
    assert "times as long as 'sleep 0'" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


def test_a_failure_shows_the_end_of_its_errors(cli):
    done = cli("race", "true", "echo broken >&2; exit 1")
    assert done.returncode == 3
    assert "failed on the candidate" in done.stdout
    assert "| broken" in done.stdout


def test_a_command_that_is_broken_on_both_sides_says_so_once(repo, cli):
    repo.commit({})
    done = cli("check", "--", "./built")
    assert (done.returncode, done.stdout.count("failed on both sides")) == (3, 1)
    assert "--setup" in done.stdout


def test_a_timeout_names_the_command(cli):
    done = cli("race", "sleep 1000", "true", "--timeout", 1)
    assert "sleep 1000 failed on the baseline" in done.stdout
    assert (done.returncode, "`sleep 1000` was stopped after 1 s" in done.stdout) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["race", "true"], 2, "two or more"),
        (["race", "a", "b", "--threshold", "x"], 2, "not a percentage"),
        (["race", "a", "b", "--input", "absent"], 2, "absent"),
        (["race", "a", "b", "--out", "."], 2, "not an empty folder"),
        (["race", "a", "b", "--out", "benchproof.toml/x"], 2, "benchproof.toml"),
        (["race", "a {y}", "-L", "x", "1,2"], 2, "parameter {x}"),
        (["check", "main..HEAD"], 2, "two arguments"),
        (["race", "a", "-L", "n"], 2, "-L VAR"),
        (["race", "a", "\udcff"], 2, "UTF-8"),
        (["check", "python", "bench.py"], 2, "goes after `--`"),
        (["check", "--"], 2, "command is empty"),
        (["check", "-k", "absent"], 3, "no workload matches"),
        (["init"], 2, "already"),
        (["verify", "absent"], 2, "no run is named"),
        (["verify", "latest", "--", "x"], 2, "takes no command"),
    ],
)
def test_bad_input_gets_a_message(repo, cli, arguments, status, message):
    repo.commit({"benchproof.toml": '[workloads.a]\ncommand = "true"'})
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


def test_an_empty_suite_is_never_a_pass(repo, cli):
    repo.commit({"benchproof.toml": "threshold = 2"})
    done = cli("check")
    assert done.returncode == 2 and "measure a program that does the work" in done.stderr


def test_names_stay_text_on_an_ascii_terminal(cli):
    env = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = cli("race", *ONCE, "-n", "[red]../é", "-n", "\x1b[2J:smile:", "true", "true", env=env)
    assert r"[red]../\xe9 -> \x1b[2J:smile:" in done.stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_and_reports_what_was_measured(tmp_path, number):
    arguments = [
        "race",
        "true",
        "true",
        "--json",
        "--rounds=999999",
        "--design=serial",
        "--out=run",
        "-c",
        "touch cleaned",
    ]
    journal = tmp_path / "run/journal.jsonl"
    command = [sys.executable, "-m", "benchproof", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        while not journal.exists() or journal.read_text().count("measurement") < 5:
            assert process.poll() is None
            time.sleep(0.02)
        os.killpg(process.pid, number)
        analysis = json.load(process.stdout)
    assert (process.returncode, analysis["stopped"], analysis["failures"]) == (
        130,
        "interrupted",
        [],
    )
    assert analysis["comparisons"][0]["rounds"] == journal.read_text().count("measurement")
    assert benchproof.verify("run").processes >= 10
    assert (tmp_path / "cleaned").exists()


def test_init_writes_what_check_reads(repo, cli):
    repo.commit({"bench.py": ""})
    assert cli("init", "--setup", 'echo "a\\b"').returncode == 0
    assert find_project(repo.path).config.setup == 'echo "a\\b"'
    assert cli("check", "--json", *ONCE).json["workloads"][0]["workload"] == "bench"


def test_completion_offers_commands_and_workloads(cli):
    Path("benchproof.toml").write_text('[workloads.parse]\ncommand = "true"')
    for line, offered in (("benchproof ch", "check"), ("benchproof check -k pa", "parse")):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        env = {**os.environ, **words, "_BENCHPROOF_COMPLETE": "complete_bash"}
        assert cli(env=env).stdout.split() == [offered]


def test_help_loads_nothing_heavy(cli):
    done = cli("--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert "race" in done.stdout
    assert not [
        name for name in ("numpy", "scipy", "msgspec", "rich.console") if name in done.stderr
    ]


def test_doctor(cli):
    done = cli("doctor", "--budget", 0, "--json")
    assert done.json["host"]["cpu_count"] >= 1
    assert done.json["designs"][-1]["noise_percent"] > 0
    assert "smallest change" in cli("doctor", "--budget", 0).stdout


def test_the_readme_demo():
    done = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "peak memory" in done.stdout


def test_every_public_name_exists_and_is_documented():
    from benchproof import errors, formats

    manual = "".join(path.read_text() for path in ROOT.glob("docs/**/*.md"))
    for module in (benchproof, formats, errors):
        for name in module.__all__:
            assert getattr(module, name)
            assert f"`{name}" in manual


def test_a_project_may_be_a_library_that_we_use(repo, cli):
    shadows = {f"{name}/__init__.py": "raise SystemExit(9)" for name in ("typer", "msgspec")}
    repo.commit(shadows)
    assert cli("race", "true", "true", "--json", *ONCE).json["comparisons"]
