"""Prove whether a change made a program slower or hungrier. See docs/reference/api.md.

Names load on first use, so that importing `benchproof.bench` in a measured process costs nothing
more.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from benchproof.config.settings import Settings as Settings
    from benchproof.errors import BenchproofError as BenchproofError
    from benchproof.model.analysis import Analysis as Analysis
    from benchproof.model.analysis import Comparison as Comparison
    from benchproof.model.history import History as History
    from benchproof.model.progress import Progress as Progress
    from benchproof.runs.result import Result as Result
    from benchproof.version import __version__ as __version__
    from benchproof.workflows.bisect import bisect as bisect
    from benchproof.workflows.check import check as check
    from benchproof.workflows.compare import compare as compare
    from benchproof.workflows.explain import explain as explain
    from benchproof.workflows.export import export as export
    from benchproof.workflows.history import history as history
    from benchproof.workflows.import_results import import_results as import_results
    from benchproof.workflows.measure_history import measure_history as measure_history
    from benchproof.workflows.merge import merge as merge
    from benchproof.workflows.order import order as order
    from benchproof.workflows.profile import profile as profile
    from benchproof.workflows.prune import prune as prune
    from benchproof.workflows.race import race as race
    from benchproof.workflows.report import write_report as write_report
    from benchproof.workflows.run import run as run
    from benchproof.workflows.verify import verify as verify

_VERBS = (
    "bisect check compare explain export history import_results measure_history merge order prune "
    "profile race run verify"
)
_HOMES = {
    **{verb: f"workflows.{verb}" for verb in _VERBS.split()},
    "write_report": "workflows.report",
    "Analysis": "model.analysis",
    "BenchproofError": "errors",
    "Comparison": "model.analysis",
    "History": "model.history",
    "Progress": "model.progress",
    "Result": "runs.result",
    "Settings": "config.settings",
    "__version__": "version",
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES.keys() - {"__version__"})

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> "list[str]":
        return sorted({*globals(), *__all__})
