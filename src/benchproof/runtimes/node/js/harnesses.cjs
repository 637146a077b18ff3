// The harness keeps its hooks and its order. Its one call of a benchmark takes our samples.
"use strict";

const path = require("node:path");
const sampler = require("./sampler.cjs");

const { fail, isSelected, measure, ownTurn, reach, wall } = sampler;

// For the audit, it does the timing too, for this share of its usual time.
const ownShare = JSON.parse(process.env.BENCHPROOF_OWN_WAY ?? "null")?.share;
const MITATA_USUAL_NS = 642e6;

const SHORTEST = { time: 0, iterations: 1, concurrency: null };
const MITATA_SHORTEST = { min_cpu_time: 0, min_samples: 1, batch_samples: 4, gc: false };
const places = new WeakMap();
const added = new WeakMap();
const adapted = new WeakSet();
const taken = new Map();
const usualLengths = new WeakMap();

function subject(names) {
  const file = globalThis.__vitest_worker__?.filepath ?? process.argv[1] ?? "node";
  const { ctx, config } = globalThis.__vitest_worker__ ?? {};
  // Several projects may run one file.
  const project = ctx?.projectName || config?.name;
  const suite = path.relative(process.cwd(), file) + (project ? ` [${project}]` : "");
  const name = names.filter(Boolean).join(" > ").replace(/[\p{C}\s]+/gu, " ").trim() || "anonymous";
  const count = (taken.get(`${suite}/${name}`) ?? 0) + 1;
  taken.set(`${suite}/${name}`, count);
  return { suite, id: count > 1 ? `${name} #${count}` : name };
}

function groupsOf(test) {
  return test?.suite?.name ? [...groupsOf(test.suite), test.suite.name] : [];
}

// From version 5 on, vitest numbers the groups of a test by all that ran before in its process.
const groupName = (bench, test) => (test && bench.name?.startsWith(test.fullTestName) ? null : bench.name);

exports.placed = (task, benchmark) => {
  places.set(task, groupsOf(benchmark));
  return task;
};

function setLength(bench, length) {
  const both = [bench, bench.opts ?? {}];
  const option = (name) => bench[name] ?? bench.opts?.[name];
  const usual = Object.fromEntries([...Object.keys(SHORTEST), "teardown"].map((name) => [name, option(name)]));
  if (!usualLengths.has(bench)) usualLengths.set(bench, usual);
  for (const [name, value] of Object.entries(length(usualLengths.get(bench)))) {
    for (const options of both) Reflect.set(options, name, value);
  }
}

// Stands in for a task's function. Until it is armed, it is that function.
function standIn(bench, fn, hooks = {}) {
  let early = null;
  let act = function () {
    reach?.begin();
    try {
      return fn.call(this);
    } finally {
      early = reach?.aside();
    }
  };
  const call = function () {
    return act.call(this);
  };
  let ownName = null;
  const nameOf = (task) => {
    const test = globalThis.__vitest_worker__?.current;
    return subject([...(places.get(task) ?? [...groupsOf(test), test?.name, groupName(bench, test)]), task.name]);
  };
  const runsItself = (task) => ownShare && isSelected((ownName ??= nameOf(task)));
  const arm = (task) => {
    const own = runsItself(task);
    const named = ownName ?? nameOf(task);
    if (own) {
      const { stop, record } = ownTurn(named);
      setLength(bench, (usual) => ({
        ...usual,
        time: usual.time * ownShare,
        iterations: Math.ceil(usual.iterations * ownShare),
        teardown: (...given) => (stop(), usual.teardown?.(...given)), // its statistics come after
      }));
      const mean = ({ latency, mean }) => (latency?.mean ?? mean) * 1e6;
      return () => (task.result?.error ? fail(named, task.result.error) : record(mean(task.result)));
    }
    const steps = [hooks.afterEach, hooks.beforeEach].filter(Boolean);
    setLength(bench, () => SHORTEST);
    let begun = false;
    act = () => {
      act = () => {};
      begun = true;
      const between = steps.map((step) => () => step.call(task, "run"));
      return measure(named, { fn, self: task, between, early });
    };
    return () => begun || fail(named, task.result?.error ?? "it was never called");
  };
  return { call, arm, runsItself };
}

