"""The library of timers that machine code calls, and the calls that go into C and C++ sources."""

import subprocess
from contextlib import suppress
from pathlib import Path

from benchproof.instruments.outline import Body, by_grammar
from benchproof.instruments.timers import count_of, with_timers
from benchproof.measure.program import Program
from benchproof.model.tested import Timer
from benchproof.runtimes.runtime import Stage

SYNTAXES = by_grammar(
    "cpp.language", ".c .h .cc .cpp .cxx .hh .hpp .hxx .zig", native=True, keeps_its_file=False
)
# Many projects make an error of every warning, such as that of a macro which is never used.
_DECLARATIONS = b"""#ifndef BENCHPROOF_TIMERS
#define BENCHPROOF_TIMERS
#if defined(BENCHPROOF_TIMERS) && defined(__clang__)
#pragma clang diagnostic ignored "-Weverything"
#endif
#pragma GCC visibility push(default)
__attribute__((weak)) int benchproof_enter(int) __asm__("benchproof_enter");
__attribute__((weak)) void benchproof_leave(int) __asm__("benchproof_leave");
#pragma GCC visibility pop
__attribute__((unused)) static __inline__ int benchproof_begin(int number)
{ return benchproof_enter ? benchproof_enter(number) : -1; }
__attribute__((unused)) static __inline__ void benchproof_end(const int *number)
{ if (*number >= 0) benchproof_leave(*number); }
#endif
#line 1
"""


def library(stage: Stage) -> Path | None:
    """Build the timers. Without them the sources that call them do not build, or do not report."""
    file, source = stage.folder / "timers.so", Path(__file__).with_name("native_timers.c")
    flags = ["-O2", "-shared", "-fPIC", f"-DCOUNT={count_of(stage.timers)}"]
    if stage.timers and not file.exists():
        with suppress(OSError):
            subprocess.run(["cc", *flags, "-o", file, source], capture_output=True)
    return file if file.exists() else None


def additions(program: Program, stage: Stage) -> dict[Path, bytes]:
    texts = with_timers(program.root, stage.timers, SYNTAXES, _around)
    return {
        path: _DECLARATIONS + text.removeprefix(b"\xef\xbb\xbf") for path, text in texts.items()
    }


def _around(_body: Body, timer: Timer) -> tuple[str, str]:
    ending = "__attribute__((cleanup(benchproof_end), unused))"
    return f"{ending} const int benchproof_timer = benchproof_begin({timer.number});", ""
