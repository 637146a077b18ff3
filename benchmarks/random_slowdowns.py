"""Plants slowdowns at random in any repository, and counts how many a bare check finds.

    random_slowdowns.py plant REPO --count 40 --seed 1 --out DIR
    random_slowdowns.py check REPO DIR

`plant` needs only the project's runner (pytest, go test or vitest). It counts how often each test
reaches each place, and sizes the work for a factor drawn log-uniformly. A plant is kept if the
tests still pass and one takes twice as long and 1 ms more, in two runs. Helper code goes into a
scaffold, which `check` commits first, so the edit that is checked is of one kind only.
Both stages work in a clone of their own, and go on where they were interrupted.
"""

import argparse
import ast
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter, defaultdict, namedtuple
from contextlib import contextmanager
from datetime import datetime
from itertools import accumulate
from pathlib import Path
from statistics import median

import tree_sitter_go
import tree_sitter_typescript
from harness import call, commit, line, scratch, table
from tree_sitter import Language, Parser

# An edit replaces a span of bytes by one text in the baseline (None: as it is) and by another in
# the plant. In both, WORK stands for the slow statement, SIZE for its rounds, and ID for the site.
Edit = namedtuple("Edit", "path start end baseline planted")
Site = namedtuple("Site", "kind place edits")
NOT_LIBRARY = re.compile(
    r"(^|/)(_?(test|example|doc|bench|script|vendor|fixture)[^/]*/|test_|conftest|setup\.py)"
    r"|[._](test|spec|config|d)\."
)
PYTEST_PLUGIN = """import collections, json
seconds, calls, test = {}, collections.defaultdict(collections.Counter), None
def tick(site): calls[test][site] += 1
def pytest_runtest_call(item): globals()["test"] = item.nodeid
def pytest_runtest_logreport(report):
    globals()["test"] = None
    if report.when == "call" and report.passed: seconds[report.nodeid] = report.duration
def pytest_unconfigure():
    with open(__file__ + ".json", "w") as file: json.dump([seconds, calls], file)
"""
PYTHON_HELPERS = {
    "decorator": "def _checkedID(f):\n    @__import__('functools').wraps(f)\n"
    "    def wrapper(*a, **k):\n        WORK\n        return f(*a, **k)\n    return wrapper\n",
    "construction": "class _CheckedID:\n    __slots__ = ()\n    def __new__(cls, *a, **k):\n"
    "        WORK\n        new = super().__new__\n"
    "        return new(cls) if new is object.__new__ else new(cls, *a, **k)\n",
    "access": "class _CheckedID:\n    __slots__ = ()\n    def __getattribute__(self, name):\n"
    "        WORK\n        return super().__getattribute__(name)\n",
    "proxy": "class _CheckedID:\n    def __init__(self, inner):\n        self._inner = inner\n"
    "    def __getattr__(self, name):\n        WORK\n        return getattr(self._inner, name)\n",
    "table": "class _CheckedID(BASE):\n"
    "    def __contains__(self, key):\n        WORK\n        return super().__contains__(key)\n"
    "    def __iter__(self):\n        WORK\n        return super().__iter__()\n",
    "import": "def _wrap(x):\n    slow = {'module': _CheckedID, 'function': _checkedID}\n"
    "    return slow[type(x).__name__](x) if type(x).__name__ in slow else x\n",
    "data": "_ROUNDSID = int(\n"
    "    __import__('pathlib').Path(__file__).with_name('roundsID.json').read_text()\n)\n",
}
GO_HOOKS = "type plainID struct{}\ntype checkedID struct{}\n\nfunc (plainID) hookID() {}\n"
GO_HOOKS += "func (checkedID) hookID() { WORK }\n"
GO_DATA = """import ("encoding/json"; "io/ioutil"; "path/filepath"; "runtime")
var _ROUNDSID = func() (rounds int) {
    _, here, _, _ := runtime.Caller(0)
    text, _ := ioutil.ReadFile(filepath.Join(filepath.Dir(here), "roundsID.json"))
    json.Unmarshal(text, &rounds)
    return
}()
"""
GO_WRAPPER = """func wrap(pointer interface{}) {
    slot := reflect.ValueOf(pointer).Elem()
    f := reflect.ValueOf(slot.Interface())
    slot.Set(reflect.MakeFunc(f.Type(), func(a []reflect.Value) []reflect.Value {
        WORK
        if f.Type().IsVariadic() { return f.CallSlice(a) }
        return f.Call(a)
    }))
}
"""
JS_HELPERS = {
    "decorator": "function checkedID(f) {\n"
    "  return function (...a) { WORK; return f.apply(this, a); };\n}\n",
    "class": "class PlainID {}\nclass CheckedID { constructor() { WORK } }\n",
    "value": "function checkedID(inner) {\n  return new Proxy(inner, { get(_, key) {\n    WORK;\n"
    '    return typeof inner[key] === "function" ? inner[key].bind(inner) : inner[key];\n'
    "  } });\n}\n",
    "data": 'import _ROUNDSID from "./roundsID.json";\n',
}
# For each language: the statement that counts, and the slow ones with a first guess at ns a round.
TICK = {
    "python": "__import__('plant_probe').tick('ID')",
    "go": 'println("reached site ID")',
    "js": "{ const m = globalThis.__vitest_worker__.current?.meta ?? {}; m[ID] = -~m[ID]; }",
}
WORK = {
    "python": {
        "loop": ("for _round in range(SIZE): _round += 1", 35),
        "repeated": ("for _round in range(SIZE): 'some words again'.title().split()", 200),
        "native": ("_round = -1.0 in range(SIZE)", 35),
    },
    "go": {
        "loop": ("for i, x := 0, 1; i < SIZE || x == 0; i++ { x = x*31 | 1 }", 1),
        "repeated": ('for i := 0; i < SIZE; i++ { _ = string([]rune("some words again")) }', 120),
        "native": ("{ var b [4096]byte; for i := 0; i < SIZE; i++ { copy(b[1:], b[:]) } }", 50),
    },
    "js": {
        "loop": ("for (let i = 0, x = 1; i < SIZE || !x; i++) x = (x * 31) | 1;", 4),
        "repeated": ("for (let i = 0; i < SIZE; i++) JSON.parse(JSON.stringify({ i }));", 400),
        "native": ("for (let i = 0; i < SIZE; i++) Date.now();", 50),
    },
}


