import json
import subprocess
from itertools import islice
from pathlib import Path

from benchproof.agent.growing import growths
from benchproof.runtimes.go.larger_inputs import FORMS as GO
from benchproof.runtimes.node.larger_inputs import FORMS as JAVASCRIPT
from benchproof.runtimes.translation import translated

FLAT = {
    "string": 'a "é" ONE\n\\ 😀`${x}',
    "[]string": ["a/b", "TYPE"],
    "[]float64": [1, -2.5],
    "[]bool": [True],
    "map[string]int": {"key": 1, "b c": 2},
}


def sources(value):
    return [one.source for one in islice(growths(ascii(value)), 25)]


def test_javascript_makes_the_values_that_python_does(needs):
    needs("node")
    values = [*FLAT.values(), {"a": [{"b": None, "c": "d"}], "e": {}}]
    grown = [source for value in values for source in sources(value)]
    items = ",\n".join(translated(source, JAVASCRIPT) for source in grown)
    Path("main.js").write_text(f"const n = 3; console.log(JSON.stringify([{items}]))", "utf-8")
    printed = subprocess.check_output(["node", "main.js"])
    assert json.loads(printed) == [eval(source, {"n": 3}) for source in grown]


def test_go_makes_the_values_that_python_does(needs):
    needs("go")
    grown = [(kind, source) for kind, value in FLAT.items() for source in sources(value)]
    items = "".join(f"{translated(source, GO, kind)},\n" for kind, source in grown)
    head = 'package main\nimport ("encoding/json"; "os"; "strconv"; "strings")\nconst n = 3\n'
    main = f"func main() {{ json.NewEncoder(os.Stdout).Encode([]interface{{}}{{{items}}}) }}"
    Path("main.go").write_text(head + main, "utf-8")
    printed = subprocess.check_output(["go", "run", "main.go"])
    assert json.loads(printed) == [eval(source, {"n": 3}) for _, source in grown]
