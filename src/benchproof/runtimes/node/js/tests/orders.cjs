// What this side's tests are to do, as in model/tested.py, and where they report.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const { BENCHPROOF_ROOT: root, BENCHPROOF_ORDERS, BENCHPROOF_OBSERVATIONS: output } = process.env;
const orders = JSON.parse(fs.readFileSync(BENCHPROOF_ORDERS, "utf8"));
// These are taken before a test can fake them.
const [file, write, home] = [fs.openSync(output, "a"), fs.writeSync, process.cwd()];
const report = (found) => write(file, `${JSON.stringify(found)}\n`);
const placeOf = (file) => path.relative(home, file);

function reportUnloaded(file, error) {
  const text = `${error?.name ?? "Error"}: ${String(error?.message ?? error).trim()}`.split("\n")[0];
  report({ test: placeOf(file), problem: "unloaded", error: text.replaceAll(`${root}/`, "") });
}

// The files of these tests, or null for all files. A test's name begins with its file's.
function filesOf(tests = orders.tests) {
  const named = tests?.map((test) => path.resolve(home, test.replace(/^import /, "").split(" > ")[0]));
  return named ? [...new Set([...named, ...orders.files.map((file) => path.join(root, file))])] : null;
}

const hasReported = () => fs.statSync(output).size > 0;

module.exports = { root, orders, report, reportUnloaded, placeOf, filesOf, hasReported };