def helper(path, at, text):
    return Edit(path, at, at, text, text)


def insert(path, at, text):
    return Edit(path, at, at, None, text)


def function_sites(path, place, at, statement, reader):
    """Work at the start of a function, its amount given in the code or by a data file."""
    yield Site("function", place, [insert(path, at, statement)])
    data = Edit(path.with_name("roundsID.json"), 0, 0, "0\n", "SIZE\n")
    yield Site("data", place, [reader, helper(path, at, statement), data])


def python_sites(path, source, clone):
    starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
    tables = {ast.Dict: "dict", ast.Set: "set", ast.List: "list", ast.Tuple: "tuple"}

    def span(node):
        end = starts[node.end_lineno - 1] + node.end_col_offset
        return starts[node.lineno - 1] + node.col_offset, end

    for top in ast.parse(source).body:
        above = starts[min(n.lineno for n in [top, *getattr(top, "decorator_list", ())]) - 1]
        helpers = {name: helper(path, above, f"{text}\n") for name, text in PYTHON_HELPERS.items()}
        place = f"{path}:{top.lineno}"
        for node in top.body if isinstance(top, ast.ClassDef) else [top]:
            if not isinstance(node, ast.FunctionDef):
                continue
            name, body = f"{path}:{node.name}", node.body[bool(ast.get_docstring(node)) :]
            mark = insert(path, span(node)[0], "@_checkedID\n" + " " * node.col_offset)
            yield Site("decorator", name, [helpers["decorator"], mark])
            if body and body[0].lineno > node.lineno and not getattr(body[0], "decorator_list", 0):
                work = "WORK\n" + " " * body[0].col_offset
                yield from function_sites(path, name, span(body[0])[0], work, helpers["data"])
        if isinstance(top, ast.ClassDef) and (top.bases or not top.keywords):
            header = re.compile(rb"class\s+\w+(\(\))?").match(source, span(top)[0])
            start, end = header.span(1) if header[1] else (header.end(), header.end())
            base = Edit(path, start, end, None, "(_CheckedID)")
            base = insert(path, span(top.bases[0])[0], "_CheckedID, ") if top.bases else base
            for how in ("construction", "access"):
                yield Site("class", f"{path}:{top.name} {how}", [helpers[how], base])
        elif isinstance(top, ast.Assign | ast.AnnAssign) and top.value:
            start, end = span(top.value)
            wrap = [insert(path, start, "_CheckedID(("), insert(path, end, "))")]
            if type(top.value) in tables:
                text = PYTHON_HELPERS["table"].replace("BASE", tables[type(top.value)])
                yield Site("value", place, [helper(path, above, text), *wrap])
            elif source.startswith(b"re.compile(", start):
                yield Site("value", place, [helpers["proxy"], *wrap])
        elif isinstance(top, ast.Import | ast.ImportFrom):
            names = [alias.asname or alias.name.partition(".")[0] for alias in top.names]
            packaged = (clone / path).with_name("__init__.py").exists()
            if packaged and "*" not in names and getattr(top, "module", "") != "__future__":
                text = [
                    ast.unparse(top),
                    *map(PYTHON_HELPERS.get, ("proxy", "decorator", "import")),
                ]
                text += [f"{name} = _wrap({name})\n" for name in names]
                module = helper(path.with_name("_wrappedID.py"), 0, "\n".join(text))
                anew = Edit(path, *span(top), None, f"from ._wrappedID import {', '.join(names)}")
                yield Site("import", place, [module, anew])


