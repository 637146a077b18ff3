// A fingerprint of the project's code that has run, from V8's coverage. Only a warm-up takes it.
//
// A closure's data cannot be seen, so a benchmark's fingerprint also has all that ran before it.
"use strict";

const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const folder = process.env.BENCHPROOF_WATCH;
const root = fs.realpathSync(process.env.BENCHPROOF_ROOT) + path.sep;
const differing = fs.readFileSync(path.join(folder, "differing"), "utf8").split("\0");
const report = path.join(folder, `${crypto.randomUUID()}.ran`);
const COMMENT_LINES = /^\s*(\/\/.*|\/\*[^]*?\*\/)/gm;
const OTHER_CODE = { "node:child_process": /^(spawn|exec|fork)/, "node:net": /^lookupAndConnect/ };
const WAITS_FOR_A_CHILD = /\b(spawn|exec|execFile)Sync\b/;

const before = new Set();
const defined = new Map(); // by name, the texts of functions, whether they have run or not
const sources = new Map();
const told = new Set();
let hasHelpers = false;
let hadBenchmark = false;
let session = null;

function ask(method, parameters) {
  let [failure, answer] = [];
  session.post(method, parameters, (...given) => ([failure, answer] = given));
  if (failure) throw failure;
  return answer;
}

// Each function is reported once after a start, and can then be optimised.
const start = () => ask("Profiler.startPreciseCoverage", { callCount: false, detailed: false });

function tell(lines) {
  const fresh = lines.filter((line) => !told.has(line) && told.add(line));
  fs.appendFileSync(report, fresh.map((line) => `${line}\0`).join(""));
}

function sourceOf(scriptId) {
  if (!sources.has(scriptId)) {
    ask("Debugger.enable");
    sources.set(scriptId, ask("Debugger.getScriptSource", { scriptId }).scriptSource);
  }
  return sources.get(scriptId);
}

const plain = (text) =>
  text.replaceAll(root, "").replace(COMMENT_LINES, "").replace(/\s*\n\s*/g, "\n").trim();

// What a function does itself, without the functions inside it.
function ownText(source, { startOffset, endOffset }, later) {
  let [text, at] = ["", startOffset];
  for (const inner of later) {
    if (inner.startOffset >= endOffset) break;
    if (inner.startOffset < at || inner.endOffset > endOffset) continue;
    text += source.slice(at, inner.startOffset).replace(/\bexport\s+$/, "");
    at = inner.endOffset;
  }
  return plain(text + source.slice(at, endOffset));
}

// The texts and the names of the project's functions that have run since the last start.
function take(inBenchmark) {
  const [texts, names, files] = [[], [], new Set()];
  for (const { scriptId, url, functions } of ask("Profiler.takePreciseCoverage").result) {
    const run = functions.filter(({ ranges }) => ranges[0].count);
    const starts = run.map((one) => one.functionName).filter((name) => OTHER_CODE[url]?.test(name));
    // Tools ask the system a question or two as they load.
    hasHelpers ||= starts.some((name) => inBenchmark || !name.endsWith("Sync"));
    const file = url.startsWith("file:") ? fileURLToPath(url) : url;
    if (!file.startsWith("/") || file.includes("/node_modules/") || file.startsWith(__dirname)) continue;
    tell([`${file.replace(root, "")}\t`]);
    if (!file.startsWith(root)) continue;
    const source = sourceOf(scriptId);
    const spans = functions.map(({ ranges }) => ranges[0]);
    functions.forEach(({ functionName }, at) => {
      const [name, span] = [functionName.split(/[. ]/).pop(), spans[at]];
      const whole = plain(source.slice(span.startOffset, span.endOffset));
      if (name) defined.set(name, (defined.get(name) ?? new Set()).add(whole));
      if (!span.count) return;
      texts.push(`${name}:${ownText(source, span, spans.slice(at + 1))}`);
      files.add(file.slice(root.length));
      if (name) names.push(`*\t${name}`);
    });
  }
  hasHelpers ||= texts.some((text) => WAITS_FOR_A_CHILD.test(text));
  ask("Debugger.disable");
  ask("Profiler.stopPreciseCoverage");
  return { texts, names, files: [...files] };
}

exports.begin = () => {
  hadBenchmark = true;
  if (!session) return;
  take().texts.forEach((text) => before.add(text));
  start();
};

// What to tell the launcher. A function that is only named may run in a later call.
exports.end = (early) => {
  const late = session ? take(true) : { texts: [], names: [] };
  const [texts, files] = [[...new Set([...(early?.texts ?? []), ...late.texts])], late.files];
  tell([...(early?.names ?? []), ...late.names]);
  const words = new Set(texts.flatMap((text) => text.match(/[\w$#]+/g) ?? []));
  const named = [...words].flatMap((word) => [...(defined.get(word) ?? [])]);
  const data = Object.keys(require.cache).filter((file) => file.startsWith(root) && file.endsWith(".json"));
  const own = data.filter((file) => !file.includes("/node_modules/"));
  const all = [process.version, ...process.execArgv, ...before, ...texts, ...named];
  all.push(...own.map((file) => JSON.stringify(require.cache[file].exports)));
  const text = all.map(plain).sort().join("\0");
  const fingerprint = hasHelpers ? "" : crypto.createHash("sha256").update(text).digest("hex");
  return { fingerprint, files };
};

// What a benchmark has run since `begin`, when a harness calls it before its turn.
exports.aside = () => {
  const early = session && take(true);
  exports.resume();
  return early;
};

// After a benchmark's timed look, which coverage would have slowed.
exports.resume = () => session && start();

// The process of `node --test` that only starts the others has no inspector.
hasHelpers = process.execArgv.includes("--test");
if (!hasHelpers && differing.some((name) => /\.([cm]?[jt]sx?|vue|svelte)$/.test(name))) {
  session = new (require("node:inspector").Session)();
  session.connect();
  ask("Profiler.enable");
  start();
  process.nextTick(() => process.on("worker", () => (hasHelpers = true))); // but the loader's
  process.on("exit", () => hadBenchmark || tell(take().names));
}
