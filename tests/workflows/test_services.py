"""Real servers on loopback. Every effect is far above the noise."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchproof import Settings, check, errors, explain, run, verify
from benchproof.agent.policy import MORE, Quota
from benchproof.service import turn_taking
from benchproof.service.loads import Turn
from benchproof.service.process import Broken

CLEAR = Settings(threshold=30, confidence=50)
ONCE = Settings(rounds=1)
SERVER = """import os, signal, socket, sys, threading, time
def slow():
    {slow}
def answer(line):
    while request := line.recv(9999):
        path, status, body = request.split()[1], 200, b"fine"
        if path == b"/slow": slow()
        {other}
        line.sendall(b"HTTP/1.1 %d X\\r\\nContent-Length: 4\\r\\n\\r\\n%s" % (status, body))
{start}
server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while True:
    threading.Thread(target=answer, args=(server.accept()[0],), daemon=True).start()
"""
SERVE = "python -S server.py"


def plant(repo, base="pass", **changed):
    repo.commit({"server.py": SERVER.format(slow=base, other="", start="")})
    repo.write({"server.py": SERVER.format(**{"slow": base, "other": "", "start": ""} | changed)})


def regressed(result):
    rows = result.analysis.comparisons
    return {(row.benchmark, row.metric) for row in rows if row.gates and row.verdict == "regressed"}


@pytest.mark.slow
def test_one_slow_endpoint_is_the_only_finding_and_its_function_is_named(repo, cli, monkeypatch):
    monkeypatch.setattr("benchproof.instruments.profile.FEWEST_ROUNDS", 2)
    monkeypatch.setattr("benchproof.instruments.profile._LONGER", 0)
    plant(repo, slow="sum(range(100_000))")
    flags = ("--threshold", 200, "--confidence", 50, "--metric", "time", "-r4", "--html", "a.html")
    requests = ("--request", "/slow", "--request", "/a b")
    done = cli("check", "--serve", "python server.py", *requests, *flags, "--json")
    moved = [r for r in done.json["comparisons"] if r["gates"] and r["verdict"] == "regressed"]
    assert (done.returncode, [row["benchmark"] for row in moved]) == (1, ["GET /slow"])
    shown = {row["metric"] for row in done.json["comparisons"] if row["benchmark"] == "GET /slow"}
    assert shown == {"time", "cpu_time", "p99", "response_size"}
    assert verify("latest") and "latencies" in Path("a.html").read_text()
    [found] = explain(instruments=["profile"]).analysis.explanations
    most = max(found.functions, key=lambda one: one.growth_ns)
    assert (most.function, most.edited) == ("slow", True)


@pytest.mark.slow
def test_the_slower_side_sets_the_length_of_the_warm_up(repo, tmp_path):
    plant(repo, slow=f"time.sleep(0.1); open('{tmp_path}/calls', 'a').write('x')")
    assert not check(serve=SERVE, requests=["/slow"], settings=ONCE).analysis.failures
    assert len((tmp_path / "calls").read_text()) < 60


@pytest.mark.slow
def test_a_new_lock_shows_under_concurrency_and_a_leak_in_memory(repo):
    start = "lock, kept = threading.Lock(), []"
    slow = "kept.append(b'x' * 50_000)\n    with lock: time.sleep(0.002)"
    plant(repo, "time.sleep(0.002)", slow=slow, start=start)
    config = f'[workloads.api]\nserve = "{SERVE}"\nrequests = ["/slow"]\nconnections = 6\n'
    repo.write({"benchproof.toml": config})
    settings = Settings(threshold=30, confidence=50, metrics=("throughput", "total_memory"))
    found = regressed(check(settings=settings))
    assert found == {("GET /slow", "throughput"), ("server", "total_memory")}


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (
            {"other": "status = 500; print('why', flush=True)"},
            "got the status 500, and not 2xx why",
        ),
        ({"other": "status = 302"}, "got the status 302"),
        ({"other": "return line.close()"}, "had its connection reset"),
        ({"other": "time.sleep(99)"}, "got no whole answer within 1 s"),
        ({"other": "os._exit(7)"}, "exited with status 7 during GET /"),
        ({"start": "sys.exit('no database')"}, "status 1 before it was ready no database"),
        ({"start": "time.sleep(99)"}, "was not ready after 1 s"),
        ({"start": "os.environ['PORT'] = '0'"}, "Write {port} in the command"),
    ],
)
def test_a_broken_server_is_never_a_gain(repo, changed, words):
    plant(repo, **changed)
    result = check(serve=SERVE, requests=["/"], settings=Settings(rounds=1, timeout=2))
    [failure] = result.analysis.failures
    assert (result.exit_status, failure.side) == (3, "candidate")
    assert words in f"{failure.problem} {failure.error_output}"


def test_headers_and_bodies_are_sent_but_headers_are_not_stored(repo, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("WORD", "sesame-1234")
    asked = "status = 201 if b'x-key: sesame-1234' in request and request.endswith(b'[1]') else 400"
    repo.commit({"server.py": SERVER.format(slow="pass", other=asked, start=""), "a.json": "[1]"})
    request = 'method = "post", path = "/", body_file = "a.json", headers = { X-Key = "$WORD" }'
    config = f'[workloads.api]\nserve = "{SERVE}"\nrequests = [{{ {request}, status = 201 }}]\n'
    repo.write({"benchproof.toml": config})
    sound = run(settings=ONCE)
    assert sound.exit_status == 0 and sound.analysis.measurements
    repo.write(
        {"server.py": SERVER.format(slow="pass", other="print(request, flush=True)", start="")}
    )
    failed = check(settings=ONCE)
    assert "x-key: [header]" in failed.analysis.failures[0].error_output
    stored = [file.read_bytes() for file in Path(".benchproof").rglob("*") if file.is_file()]
    assert not any(b"sesame" in content for content in stored)


@pytest.mark.slow
def test_other_bodies_and_an_ignored_sigterm_are_noted(repo):
    plant(repo, other="body = b'else'", start="signal.signal(signal.SIGTERM, signal.SIG_IGN)")
    notes = check(serve=SERVE, requests=["/"], settings=ONCE).analysis.notes
    assert {"output_differs", "server_killed"} <= {note.kind for note in notes}


@pytest.mark.slow
def test_wrk_is_the_load(repo, needs):
    needs("wrk")
    plant(repo, slow="time.sleep(0.005)")
    result = check(
        "wrk -t1 -c1 -d1s {url}/slow", serve=SERVE, settings=Settings(rounds=1, warmup=1)
    )
    changes = {r.metric: r.percent_change for r in result.analysis.comparisons if r.benchmark}
    assert changes["time"] > 200 and changes["throughput"] < -60


def test_no_server_outlives_a_kill(repo, tmp_path):
    plant(repo, start=f"os.setsid(); open('{tmp_path}/pid', 'w').write(f'{{os.getpid()}} ')")
    command = [sys.executable, "-m", "benchproof", "check", "--serve", SERVE, "--request", "/"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not ((tmp_path / "pid").exists() and (pid := (tmp_path / "pid").read_text().strip())):
            assert process.poll() is None
            time.sleep(0.005)
        os.kill(process.pid, signal.SIGKILL)
    deadline = time.monotonic() + 20
    while Path("/proc", pid).exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"serve": "a"}, "needs either --request"),
        ({"requests": ["/"], "command": "a"}, "need a server"),
        ({"serve": "a", "requests": ["http://127.0.0.1:9/"]}, "a path on the server"),
    ],
)
def test_a_half_given_service_is_refused(repo, arguments, words):
    repo.commit({})
    with pytest.raises(errors.UsageError, match=words):
        check(**arguments)


def test_the_example_gives_each_side_its_own_database(repo):
    example = Path(__file__).parents[2] / "examples/service"
    repo.commit({file.name: file.read_text() for file in example.iterdir() if file.is_file()})
    analysis = check(settings=ONCE).analysis
    names = {row.benchmark for row in analysis.comparisons if row.gates}
    assert names == {"GET /items", "create", "server"}
    assert not (analysis.failures or list(Path().glob("*.db")))


ORDINARY = """import http.server, os, socket, time
class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    def log_message(self, *_): pass
    def do_GET(self):
        self.send_response(204), self.end_headers()
    def do_POST(self):
        left = int(self.headers["Content-Length"])
        self.send_response(200), self.send_header("Content-Length", left), self.end_headers()
        while left:
            left -= self.wfile.write(self.rfile.read(min(left, 65536)))
