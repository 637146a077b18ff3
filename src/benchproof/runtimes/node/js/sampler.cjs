// Warm-up, calibration, and samples in turn with the other side.
"use strict";

const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { performance } = require("node:perf_hooks");
const { inspect } = require("node:util");
const records = require("./records.cjs");
const { MORE, PLENTY, ask, partner, stateOf } = require("./turns.cjs");

const reach = process.env.BENCHPROOF_WATCH ? require("./reach.cjs") : null;

const SURVEY_NS = 20e6;
const FOLLOWED_NS = 60e6;
const ONCE = { least: 0, longest: 0, most: 1, fewest: [[1, 0]] };
const EXAMINED_NS = 400e6;
const MOST_EVALS = 1e6;

const now = performance.now.bind(performance); // before a test can fake it
const wall = () => now() * 1e6;
const schedule = process.env.BENCHPROOF_PORTABLE ? undefined : attempt(() => fs.openSync("/proc/thread-self/schedstat"));
const thread = attempt(() => Number(fs.readlinkSync("/proc/thread-self").split("/").pop())) ?? 0;
const figures = Buffer.alloc(80);
const selection = attempt(() => fs.readFileSync(process.env.BENCH_SELECT, "utf8").split("\n"));
const leftOut = JSON.parse(process.env.BENCHPROOF_LEFT_OUT ?? "[]");
let loops = 0;

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

// This thread's time on a CPU, and its time in the queue for one.
function scheduled() {
  if (schedule === null) return [0, 0];
  return figures.toString("latin1", 0, fs.readSync(schedule, figures, 0, 80, 0)).split(" ").map(Number);
}

function cpuOfOthers() {
  const { user, system } = process.cpuUsage();
  return schedule === null ? 0 : (user + system) * 1000 - scheduled()[0];
}

// Each benchmark has a loop of its own, since the compiler tunes a call to its callee.
function loopFor(awaited) {
  const [kind, wait] = awaited ? ["async ", "await "] : ["", ""];
  const body = `for (let n = 0; n < evals; n++) sink[0] = ${wait}fn.call(self);`;
  const source = `return ${kind}function benchproofLoop(fn, self, evals, sink) { ${body} } // ${loops++}`;
  return new Function(source)();
}

class Work {
  wallOnly = false;
  #sink = [null];
  #loop;

  constructor({ fn, self, between = [], timesItself, early }) {
    Object.assign(this, { fn, self, between, timesItself, early });
    this.repeatable = !(timesItself || between.length);
  }

