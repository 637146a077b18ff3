// Starts vitest on the files of the selected tests, one file at a time if they are to take turns.
"use strict";

const fs = require("node:fs");
const { spawnSync } = require("node:child_process");

const [program, ...start] = JSON.parse(process.argv[2]);
const { BENCH_SELECT: selection, BENCHPROOF_SURVEY: survey } = process.env;
const tests = selection ? fs.readFileSync(selection, "utf8").split("\n").filter(Boolean) : [];
const files = [...new Set(tests.map((test) => test.split(" > ")[0]))];
// A filter of the user's would add its files to ours.
const flags = process.argv.slice(3).filter((word, at, all) => !selection || /^-/.test(word) || /^-/.test(all[at - 1]));
flags.push("--coverage.enabled=false", "--bail=0");
// Each side would choose its own order of files, so each file gets a vitest of its own.
const batches = selection && !survey ? files.map((file) => [file, "--no-file-parallelism"]) : [files];
const statuses = batches.map((own) => spawnSync(program, [...start, "run", ...own, ...flags], { stdio: "inherit" }).status);
process.exit(selection ? 0 : statuses[0] ?? 1);
