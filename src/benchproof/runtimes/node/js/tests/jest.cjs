// A `testRunner` for jest, which observes the usual one. For rounds, it gives each test copies.
"use strict";

const Observer = require("./observer.cjs");
const { placeOf, reportUnloaded } = require("./orders.cjs");

const path = process.env.BENCHPROOF_JEST_RUNNER;
const loaded = require(path);
const usual = loaded.default ?? loaded;

// A snapshot is numbered within its test, so each copy must begin at the first one.
const forgetSnapshots = (globals) => globals.expect?.getState().snapshotState?.clear?.();

function underCircus(observer, file, environment) {
  const [names, own] = [new Map(), environment.handleTestEvent?.bind(environment)];

  function choose(block, titles) {
    block.children = block.children.flatMap((one) => {
      if (one.children) return choose(one, [...titles, one.name]) ? [one] : [];
      const { test, times } = observer.plan(file, [...titles, one.name]);
      const copies = Array.from({ length: times }, () => ({ ...one, errors: [], concurrent: false }));
      for (const copy of copies) names.set(copy, test);
      return copies;
    });
    return block.children.length > 0;
  }

  environment.handleTestEvent = (event, state) => {
    const { name, test } = event;
    if (name === "run_start") choose(state.rootDescribeBlock, []);
    if (name === "test_start" && !["skip", "todo"].includes(test.mode)) {
      forgetSnapshots(environment.global);
      if (!observer.begin(names.get(test))) test.mode = "skip";
    }
    if (name === "test_skip") observer.end("skipped");
    if (name === "test_done") observer.end(test.errors.length ? "failed" : null);
    return own?.(event, state);
  };
}

// Before version 27, jest ran its tests with Jasmine. That is there only once a setup file runs.
function underJasmine(observer, file, environment, config) {
  const [names, setup] = [new Map(), require.resolve("./jest_setup.cjs")];
  environment.global.__benchproofSetup = (jasmine, load) => {
    if (config.setupTestFrameworkScriptFile) load(config.setupTestFrameworkScriptFile);
    const env = jasmine.getEnv();
    const define = env.it;
    env.it = (...given) => {
      const spec = define(...given);
      const { test, times } = observer.plan(file, [spec.getFullName()]);
      if (!times || spec.markedPending) return spec.disable(), spec;
      for (let copy = 0; copy < times; copy++) names.set((copy ? define(...given) : spec).id, test);
      return spec;
    };
    env.addReporter({
      specStarted: ({ id }) => names.has(id) && (forgetSnapshots(environment.global), observer.begin(names.get(id))),
      specDone: ({ status }) => observer.end(status === "passed" ? null : status === "failed" ? "failed" : "skipped"),
    });
  };
  const later = config.setupFilesAfterEnv;
  return { ...config, ...(later ? { setupFilesAfterEnv: [...later, setup] } : { setupTestFrameworkScriptFile: setup }) };
}

module.exports = async (globalConfig, config, environment, runtime, file, ...rest) => {
  const observer = new Observer(environment.global, { inTurns: false });
  const own = (/jasmine/.test(path) ? underJasmine : underCircus)(observer, file, environment, config);
  try {
    const result = await usual(globalConfig, own ?? config, environment, runtime, file, ...rest);
    observer.close(`import ${placeOf(file)}`);
    return result;
  } catch (error) {
    reportUnloaded(file, error);
    throw error;
  }
};
