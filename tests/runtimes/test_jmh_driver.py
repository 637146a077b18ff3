import pytest

from benchproof.runtimes.jvm.jmh_driver import own_share


@pytest.mark.parametrize(
    ("took", "worked", "queued", "share"),
    [
        pytest.param(10, 6, 4, 0.6, id="a neighbour"),
        pytest.param(10, 6, 7, 0.6, id="a neighbour, also before the clock started"),
        pytest.param(10, 1, 0, 1, id="a sleep"),
        pytest.param(10, 2, 3, 0.7, id="a sleep and a neighbour"),
        pytest.param(10, 50, 20, 1, id="a long set-up"),
        pytest.param(10, 0, 0, 1, id="no figures from the kernel"),
    ],
)
def test_only_the_wait_for_a_cpu_is_taken_from_an_iteration(took, worked, queued, share):
    assert own_share(took, worked, queued) == pytest.approx(share)
