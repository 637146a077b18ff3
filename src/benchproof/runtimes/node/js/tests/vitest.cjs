// Runs a project's own vitest through its public API, with a setup file that observes the tests.
"use strict";

const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { orders, report, reportUnloaded, filesOf } = require("./orders.cjs");

const [setup, ...words] = process.argv.slice(2);

// Both sides must take the files in one order, to meet at each test.
class ByName {
  shard = (files) => files;
  sort(files) {
    const name = (file) => file.moduleId ?? file[1] ?? file;
    return [...files].sort((a, b) => (name(a) < name(b) ? -1 : 1));
  }
}

function errorsOf(task) {
  const own = task.tasks && task.result?.errors?.filter((one) => !/^No test (suite )?found/.test(one.message));
  return [...(own || []), ...(task.tasks ?? []).flatMap(errorsOf)];
}

// A process for each file can take longer than its tests. Each file still gets fresh modules.
function shareProcesses(vitest, version) {
  // Up to version 3, a worker that is shared in the other way would outlive its round.
  const single = version < 4 && orders.repeats;
  for (const { config } of [vitest, ...vitest.projects]) {
    if (!single) config.isolate = false;
    if (version >= 4) continue;
    const { forks, threads } = config.poolOptions ?? {};
    const ours = single ? { singleFork: true, singleThread: true } : { isolate: false };
    config.poolOptions = { ...config.poolOptions, forks: { ...forks, ...ours }, threads: { ...threads, ...ours } };
  }
  if (!single) process.env.BENCHPROOF_FRESH_MODULES = "1";
}

async function main() {
  const manifest = require.resolve("vitest/package.json", { paths: [process.cwd()] });
  const api = await import(pathToFileURL(path.join(path.dirname(manifest), "dist/node.js")));
  const { filter, options } = api.parseCLI(["vitest", "run", ...words]);
  Object.assign(options, { run: true, watch: false, bail: 0, cache: false, coverage: { enabled: false } });
  Object.assign(options, { typecheck: { enabled: false }, reporter: ["dot"] });
  if (orders.repeats) options.fileParallelism = false;
  // The worker is confined and then killed. This process is not, and need not wait for its answer.
  if (orders.larger) Object.assign(options, { pool: "forks", teardownTimeout: 1 });
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  const vitest = await api.createVitest("test", options);
  for (const { config } of [vitest, ...vitest.projects]) {
    if (!config.setupFiles.includes(setup)) config.setupFiles.unshift(setup);
    Object.assign(config.sequence, { seed: 1 }, orders.repeats && { shuffle: false, sequencer: ByName });
  }
  vitest.config.passWithNoTests = true;
  const isolates = [vitest, ...vitest.projects].every(({ config }) => ![config, ...Object.values(config.poolOptions ?? {})].some((one) => one?.isolate === false));
  if (isolates && orders.shares_processes) shareProcesses(vitest, parseInt(require(manifest).version));
  await vitest.start(filesOf() ?? filter).catch((error) => {
    if (error.code !== "VITEST_FILES_NOT_FOUND" && !orders.larger) throw error;
  });
  // Each further round has fresh workers, and needs no file to be translated again.
  for (let round = 1; round < orders.rounds && isolates && vitest.rerunFiles; round++) {
    report({ test: "next round" });
    await vitest.rerunFiles(vitest.state.getFilepaths());
  }
  for (const file of vitest.state.getFiles()) {
    const [error] = errorsOf(file);
    if (error) reportUnloaded(file.filepath, error);
  }
  const died = vitest.state.getUnhandledErrors().some((one) => /worker.*(exit|terminat|error)/i.test(one.message));
  if (!died) report({ test: "" });
  await vitest.close();
  process.exit(died ? 1 : 0);
}

main();
