"""Thresholds from the configuration and the command line, as one ordered list."""

from msgspec.structs import replace

from benchproof.config.floors import floor_rule
from benchproof.config.schema import Config, Thresholds, Workload
from benchproof.config.settings import Settings
from benchproof.model.manifest import Rule


def threshold_rules(config: Config, workload: Workload | None, settings: Settings) -> list[Rule]:
    """List the rules from general to particular. The command line comes last, and so wins."""
    tables = [config, workload] if workload else [config]
    rules = [rule for table in tables for rule in _rules(table)]
    for pattern, table in workload.benchmarks.items() if workload else ():
        rules += [replace(rule, benchmark=pattern) for rule in _rules(table)]
    return rules + flag_rules(settings)


def flag_rules(settings: Settings) -> list[Rule]:
    rules = [floor_rule(text) for text in settings.floors or ()]
    if settings.threshold is not None:
        rules.append(Rule(percent=settings.threshold))
    if settings.metrics:
        rules.append(Rule(gates=False))
        rules += [Rule(metric=metric, gates=True) for metric in settings.metrics]
    return rules


def _rules(table: Thresholds) -> list[Rule]:
    rules = [] if table.threshold is None else [Rule(percent=table.threshold)]
    rules += map(floor_rule, [table.floor] if isinstance(table.floor, str) else table.floor)
    for metric, percent in table.thresholds.items():
        rule = Rule(metric=metric, gates=percent != "off")
        rules.append(rule if percent == "off" else replace(rule, percent=percent))
    return rules