Server, host = http.server.ThreadingHTTPServer, "127.0.0.1"
%s
Server((host, int(os.environ["PORT"])), Handler).serve_forever()
"""


def served(repo, change, more='requests = ["/a", "/b"]'):
    config = f'[workloads.a]\nserve = "{SERVE}"\ntimeout = 20\nenv.BENCH_ROWS = "5"\n{more}\n'
    repo.commit({"server.py": ORDINARY % change, "benchproof.toml": config})
    return [f.problem for f in run(settings=Settings(rounds=1, warmup=0)).analysis.failures]


CLOSES = "Handler.handle = lambda self: [self.handle_one_request() for _ in range(7)]"


@pytest.mark.parametrize(
    "change",
    [
        "Server = http.server.HTTPServer",
        "metrics = socket.create_server((host, 0)); time.sleep(0.5)",
        "assert os.environ['BENCH_ROWS'] == '5'",
        "Server.address_family, host = socket.AF_INET6, '::1'",
        CLOSES,
    ],
)
def test_ordinary_servers_are_measured(repo, change):
    if "::1" in change:
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("this machine has no ::1")
    assert served(repo, change) == []


def test_a_server_whose_threads_take_long_to_end_leaves_nothing_running(repo):
    threads = "for _ in range(8): threading.Thread(target=time.sleep, args=(99,)).start()"
    plant(repo, start=f"held = b'x' * 2**28\n{threads}")
    notes = check(serve=SERVE, requests=["/a"], settings=ONCE).analysis.notes
    assert "left_children" not in [note.kind for note in notes]


def test_several_kept_connections_may_be_closed(repo):
    assert served(repo, CLOSES, 'requests = ["/a"]\nconnections = 3') == []


@pytest.mark.slow
def test_a_server_may_answer_while_it_reads(repo):
    repo.write({"large": "x" * 12_000_000})
    request = 'requests = [{ path = "/", method = "POST", body_file = "large" }]'
    assert served(repo, "", request) == []


def test_a_request_that_is_read_and_dropped_on_a_kept_connection_is_a_failure(repo):
    plant(
        repo, start="count = iter(range(10**9))", other="if next(count) == 5: return line.close()"
    )
    [failure] = check(serve=SERVE, requests=["/"], settings=ONCE).analysis.failures
    assert (failure.side, failure.problem) == ("candidate", "had its connection reset")


def test_a_server_that_never_settles_is_not_judged(clock):
    class Warming:
        def turn(self, _size):
            clock.now += 0.05
            return Turn(1e9 / clock.now)

    server = SimpleNamespace(find_processes=list, cpu_ns=int, let_settle=int)
    turns = SimpleNamespace(take=lambda state: state == MORE)
    with pytest.raises(Broken, match="still getting faster after 2"):
        turn_taking._in_turns(Warming(), server, turns, 1, Quota(1e9))


@pytest.mark.slow
def test_servers_take_turns_without_what_only_linux_has(repo, cli, monkeypatch):
    monkeypatch.setenv("BENCHPROOF_PORTABLE", "1")
    plant(repo, slow="time.sleep(0.01)")
    done = cli("check", "--serve", SERVE, "--request", "/slow", "-r1", "--json")
    [time] = (r for r in done.json["comparisons"] if r["benchmark"] and r["metric"] == "time")
    assert time["design"] == "lockstep" and time["percent_change"] > 300


@pytest.mark.slow
def test_both_sides_get_the_same_requests_and_no_secret_is_stored(repo, tmp_path):
    log = f"open('{tmp_path}/' + os.environ['BENCHPROOF_ROOT'][-1], 'ab').write(path)"
    token = "body = b'%x' % (0xbee0 + os.getpid() % 16) if path == b'/login' else body"
    other = f"{log}; {token}; path = path[:5]"
    repo.commit({"server.py": SERVER.format(slow="pass", other=other, start="")})
    repo.write({"server.py": SERVER.format(slow="time.sleep(0.02)", other=other, start="")})
    login = '{ path = "/login", once = true, capture = { key = "regex:.+" } }'
    config = f'[workloads.a]\nserve = "{SERVE}"\nrequests = [{login}, "/slow", "%s"]'
    repo.write({"benchproof.toml": config % "/other"})
    assert not check(settings=ONCE).analysis.failures
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()
    refusal = f"{token}; status = 403 if b'bee' in path else 200; print(request, flush=True)"
    repo.write({"server.py": SERVER.format(slow="pass", other=refusal, start="")})
    repo.write({"benchproof.toml": config % "/{key}"})
    [failure] = check(settings=ONCE).analysis.failures
    assert "GET /[secret] " in failure.error_output and "bee" not in failure.error_output
