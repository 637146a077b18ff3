"""Cases as plain runs would have shown them. Times are in milliseconds."""

from benchproof.evidence.cases import SeenCase
from benchproof.model.tested import Observation, OneRun, Spent


def seen(*times, timer=None, share=1, **fields):
    def run(ms):
        own = ms * 1e6 * share
        return OneRun(time=ms * 1e6, functions={} if timer is None else {timer: Spent(own, own, 1)})

    return Observation(test="", runs=list(map(run, times)), **fields)


def case(name, old=1, new=1, *, again=None, problems=(None, None), work=(0, 0), **fields):
    plain = tuple(seen(ms, problem=p) for ms, p in zip((old, new), problems, strict=True))
    sides = zip(again or (old, new), problems, work, strict=True)
    followed = tuple(seen(ms, problem=p, work=w, **fields) for ms, p, w in sides)
    return SeenCase(name, name, 0, plain, followed)