def descendants(node, *types):
    if node.type in types:
        yield node
    for child in node.named_children:
        yield from descendants(child, *types)


def field(node, name):
    return node.child_by_field_name(name)


def go_sites(path, source, clone):
    root = Parser(Language(tree_sitter_go.language())).parse(source).root_node
    package = next(descendants(root, "package_clause")).text.decode()
    reader = helper(path.with_name("settingsID.go"), 0, f"{package}\n{GO_DATA}")
    hooks, methods = helper(path, len(source), f"\n{GO_HOOKS}"), defaultdict(list)
    for node in descendants(root, "function_declaration", "method_declaration"):
        if not field(node, "body"):
            continue
        place, at = (
            f"{path}:{field(node, 'name').text.decode()}",
            field(node, "body").start_byte + 1,
        )
        yield from function_sites(path, place, at, "\n\tWORK\n", reader)
        var = "\nvar policyID interface{ hookID() } = %sID{}\n"
        var = Edit(path, len(source), len(source), var % "plain", var % "checked")
        yield Site("value", place, [hooks, var, helper(path, at, "\n\tpolicyID.hookID()\n")])
        if receiver := re.match(rb"func \(([a-zA-Z]\w*) \*?(\w+)\)", node.text):
            methods[receiver[2]].append(helper(path, at, f"\n\t{receiver[1].decode()}.hookID()\n"))
    for node in descendants(root, "type_spec"):
        name, body = field(node, "name").text, field(node, "type")
        if body.type == "struct_type" and methods[name]:
            at = source.index(b"{", body.start_byte) + 1
            embedded = Edit(path, at, at, "\n\tplainID\n", "\n\tcheckedID\n")
            yield Site("class", f"{path}:{name.decode()}", [hooks, embedded, *methods[name]])
    module = re.search(r"^module (\S+)", (clone / "go.mod").read_text(), re.M)[1]
    for node in descendants(root, "import_spec"):
        name = node.text.decode().strip('"').rpartition("/")[2]
        uses = descendants(root, "selector_expression", "qualified_type")
        uses = [use for use in uses if use.named_children[0].text.decode() == name]
        if uses and all(use.parent.type == "call_expression" for use in uses):
            text = f'package {name}\nimport ("reflect"; inner {node.text.decode()})\n{GO_WRAPPER}'
            for used in sorted({use.named_children[1].text.decode() for use in uses}):
                text += f"var {used} = inner.{used}\nfunc init() {{ wrap(&{used}) }}\n"
            wrapper = helper(Path("internal/wrappedID/wrapped.go"), 0, text)
            anew = Edit(path, *node.byte_range, None, f'{name} "{module}/internal/wrappedID"')
            yield Site("import", f"{path}:{name}", [wrapper, anew])


