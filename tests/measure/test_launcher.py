import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchproof.measure.command import ours
from benchproof.measure.launcher import client
from benchproof.measure.launcher.messages import NETWORK, Launch, LaunchGroup

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")


@pytest.fixture
def run(tmp_path):
    with client.Launchers(1) as launchers:

        def call(*commands, env=(), output="null", timeout=60, **request):
            options = {"cwd": str(tmp_path), "env": {**os.environ, **dict(env)}, "output": output}
            launches = [Launch(command=command, **options) for command in commands]
            group = LaunchGroup(launches=launches, timeout=timeout, **request)
            [outcomes] = launchers.run_all([group], lambda: None)
            return outcomes if len(outcomes) > 1 else outcomes[0]

        yield call


def python(code):
    return (sys.executable, "-S", "-c", code)


def alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


def test_peak_memory_is_the_commands_own(run):
    assert run(("true",)).usage.max_rss_kib < 4096
    assert 100 * 1024 < run(python("x = b'x' * (100 << 20)")).usage.max_rss_kib < 130 * 1024


def test_standard_input_is_the_null_device(run):
    assert run(("cat",)).exit_code == 0


def test_endless_output_keeps_only_the_end_of_the_errors(run):
    outcome = run(
        "head -c 300000000 /dev/zero; head -c 300000000 /dev/zero >&2; echo end >&2", output="pipe"
    )
    assert outcome.error_tail.endswith("end\n")
    assert len(outcome.error_tail) <= 2000


def test_a_timeout_ends_the_whole_group(run, tmp_path):
    outcome = run("sleep 1000 & echo $! > pid; wait", timeout=1)
    assert outcome.timed_out
    assert not alive((tmp_path / "pid").read_text().strip())


def test_children_left_behind_are_ended_and_reported(run, tmp_path):
    assert run("sleep 1000 & echo $! > pid").left_children
    assert not alive((tmp_path / "pid").read_text().strip())


@linux
def test_nothing_outlives_a_killed_benchproof_even_in_another_session(tmp_path):
    escape = "setsid sh -c 'echo $$ > pid.new; mv pid.new pid; exec sleep 1000' & wait"
    command = [sys.executable, "-m", "benchproof", "race", escape, escape]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not (tmp_path / "pid").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
        process.stderr.read()  # until the launcher, which shares it, has ended
    assert not alive((tmp_path / "pid").read_text().strip())


def test_signals_and_odd_variables_arrive_as_from_a_shell(run):
    assert run("kill -INT $$; sleep 5").exit_code == -signal.SIGINT
    assert run(("sh", "-c", "kill -QUIT $$; sleep 5")).exit_code == -signal.SIGQUIT
    if sys.platform == "linux":
        code = (
            "import os; assert os.environ['a.b'] == 'c d'; assert len(os.listdir('/dev/fd')) == 4"
        )
        assert run(python(code), env={"a.b": "c d"}).exit_code == 0


def test_a_missing_program_and_a_syntax_error_say_why(run):
    assert "not found" in run(("no-such-program",)).error_tail
    assert "yntax error" in run("a |").error_tail


@linux
def test_lockstep_counts_a_sleep_and_not_the_other_sides_turns(run):
    cpu = min(os.sched_getaffinity(0))
    busy, sleepy = run(python("sum(range(10**7))"), python("import time; time.sleep(0.3)"), cpu=cpu)
    assert busy.usage.single_task
    assert busy.usage.main_queue_ns > 0
    assert sleepy.usage.blocked_ns > 0.25e9


@linux
def test_the_watcher_sees_waits_threads_files_and_ports(run, tmp_path):
    assert run("sleep 0.5; :", watch=True).usage.idle_ns > 0.2e9
    assert run("timeout 0.3 yes | cat; :", watch=True).usage.overlap_ns > 0
    holding = (
        "import socket, time; s = socket.create_server(('127.0.0.1', 0)); f = open('out', "
        "'w'); time.sleep(0.5)"
    )
    assert run(python(holding), watch=True).resources == {NETWORK, str(tmp_path / "out")}
    assert not run(python("import threading; threading.Thread().start()")).usage.single_task


def test_without_parking_as_on_macos(monkeypatch, tmp_path):
    unparked = (
        "from benchproof.measure.launcher import spawn; spawn.CAN_PARK = False; from benchproof"
    )
    *python, boot = ours("benchproof.measure.launcher.server")
    monkeypatch.setattr(
        client, "ours", lambda _: (*python, boot.replace("from benchproof", unparked))
    )
    with client.Launchers(1) as launchers:
        launch = Launch(
            command=("sh", "-c", "sleep 0.1; pwd > here; exit 4"),
            cwd=str(tmp_path),
            env=dict(os.environ),
        )
        [[outcome]] = launchers.run_all([LaunchGroup(launches=[launch], timeout=60)], lambda: None)
    assert (outcome.exit_code, outcome.usage.main_queue_ns) == (4, None)
    assert outcome.usage.wall_ns > 1e8
    assert Path("here").read_text().strip() == str(tmp_path)
