"""Good inputs for each target: the tests' fixtures, and small ones for the formats without any."""

import json
from pathlib import Path

from targets import FIXTURES, RUN_FILES, RUNS

from benchproof.model.wire.structured import KINDS, wrap


def _json(*values: object) -> bytes:
    return b"\0".join(json.dumps(value).encode() for value in values)


def _fixtures(pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(FIXTURES.glob(pattern))]


_SUITES = _fixtures("v*/*/raw/1-0002-b.suite.jsonl")
_SUMMARIES = _fixtures("v*/*/raw/1-0002-b.summary.jsonl")
_ENDS = {"lower_bound": 4, "upper_bound": 6}
_SCORE = {"score": 5, "scoreUnit": "us/op", "scoreConfidence": [4, 6], "rawData": [[4, 6], [5]]}
_LAUNCH = {"IterationMode": "Workload", "IterationStage": "Result", "Operations": 2}
_RESULTS = [
    *_fixtures("tools/*.*"),
    _SUITES[0],
    _SUMMARIES[0],
    b"name,value,unit\na,1,ms\na,2,ms\na,3,ms\na,4,ms\nb,80,MB/s\nc,0,allocs\nc,1,allocs\n",
    b"name;metric;value;unit;better;gates\na;hits;1.234,5;x;higher;yes\nb;;2,5;min;;\n",
    b"test a ... bench: 1,200 ns/iter (+/- 30) = 5 MB/s\nb time: [1.0 ms 2.0 ms 3.0 ms]\n",
    b"Unit x better=higher metric=time unit=ns\nBenchmarkA 1 5 x 3 B/op\nBenchmarkB 1 2 ns/op\n",
    _json([{"name": "a", "value": 5, "unit": "ms"}, {"name": "b", "value": "6", "unit": "ops"}]),
    _json(
        {"a": {"latency": {"value": 5, "lower_value": 4, "upper_value": 6}, "x (s)": {"value": 1}}}
    ),
    _json(
        {
            "reason": "benchmark-complete",
            "id": "a",
            "typical": {"estimate": 5, "unit": "ns"} | _ENDS,
            "iteration_count": [1, 2],
            "measured_values": [5, 11],
            "throughput": [{"per_iteration": 8, "unit": "bytes"}],
        }
    ),
    _json(
        [
            {
                "benchmark": "a",
                "mode": "sample",
                "params": {"n": "1"},
                "primaryMetric": _SCORE | {"rawDataHistogram": [[[[4, 1], [6, 2]]]]},
                "secondaryMetrics": {"gc.alloc.rate.norm": _SCORE | {"scoreUnit": "B/op"}},
            }
        ]
    ),
    _json(
        {
            "HostEnvironmentInfo": {"OsVersion": "Linux", "LogicalCoreCount": 2},
            "Benchmarks": [
                {
                    "DisplayInfo": "A.b: Job-ABCDEF(Runtime=x)",
                    "FullName": "A.b",
                    "Statistics": {"Mean": 5, "OriginalValues": [4, 6]},
                    "Memory": {"TotalOperations": 4, "BytesAllocatedPerOperation": 8},
                    "Measurements": [
                        _LAUNCH | {"LaunchIndex": launch, "Nanoseconds": 10} for launch in (1, 1, 2)
                    ],
                    "Metrics": [{"Value": 1, "Descriptor": {"Id": "Gen0"}}],
                }
            ],
        }
    ),
]
_EXPERIMENT = "experiment\tselected=a.c:3\tspeedup={}\tduration={}\tselected-samples=5\n"
_POINTS = "throughput-point\tname=p\tdelta=10\nlatency-point\tname=q\tarrivals=9\tdifference=2\n"
_COZ = "".join(_EXPERIMENT.format(*run) + _POINTS for run in ((0, 100), (0.5, 60)))
_COZ += "samples\tlocation=a.c:3\tcount=7\n"
_COZ_RECORDS = (
    {"type": kind} | dict(pair.split("=") for pair in pairs)
    for kind, *pairs in (line.split("\t") for line in _COZ.splitlines())
)

SEEDS: dict[str, list[bytes]] = {
    "results": _RESULTS,
    "criterion": [
        _json(
            {"full_id": "a", "throughput": {"Bytes": 8}},
            {"mean": {"point_estimate": 5, "confidence_interval": _ENDS}},
            {"iters": [1, 2], "times": [5, 11]},
        )
    ],
    "compare": [content + b"\0" + content for content in _RESULTS],
    "import": _RESULTS,
    "suite": _SUITES,
    "summaries": _SUMMARIES,
    "wrappers": [raw + b"\0" + wrap(raw, "file", KINDS["suite"]) for raw in _SUITES],
    "receipt": _fixtures("v*/*/receipts/1-b-1.json"),
    "analysis": _fixtures("v*/*/analysis.json"),
    "run-folder": [
        b"\0".join([name, *(b"".join(map(Path.read_bytes, run.glob(f))) for f in RUN_FILES)])
        for name, run in RUNS.items()
    ],
    "config": [
        b'threshold = "3%"\nrounds = 5\ninclude = ["a"]\n[workloads.a]\ncommand = ["b"]\n'
        b'thresholds = { time = "off" }\nenv = { A = 1.5 }\n'
        b'[workloads.a.benchmarks."c/*"]\nthreshold = 5\n',
        b'[tool.benchproof.workloads.a]\ncommand = "b"\nweight = 2\n',
    ],
    "race": [b"\0".join([b"a {l} {n}", b"b {n}", rb"c,d\,e", b"0.1", b"0.3", b"1e-1"])],
    "coz": [_COZ.encode(), "\n".join(map(json.dumps, _COZ_RECORDS)).encode()],
    "tracy": [
        b"name;src_file;src_line;total_ns;total_perc;counts\nf<a; b>;/x/a.c;3;30;1e-3;2\n",
        b"name,src_file,src_line,ns_since_start,exec_time_ns,thread\nf,a.c,9,0,10,1\n",
    ],
    "perf-stat": [
        b"<not supported>,,cycles,0,100.00,,\n5,,faults,1.50%,900,100.00,,\n"
        b"80,,cpu_core/branches/u,1,75.00,,\n40,,cpu_atom/branches/u,1,25.00,,\n",
        _json({"counter-value": "5", "unit": "", "event": "cycles", "pcnt-running": 100}),
    ],
    "perf-script": [
        b"7 1.0: cpu-clock:\n\t a0 nap (/lib/c.so)\n\t 10 n::f<int>(int).isra.0 (inlined)\n"
        b"\t 10 main (/side/app)\n7 2.0: context-switches:\n\t ff s ([kernel.kallsyms])\n"
        b"\t a0 nap (/lib/c.so)\n7 2.0: PERF_RECORD_SWITCH OUT\n7 2.5: PERF_RECORD_SWITCH IN\n"
    ],
}
