// What the timers in edited functions call, and the count of calls that V8 keeps.
"use strict";

const { now } = require("./clock.cjs");

const READING = 9; // reading the clock costs as much as so many further entries
const timers = [];
const totals = { depth: 0, entries: 0, inner: 0, edited: 0 };
const timer = (number) => (timers[number] ??= { depth: 0, calls: 0, before: 0, began: 0, spent: 0, own: 0 });

// A nameless function shares the timer of the one around it, and is no further call of that one.
const calls = {
  mark(number, nameless) {
    const own = timer(number);
    if (!(nameless && own.depth)) own.calls++;
  },
  enter(number, nameless) {
    const own = timer(number);
    if (!(nameless && own.depth)) own.calls++;
    totals.entries++;
    if (own.depth++) return;
    totals.entries += READING;
    totals.depth++, (own.before = totals.inner), (totals.inner = 0);
    own.began = now();
  },
  leave(number) {
    const own = timer(number);
    if (--own.depth) return;
    const spent = now() - own.began;
    own.spent += spent;
    own.own += spent - totals.inner;
    totals.inner = own.before + spent;
    if (!--totals.depth) totals.edited += spent;
  },
};

const COST_NS = (() => {
  const times = Array.from({ length: 20 }, () => {
    const began = now();
    for (let n = 0; n < 100; n++) calls.enter(0), calls.leave(0);
    return (now() - began) / (100 * (1 + READING));
  });
  totals.entries = totals.edited = timers.length = 0;
  return Math.min(...times);
})();

const callsSoFar = () => timers.reduce((sum, one) => sum + one.calls, 0);
const blank = () => ({ time: 0, edited: 0, timers_ns: 0, functions: {} });

// Moves what the timers have read since the last call into a run.
function drain(run) {
  timers.forEach((one, number) => {
    if (!one.calls) return;
    const [spent, own, count] = run.functions[number] ?? [0, 0, 0];
    run.functions[number] = [spent + one.spent, own + one.own, count + one.calls];
    one.calls = one.spent = one.own = 0;
  });
  run.edited += totals.edited;
  run.timers_ns += totals.entries * COST_NS;
  totals.entries = totals.edited = 0;
  return run;
}

// Gives a function that says how often the project's functions were called since it last did.
function countingCalls(root) {
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true });
  const isOwn = ({ url }) => decodeURI(url).includes(root) && !url.includes("/node_modules/");
  return () => {
    let count = 0;
    session.post("Profiler.takePreciseCoverage", (_, found) => {
      for (const script of found?.result.filter(isOwn) ?? []) {
        for (const { ranges } of script.functions) count += ranges[0].count;
      }
    });
    return count;
  };
}

module.exports = { calls, callsSoFar, blank, drain, countingCalls };
