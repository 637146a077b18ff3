"""The commands of a race, with parameters put in and a distinct name each."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from benchproof.errors import UsageError
from benchproof.model.wire.acquisition import MOST_WORKLOADS

_MOST_DIGITS = 100

StepTexts = str | Sequence[str] | None
"""One command for every contender, or one for each."""


@dataclass(frozen=True)
class Contender:
    name: str
    command: str
    steps: dict[str, str]


def expand(
    commands: Sequence[str],
    names: Sequence[str],
    parameters: Mapping[str, Sequence[object]],
    steps: Mapping[str, StepTexts],
) -> list[Contender]:
    """Combine every command with every combination of values; the commands vary fastest."""
    total = len(commands) * math.prod(map(len, parameters.values()))
    if total < 2:
        raise UsageError("a race needs two or more commands, each in quotes: race 'A' 'B'")
    if total > MOST_WORKLOADS:
        raise UsageError(f"a race may have at most {MOST_WORKLOADS} commands, and this has {total}")
    if len(names) > total:
        raise UsageError(f"there are {len(names)} names for {total} commands")
    given = {
        step: [texts] if isinstance(texts, str) else texts for step, texts in steps.items() if texts
    }
    for step, texts in given.items():
        if len(texts) not in (1, len(commands), total):
            raise UsageError(
                f"give --{step} once, or once for each of the {len(commands)} commands"
            )

    everything = "\n".join([*commands, *(text for texts in given.values() for text in texts)])
    for key in parameters:
        if f"{{{key}}}" not in everything:
            raise UsageError(f"no command or step uses the parameter {{{key}}}")

    contenders, seen = [], Counter[str]()
    combinations = itertools.product(itertools.product(*parameters.values()), enumerate(commands))
    for index, (combination, (position, template)) in enumerate(combinations):
        values = dict(zip(parameters, map(str, combination), strict=True))
        at = index if len(names) > len(commands) else position
        name_template = names[at] if at < len(names) and names[at].strip() else template
        name = _fill(name_template, values)
        unnamed = [f"{key}={v}" for key, v in values.items() if f"{{{key}}}" not in name_template]
        if unnamed and len(names) < total:
            name += f" ({', '.join(unnamed)})"
        seen[name] += 1
        while seen[name] > 1:
            name = f"{name} #{seen[name]}"
            seen[name] += 1
        own = {step: _fill(texts[index % len(texts)], values) for step, texts in given.items()}
        contenders.append(Contender(name, _fill(template, values), own))
    _refuse_shared_builds(contenders)
    return contenders


def list_values(text: str) -> list[str]:
    """Split values at commas; `\\,` is a comma inside one."""
    return [value.replace(r"\,", ",") for value in re.split(r"(?<!\\),", text)]


def scan_values(first: str, last: str, step: str) -> list[str]:
    try:
        low, high, stride = Decimal(first), Decimal(last), Decimal(step)
        count = int((high - low) // stride) + 1 if stride > 0 and high >= low else 0
        # Each value is written out in full.
        if any(abs(number.adjusted()) > _MOST_DIGITS for number in (low, high, stride)):
            count = 0
    except (InvalidOperation, ArithmeticError, ValueError):
        count = 0
    if not 0 < count <= MOST_WORKLOADS:
        raise UsageError(
            f"cannot scan from {first} to {last} in steps of {step}: "
            f"give numbers that rise, with exponents up to {_MOST_DIGITS}, "
            f"and at most {MOST_WORKLOADS} steps"
        )
    return [f"{(low + stride * index).normalize():f}" for index in range(count)]


def _fill(template: str, values: dict[str, str]) -> str:
    return re.sub(r"\{([^{}]+)\}", lambda found: values.get(found[1], found[0]), template)


def _refuse_shared_builds(contenders: list[Contender]) -> None:
    """Every setup runs before the first round, so the last one would be measured against itself."""
    setups: dict[tuple[str, str | None], str | None] = {}
    for contender in contenders:
        setup = contender.steps.get("setup")
        if setups.setdefault((contender.command, contender.steps.get("prepare")), setup) != setup:
            raise UsageError(
                f"{contender.command!r} has two different setups, but the commands take turns "
                "after "
                "all setups have run. Build to a different file for each, or use --prepare."
            )