def js_sites(path, source, clone):
    root = Parser(Language(tree_sitter_typescript.language_typescript())).parse(source).root_node
    helpers = {kind: helper(path, 0, text) for kind, text in JS_HELPERS.items()}
    for node in descendants(root, "function_declaration", "method_definition"):
        place, at = (
            f"{path}:{field(node, 'name').text.decode()}",
            field(node, "body").start_byte + 1,
        )
        yield from function_sites(path, place, at, "\n  WORK\n", helpers["data"])
    for top in root.named_children:
        node, place = field(top, "declaration") or top, f"{path}:{top.start_point[0] + 1}"
        if node.type == "function_declaration" and not top.text.startswith(b"export default"):
            name = field(node, "name").text.decode()
            if source.count(f"function {name}".encode()) == 1:
                opening = insert(path, node.start_byte, f"const {name} = checkedID(")
                edits = [helpers["decorator"], opening, insert(path, node.end_byte, ");")]
                yield Site("decorator", f"{path}:{name}", edits)
        elif node.type == "class_declaration" and not any(descendants(node, "extends_clause")):
            at = (field(node, "type_parameters") or field(node, "name")).end_byte
            edits = [helpers["class"], Edit(path, at, at, " extends PlainID", " extends CheckedID")]
            for method in descendants(node, "method_definition"):
                if field(method, "name").text == b"constructor":
                    edits.append(helper(path, field(method, "body").start_byte + 1, "\nsuper();"))
            yield Site("class", place, edits)
        elif node.type == "lexical_declaration":
            value = field(node.named_children[0], "value")
            if value and value.type in ("regex", "object", "array", "new_expression"):
                wrap = (
                    insert(path, value.start_byte, "checkedID("),
                    insert(path, value.end_byte, ")"),
                )
                yield Site("value", place, [helpers["value"], *wrap])
        elif node.type == "import_statement" and (origin := field(node, "source")):
            names = [name.text.decode() for name in descendants(node, "import_specifier")]
            called = [n for n in names if re.search(rf"(?<!new )\b{n}\(", source.decode())]
            text = f"import * as inner from {origin.text.decode()};\n"
            text += f"export * from {origin.text.decode()};\n"
            for name in called:
                text += f"export function {name}(...a) {{ WORK; return inner.{name}(...a); }}\n"
            if called:
                wrapper = helper(path.with_stem("wrappedID"), 0, text)
                anew = Edit(path, *origin.byte_range, None, '"./wrappedID"')
                yield Site("import", place, [wrapper, anew])


LANGUAGES = {
    "python": (python_sites, ("*.py",)),
    "go": (go_sites, ("*.go",)),
    "js": (js_sites, ("*.js", "*.mjs", "*.ts", "*.mts")),
}


