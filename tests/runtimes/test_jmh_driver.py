import pytest

from benchproof.importers.quantities import quantity
from benchproof.model.results import Figure
from benchproof.runtimes.jvm.jmh_driver import _Iteration, _settled, own_share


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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("faults", "kernel_share", "warm"), [(2000, 0.8, False), (0, 0.8, True), (2000, 0.01, True)]
)
def test_a_fork_that_is_steadily_slow_while_its_heap_is_new_is_not_warm(faults, kernel_share, warm):
    what, step = quantity("ns/op"), 20_000_000
    figure = Figure("b", what.metric, what.traits, 250.0)
    seen = [
        _Iteration(figure, n * step, n * step, 0, 0, n * faults, int(n * step * kernel_share), 1)
        for n in range(30)
    ]
    assert _settled(seen) == warm
