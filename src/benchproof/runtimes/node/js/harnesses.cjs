// The harness keeps its hooks and its order. Its one call of a benchmark takes our samples.
"use strict";

const path = require("node:path");
const sampler = require("./sampler.cjs");

const { fail, measure, reach, wall } = sampler;

const SHORTEST = { time: 0, iterations: 1, concurrency: null };
const MITATA_SHORTEST = { min_cpu_time: 0, min_samples: 1, batch_samples: 4, gc: false };
const places = new WeakMap();
const added = new WeakMap();
const adapted = new WeakSet();
const taken = new Map();

function subject(names) {
  const file = globalThis.__vitest_worker__?.filepath ?? process.argv[1] ?? "node";
  const suite = path.relative(process.cwd(), file);
  const name = names.filter(Boolean).join(" > ").replace(/[\p{C}\s]+/gu, " ").trim() || "anonymous";
  const count = (taken.get(`${suite}/${name}`) ?? 0) + 1;
  taken.set(`${suite}/${name}`, count);
  return { suite, id: count > 1 ? `${name} #${count}` : name };
}

function groupsOf(test) {
  return test?.suite?.name ? [...groupsOf(test.suite), test.suite.name] : [];
}

exports.placed = (task, benchmark) => {
  places.set(task, groupsOf(benchmark));
  return task;
};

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
  const arm = (task) => {
    const test = globalThis.__vitest_worker__?.current;
    const groups = places.get(task) ?? [...groupsOf(test), test?.name, bench.name];
    const steps = [hooks.afterEach, hooks.beforeEach].filter(Boolean);
    for (const options of [bench, bench.opts ?? {}]) {
      for (const [name, value] of Object.entries(SHORTEST)) Reflect.set(options, name, value);
    }
    const named = subject([...groups, task.name]);
    let begun = false;
    act = () => {
      act = () => {};
      begun = true;
      const between = steps.map((step) => () => step.call(task, "run"));
      return measure(named, { fn, self: task, between, early });
    };
    return () => begun || fail(named, task.result?.error ?? "it was never called");
  };
  return { call, arm };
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
  const armed = (task) => {
    if (!added.has(task)) {
      if (!task.fn) return () => fail(subject([task.name]), "its function cannot be reached");
      added.set(task, standIn(task.bench, task.fn, task.opts));
      task.fn = added.get(task).call;
    }
    return added.get(task).arm(task);
  };
  const { run, runSync } = Task.prototype;
  Object.assign(Task.prototype, {
    async warmup() {},
    warmupSync() {},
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
      if (!upcoming.length) return nothing();
      current = subject(upcoming.shift());
      try {
        return await own.measure(f, ...rest);
      } catch (error) {
        fail(current, error);
        return nothing();
      }
    },
    async fn(f, options = {}) {
      if (f.length || options.manual || options.concurrency > 1) return byItself(f, options);
      await measure(current, { fn: f, between: [] });
      return nothing();
    },
    async iter(f, options) {
      await measure(current, { timesItself: looping(f, options) });
      return nothing();
    },
  };
};
