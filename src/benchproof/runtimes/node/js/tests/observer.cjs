// Observes the tests of one process. Each runner's adapter says when one begins and ends.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { setFlagsFromString } = require("node:v8");
const { now, cpu } = require("./clock.cjs");
const { root, orders, report, placeOf } = require("./orders.cjs");
const { calls, blank, drain, countingCalls } = require("./timers.cjs");

const [FEWEST, MOST, ENOUGH_NS] = orders.briefly ? [6, 12, 8e6] : [8, 30, 30e6];
const [MORE, ENOUGH, PLENTY] = [0, 1, 2];
// A loop that is compiled while it runs can stay three times slower than one which is a little
// shorter, and so is compiled between two calls.
const NO_OSR = "--no-use-osr";
const work = orders.follows ? countingCalls(root) : () => 0;
const thread = fs.existsSync("/proc/thread-self") ? Number(path.basename(fs.readlinkSync("/proc/thread-self"))) : 0;
const replay = orders.larger && require("./replay.cjs");
const spared = new Set(orders.spared);
let current = {};

// Node tells these channels of each child process and each connection.
const channels = require("node:diagnostics_channel");
let serves = false;
channels.subscribe("child_process", () => (current.starts_a_process = true));
channels.subscribe("net.server.socket", () => ((serves = true), delete current.has_effects));
channels.subscribe("net.client.socket", () => (current.has_effects ||= !serves));

function stateOf({ test, runs }) {
  const spent = runs.reduce((sum, run) => sum + run.time, 0);
  if (runs.length && orders.once.includes(test)) return PLENTY;
  if (runs.length >= MOST || (runs.length > 2 && spent > 10 * ENOUGH_NS)) return PLENTY;
  return runs.length >= FEWEST && spent >= ENOUGH_NS ? ENOUGH : MORE;
}

// The sides can take turns only where both are sure to meet the tests in one order.
module.exports = class Observer {
  #globals;
  #turns;
  #take = (state) => state !== PLENTY;
  #seen = new Map();
  #taken = new Map();
  #began = null;
  // Outside its tests a file mostly waits for modules to be translated, so only its work counts.
  #outside = { runs: [blank()], work: 0 };
  #used = cpu();

  constructor(globals, { inTurns }) {
    (this.#globals = globals).__benchproof = calls;
    this.#turns = inTurns && orders.repeats ? require("../turns.cjs") : null;
  }

  // Returns a test's name, from its suites' titles and its own, and how often it may have to run.
  plan(file, titles) {
    const plain = [placeOf(file), ...titles].join(" > ").replace(/[\p{C}\s]+/gu, " ").trim();
    this.#taken.set(plain, (this.#taken.get(plain) ?? 0) + 1);
    const test = this.#taken.get(plain) > 1 ? `${plain} #${this.#taken.get(plain)}` : plain;
    const wanted = !orders.tests || orders.tests.includes(test) || orders.files.includes(path.relative(root, file));
    const isOurs = Buffer.from(placeOf(file)).reduce((sum, byte) => sum + byte, 0) % orders.part[1] === orders.part[0];
    return { test, times: wanted && isOurs && !spared.has(test) ? this.timesOf(test) : 0 };
  }

  timesOf(test) {
    return !orders.repeats || orders.once.includes(test) ? 1 : this.#turns ? MOST : FEWEST + 2;
  }

  forgetNames() {
    this.#taken.clear();
  }

  // Returns whether the test is to run.
  begin(test) {
    if (!this.#seen.has(test)) {
      this.#leaveOutside();
      if (this.#turns && current.test) this.#finish();
      this.#seen.set(test, { test, runs: [] });
      this.#meet(test);
      if (orders.repeats) setFlagsFromString(orders.once.includes(test) ? "--use-osr" : NO_OSR);
    }
    current = this.#seen.get(test);
    if (!current.over && !this.#take(stateOf(current))) this.#finish();
    this.#used = cpu();
    if (current.over) return false;
    drain(blank());
    replay?.listen(test, this.#globals);
    this.#began = now();
    return true;
  }

  end(problem) {
    if (this.#began === null) return;
    replay?.listen(null);
    const run = drain(Object.assign(blank(), { time: now() - this.#began }));
    if (!current.runs.length) Object.assign(current, { problem, work: work() });
    current.runs.push(run);
    if (problem) current.runs.splice(1); // it cannot be repeated, unless this was its first run
    if (problem || !orders.repeats) this.#finish();
    [this.#began, this.#used] = [null, cpu()];
  }

  // All that was no test is reported under this name.
  close(test) {
    this.#leaveOutside();
    for (current of this.#seen.values()) this.#finish();
    report({ test, ...this.#outside });
    // vitest ends its workers by a signal, so they cannot serve as they exit.
    return process.env.VITEST && replay?.serveNext();
  }

  #meet(test) {
    if (!this.#turns) return;
    this.#turns.ask({ say: "next", key: test, name: test, in_runner: true });
    this.#take = this.#turns.partner(this.#turns.ask({ say: "begin", evals: 1, call_ns: 0, parallel: false, thread }) ?? {});
  }

  #finish() {
    if (current.over) return;
    current.runs.splice(1, (current.runs.length - 1) >> 1); // the earlier half still meets the compiler
    report(current);
    this.#turns?.ask({ say: "running" });
    current.over = true;
  }

  #leaveOutside() {
    drain(this.#outside.runs[0]).time += cpu() - this.#used;
    this.#outside.work += work();
  }
};
