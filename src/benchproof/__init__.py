"""Prove whether a change made a program slower or hungrier. See docs/api.md.

Names load on first use, so that importing `benchproof.bench` in a measured process costs nothing
more.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from benchproof.config.settings import Settings
    from benchproof.engine.result import Result
    from benchproof.errors import BenchproofError
    from benchproof.model.analysis import Analysis, Comparison
    from benchproof.model.history import History
    from benchproof.model.progress import Progress
    from benchproof.version import __version__ as __version__
    from benchproof.workflows.bisect import bisect
    from benchproof.workflows.check import check
    from benchproof.workflows.compare import compare
    from benchproof.workflows.explain import explain
    from benchproof.workflows.export import export
    from benchproof.workflows.history import history
    from benchproof.workflows.import_results import import_results
    from benchproof.workflows.measure_history import measure_history
    from benchproof.workflows.merge import merge
    from benchproof.workflows.order import order
    from benchproof.workflows.prune import prune
    from benchproof.workflows.race import race
    from benchproof.workflows.report import write_report
    from benchproof.workflows.run import run
    from benchproof.workflows.verify import verify

__all__ = [
    "Analysis",
    "BenchproofError",
    "Comparison",
    "History",
    "Progress",
    "Result",
    "Settings",
    "bisect",
    "check",
    "compare",
    "explain",
    "export",
    "history",
    "import_results",
    "measure_history",
    "merge",
    "order",
    "prune",
    "race",
    "run",
    "verify",
    "write_report",
]

_HOMES = {
    "__version__": "version",
    "Analysis": "model.analysis",
    "BenchproofError": "errors",
    "Comparison": "model.analysis",
    "History": "model.history",
    "Progress": "model.progress",
    "Result": "engine.result",
    "Settings": "config.settings",
    "bisect": "workflows.bisect",
    "check": "workflows.check",
    "compare": "workflows.compare",
    "explain": "workflows.explain",
    "export": "workflows.export",
    "history": "workflows.history",
    "import_results": "workflows.import_results",
    "measure_history": "workflows.measure_history",
    "merge": "workflows.merge",
    "order": "workflows.order",
    "prune": "workflows.prune",
    "race": "workflows.race",
    "run": "workflows.run",
    "verify": "workflows.verify",
    "write_report": "workflows.report",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
