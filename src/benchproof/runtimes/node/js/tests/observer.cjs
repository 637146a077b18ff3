// Observes the tests of one file through vitest's own hooks. For rounds, vitest repeats them.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { now, tick, cpu } = require("./clock.cjs");
const { calls, blank, drain, countingCalls } = require("./timers.cjs");

const { BENCHPROOF_ROOT: root, BENCHPROOF_ORDERS, BENCHPROOF_OBSERVATIONS } = process.env;
const orders = JSON.parse(fs.readFileSync(BENCHPROOF_ORDERS, "utf8"));
const [FEWEST, MOST, ENOUGH_NS] = orders.briefly ? [6, 12, 8e6] : [8, 30, 30e6];
const FOREVER_MS = 2 ** 31 - 1;
const [output, write] = [fs.openSync(BENCHPROOF_OBSERVATIONS, "a"), fs.writeSync];
const report = (found) => write(output, `${JSON.stringify(found)}\n`);
const turns = orders.repeats ? require("./turns.cjs") : null;
const work = orders.follows ? countingCalls(root) : () => 0;
const thread = fs.existsSync("/proc/thread-self") ? Number(path.basename(fs.readlinkSync("/proc/thread-self"))) : 0;
let current = {};

// Node tells these channels of each child process and each connection.
const channels = require("node:diagnostics_channel");
let serves = false;
channels.subscribe("child_process", () => (current.starts_a_process = true));
channels.subscribe("net.server.socket", () => ((serves = true), delete current.has_effects));
channels.subscribe("net.client.socket", () => (current.has_effects ||= !serves));

// Names each test, and skips what is not wanted. Returns whether anything is left to run.
function choose(task, above, file, names, everything) {
  if (task.concurrent) task.concurrent = false; // they would share the timers
  if (task.tasks) {
    const left = task.tasks.map((one) => choose(one, [...above, one.name], file, names, everything));
    if (!left.includes(true) && task !== file) task.mode = "skip";
    return left.includes(true);
  }
  const plain = above.join(" > ").replace(/[\p{C}\s]+/gu, " ").trim();
  names.taken.set(plain, (names.taken.get(plain) ?? 0) + 1);
  const name = names.taken.get(plain) > 1 ? `${plain} #${names.taken.get(plain)}` : plain;
  names.set(task.id, name);
  if (!everything && !orders.tests.includes(name)) task.mode = "skip";
  if (turns) Object.assign(task, { repeats: MOST + 1, retry: 0 });
  return task.mode !== "skip";
}

function stateOf({ test, runs }, spent) {
  if (runs.length && orders.once.includes(test)) return turns.PLENTY;
  if (runs.length >= MOST || (runs.length > 2 && spent > 10 * ENOUGH_NS)) return turns.PLENTY;
  return runs.length >= FEWEST && spent >= ENOUGH_NS ? turns.ENOUGH : turns.MORE;
}

exports.observe = ({ beforeAll, afterAll, beforeEach, afterEach }, globals) => {
  globals.__benchproof = calls;
  const [names, outside] = [Object.assign(new Map(), { taken: new Map() }), blank()];
  let [place, began, used, take, first] = ["", null, cpu(), null, 0];
  // Outside its tests a file mostly waits for vitest to translate modules, so only its work counts.
  let workOutside = 0;
  const leaveOutside = () => ((drain(outside).time += cpu() - used), (workOutside += work()));

  beforeAll(function () {
    const file = [...arguments].find((one) => one?.tasks);
    place = path.relative(process.cwd(), file.filepath);
    const everything = !orders.tests || orders.files.includes(path.relative(root, file.filepath));
    choose(file, [place], file, names, everything);
  });

  function end() {
    // The second run still meets the compiler.
    if (current.runs.length > 2) current.runs.splice(1, 1);
    report(current);
    turns?.ask({ say: "running" });
    current.over = true;
  }

  beforeEach(({ task, skip }) => {
    const test = names.get(task.id);
    if (!turns || current.test !== test) {
      leaveOutside();
      current = { test, runs: [] };
      turns?.ask({ say: "next", key: test, name: test, in_runner: true });
      take = turns?.partner(turns.ask({ say: "begin", evals: 1, call_ns: 0, parallel: false, thread }) ?? {});
      first = tick();
    }
    if (take && !current.over && !take(stateOf(current, tick() - first))) end();
    used = cpu();
    if (current.over) skip(); // which ends the repeats
    drain(blank());
    began = now();
  }, FOREVER_MS);

  afterEach(({ task }) => {
    if (began === null) return;
    const run = drain(Object.assign(blank(), { time: now() - began }));
    const failed = (task.result?.state === "fail") !== Boolean(task.fails);
    const problem = task.result?.pending || task.result?.state === "skip" ? "skipped" : failed ? "failed" : null;
    if (!current.runs.length) Object.assign(current, { problem, work: work() });
    current.runs.push(run);
    if (problem) current.runs.splice(1); // it cannot be repeated, unless this was its first run
    if (problem || !turns) end();
    [began, used] = [null, cpu()];
  }, FOREVER_MS);

  afterAll(() => {
    leaveOutside();
    report({ test: `import ${place}`, runs: [outside], work: workOutside });
  });
};
