"""Prove whether a change made a program slower or hungrier. See docs/api.md.

Names load on first use, so that importing `benchproof.bench` in a measured process costs nothing
more.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from benchproof.config.settings import Settings
    from benchproof.errors import BenchproofError
    from benchproof.model.analysis import Analysis, Comparison
    from benchproof.model.progress import Progress
    from benchproof.workflows.check import check
    from benchproof.workflows.compare import compare
    from benchproof.workflows.explain import explain
    from benchproof.workflows.export import export
    from benchproof.workflows.files import import_results
    from benchproof.workflows.order import order
    from benchproof.workflows.race import race
    from benchproof.workflows.run import run
    from benchproof.workflows.session import Result
    from benchproof.workflows.verify import verify

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "BenchproofError",
    "Comparison",
    "Progress",
    "Result",
    "Settings",
    "check",
    "compare",
    "explain",
    "export",
    "import_results",
    "order",
    "race",
    "run",
    "verify",
]

_HOMES = {
    "Analysis": "model.analysis",
    "BenchproofError": "errors",
    "Comparison": "model.analysis",
    "Progress": "model.progress",
    "Result": "workflows.session",
    "Settings": "config.settings",
    "check": "workflows.check",
    "compare": "workflows.compare",
    "explain": "workflows.explain",
    "export": "workflows.export",
    "import_results": "workflows.files",
    "order": "workflows.order",
    "race": "workflows.race",
    "run": "workflows.run",
    "verify": "workflows.verify",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