@contextmanager
def clone_of(repository):
    """A clone with the project's environment active, and its editable install pointing there."""
    with scratch() as clone:
        # Go keeps its build cache under XDG_CACHE_HOME, which is now empty.
        os.environ.setdefault("GOCACHE", str(Path.home() / ".cache/go-build"))
        call("git", "clone", "-q", repository, clone)
        (clone / ".git/info/exclude").write_text(".venv\nnode_modules\n__pycache__\n")
        if (repository / ".venv").exists():
            venv = shutil.copytree(repository / ".venv", clone / ".venv", symlinks=True)
            installs = ("*.pth", "__editable__*.py", "*/direct_url.json")
            for pattern in ("bin/*", *(f"lib/*/site-packages/{name}" for name in installs)):
                for file in venv.glob(pattern):
                    if file.is_file() and not file.is_symlink():
                        file.write_bytes(file.read_bytes().replace(bytes(repository), bytes(clone)))
            os.environ["VIRTUAL_ENV"] = str(venv)
        for entry in repository.glob("node_modules/*"):
            if not entry.name.startswith((".vite", ".cache")):
                (clone / "node_modules").mkdir(exist_ok=True)
                (clone / "node_modules" / entry.name).symlink_to(entry)
        folders = (clone / ".venv/bin", clone / "node_modules/.bin", os.environ["PATH"])
        os.environ["PATH"] = os.pathsep.join(map(str, folders))
        yield clone


