"""The GitHub action and the GitLab recipe, with their scripts run as a runner would run them."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
import yaml
from reporting import configuration

from benchproof import verify

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
RECIPES = [
    yaml.safe_load(block)
    for page in ("ci", "many-machines")
    for block in re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / f"docs/{page}.md").read_text())
]


def expanded(text, context):
    def value(found):
        return next(filter(None, (context.get(n.strip()) for n in found[1].split("||"))), "")

    return re.sub(r"\$\{\{(.*?)\}\}", value, text)


def perform(steps, context, env):
    """Up to the first that fails. Returns its exit status."""
    for step in steps:
        outputs = Path(env["RUNNER_TEMP"], "outputs")
        outputs.write_text("")
        own = {name: expanded(text, context) for name, text in step["env"].items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=expanded(step.get("working-directory", "."), context),
            env=os.environ | env | own | {"GITHUB_OUTPUT": str(outputs)},
        )
        for name, _, value in (line.partition("=") for line in outputs.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
        if done.returncode:
            return done.returncode
    return 0


@pytest.fixture
def pull_request(repo, tmp_path, monkeypatch):
    """A shallow, detached clone of a branch, whose base has moved on. Gives where they part."""
    fork = repo.commit({"benchproof.toml": configuration("ab"), "a": "100", "b": "100"})
    repo.git("switch", "-qc", "topic")
    repo.commit({"a": "150"})
    repo.commit({"b": "150"})
    repo.git("switch", "-q", "main")
    repo.commit({"a": "900"})
    repo.git("clone", "-q", "--depth=1", "-b", "topic", repo.path.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    subprocess.run(["git", "switch", "-q", "--detach"], check=True)
    return fork


@pytest.mark.slow
def test_the_steps_install_fetch_check_and_summarise(pull_request, tmp_path):
    *scripts, _, upload, upload_again = ACTION["runs"]["steps"]
    event, release, install, *steps = (step for step in scripts if "run" in step)
    env = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    # The dependencies are lent, so that nothing is downloaded.
    env |= {"PYTHONPATH": sysconfig.get_path("purelib"), "GITHUB_ACTION_PATH": str(ROOT)}
    env |= {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    context = {f"inputs.{name}": one["default"] for name, one in ACTION["inputs"].items()}
    context |= {"inputs.python": sys.executable, "github.base_ref": "main"}
    hostile = "$(touch pwned) `touch pwned` ; touch pwned"
    context |= {"inputs.accept": f"a\r\n\n{hostile}", "inputs.arguments": f"--accept '{hostile}'"}
    assert perform([event], context | {"github.event_name": "pull_request_target"}, env) == 2
    assert perform([event, release, install, *steps], context, env) == 1
    assert context["steps.base.outputs.commit"] == pull_request
    assert context["steps.release.outputs.key"].isdigit()
    summary = (tmp_path / "summary").read_text()
    assert "Regression: b: BenchmarkWork" in summary and "slower, accepted" in summary
    folder = Path(expanded(upload["with"]["path"], context))
    assert verify(folder) and (folder / "report.html").exists() and "always()" in upload["if"]

    context |= {"github.base_ref": "", "github.event.before": "0" * 40, "inputs.command": "cat *.*"}
    context |= {"github.event.repository.default_branch": "main", "inputs.arguments": "-r 1"}
    assert "steps.check.outputs.again" not in context
    assert (perform(steps, context, env), context["steps.check.outputs.status"]) == (0, "0")
    assert expanded(upload["with"]["name"], context).endswith("-use2")
    assert "-lint" in expanded(upload_again["with"]["name"], context | {"github.job": "lint"})
    for base in (hostile, "--upload-pack=touch pwned"):
        assert perform(steps, context | {"inputs.base": base}, env) == 2
    assert not list(tmp_path.rglob("pwned"))
    assert not any("${{" in step["run"] for step in (install, *steps))


def test_actionlint_passes_the_steps_and_the_manuals_workflows(repo, needs):
    needs("actionlint")
    needs("shellcheck")
    # It reads a local action's inputs and outputs, but its steps only within a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflows = [{"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}]
    workflows += [
        {"on": recipe[True], "jobs": recipe["jobs"]} for recipe in RECIPES if True in recipe
    ]
    repo.write({"action.yml": (ROOT / "action.yml").read_text()})
    for number, workflow in enumerate(workflows):
        text = yaml.safe_dump(workflow).replace("OWNER/benchproof@main", "./")
        repo.write({f".github/workflows/{number}.yml": text})
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (len(workflows) > 2, done.stdout, done.returncode) == (True, "", 0)


def test_the_gitlab_recipe_writes_what_it_keeps(pull_request):
    [job] = (recipe["benchproof"] for recipe in RECIPES if "benchproof" in recipe)
    assert job["variables"]["GIT_DEPTH"] == 0
    subprocess.run(["git", "fetch", "-q", "--unshallow"], check=True)
    env = os.environ | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": pull_request}
    assert subprocess.run(["sh", "-ec", "\n".join(job["script"])], env=env).returncode == 1
    kept = job["artifacts"]
    # A merged result holds all of the target branch, whose own slowdown is not the request's.
    subprocess.run(
        "git fetch -q origin main && git switch -q --detach FETCH_HEAD", shell=True, check=True
    )
    env |= {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "HEAD"}
    assert (
        subprocess.run(["sh", "-ec", job["script"][0].partition(" --out")[0]], env=env).returncode
        == 0
    )
    assert verify(kept["paths"][0]) and Path(kept["reports"]["junit"]).exists()


def test_a_base_that_cannot_be_fetched_may_be_there_in_another_users_clone(pull_request, tmp_path):
    subprocess.run(
        "git fetch -q --unshallow origin main:refs/remotes/origin/main topic",
        shell=True,
        check=True,
    )
    subprocess.run(["git", "remote", "set-url", "origin", tmp_path / "gone"], check=True)
    env = {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(ROOT)}
    env |= {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GITHUB_WORKSPACE": str(Path.cwd())}
    context = {"github.base_ref": "main", "inputs.working-directory": "."}
    fetch = [step for step in ACTION["runs"]["steps"] if step.get("id") == "base"]
    assert perform(fetch, context, env) == 0
    assert context["steps.base.outputs.commit"] == pull_request


def test_one_comment_is_kept_up_to_date_and_a_refusal_is_no_failure(tmp_path):
    comments = [{"id": 1, "body": "someone else's"}]

    class Api(BaseHTTPRequestHandler):
        def answer(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            allowed = self.command == "GET" or self.headers["Authorization"] == "Bearer write"
            if allowed and self.command == "POST":
                comments.append({"id": len(comments) + 1, **sent})
            elif allowed and sent:
                comments[int(self.path.rpartition("/")[2]) - 1] |= sent
            self.send_response(200 if allowed else 403)
            self.end_headers()
            self.wfile.write(json.dumps(comments).encode())

        do_GET = do_POST = do_PATCH = answer

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        env = {"GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}", "PULL_REQUEST": "7"}
        env |= {"GITHUB_REPOSITORY": "a/b", "COMMENT_KEY": "job"}
        for text, token in (("first", "write"), ("second", "write"), ("third", "read")):
            (tmp_path / "summary.md").write_text(text)
            command = [sys.executable, ROOT / "action/comment.py", tmp_path / "summary.md"]
            printed = subprocess.check_output(command, env=env | {"INPUT_TOKEN": token}, text=True)
        server.shutdown()
    assert [one["body"].split("\n")[-1] for one in comments] == ["someone else's", "second"]
    assert printed.startswith("::notice::no comment was written")
