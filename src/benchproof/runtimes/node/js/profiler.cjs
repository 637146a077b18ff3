// Profiles a Node process from within, for `explain`, which loads this through NODE_OPTIONS.
"use strict";

const fs = require("node:fs");
const { SourceMap } = require("node:module");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { isMainThread, parentPort, threadId } = require("node:worker_threads");

const { BENCHPROOF_PROFILE_OUT: folder, BENCHPROOF_PROFILE_SCOPE: scope } = process.env;
const INTERVAL_MICROSECONDS = 500;
let session = null;

// In its own thread, the inspector answers before `post` returns.
function post(method, parameters) {
  let found;
  session.post(method, parameters, (_, result) => (found = result));
  return found;
}

function start() {
  if (process.execArgv.includes("--test")) return; // it only starts the others, and has no inspector
  session = new (require("node:inspector").Session)();
  session.connect();
  post("Profiler.enable");
  post("Profiler.setSamplingInterval", { interval: INTERVAL_MICROSECONDS });
  post("Profiler.start");
}

function stop() {
  if (!session) return;
  const { profile } = post("Profiler.stop");
  const maps = new Map();
  session.on("Debugger.scriptParsed", ({ params }) => maps.set(params.scriptId, params.sourceMapURL));
  post("Debugger.enable");
  session.disconnect();
  session = null;
  const placers = new Map();
  const nodes = profile.nodes.map(({ id, children, hitCount, positionTicks, callFrame }) => {
    const { scriptId, url, lineNumber, columnNumber, functionName: name } = callFrame;
    if (!placers.has(scriptId)) placers.set(scriptId, placer(url, maps.get(scriptId)));
    const place = placers.get(scriptId);
    const [file, line] = place(lineNumber, columnNumber);
    const lines = (positionTicks ?? []).map(({ line, ticks }) => [place(line - 1, 1e6)[1], ticks]);
    const whole = !name && !lineNumber && !columnNumber;
    return { id, children, hits: hitCount, lines, name: whole ? "<module>" : name, file, line };
  });
  fs.writeFileSync(`${folder}/${process.pid}-${threadId}.nodes`, JSON.stringify(nodes));
}

// From a place in a script to a file and a line of its source.
function placer(url, mapUrl) {
  const path = (address) => (address.startsWith("file:") ? fileURLToPath(address) : address);
  const plain = (line) => [path(url), line + 1];
  if (!mapUrl || url.includes("/node_modules/")) return plain;
  try {
    const own = url.startsWith("file:") ? url : pathToFileURL(url);
    const inline = mapUrl.startsWith("data:");
    const base = inline ? own : new URL(mapUrl, own);
    const text = inline ? Buffer.from(mapUrl.split(",")[1], "base64") : fs.readFileSync(base);
    const map = new SourceMap(JSON.parse(text));
    return (line, column) => {
      const { originalSource: source, originalLine } = map.findEntry(line, column);
      return source ? [path(new URL(source, base).href), originalLine + 1] : plain(line);
    };
  } catch {
    return plain; // a map that is missing or broken
  }
}

// V8 charges much of an inlined function's time to its caller.
const v8 = require("node:v8");
v8.setFlagsFromString("--no-turbo-inlining");
if (parseInt(process.versions.node) >= 22) v8.setFlagsFromString("--no-maglev-inlining");

if (scope === "benchmark") {
  globalThis[Symbol.for("benchproof.profiler")] = { start, stop };
} else if (isMainThread || parentPort) {
  // A server's profile starts with the first request that is to be explained.
  const mark = process.env.BENCHPROOF_SERVICE_MARK;
  const poll = mark && setInterval(() => fs.existsSync(mark) && (clearInterval(poll), start()), 20).unref();
  if (!mark) start();
  process.on("exit", stop);
  process.on("SIGTERM", function ended() {
    stop();
    process.off("SIGTERM", ended);
    if (!process.listenerCount("SIGTERM")) process.kill(process.pid, "SIGTERM");
  });
}
