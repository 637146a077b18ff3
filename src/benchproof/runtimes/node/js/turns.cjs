// This process's end of the talk with the launcher, as in turns.py. A harness may be synchronous.
"use strict";

const fs = require("node:fs");
const net = require("node:net");

const answer = Buffer.alloc(4096);
let line = connect(process.env.BENCHPROOF_LAUNCHER);

function connect(address) {
  if (!address) return null;
  // A local socket is connected when this returns. Paused, it is left for us to read.
  const socket = net.connect(address).on("error", () => {}).pause().unref();
  socket._handle?.setBlocking(true);
  return socket;
}

// Null without a launcher, or once it is gone.
exports.ask = (message) => {
  try {
    fs.writeSync(line._handle.fd, `${JSON.stringify(message)}\n`);
    return JSON.parse(answer.toString("utf8", 0, fs.readSync(line._handle.fd, answer)));
  } catch {
    line = null;
    return null;
  }
};

const [MORE, ENOUGH, PLENTY] = [0, 1, 2];
Object.assign(exports, { MORE, ENOUGH, PLENTY });

// From a plan to a function that waits for this side's turn, as `Turns.take` does.
exports.partner = ({ pipes, first, at_once }) => {
  let [ends, owes] = [[], false];
  try {
    ends = pipes.map((path) => fs.openSync(path, "r+"));
  } catch {} // there is none, or it has failed already
  const say = (text) => fs.writeSync(ends[1], String(text));
  const hear = () => answer.toString("latin1", 0, fs.readSync(ends[0], answer, 0, 1));
  const close = () => ends.splice(0).forEach((end) => fs.closeSync(end));
  const decide = (state) => {
    if (!first) return say(state), { g: true, s: false }[hear()];
    if (owes) say("g");
    const theirs = Number(hear());
    if (Number.isNaN(theirs)) return null;
    const goesOn = Math.min(state, theirs) < ENOUGH && Math.max(state, theirs) < PLENTY;
    owes = goesOn && !at_once;
    if (!owes) say(goesOn ? "g" : "s");
    return goesOn;
  };
  return (state) => {
    const goesOn = ends.length ? decide(state) : null;
    if (!goesOn) close();
    return goesOn ?? state === MORE;
  };
};

// `Quota.state` of policy.py.
exports.stateOf = ({ least, longest, most, fewest }, count, measured, spent) => {
  if (!fewest.some(([samples, ns]) => count >= samples && measured >= ns)) return MORE;
  if (spent >= longest || count >= 10_000) return PLENTY;
  return measured >= least || count >= most ? ENOUGH : MORE;
};
