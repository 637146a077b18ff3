// Loaded through NODE_OPTIONS. It adapts tinybench (which vitest uses) and mitata as they load.
"use strict";

const Module = require("node:module");
const { pathToFileURL } = require("node:url");
const { isMainThread, parentPort } = require("node:worker_threads");
const { adapted } = require("./adapted.cjs");

// These only start other processes, and a hook would slow every module that they load.
const STARTER = /\/(npm|npx|pnpm|yarn|vitest)(-cli)?(\.[cm]?js)?$/;
const servesHooks = !isMainThread && !parentPort;

// Before version 2, it would wait for edits even without a terminal.
const isVitest = isMainThread && /\/vitest(\.mjs)?$/.test(process.argv[1] ?? "");
if (isVitest && process.argv[2] === "bench" && !process.argv.includes("--run")) process.argv.splice(3, 0, "--run");

if (!servesHooks && !(isMainThread && STARTER.test(process.argv[1] ?? ""))) {
  const harnesses = () => require("./harnesses.cjs");
  globalThis[Symbol.for("benchproof")] = harnesses;
  if (Module.registerHooks) {
    Module.registerHooks({ load: (url, context, next) => adapted(url, next(url, context)) });
  } else {
    Module.register?.("./hooks.mjs", pathToFileURL(__filename));
  }
  if (process.env.BENCHPROOF_WATCH) require("./reach.cjs");
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request === "tinybench") harnesses().tinybench(loaded);
    return loaded;
  };
}
