// A reporter for mocha, which observes its tests. For rounds, it gives each test copies.
"use strict";

const Observer = require("./observer.cjs");
const { orders, report } = require("./orders.cjs");

// mocha loads this before any test, so that what their files do as they load is seen.
const observer = new Observer(globalThis, { inTurns: true });

module.exports = function Reporter(runner) {
  const [names, copies] = [new Map(), new Map()];
  let running = null;

  // Returns whether anything is left to run.
  function choose(suite, titles) {
    suite.tests = suite.tests.flatMap((one) => {
      const { test, times } = observer.plan(one.file ?? suite.file ?? ".", [...titles, one.title]);
      // One more is begun than can run, since the other side must hear that this is the end.
      const more = orders.repeats && times && !one.isPending() ? Array.from({ length: times }, () => one.clone()) : [];
      const all = times ? [one, ...more] : [];
      for (const copy of all) names.set(copy, test), copies.set(copy, all);
      return all;
    });
    suite.suites = suite.suites.filter((one) => choose(one, [...titles, one.title]));
    return suite.tests.length + suite.suites.length > 0;
  }

  function end() {
    if (running) observer.end(running.state === "passed" ? null : running.state === "failed" ? "failed" : "skipped");
    running = null;
  }

  // A test's hooks come after its own end, so it lasts until whatever is next.
  for (const event of ["suite", "suite end"]) runner.on(event, end);
  runner.on("hook", (hook) => hook.title.startsWith('"after all"') && end());
  runner.on("start", () => choose(runner.suite, []));
  runner.on("test", (test) => {
    end();
    if (observer.begin(names.get(test))) running = test;
    else for (const copy of copies.get(test)) Object.assign(copy, { pending: true, fn() {} });
  });
  runner.on("fail", (what) => what.type === "hook" && running && (running.state = "failed"));
  runner.on("end", () => {
    end();
    observer.close("start-up of the tests");
    report({ test: "" });
  });
};
