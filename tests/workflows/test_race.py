import socket
import sys
from pathlib import Path

import pytest

from benchproof import Settings, race

ONCE = Settings(rounds=1, design="serial", warmup=0)
linux = pytest.mark.skipif(sys.platform != "linux", reason="lockstep needs Linux")


def test_each_command_is_compared_with_the_first():
    result = race(["true", "sleep 0.1", ": x"], names=["base", "slow"], settings=Settings(rounds=1))
    assert result.analysis.baseline.label == "base"
    assert [w.workload for w in result.analysis.workloads] == ["slow", ": x"]


def test_steps_run_in_order_and_input_is_opened_anew():
    Path("input").write_text("x")
    steps = {
        step: f"printf {step[:3].upper()} >> log"
        for step in ("setup", "prepare", "conclude", "cleanup")
    }
    race(["cat >> log"] * 2, input="input", settings=ONCE, **steps)
    assert Path("log").read_text() == "SET" + "PRExCON" * 2 + "CLE"


def test_a_server_started_by_setup_lives_until_cleanup():
    alive = 'kill -0 "$(cat pid)"'
    result = race([alive] * 2, setup="sleep 1000 & echo $! > pid", cleanup=alive, settings=ONCE)
    assert not result.analysis.failures
    assert not result.analysis.notes


def test_ignored_failures_are_measured_and_noted():
    result = race(
        ["true", "exit 7"], ignore_failure=True, settings=Settings(rounds=1, design="serial")
    )
    assert result.exit_status == 0
    assert result.analysis.notes[0].message.endswith("0, 7")


def test_the_budget_cuts_a_slow_command_short():
    result = race(["sleep 1000"] * 2, settings=Settings(budget=0.2))
    assert (result.analysis.stopped, result.exit_status, result.analysis.failures) == (
        "budget",
        3,
        [],
    )


@linux
def test_commands_that_share_a_port_or_a_file_run_one_after_the_other(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    listen = f"s = socket.create_server(('127.0.0.1', {port})); time.sleep(0.1)"
    for command in (f'python -c "import socket, time; {listen}"', "echo x > out.txt"):
        result = race([command] * 2, settings=Settings(rounds=2))
        assert not result.analysis.failures
        assert result.analysis.workloads[0].design == "serial"
    result = race(["true"] * 2, prepare="true", settings=Settings(rounds=1))
    assert "folder that both sides share" in result.analysis.workloads[0].design_reason


def test_a_version_managers_shim_is_passed_over(tmp_path, monkeypatch):
    scripts = {
        ".pyenv/shims/tool": "printf shim >> log",
        ".pyenv/bin/pyenv": f"echo {tmp_path}/real/$2",
        "real/tool": "printf real >> log",
    }
    for name, script in scripts.items():
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    for folder in ("bin", "shims"):
        monkeypatch.setenv("PATH", str(tmp_path / ".pyenv" / folder), prepend=":")
    result = race(["tool", ["tool", "a word"]], settings=ONCE)
    assert (Path("log").read_text(), result.analysis.notes[0].kind) == ("realreal", "shim_bypassed")
