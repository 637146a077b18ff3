"""One side of a service, by call and without a launcher."""

import os
import subprocess
import sys
from types import SimpleNamespace

import msgspec
import pytest

from benchproof.measure.command import ours
from benchproof.model import service
from benchproof.model.results import Results
from benchproof.service.client import Connection
from benchproof.service.process import Broken
from benchproof.service.scenario import Scenario

SERVER = """import http.server, os
class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    def log_message(self, *_): pass
    def do_GET(self):
        self.send_response(200 if self.path == "/ok" else 500)
        self.send_header("Content-Length", "5"), self.end_headers(), self.wfile.write(b"hello")
server = http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.fixture
def server():
    env = {**os.environ, "PORT": "0"}
    with subprocess.Popen(
        [sys.executable, "-c", SERVER], env=env, stdout=subprocess.PIPE
    ) as process:
        port = int(process.stdout.readline())
        yield SimpleNamespace(host="127.0.0.1", port=port, authority=f"127.0.0.1:{port}")
        process.kill()


def test_a_connection_is_kept_and_reads_the_whole_answer(server):
    line = Connection(service.Request(path="/ok"), server, 30, Scenario())
    line.ask()
    descriptor, digest = line.fileno(), line.digest
    assert line.ask() > 0 and (line.fileno(), line.digest, line.size) == (descriptor, digest, 5)
    line.close()


def test_a_status_counts_only_if_it_is_the_expected_one(server):
    wrong, right = (
        Connection(service.Request(path="/", status=s), server, 30, Scenario()) for s in (None, 500)
    )
    with pytest.raises(Broken, match="got the status 500, and not 2xx"):
        wrong.ask()
    assert right.ask() > 0
    wrong.close(), right.close()


def test_the_driver_starts_asks_and_ends_a_server(tmp_path):
    """In a process of its own, since it takes all of its children for the server."""
    requests = [service.Request(path="/ok"), service.Request(path="/broken")]
    plan = service.ServicePlan(
        serve=(sys.executable, "-c", SERVER),
        ready="/ok",
        requests=requests,
        load=None,
        connections=1,
        timeout=30,
    )
    own = {
        service.ORDER: msgspec.json.encode(plan).decode(),
        service.RESULTS: str(tmp_path / "out"),
    }
    subprocess.run(ours("benchproof.service.driver"), env=os.environ | own, check=True)
    figures = msgspec.json.decode((tmp_path / "out").read_bytes(), type=Results).figures
    values = {(one.benchmark, one.metric): one.value for one in figures}
    assert {name for name, _ in values} == {"GET /ok", "server"}
    assert values["GET /ok", "response_size"] == 5 and values["GET /ok", "time"] > 0
