// Repeats ordinary vitest tests, with their hooks, under the timers that edited functions call.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { performance } = require("node:perf_hooks");
const { MORE, ENOUGH, PLENTY, ask, partner } = require("./turns.cjs");

const [FEWEST, MOST, ENOUGH_NS, DROPPED] = [8, 30, 30e6, 2];
const now = performance.now.bind(performance); // before a test can fake it
const tick = () => now() * 1e6;
const thread = Number(path.basename(attempt(() => fs.readlinkSync("/proc/thread-self")) ?? "0"));
const selection = attempt(() => new Set(fs.readFileSync(process.env.BENCH_SELECT, "utf8").split("\n")));
const repeats = selection && !process.env.BENCHPROOF_SURVEY;
const [timers, taken] = [[], new Map()];
const totals = { depth: 0, entries: 0, spent: 0 };
const timer = (number) => (timers[number] ??= { depth: 0, calls: 0, before: 0, began: 0, spent: 0, own: 0, outermost: false });

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

const calls = {
  mark(number) {
    timer(number).calls++;
    timer(number).outermost ||= !totals.depth;
  },
  enter(number) {
    const own = timer(number);
    own.calls++, totals.entries++;
    if (own.depth++) return;
    totals.depth++, (own.before = totals.spent), (totals.spent = 0);
    own.began = tick();
  },
  leave(number) {
    const own = timer(number);
    if (--own.depth) return;
    const spent = tick() - own.began;
    own.spent += spent;
    own.own += spent - totals.spent;
    totals.depth--, (totals.spent = own.before + spent);
  },
};
globalThis.__benchproof = calls;

const COST_NS = (() => {
  const began = tick();
  for (let n = 0; n < 200; n++) calls.enter(-1), calls.leave(-1);
  return (tick() - began) / 200;
})();

function nameOf(test) {
  const groups = (task) => (task?.name && task.suite !== task && !task.filepath ? [...groups(task.suite), task.name] : []);
  const file = path.relative(process.cwd(), test.file.filepath);
  const name = [file, ...groups(test)].join(" > ").replace(/[\p{C}\s]+/gu, " ").trim();
  taken.set(name, (taken.get(name) ?? 0) + 1);
  return taken.get(name) > 1 ? `${name} #${taken.get(name)}` : name;
}

async function sample(test, run, clock, found) {
  totals.entries = totals.spent = 0;
  timers.forEach((one) => Object.assign(one, { calls: 0, spent: 0, own: 0, outermost: false }));
  const [began, used] = [tick(), process.cpuUsage()];
  clock.spent = 0;
  await run();
  const [{ user, system }, wall, count] = [process.cpuUsage(used), tick() - began, found.times.length];
  timers.forEach((one, number) => {
    if (!one.calls && !found.functions[number]) return;
    (found.functions[number] ??= Array(count).fill(0)).push(Math.round(one.spent));
    (found.own[number] ??= Array(count).fill(0)).push(Math.round(one.own));
    found.calls[number] = one.calls;
  });
  found.times.push(Math.round(clock.spent));
  found.edited.push(Math.round(totals.spent));
  found.outermost = timers.flatMap((one, number) => (one.outermost ? [number] : []));
  found.timers_ns = Math.round(totals.entries * COST_NS);
  found.waits = (found.waits ?? true) && wall > 2e6 && (user + system) * 1000 < wall / 4;
  return test.result?.state === "pass" ? null : test.result?.state === "fail" ? "fail on a side" : "are skipped";
}

async function repeat(name, once, found, blank) {
  ask({ say: "next", key: name, name, in_runner: true });
  const take = partner(ask({ say: "begin", evals: 1, call_ns: 0, parallel: false, thread }) ?? {});
  const began = tick();
  const state = (count, spent) => {
    if (count >= MOST || (count > DROPPED && spent > 20 * ENOUGH_NS)) return PLENTY;
    return count >= FEWEST && spent >= ENOUGH_NS ? ENOUGH : MORE;
  };
  for (let count = 0; !found.problem && take(state(count, tick() - began)); count++) {
    const problem = await once(count < DROPPED ? blank() : found);
    found.problem = problem && count ? "cannot be repeated" : problem;
  }
  ask({ say: "running" });
}

// Stands in for the runner's `runTest`.
exports.around = (runTest, getFn, setFn) => {
  let last = Promise.resolve(); // tests that run at once would share the timers
  const observe = async (test, runner) => {
    const [name, fn] = [nameOf(test), getFn(test)];
    if (selection && !selection.has(name)) test.mode = "skip";
    if (!fn || !["run", "queued"].includes(test.mode)) return runTest(test, runner);
    const clock = { spent: 0 };
    setFn(test, async (...given) => {
      const began = tick();
      try {
        return await fn(...given);
      } finally {
        clock.spent += tick() - began;
      }
    });
    const blank = () => ({ test: name, times: [], edited: [], functions: {}, own: {}, calls: {} });
    const [found, once] = [blank(), (into) => sample(test, () => runTest(test, runner), clock, into)];
    if (repeats) await repeat(name, once, found, blank);
    else found.problem = await once(found);
    fs.appendFileSync(process.env.BENCHPROOF_OBSERVATIONS, `${JSON.stringify(found)}\n`);
  };
  return (test, runner) => (last = last.catch(() => {}).then(() => observe(test, runner)));
};
