import gc

from benchproof.agent.process_clock import ProcessClock


def test_brief_waits_are_not_taken_from_a_later_slow_test(monkeypatch):
    clock, times = ProcessClock(), {"wall": 0, "cpu": 0, "queue": 0}
    gc.callbacks.remove(clock._on_collection)
    readings = {"_tick": "wall", "_cpu": "cpu", "_thread_cpu": "cpu", "_waits_ns": "queue"}
    for name, what in readings.items():
        monkeypatch.setattr(clock, name, lambda what=what: times[what])
    monkeypatch.setattr(clock, "children_ns", lambda: 0)
    clock.restart()

    def test(cpu, queue):
        clock.catch_up()
        began = clock.now()
        for what, more in (("wall", cpu + queue), ("cpu", cpu), ("queue", queue)):
            times[what] += more
        return clock.now() - began

    for _ in range(100):
        test(50_000, 20_000)
    assert test(1_000_000, 0) > 850_000
