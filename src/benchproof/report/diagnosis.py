"""`doctor` in the terminal."""

from collections.abc import Iterator

from msgspec.structs import asdict
from rich.text import Text

from benchproof.model.diagnosis import Diagnosis
from benchproof.report.table import columns
from benchproof.report.text import plain
from benchproof.units import format_quantity


def render(diagnosis: Diagnosis) -> Iterator[Text]:
    yield plain(
        f"Measured now, on a Python program of {format_quantity(diagnosis.workload_ns, 'ns')}:"
    )
    yield Text()
    lines = [
        [
            Text(noise.design),
            Text(f"{noise.noise_percent:.1f}%"),
            Text(str(noise.rounds_in_10_s)),
            Text("none" if (change := noise.smallest_change_percent) is None else f"{change:.2f}%"),
        ]
        for noise in diagnosis.designs
    ]
    header = ["design", "noise a round", "rounds in 10 s", "smallest change proved in 10 s"]
    yield from columns(header, lines, right={1, 2, 3}, width=None)
    yield Text()
    yield from (
        plain(f"- {advice}") for advice in diagnosis.advice or ["Nothing here needs changing."]
    )
    yield Text()
    host = [
        [Text(name), plain("unknown" if v is None else str(v))]
        for name, v in asdict(diagnosis.host).items()
    ]
    yield from columns(["host", ""], host, right=set(), width=None)
