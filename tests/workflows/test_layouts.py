"""Code that has only moved is no finding."""

import subprocess
from pathlib import Path
from tempfile import mkdtemp

import pytest
from simulation import row

from benchproof import Settings, check, verify
from benchproof.measure.program import Program
from benchproof.runtimes import table
from benchproof.runtimes.runtime import Built

C = """#include <stdio.h>
/*more*/
static int table[] = {1, 2, 3, 4};
static const char *words[] = {"one", "two"};
__attribute__((noinline)) int pick(int n) {
    switch (n) { case 0: return puts("a"); case 1: return puts("b") + 1; case 2: return n * 7;
                 case 3: return puts("c") * 3; case 4: return table[n & 3]++; default: return 9; }
}
int main(int n, char **_) { return (pick(n) + puts(words[n & 1]) + table[n]) * 1.5 < 0; }
"""
UNCALLED = 'int more[99] = {5}; int uncalled(int n) { return printf("%d of them", more[n]) * 2.5; }'


@pytest.mark.parametrize("flags", ["-O2", "-O2 -no-pie -fno-pie", "-O2 -shared -fPIC"])
def test_only_what_can_be_called_counts(needs, flags):
    needs("cc"), needs("objdump")

    def build(name, text):
        subprocess.run(f"cc {flags} -x c -o {name} -".split(), input=text.encode(), check=True)
        return Path(name)

    old = build("old", C)
    for edit, basis in [
        (("/*more*/", UNCALLED), "moved_code"),
        (("3, 4", "3, 5"), None),
        (('"two"', '"owt"'), None),
        (("1.5 < 0", "1.25 < 3"), None),
        (("n * 7", "n * 9"), None),
    ]:
        assert table.alike(Built(old, build("new", C.replace(*edit)), ())) == basis, edit


# It waits for longer where its own address is further on, as a real layout does by chance.
LUCKY = """#include <unistd.h>
__attribute__((noinline)) void rare(void) {{ {rare} }}
__attribute__((noinline)) void work(void) {{
    usleep({wait});
}}
int main(int n, char **_) {{ if (n > 1) rare(); work(); }}
"""
BY_ADDRESS = "40000 + 10000 * ((char *)work - (char *)rare > 40)"
BRIEF = Settings(design="serial", threshold=5, confidence=80, metrics=("time",))


def lucky(repo, old, new, setup="cc -O1 -o app app.c"):
    repo.commit({"app.c": LUCKY.format(**old)})
    repo.write({"app.c": LUCKY.format(**new)})
    result = check("./app", setup=setup, settings=BRIEF)
    verify(result.folder)
    return result, (result.folder / "journal.jsonl").read_text()


def test_a_finding_is_withdrawn_if_the_same_instructions_ran(repo, needs, cli):
    needs("cc"), needs("valgrind")
    old = {"rare": "sleep(1);", "wait": BY_ADDRESS}
    result, _ = lucky(repo, old, old | {"rare": "sleep(1);" * 9})
    assert (result.exit_status, row(result).rests_on) == (0, "moved_code")
    assert "at other addresses" in cli("report").stdout
    assert "at other addresses" in cli("explain").stdout


@pytest.mark.slow
def test_a_real_one_holds_in_fresh_layouts(repo, needs):
    needs("cc")
    result, journal = lucky(repo, {"rare": "", "wait": 40000}, {"rare": "", "wait": 50000})
    assert result.exit_status == 1 and '"relayout"' in journal


def test_one_that_cannot_be_linked_again_says_so(repo, needs):
    needs("cc")
    setup = "mkdir once && cc -O1 -o app app.c"
    result, _ = lucky(repo, {"rare": "", "wait": 40000}, {"rare": "", "wait": 50000}, setup)
    assert result.exit_status == 1 and result.analysis.notes[-1].kind == "one_layout"


GO = 'package m\nimport "time"\nfunc Work() { time.Sleep(%d * time.Millisecond) }\n'
GO_TEST = """package m
import "testing"
func BenchmarkWork(b *testing.B) { for i := 0; i < b.N; i++ { Work() } }
"""


@pytest.mark.slow
def test_a_go_finding_holds_in_fresh_layouts(repo, needs):
    needs("go")
    repo.commit({"go.mod": "module m\ngo 1.19\n", "m.go": GO % 20, "m_test.go": GO_TEST})
    repo.write({"m.go": GO % 27})
    result = check("go test -bench=. -cpu=1", settings=Settings(threshold=5, confidence=50))
    assert result.exit_status == 1
    assert '"relayout"' in (result.folder / "journal.jsonl").read_text()


def test_a_go_program_is_built_with_its_code_elsewhere(needs, tmp_path):
    needs("go")
    Path("go.mod").write_text("module m\ngo 1.19\n")
    text = (
        'package main\nimport "reflect"\nfunc main() { println(reflect.ValueOf(main).Pointer()) }'
    )
    Path("main.go").write_text(text)

    def address(variables):
        subprocess.run(["env", *map("=".join, variables.items()), "go", "build"], check=True)
        return subprocess.run(["./m"], capture_output=True).stderr

    address({})
    program = Program(command="./m", cwd=tmp_path, env={})
    layouts = (table.relink(Path("m"), program, seed, Path(mkdtemp())) for seed in (1, 2, 3))
    assert len(set(map(address, layouts))) > 1


@pytest.mark.slow
def test_a_library_that_is_called_through_ctypes_is_seen_to_run(repo, needs):
    needs("cc"), needs("valgrind")
    source = "#include <unistd.h>\nvoid work(void) {{ usleep({}); }}"
    repo.commit(
        {"w.c": source.format(100_000), "a.py": "import ctypes; ctypes.CDLL('./w.so').work()"}
    )
    repo.write({"w.c": source.format(150_000)})
    setup = "mkdir once && cc -shared -o w.so w.c"
    assert check("python -S a.py", setup=setup, settings=BRIEF).exit_status == 1


@pytest.mark.parametrize(
    ("tool", "file", "source"),
    [
        ("cc", "m.c", '#include <stdio.h>\nint main(void) { printf("%ld", (long)main % 4096); }'),
        ("rustc", "m.rs", 'fn main() { print!("{}", main as fn() as usize % 4096); }'),
    ],
)
def test_a_program_is_linked_again_without_its_build(needs, tmp_path, tool, file, source):
    needs(tool)
    Path(file).write_text(source)
    build, app, folder = [tool, "-o", "app", file], tmp_path / "app", Path(mkdtemp())
    subprocess.run(build, check=True)
    variables = table.relink(app, Program(command="./app", cwd=tmp_path, env={}), 1, folder)
    subprocess.run(["env", *map("=".join, variables.items()), *build], check=True)
    Path(file).unlink()
    places = set()
    for seed in (2, 3, 4):
        assert table.link_again(app, seed, folder)
        places.add(subprocess.check_output(app))
    assert len(places) == 3
    subprocess.run(["strip", app], check=True)
    assert not table.link_again(app, 5, folder)
