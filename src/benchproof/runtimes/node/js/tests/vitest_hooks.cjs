// Observes the tests of one file through vitest's own hooks. For rounds, vitest repeats them.
"use strict";

const Observer = require("./observer.cjs");
const { orders, placeOf } = require("./orders.cjs");

const FOREVER_MS = 2 ** 31 - 1;

exports.observe = ({ beforeAll, afterAll, beforeEach, afterEach, vi }, globals) => {
  if (process.env.BENCHPROOF_FRESH_MODULES) {
    globals.__vitest_mocker__?.reset?.();
    vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs().resetModules();
  }
  const [observer, names] = [new Observer(globals, { inTurns: true }), new Map()];
  let file;

  // Names each test, and skips what is not wanted. Returns whether anything is left to run.
  function choose(task, titles) {
    if (task.concurrent) task.concurrent = false; // they would share the timers
    if (task.tasks) {
      const left = task.tasks.map((one) => choose(one, [...titles, one.name]));
      if (!left.includes(true) && task !== file) task.mode = "skip";
      return left.includes(true);
    }
    const { test, times } = observer.plan(file.filepath, titles);
    names.set(task.id, test);
    if (!times) task.mode = "skip";
    if (orders.repeats) Object.assign(task, { repeats: times, retry: 0 });
    return task.mode !== "skip";
  }

  beforeAll(function () {
    file = [...arguments].find((one) => one?.tasks);
    choose(file, []);
  });

  beforeEach(({ task, skip }) => {
    if (!observer.begin(names.get(task.id))) skip(); // which ends the repeats
  }, FOREVER_MS);

  afterEach(({ task }) => {
    const failed = (task.result?.state === "fail") !== Boolean(task.fails);
    const skipped = task.pending || task.result?.pending || task.result?.state === "skip";
    observer.end(skipped ? "skipped" : failed ? "failed" : null);
  }, FOREVER_MS);

  afterAll(() => observer.close(`import ${placeOf(file.filepath)}`));
};
