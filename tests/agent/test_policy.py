"""The one policy for samples, and Node's copy of its rule."""

import json
import subprocess
from itertools import product

import pytest

from benchproof.agent import policy
from benchproof.runtimes.node.harnesses import SCRIPTS


def samples_taken(quota, sample_ns, step_ns=0):
    count = 0
    while quota.state(count, count * sample_ns, count * (sample_ns + step_ns)) == policy.MORE:
        count += 1
    return count


@pytest.mark.parametrize(
    ("call_ns", "spare_ns", "step_ns", "samples"),
    [
        (100e3, 0, 0, 24),
        (100e3, 10e6, 0, 100),
        (100e3, 100e6, 0, 200),
        (100e3, 0, 50e6, 5),
        (2e6, 0, 0, 10),
        (50e6, 0, 0, 3),
        (2e9, 0, 0, 1),
    ],
)
def test_how_many_samples_a_process_takes(call_ns, spare_ns, step_ns, samples):
    assert samples_taken(policy.INTERPRETED.quota(call_ns, spare_ns), call_ns, step_ns) == samples


def test_a_sample_grows_until_it_is_long_enough():
    steps = [policy.more_evals(100, spent, 1000) for spent in (0, 300, 999, 1000)]
    assert steps == [1000, 400, 200, 100]


def test_node_applies_a_quota_as_python_does(needs):
    needs("node")
    quota = policy.JUST_IN_TIME.quota(1e6)
    times = (0, 9e6, 10e6, 60e6, 1.2e9)
    cases = list(product((0, 1, 3, 5, 400, 10_000), times, times))
    script = (
        "const [turns, quota, cases] = process.argv.slice(1).map(JSON.parse);"
        "console.log(JSON.stringify(cases.map((one) => require(turns).stateOf(quota, ...one))))"
    )
    arguments = map(json.dumps, (str(SCRIPTS / "turns.cjs"), vars(quota), cases))
    theirs = json.loads(subprocess.check_output(["node", "-e", script, *arguments]))
    assert theirs == [quota.state(*case) for case in cases] and len(set(theirs)) == 3
