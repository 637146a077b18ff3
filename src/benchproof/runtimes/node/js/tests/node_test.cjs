// Observes one file of node:test through its hooks. For rounds, it loads the file again and again.
"use strict";

const { pathToFileURL } = require("node:url");

const AGAIN = "benchproof: again";

function observe(file) {
  const { beforeEach, afterEach, test } = require("node:test");
  const { placeOf, reportUnloaded } = require("./orders.cjs");
  const observer = new (require("./observer.cjs"))(globalThis, { inTurns: false });
  // A subtest is a part of its test, and so is whatever runs at the same time.
  let [running, hasBegun] = [null, false];

  beforeEach((context) => {
    if (context.name === AGAIN) return observer.forgetNames();
    if (running) return;
    const { test, times } = observer.plan(file, [context.fullName ?? context.name]);
    [running, hasBegun] = [context.signal, true];
    if (times) observer.begin(test);
  });
  afterEach((context) => {
    if (context.signal !== running) return;
    observer.end(context.passed === false ? "failed" : null);
    running = null;
  });
  process.on("uncaughtExceptionMonitor", (error) => hasBegun || reportUnloaded(file, error));
  process.on("exit", () => observer.close(`import ${placeOf(file)}`));

  setImmediate(async () => {
    const [url, times] = [pathToFileURL(file).href, process.env.BENCHPROOF_ONCE ? 1 : observer.timesOf()];
    for (let time = 1; time < times; time++) {
      if (time === 1) await import(url);
      test(AGAIN, () => {});
      delete require.cache[file];
      await import(`${url}?${time}`);
    }
  });
}

// The runner loads this too, and so may a process that a test starts.
if (process.env.NODE_TEST_CONTEXT && !process.env.BENCHPROOF_OBSERVED && require("node:worker_threads").isMainThread) {
  process.env.BENCHPROOF_OBSERVED = "1";
  observe(process.argv[1]);
}
exports.AGAIN = AGAIN;
