// The clock of ordinary tests, as in agent/process_clock.py. It stands still while we wait for a CPU.
"use strict";

const { openSync, readSync } = require("node:fs");
const { performance } = require("node:perf_hooks");

const GAP_NS = 200e3;
// These are taken before a test can fake them.
const [milliseconds, usage] = [performance.now.bind(performance), process.cpuUsage.bind(process)];
const [tick, text] = [() => milliseconds() * 1e6, Buffer.alloc(80)];
let schedule = null;
try {
  schedule = openSync("/proc/thread-self/schedstat");
} catch {}

function cpu() {
  const { user, system } = usage();
  return (user + system) * 1e3;
}

const queue = () => (schedule ? Number(text.toString("latin1", 0, readSync(schedule, text, 0, 80, 0)).split(" ")[1]) : 0);
let [last, due, lost, queued] = [tick(), 0, 0, queue()];

function settle(wall) {
  const [before, gap] = [queued, wall - last];
  queued = queue();
  const cost = Math.min(tick() - wall, GAP_NS);
  lost += Math.min(queued - before, gap > GAP_NS ? gap : 0) + cost;
  due = wall + cost + GAP_NS;
  return wall + cost;
}

function now() {
  const wall = tick();
  last = wall > due ? settle(wall) : wall;
  return last - lost;
}

module.exports = { now, tick, cpu };