def bounded(command, clone, limit, **environment):
    """The exit status and output; None for a command that had to be ended, with its children."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, cwd=clone, env=os.environ | environment, **options) as process:
        try:
            output = process.communicate(timeout=limit)[0]
        except subprocess.TimeoutExpired:
            return None, ""
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return process.returncode, output.decode(errors="replace")


def run_tests(language, clone, limit, test=None):
    """Seconds of each test that passed, and how often each reached each counting site.

    One test is run with its file, so that it is as warm as in the suite, or repeatedly in Go.
    """
    seconds, calls = {}, defaultdict(Counter)
    report = clone.parent / "plant_probe.py.json"
    report.unlink(missing_ok=True)
    file, _, name = (test or "").partition("::")
    only = [file] if test else []
    if language == "python":
        # A plugin reports the durations, because --junitxml rounds them to 1 ms.
        report.with_suffix("").write_text(PYTEST_PLUGIN)
        command = ["python", "-m", "pytest", "-qq", "--tb=no", "-p", "plant_probe", *only]
        bounded(
            [*command, "--continue-on-collection-errors"], clone, limit, PYTHONPATH=report.parent
        )
        return json.loads(report.read_text()) if report.exists() else (seconds, calls)
    if language == "js":
        bounded(["vitest", "run", *only, "--reporter=json", f"--outputFile={report}"], clone, limit)
        for suite in json.loads(report.read_text())["testResults"] if report.exists() else ():
            seen = Counter()
            for case in suite["assertionResults"]:
                key = f"{os.path.relpath(suite['name'], clone)}::{case['fullName']}"
                seen[key] += 1
                key += f" ({seen[key]})" if seen[key] > 1 else ""
                if case["status"] == "passed":
                    seconds[key], calls[key] = case["duration"] / 1000, case.get("meta", {})
        return seconds, calls
    # Elapsed is rounded to 10 ms, so use the events' times. Not every test can be repeated.
    for count in (20, 1) if test else (1,):
        which = [f"-run=^{name}$", file] if test else ["./..."]
        command = ["go", "test", "-json", "-vet=off", f"-count={count}", *which]
        status, output = bounded(command, clone, limit)
        started = {}
        for event in map(json.loads, re.findall(r"^\{.*", output, re.M)):
            if "Test" in event:
                key = f"{event['Package']}::{event['Test'].partition('/')[0]}"
                now = datetime.fromisoformat(event["Time"])
                started.setdefault(key, now)
                calls[key].update(re.findall(r"reached site (\d+)", event.get("Output", "")))
                if event["Action"] == "pass" and "/" not in event["Test"]:
                    seconds[key] = max((now - started[key]).total_seconds() / count, 1e-5)
        if status == 0:
            break
        seconds = {} if test else seconds
    return seconds, calls


def restore(clone, state="HEAD"):
    call("git", "reset", "-q", "--hard", state, cwd=clone)
    call("git", "clean", "-qfd", cwd=clone)


def write(clone, sites, side, work, size=0):
    """Put one side of the numbered sites into the working tree and the index."""
    restore(clone)
    files = defaultdict(list)
    for number, site in sites:
        statement = work.replace("SIZE", "_ROUNDSID") if site.kind == "data" else work
        for edit in site.edits:
            if (text := getattr(edit, side)) is not None:
                text = text.replace("WORK", statement).replace("SIZE", str(size))
                name = str(edit.path)
                name = name if (clone / name).exists() else name.replace("ID", str(number))
                files[clone / name].append((edit.start, edit.end, text.replace("ID", str(number))))
    for file, edits in files.items():
        source = file.read_bytes() if file.exists() else b""
        edits.sort(key=lambda edit: edit[:2])
        for start, end, text in reversed(edits):
            source = source[:start] + text.encode() + source[end:]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(source)
    call("git", "add", "-A", cwd=clone)
    return call("git", "write-tree", cwd=clone).strip()


def census(language, clone, limit, sites, passing):
    """Each site that tests reach, with its calls by test. Halving finds those that break them."""
    write(clone, sites, "planted", TICK[language])
    seconds, calls = run_tests(language, clone, limit)
    if len(seconds) >= 0.9 * len(passing):
        for number, site in sites:
            counts = {t: n for t in passing if (n := calls.get(t, {}).get(str(number)))}
            yield from [(number, site, counts)] if counts else ()
    elif len(sites) > 3:
        for half in (sites[: len(sites) // 2], sites[len(sites) // 2 :]):
            yield from census(language, clone, limit, half, passing)


def slower(before, after):
    return after >= max(2 * before, before + 0.001)


def plant(flags, clone):
    marks = {"go.mod": "go", ".venv": "python", "node_modules": "js"}
    language = next((name for mark, name in marks.items() if (clone / mark).exists()), None)
    started = time.monotonic()
    runs = [run_tests(language, clone, flags.limit)[0] for _ in range(3)] if language else [{}]
    limit = 2 * (time.monotonic() - started) + 10
    usual = {t: median(run[t] for run in runs) for t in runs[0] if all(t in run for run in runs)}
    if not usual:
        raise SystemExit("No test passed. The repository needs a go.mod, .venv or node_modules.")
    (find, patterns), found = LANGUAGES[language], defaultdict(list)
    names = call("git", "ls-files", "-z", *patterns, cwd=clone).split("\0")[:-1]
    paths = [Path(name) for name in names if not NOT_LIBRARY.search(name)]
    sites = [site for path in paths for site in find(path, (clone / path).read_bytes(), clone)]
    kept = [json.loads(file.read_text()) for file in sorted(flags.out.glob("*.json"))]
    draw = random.Random(f"{flags.seed} {len(kept)}")
    for number, site in enumerate(sites):
        found[site.kind].append((number, site))
    reached = {}
    for kind, numbered in sorted(found.items()):
        # Two sites may edit the same class header, so only one of them is drawn.
        apart = {
            site.place.split()[0]: (n, site) for n, site in draw.sample(numbered, len(numbered))
        }
        reached[kind] = list(census(language, clone, limit, [*apart.values()][:30], usual))
    costs = {form: [ns / 1e9] for form, (_, ns) in WORK[language].items()}
    kinds, tried = [kind for kind in reached if reached[kind]], Counter(p["place"] for p in kept)
    failures = Counter()
    table("kind", "place", "factor", "test")
    while len(kept) < flags.count and (kinds := [kind for kind in kinds if failures[kind] < 10]):
        kind = min(kinds, key=lambda kind: sum(p["kind"] == kind for p in kept))
        number, site, calls = min(reached[kind], key=lambda s: (tried[s[1].place], draw.random()))
        tried[site.place] += 1
        failures[kind] += 1
        form, aim = draw.choice(sorted(costs)), 2.3 * (30 / 2.3) ** draw.random()
        # The least work with which one test reaches the aim.
        each, test = min((max((aim - 1) * usual[t], 0.0014) / n, t) for t, n in calls.items())
        work, size = WORK[language][form][0], max(1, round(each / median(costs[form])))
        planted = write(clone, [(number, site)], "planted", work, size)
        after = run_tests(language, clone, limit, test)[0].get(test, 0)
        if after > usual[test]:
            costs[form].append((after - usual[test]) / calls[test] / size)
        if not slower(usual[test], after):
            continue
        suite = run_tests(language, clone, limit)[0]
        if usual.keys() - suite.keys() or not slower(usual[test], suite[test]):
            continue
        baseline = write(clone, [(number, site)], "baseline", work, size)
        before = run_tests(language, clone, limit, test)[0].get(test)
        after = min(after, suite[test])
        if not before or not slower(before, after):
            continue
        stem = flags.out / f"{len(kept):03}-{kind}"
        for suffix, trees in {".scaffold": ("HEAD", baseline), "": (baseline, planted)}.items():
            call("git", "diff", *trees, f"--output={stem}{suffix}.patch", cwd=clone)
        record = {"kind": kind, "place": site.place, "work": form, "size": size, "test": test}
        record |= {"factor": round(after / before, 1), "before_s": before, "after_s": after}
        record["commit"] = call("git", "rev-parse", "HEAD", cwd=clone).strip()
        stem.with_suffix(".json").write_text(json.dumps(record, indent=1) + "\n")
        kept.append(record)
        failures[kind] = 0
        line(kind, site.place, record["factor"], ascii(test[-80:]))


def check(flags, clone):
    log = flags.out / "results.jsonl"
    results = [json.loads(text) for text in log.read_text().splitlines()] if log.exists() else []
    table("kind", "place", "factor", "exit status", "s", "regressed")
    for file in sorted(flags.out.glob("*.json")):
        if any(result["plant"] == file.stem for result in results):
            continue
        record = json.loads(file.read_text())
        restore(clone, record["commit"])
        call("git", "apply", "--allow-empty", file.with_suffix(".scaffold.patch"), cwd=clone)
        commit(clone)
        call("git", "update-ref", "refs/remotes/origin/HEAD", "HEAD", cwd=clone)
        call("git", "apply", file.with_suffix(".patch"), cwd=clone)
        started = time.monotonic()
        status, output = bounded(["benchproof", "check", "--json"], clone, flags.limit)
        seconds = round(time.monotonic() - started)
        rows = json.loads(output).get("comparisons", ()) if output.startswith("{") else ()
        regressed = [
            f"{row['benchmark']} {row['metric']} {row['percent_change'] or 0:+.0f}%"
            for row in rows
            if row["verdict"] == "regressed"
        ]
        outcome = {"plant": file.stem, "status": status, "seconds": seconds, "regressed": regressed}
        results.append(record | outcome)
        with log.open("a") as stream:
            print(json.dumps(results[-1]), file=stream)
        shown = "timed out" if status is None else status
        line(
            record["kind"], record["place"], record["factor"], shown, seconds, "; ".join(regressed)
        )
    print()
    table("kind", "plants", "exit 0", "exit 1", "exit 3", "other")
    for kind in sorted({result["kind"] for result in results}):
        statuses = [result["status"] for result in results if result["kind"] == kind]
        counts = [statuses.count(status) for status in (0, 1, 3)]
        line(kind, len(statuses), *counts, len(statuses) - sum(counts))


def main():
    def resolved(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    stages = parser.add_subparsers(required=True)
    planting, checking = stages.add_parser("plant"), stages.add_parser("check")
    for stage, action in ((planting, plant), (checking, check)):
        stage.add_argument("repository", type=resolved)
        stage.add_argument("--limit", type=float, default=600, help="seconds for one command")
        stage.set_defaults(action=action)
    planting.add_argument("--count", type=int, default=30)
    planting.add_argument("--seed", type=int, default=0)
    planting.add_argument("--out", type=resolved, required=True)
    checking.add_argument("out", type=resolved, metavar="DIR")
    flags = parser.parse_args()
    flags.out.mkdir(parents=True, exist_ok=True)
    with clone_of(flags.repository) as clone:
        flags.action(flags, clone)


if __name__ == "__main__":
    main()
