// One row of `bench.suite/v1`, written at once, since a worker may be ended at any time.
"use strict";

const fs = require("node:fs");

const PERCENTS = { min: 0, median: 50, p75: 75, p95: 95, p99: 99, max: 100 };
const FIXED = require("./fixed.json");

exports.write = ({ suite, id }, evals, totals) => {
  if (!process.env.BENCH_JSONL) return;
  const samples = totals.map((total) => Math.floor(total / evals));
  const ordered = [...samples].sort((a, b) => a - b);
  const row = { ...FIXED, suite, path: suite, id, name: id, samples: samples.length, evals };
  Object.assign(row, { sample_ns: samples, sample_total_ns: totals });
  for (const [name, percent] of Object.entries(PERCENTS)) {
    row[`${name}_ns`] = ordered[Math.ceil(((ordered.length - 1) * percent) / 100)];
  }
  row.total_ns = samples.reduce((sum, sample) => sum + sample);
  row.mean_ns = row.total_ns / samples.length;
  const lines = [
    { event: "run_start", protocol: "bench.suite/v1", suite, definitions: 1, benchmarks: 1 },
    row,
    { event: "run_end", benches: 1, errors: 0 },
  ];
  fs.appendFileSync(process.env.BENCH_JSONL, lines.map((one) => `${JSON.stringify(one)}\n`).join(""));
};