  // Of what it returns, if two calls agree.
  *answer() {
    const digests = new Set();
    for (let call = 0; call < 2 && !this.timesItself; call++) {
      yield* this.sample(1);
      const last = (yield this.#sink[0]) ?? null;
      const text = inspect(last, { depth: 8, sorted: true, maxArrayLength: 10_000, maxStringLength: 100_000 });
      const plain = text.replaceAll(process.env.BENCHPROOF_ROOT, "").replace(/\d\.\d{7}\d+/g, (n) => n.slice(0, 8));
      digests.add(createHash("sha256").update(plain).digest().readUInt32BE());
    }
    return digests.size === 1 ? [...digests][0] : null;
  }

  *sample(evals) {
    if (this.timesItself) return yield this.timesItself();
    for (const step of this.between) yield step();
    if (!this.#loop) {
      const result = this.fn.call(this.self);
      this.#loop = loopFor(typeof result?.then === "function");
      yield result;
      return yield* this.sample(evals);
    }
    const [queued, began] = [scheduled()[1], wall()];
    const pending = this.#loop(this.fn, this.self, evals, this.#sink);
    if (pending) yield pending;
    const spent = wall() - began;
    const waited = this.wallOnly ? 0 : scheduled()[1] - queued;
    return waited < spent ? spent - waited : spent; // the wait may have fallen outside the clock
  }
}

// Returns the calls for a sample, the time of one, and whether other threads do part of the work.
function* warmUp(work, length, sample) {
  let [evals, spent, late] = [1, 0, null];
  const began = wall();
  do {
    if (wall() - began > length / 2) late ??= [wall(), cpuOfOthers()];
    if (spent && work.repeatable) {
      evals = Math.min(Math.ceil((evals * sample) / spent), evals * 10, MOST_EVALS);
    }
    spent = (yield* work.sample(evals)) || 1;
  } while (wall() - began < length);
  const parallel = length > SURVEY_NS && !!late && cpuOfOthers() - late[1] > (wall() - late[0]) / 2;
  return { evals, call_ns: Math.ceil(spent / evals), parallel };
}

const isSelected = (named) => !leftOut.includes(keyOf(named)) && (selection?.includes(keyOf(named)) ?? true);

const announce = (named) =>
  ask({ say: "next", key: keyOf(named), name: `${named.suite}/${named.id}`, in_runner: true });

function* samples(named, work) {
  const advice = isSelected(named) && announce(named);
  if (!advice?.run) return;
  exports.pace = advice.pace;
  reach?.begin();
  if (reach) yield* warmUp(work, FOLLOWED_NS, advice.pace.sample);
  const told = reach?.end(work.early);
  const offer = yield* warmUp(work, advice.survey ? SURVEY_NS : advice.pace.warm_up, advice.pace.sample);
  const profiler = globalThis[Symbol.for("benchproof.profiler")];
  if (profiler) {
    profiler.start();
    for (const began = wall(); wall() - began < EXAMINED_NS; ) yield* work.sample(offer.evals);
    profiler.stop();
  }
  const plan = ask({ say: "begin", ...offer, ...told, thread, facts: { cold: 1 } }) ?? offer;
  work.wallOnly = plan.parallel;
  const [take, quota] = [partner(plan), (!advice.survey && !profiler && plan.quota) || ONCE];
  // A harness's own figure is that of one call, and need not be whole nanoseconds.
  const scale = work.timesItself ? 1000 : 1;
  const totals = [];
  for (let measured = 0, busy = 0; take(stateOf(quota, totals.length, measured, busy)); ) {
    const began = wall();
    totals.push(Math.round((yield* work.sample(plan.evals)) * scale));
    busy += wall() - began;
    measured = work.timesItself ? busy : measured + totals.at(-1);
  }
  records.write(named, plan.evals * scale, totals);
  const digest = reach && (yield* work.answer());
  if (digest) ask({ say: "returned", digest });
  reach?.resume();
}

function keyOf({ suite, id }) {
  return [suite, id].map((part) => `${Buffer.byteLength(part)}:${part}`).join("");
}

// Stays synchronous until a step gives a promise.
function drive(steps, next = steps.next()) {
  for (; !next.done; next = steps.next(next.value)) {
    if (typeof next.value?.then === "function") {
      return next.value.then(
        (value) => drive(steps, steps.next(value)),
        (error) => drive(steps, steps.throw(error)),
      );
    }
  }
}

exports.wall = wall;
exports.reach = reach;
exports.isSelected = isSelected;

// For the harness's own loop, which runs beside the other side's if it can.
exports.ownTurn = (named) => {
  const { parallel = false } = announce(named) ?? {};
  const at_once = !JSON.parse(process.env.BENCHPROOF_OWN_WAY).in_company;
  const take = partner(ask({ say: "begin", evals: 1, call_ns: 0, parallel, at_once, thread }) ?? {});
  take(MORE);
  const [queued, began] = [scheduled()[1], wall()];
  let share = null;
  const stop = () => (share ??= parallel ? 1 : 1 - (scheduled()[1] - queued) / (wall() - began));
  const record = (ns) => {
    const own = ns * stop();
    take(PLENTY);
    if (own > 0) records.write(named, 1000, [Math.round(own * 1000)]);
    ask({ say: "running" });
  };
  return { stop, record };
};

exports.fail = (named, error) => {
  const name = `${named.suite}/${named.id}`;
  const [problem, details] = [String(error).slice(0, 300), String(error?.stack ?? "").slice(0, 2000)];
  console.error(`${name} threw ${problem}`);
  ask({ say: "failed", key: keyOf(named), name, problem, details });
};

// What it throws is this benchmark's failure, and no other's.
exports.measure = (named, parts) =>
  drive(
    (function* () {
      try {
        yield* samples(named, new Work(parts));
      } catch (error) {
        exports.fail(named, error);
      }
      ask({ say: "running" });
    })(),
  );
