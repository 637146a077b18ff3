"""Which kind a workload is, from its format."""

from collections.abc import Iterable

from benchproof import host
from benchproof.measure.command import Command
from benchproof.measure.drivers.go import is_go_bench
from benchproof.measure.kinds.command import PlainCommand
from benchproof.measure.kinds.harness import ForeignHarness
from benchproof.measure.kinds.kind import Kind
from benchproof.measure.kinds.service import Service


def kind_of(format: str | None, counted: bool = False) -> Kind:
    if format == Service.format:
        return Service()
    if format is not None and format.strip().lower() != "none":
        # Here, so that a plain command does not wait for every importer to load.
        from benchproof.importers import catalogue, live

        if (chosen := catalogue.format_named(format)).name != "protocol":
            return ForeignHarness(live.Live(chosen, host.allowed_cpus()))
    return PlainCommand(whatever_it_prints=format is not None or counted)


def format_of(commands: Iterable[Command], given: str | None) -> str | None:
    """Where none is given, that of a harness which the commands are known to be."""
    return given or ("go" if all(map(is_go_bench, commands)) else None)
