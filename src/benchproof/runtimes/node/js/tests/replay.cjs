// Hears the calls that tests make, and makes them again with other values. See runtimes/replay.py.
"use strict";

const { openSync, readSync, writeSync } = require("node:fs");
const { setImmediate } = require("node:timers");
const { inspect } = require("node:util");
const { now } = require("./clock.cjs");
const { calls, blank, drain, callsSoFar } = require("./timers.cjs");

const [MOST_CALLS, MOST_VALUES, LONGEST] = [200, 500, 20000];
const folder = process.env.BENCHPROOF_REPLAY;
const heard = [];
let [test, parse, latest, before, count] = [null, JSON.parse, null, 0, 0];

// Returns the JSON of a value, if that says all about it. The call may change the value itself.
function written(value) {
  let left = MOST_VALUES;
  function isPlain(one) {
    if (one === null || typeof one !== "object") return one === null || ["string", "boolean"].includes(typeof one) || Number.isFinite(one);
    const isBare = Array.isArray(one) || Object.getPrototypeOf(Object.getPrototypeOf(one) ?? {}) === null;
    return isBare && Object.values(one).every((inner) => left-- > 0 && isPlain(inner));
  }
  try {
    const text = Buffer.isBuffer(value) && value.length < LONGEST ? value.toString() : null;
    if (text !== null && value.equals(Buffer.from(text))) return { json: JSON.stringify(text), around: "Buffer.from(%s)" };
    const json = isPlain(value) ? JSON.stringify(value) : "";
    return json.length < LONGEST ? { json } : {};
  } catch {
    return {};
  }
}

function nameOf(source, value, at) {
  const kind = typeof value === "string" ? "text" : Array.isArray(value) ? "items" : "value";
  return /^[A-Za-z_]\w*$/.test(source ?? "") ? source : `${kind}${at ? at + 1 : ""}`;
}

// The latest call is kept if an edited function has run since.
function settle() {
  if (latest && callsSoFar() !== before) heard.push(latest), count++;
  [latest, before] = [null, callsSoFar()];
}

calls.hear = ({ sources, ...site }, again, given) => {
  settle();
  if (!test || count >= MOST_CALLS) return given;
  const told = given.map((one, at) => ({ name: nameOf(sources[at], one, at), source: sources[at], ...written(one) }));
  latest = { told: { ...site, test, arguments: told }, again, given, parse };
  return given;
};

// A test may have globals of its own, and an array must then be one of those.
function listen(name, globals) {
  settle();
  [test, count, parse] = [name, 0, globals?.JSON?.parse ?? JSON.parse];
}

function run({ told, again, given, parse }, values) {
  const own = told.arguments.map(({ json, around }, place) => {
    const made = json ? parse(values[place] ?? json) : given[place];
    return around ? Buffer.from(made) : made;
  });
  let [answer, end] = [undefined, "returns"];
  drain(blank());
  const began = now();
  try {
    answer = again(...own);
    if (answer?.next && answer[Symbol.iterator]) answer = [...answer];
    if (answer?.then) {
      answer.then((value) => (answer = value), (error) => (end = `raises ${error?.name}`));
      process._tickCallback?.(); // all that it awaits, but for timers and I/O
    }
  } catch (error) {
    end = `raises ${error?.name}`;
  }
  return [answer, [drain(Object.assign(blank(), { time: now() - began })), end]];
}

function* linesOf(file) {
  const buffer = Buffer.alloc(1 << 16);
  for (let text = "", size; (size = readSync(file, buffer, 0, buffer.length, null)); ) {
    text += buffer.toString("latin1", 0, size);
    if (buffer[size - 1] !== 10) continue;
    yield text;
    text = "";
  }
}

// It never returns, so nothing runs that a made-up input has left for later.
function serve() {
  const [requests, channel] = [openSync(`${folder}/requests`, "r"), openSync(`${folder}/replies`, "w")];
  const tell = (what) => writeSync(channel, `${JSON.stringify(what)}\n`);
  let answer, reply;
  tell({ pid: process.pid, channel, calls: heard.map(({ told }) => told) });
  try {
    for (const line of linesOf(requests)) {
      const { describes, weighs, call, values } = JSON.parse(line);
      if (describes) reply = typeof answer === "string" ? answer : inspect(answer, { depth: 8, maxArrayLength: 256 });
      else [answer, reply] = heard[call] && !weighs ? run(heard[call], values) : [answer, null];
      tell(reply);
    }
  } finally {
    process.reallyExit(1);
  }
}

// Promises can be settled by hand only outside a promise's own callback, so both wait for that.
const serveNext = () => new Promise(() => setImmediate(serve));
if (!process.env.VITEST) {
  const exit = process.exit.bind(process);
  process.exit = (status) => setImmediate(exit, status);
  process.on("exit", serve);
}

module.exports = { listen, serveNext };
