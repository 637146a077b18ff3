from dataclasses import replace

import pytest
from reporting import QUICK, harness, user_state
from rows import suite_text

from benchproof import bisect, explain, verify, write_report
from benchproof.errors import GitError


def commits(repo, costs):
    return [repo.commit({"cost": str(cost), "n": str(n)}) for n, cost in enumerate(costs)]


def search(good, bad="HEAD", settings=QUICK, **options):
    return bisect(good, bad, harness(), format="go", settings=settings, **options)


@pytest.mark.slow
def test_the_first_bad_commit_is_confirmed_and_nothing_of_the_users_changes(repo, cli):
    line = commits(repo, [1000] * 5 + [1050] * 4)
    repo.write({"cost": "1"})
    before = user_state(repo)
    flags = ["--format", "go", "--design", "serial", "--json", "--markdown", "../out.md"]
    done = cli("bisect", line[0], "main", *flags, "--out", "../b", "--", harness())
    found = done.json["bisection"]
    assert (done.returncode, done.json["first_bad"], found["outcome"]) == (1, line[5], "found")
    [culprit] = found["culprits"]
    assert (culprit["good"], culprit["percent_change"]) == (line[4], pytest.approx(5))
    assert [step["purpose"] for step in found["steps"]] == ["verdict", *["search"] * 3, "verdict"]
    assert verify(f"../b/{culprit['folder']}") and user_state(repo) == before
    assert f"First bad commit: {line[5][:12]}" in (repo.path / "../out.md").read_text()
    assert write_report("../b").analysis.first_bad == line[5]
    assert explain("../b", instruments=["counters"]).analysis.candidate.commit == line[5]


@pytest.mark.slow
def test_commits_that_do_not_build_are_skipped(repo):
    line = commits(repo, [100, 100, "broken", "broken", 100, 110, 110])
    result = search(line[0], setup="! grep broken cost").analysis
    assert result.first_bad == line[5] and line[3] in result.bisection.skipped
    hidden = [line[-1], *commits(repo, ["broken", 130])]
    result = search(hidden[0], setup="! grep broken cost").analysis
    assert (result.first_bad, result.bisection.outcome) == (None, "skipped")
    assert [(one.good, one.bad) for one in result.bisection.ranges] == [(hidden[0], hidden[2])]


@pytest.mark.slow
def test_a_merge_is_followed_into_its_branch_with_a_benchmark_that_no_commit_has(repo):
    good = repo.commit({"cost": "100"})
    repo.git("switch", "-c", "topic")
    branch = commits(repo, [100, 120, 120])
    repo.git("switch", "main")
    repo.commit({"other": ""})
    repo.git("merge", "--no-edit", "topic")
    repo.write({"bench.sh": harness()})
    options = {"format": "go", "candidate_files": ["bench.sh"], "settings": QUICK}
    assert bisect(good, "HEAD", "sh bench.sh", **options).analysis.first_bad == branch[1]


def test_no_regression_and_wrong_ends(repo):
    line = commits(repo, [100, 130, 100])
    result = search(line[0])
    assert (result.exit_status, result.analysis.first_bad) == (0, None)
    assert result.analysis.bisection.outcome == "no_regression"
    assert bisect(line[0], "HEAD", "false", settings=QUICK).exit_status == 3
    with pytest.raises(GitError, match="the good commit comes first"):
        search(line[2], line[0])


def test_an_interrupted_bisection_names_no_one_and_resumes(repo):
    line = commits(repo, [100, 100, 100, 120, 120])
    warmed = []

    def listen(progress):
        warmed.extend(["step"] * progress.activity.startswith("warming"))
        if len(warmed) == 3 and progress.activity.startswith("warming"):
            raise KeyboardInterrupt

    first = search(line[0], on_progress=listen)
    assert (first.exit_status, first.analysis.first_bad) == (130, None)
    again = search(line[0], settings=replace(QUICK, resume=True), on_progress=listen)
    assert (again.folder, again.analysis.first_bad) == (first.folder, line[3])
    assert len(warmed) == len(again.analysis.bisection.steps) + 1


def test_in_a_suite_only_the_benchmark_that_is_followed_keeps_running(repo):
    files = {"steady": suite_text({"a": [100]})}
    good = repo.commit(files | {"rows": suite_text({"b": [100]})})
    bad = repo.commit({"rows": suite_text({"b": [130]})})
    repo.commit({"other": ""})
    script = 'cat rows > "$BENCH_JSONL"; [ -n "$BENCH_SELECT" ] || cat steady >> "$BENCH_JSONL"'
    result = bisect(good, "HEAD", script, settings=QUICK)
    step = write_report(result.folder / result.analysis.bisection.culprits[0].folder).analysis
    rounds = {row.benchmark[-1]: row.rounds for row in step.comparisons if row.benchmark}
    assert (result.analysis.first_bad, rounds) == (bad, {"b": 10})
