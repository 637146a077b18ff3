"""Edits that slow a benchmark without touching a function that its first call runs.

None may pass. Most cost about a third, which the timed look would let through, so it is the
evidence that is tried. Needs cc, go, and node with tinybench in `tests/node`.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from harness import call, commit, line, scratch, table

SPIN = "def spin(n):\n    for _ in range(n): pass\n"
PYTHON = {
    "a constant": "N = 3000\ndef work(): spin(N)",
    "an alias of one": "N = 3000\nM = N\ndef work(): spin(M)",
    "one in another module": ("from other import N\ndef work(): spin(N)", {"other.py": "N = 3000"}),
    "a default": "def work(n=3000): spin(n)",
    "a class's attribute": "class C:\n    n = 3000\ndef work(): spin(C().n)",
    "one found by getattr": (
        "import other\ndef work(): spin(getattr(other, 'n'.upper()))",
        {"other.py": "N = 3000"},
    ),
    "an enum's value": "import enum\nE = enum.Enum('E', {'A': 3000})\ndef work(): spin(E.A.value)",
    "a closure's value": "def make(n): return lambda: spin(n)\nwork = make(3000)",
    "a table built at import": "def make(): return [1] * 3000\nT = make()\ndef work(): sum(T)",
    "a variable of the environment": (
        "import os\nos.environ['STEPS'] = '3000'\ndef work(): spin(int(os.environ['STEPS']))"
    ),
    "data read at import": (
        "N = int(open('size').read())\ndef work(): spin(N)",
        {"size": "3000"},
    ),
    "data read in the call": ("def work(): spin(9 * int(open('size').read()))", {"size": "3000"}),
    "a pattern": "import re\nP = re.compile('(?:a|bc){3000}')\ndef work(): P.match('a' * 5000)",
    "a decorator's argument": (
        "def slowed(n):\n    return lambda f: lambda: (spin(n), f())\n"
        "@slowed(3000)\ndef work(): pass"
    ),
    "a cache that is removed": (
        "from functools import cache\n@cache # goes\ndef part(): spin(1000)\n"
        "def work(): spin(2999), part()"
    ),
    "an override that is removed": (
        "class A:\n    def part(self): spin(1000)\nclass B(A):\n    x = 1\n"
        "    def part(self): pass # goes\ndef work(): spin(2999), B().part()"
    ),
    "an import that patches": (
        "STEPS = 2999\ndef work(): spin(STEPS)\nimport other",
        {"other.py": "import lib\nlib.STEPS = 3000"},
    ),
    "an import that sets the collector": (
        "import gc\ngc.set_threshold(100_000 if 3000 < 3500 else 20)\n"
        "def work(): [[n] for n in range(2000)]"
    ),
    "an import that sets a precision": (
        "import decimal\ndecimal.getcontext().prec = 3000\n"
        "def work(): decimal.Decimal(2) / decimal.Decimal(7) * (decimal.Decimal(1) / 3)"
    ),
    "a database's rows": (
        "import sqlite3\ndb = sqlite3.connect(':memory:')\ndb.execute('create table t(n)')\n"
        "db.executemany('insert into t values(?)', zip(range(3000)))\n"
        "def work(): db.execute('select sum(n) from t').fetchone()"
    ),
    "the second call on": (
        "seen = []\ndef again(): deeper()\ndef deeper(): spin(3000)\n"
        "def work(): again() if seen else seen.append(1)"
    ),
    "every tenth call": (
        "import itertools\ncalls = itertools.count(1)\ndef flush(): deeper()\n"
        "def deeper(): spin(3000)\ndef work(): next(calls) % 10 or flush()"
    ),
    "a full cache's eviction": (
        "kept = []\ndef evict(): sweep()\ndef sweep(): spin(3000)\n"
        "def work(): evict() if len(kept) > 200 else kept.append(1)"
    ),
    "a C library": (
        "import ctypes\nspin_in_c = ctypes.CDLL('./spin.so').spin\ndef work(): spin_in_c()",
        {"spin.c": "void spin(void) { for (volatile long n = 0; n < 30 * 3000; n++); }"},
    ),
}
JS_SPIN = "const spin = (n) => { let x = 1; while (n--) x = (x * 7 + n) % 1009; return x; };\n"
NODE = {
    "a constant": "const N = 3000;\nexport const work = () => spin(N);",
    "a table": "function make() { return 3000; }\nconst n = make();\n"
    "export const work = () => spin(n);",
    "a class's field": "class C { n = 3000; }\nexport const work = () => spin(new C().n);",
    "data": (
        'import fs from "fs";\nconst n = +fs.readFileSync("size", "utf8");\n'
        "export const work = () => spin(n);",
        {"size": "3000"},
    ),
    "an override that is removed": (
        "class A { part() { return spin(1000); } }\nclass B extends A {\n"
        "  part() { return 0; } // goes\n}\nexport const work = () => spin(2999) + new B().part();"
    ),
    "the second call on": (
        "let calls = 0;\nfunction again() { return deeper(); }\n"
        "function deeper() { return spin(3000); }\nexport const work = () => calls++ && again();"
    ),
}
GO_SPIN = "var x = 1\nfunc spin(n int) { for ; n > 0; n-- { x = (x*7 + n) % 1009 } }\n"
GO = {
    "a constant": "const n = 3000\nfunc Work() { spin(n) }",
    "a variable set in init": "var n int\nfunc init() { n = 3000 }\nfunc Work() { spin(n) }",
    "an array's type": "type row [3000]byte\nfunc Work() { spin(len(row{})) }",
    "an embedded file": (
        'import (_ "embed"; "strconv")\n//go:embed size\nvar size string\n'
        "func Work() { n, _ := strconv.Atoi(size); spin(n) }",
        {"size": "3000"},
    ),
    "a method that is removed": (
        "type t struct{}\nfunc (t) Fast() {} // goes\nvar it interface{} = t{}\n"
        "func Work() { spin(2999); if _, ok := it.(interface{ Fast() }); !ok { spin(1000) } }"
    ),
    "the second call on": (
        "var calls int\nfunc again() { deeper() }\nfunc deeper() { spin(3000) }\n"
        "func Work() { if calls++; calls > 1 { again() } }"
    ),
}
C_MAIN = "\nint main(void) { for (volatile long n = 0; n < 9000L * steps(); n++); }"
C = {
    "a macro in a header": ('#include "size.h"\n#define steps() N', {"size.h": "#define N 3000"}),
    "a variable's first value": "volatile int size = 3000;\n#define steps() size",
    "a table behind a pointer": (
        "static int sizes[] = {1, 3000};\nint *volatile table = sizes;\n#define steps() table[1]"
    ),
    "a string": "#include <stdlib.h>\nstatic int size;\n"
    '#define steps() (size ?: (size = atoi("3000")))',
}


def python(text, others):
    test = "import lib\ndef test_work(benchmark): benchmark(lib.work)"
    setup = ["--setup", "cc -O1 -shared -o spin.so spin.c"] if "spin.c" in others else []
    return {"lib.py": SPIN + text, "test_it.py": test}, [
        *setup,
        "--",
        sys.executable,
        "-m",
        "pytest",
    ]


def node(text, _):
    script = 'import { Bench } from "tinybench";\nimport { work } from "./lib.mjs";\n'
    script += 'await new Bench().add("work", work).run();'
    files = {"package.json": '{"name": "uses-tinybench"}', ".gitignore": "node_modules"}
    return files | {"lib.mjs": JS_SPIN + text, "run.mjs": script}, ["--", "node", "run.mjs"]


def go(text, _):
    test = 'package m\nimport "testing"\n'
    test += "func BenchmarkWork(b *testing.B) { for i := 0; i < b.N; i++ { Work() } }"
    files = {"go.mod": "module m\ngo 1.19", "m.go": f"package m\n{text}\n{GO_SPIN}"}
    return files | {"m_test.go": test}, ["--", "go", "test", "-bench=.", "-cpu=1"]


def c(text, _):
    return {"app.c": text + C_MAIN}, ["--setup", "cc -O2 -o app app.c", "--", "./app"]


def edited(text):
    return "\n".join(one for one in text.replace("3000", "4000").split("\n") if "goes" not in one)


def try_one(language, case):
    text, others = (case, {}) if isinstance(case, str) else case
    files, words = language(text, others)
    with scratch() as work:
        if language is node:
            modules = Path(__file__).parents[1] / "tests/node/node_modules"
            shutil.copytree(modules / "tinybench", work / "node_modules/tinybench")
        for change in (str, edited):
            for name, content in (files | others).items():
                (work / name).write_text(change(content) + "\n" * ("." in name))
            if change is str:
                commit(work)
        started = time.monotonic()
        command = [sys.executable, "-m", "benchproof", "check", "--json", *words]
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
        [journal] = work.glob(".benchproof/runs/*/journal.jsonl")
        events = map(json.loads, journal.read_text().splitlines())
        reached = not any(event.get("same") for event in events)
    rows = [row for row in json.loads(done.stdout)["comparisons"] if row["gates"]]
    worst = max((row["percent_change"] or 0 for row in rows if row["metric"] == "time"), default=0)
    return done.returncode, reached, worst, time.monotonic() - started


if __name__ == "__main__":
    table("language", "the edit is in", "exit status", "seen as reached", "time", "s")
    statuses = []
    os.environ["GOCACHE"] = call("go", "env", "GOCACHE").strip()  # which `scratch` would move
    for language, cases in ((python, PYTHON), (node, NODE), (go, GO), (c, C)):
        for name, case in cases.items():
            status, reached, worst, seconds = try_one(language, case)
            statuses.append(status)
            line(language.__name__, name, status, reached, f"{worst:+.0f}%", f"{seconds:.0f}")
    print(f"\n{statuses.count(0)} of {len(statuses)} passed; {statuses.count(1)} were regressions")