exports.tinybench = ({ Bench, Task }) => {
  if (!Bench || !Task || adapted.has(Bench)) return;
  adapted.add(Bench);
  const { add } = Bench.prototype;
  Bench.prototype.add = function (name, fn, hooks) {
    const one = standIn(this, fn, hooks);
    const result = add.call(this, name, one.call, hooks);
    added.set(this.getTask(name), one);
    return result;
  };
  const standInOf = (task) => {
    if (!added.has(task) && task.fn) {
      added.set(task, standIn(task.bench, task.fn, task.opts));
      task.fn = added.get(task).call;
    }
    return added.get(task);
  };
  const armed = (task) =>
    standInOf(task)?.arm(task) ?? (() => fail(subject([task.name]), "its function cannot be reached"));
  const { run, runSync, warmup, warmupSync } = Task.prototype;
  Object.assign(Task.prototype, {
    async warmup() {
      if (standInOf(this)?.runsItself(this)) await warmup.call(this);
    },
    warmupSync() {
      if (standInOf(this)?.runsItself(this)) warmupSync.call(this);
    },
    run() {
      const check = armed(this);
      return run.call(this).finally(check);
    },
    runSync() {
      const check = armed(this);
      try {
        return runSync.call(this);
      } finally {
        check();
      }
    },
  });
};

let upcoming = [];
let inRun = false;

// Within `run`, a call of `measure` that is no benchmark's is mitata's own calibration.
exports.mitataRun = (run) =>
  async function (...rest) {
    inRun = true;
    try {
      return await run.apply(this, rest);
    } finally {
      inRun = false;
    }
  };

exports.mitataNames = (Trial, collections) => {
  const { run } = Trial.prototype;
  Trial.prototype.run = function (...rest) {
    const group = collections().find(({ id }) => id === this._group)?.name;
    upcoming = [...(this._names?.() ?? [this._name])].map((name) => [group, name]);
    return run.apply(this, rest);
  };
};

// For a function that runs its own loop: `for (const _ of state) ...`.
function looping(f, options) {
  let count = 1;
  return async () => {
    let [made, began, spent] = [0, 0, 0];
    const state = {
      get: (name) => options?.args?.[name],
      [Symbol.iterator]: () => state,
      [Symbol.asyncIterator]: () => state,
      next() {
        if (!made) began = wall();
        if (made++ === count) spent = wall() - began;
        return { done: made > count };
      },
    };
    await f(state);
    if (!spent) throw new Error("it left its loop early");
    const each = spent / count;
    count = Math.min(count * 10, Math.ceil(sampler.pace.sample / each));
    return each;
  };
}

exports.mitata = (own) => {
  let current = null;
  const nothing = () => own.fn(() => {}, { ...MITATA_SHORTEST });
  const byItself = async (f, options) => {
    const brief = { ...options, ...MITATA_SHORTEST, batch_samples: 256, min_cpu_time: 5e6 };
    await measure(current, { timesItself: async () => (await own.fn(f, { ...brief })).avg });
    return nothing();
  };
  return {
    async measure(f, ...rest) {
      if (inRun && !upcoming.length) return nothing();
      current = subject(upcoming.shift() ?? [f.name]);
      if (ownShare && !isSelected(current)) return nothing();
      try {
        if (!ownShare) return await own.measure(f, ...rest);
        const { record } = ownTurn(current);
        const length = (rest[0]?.min_cpu_time ?? MITATA_USUAL_NS) * ownShare;
        const stats = await own.measure(f, { ...rest[0], min_cpu_time: length });
        record(stats.avg);
        return stats;
      } catch (error) {
        fail(current, error);
        return nothing();
      }
    },
    async fn(f, options = {}) {
      if (ownShare) return own.fn(f, options);
      if (f.length || options.manual || options.concurrency > 1) return byItself(f, options);
      await measure(current, { fn: f, between: [] });
      return nothing();
    },
    async iter(f, options) {
      if (ownShare) return own.iter(f, options);
      await measure(current, { timesItself: looping(f, options) });
      return nothing();
    },
  };
};
