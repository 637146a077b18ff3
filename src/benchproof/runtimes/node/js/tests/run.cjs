// Runs a project's own jest, mocha or node:test, with our adapter, on the tests that are ordered.
"use strict";

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { orders, report, filesOf, hasReported } = require("./orders.cjs");

const [folder, runner, ...words] = process.argv.slice(2);
const binsAbove = (up) => [path.join(up, "node_modules/.bin"), ...(up === path.dirname(up) ? [] : binsAbove(path.dirname(up)))];
process.env.PATH = [...binsAbove(process.cwd()), process.env.PATH].join(path.delimiter);

function run(given, options = {}) {
  const done = spawnSync(runner, given, { stdio: ["ignore", 2, 2], ...options });
  if (done.error) throw new Error(`cannot run ${runner}, so install the project's packages: ${done.error.message}`);
  return done;
}

// Leaves out these flags. One that is in `valued` takes the next word with it.
function without(flags, valued = /$^/) {
  return words.filter((word, at) => !(flags.test(word) || valued.test(word.split("=")[0]) || valued.test(words[at - 1] ?? "")));
}

function jest() {
  const valued = RegExp(`^(--(coverageThreshold|coverageReporters|coverageDirectory|testRunner)${orders.larger ? "|-w|--maxWorkers" : ""})$`);
  const own = without(/^--(coverage|collectCoverage|watch|watchAll|bail|ci|updateSnapshot)(=.*)?$|^-[bu]$/, valued);
  const kept = path.join(folder, "jest.json");
  if (!fs.existsSync(kept)) {
    const { stdout, status } = run([...words, "--showConfig"], { stdio: ["ignore", "pipe", 2] });
    if (status) return;
    fs.writeFileSync(kept, /^\{$.*^\}$/ms.exec(stdout)[0]);
  }
  const { configs, globalConfig } = JSON.parse(fs.readFileSync(kept, "utf8"));
  process.env.BENCHPROOF_JEST_RUNNER = configs[0].testRunner;
  const ours = ["--coverage=false", "--ci", "--forceExit", "--passWithNoTests", `--testRunner=${__dirname}/jest.cjs`];
  const files = filesOf()?.filter(fs.existsSync);
  const flags = files ? own.filter((word) => !globalConfig.nonFlagArgs?.includes(word)) : own;
  const alone = (orders.repeats || orders.larger) && !own.some((word) => /^(-[iw]$|--(runInBand|maxWorkers))/.test(word));
  if (files?.length === 0) return true;
  const { signal } = run([...flags, ...ours, ...(alone ? ["-i"] : []), ...(files ? ["--runTestsByPath", ...files] : [])]);
  return !signal && (files || hasReported());
}

// It loads all its files into one process, whose reporter says when they have come to their end.
function mocha() {
  const own = without(/^(--(watch|bail|parallel)|-[bpw])$/, /^(--reporter|-R)$/);
  const adapter = path.join(__dirname, "mocha.cjs");
  const { status } = run([...own, "--no-parallel", "--no-bail", "--exit", "--require", adapter, "--reporter", adapter]);
  process.exit(status ?? 1);
}

function node() {
  const own = without(/^--(watch|experimental-test-coverage|test-coverage-.*)$/, /^--test-reporter(-destination)?$/);
  const isGiven = (word, at) => word[0] === "-" || /^(-r|--(require|import|loader|conditions|test-[a-z-]+))$/.test(own[at - 1]);
  const flags = ["--require", path.join(__dirname, "node_test.cjs"), ...own.filter(isGiven)];
  if (!orders.tests) {
    // A script's patterns are for a shell to expand.
    const expanded = (word) => spawnSync("sh", ["-c", 'IFS=; printf "%s\\n" $0', word], { encoding: "utf8" }).stdout.trim().split("\n");
    const files = own.filter((word, at) => !isGiven(word, at)).flatMap((word) => (word.includes("**") ? [word] : expanded(word)));
    return !run([...flags, ...files]).signal && hasReported();
  }
  // A file is repeated as a whole, so the tests that must run only once have a process of their own.
  const parts = [orders.tests.filter((test) => !orders.once.includes(test)), orders.once];
  return parts.every((tests, once) => {
    const files = filesOf(tests).filter((file) => fs.existsSync(file) && /\.[cm]?[jt]sx?$/.test(file));
    const titles = [require("./node_test.cjs").AGAIN, ...tests.map((test) => test.split(" > ").pop().replace(/ #\d+$/, ""))];
    const patterns = titles.map((title) => title.replace(/[^\w ]/g, (c) => (c > "~" ? c : `\\${c}`)).replaceAll(" ", "[\\s\\0-\\x1f]+"));
    const chosen = orders.files.length ? [] : patterns.map((one) => `--test-name-pattern=${one}\\s*$`);
    const env = { ...process.env, BENCHPROOF_ONCE: once ? "1" : "" };
    return !files.length || (once && !tests.length) || !run([...flags, ...chosen, ...files], { env }).signal;
  });
}

if ({ jest, mocha, node }[path.basename(runner).replace(/^_|\.c?js$/g, "")]()) report({ test: "" });
else process.exitCode = 1;
