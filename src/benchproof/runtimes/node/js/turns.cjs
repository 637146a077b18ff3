// This process's end of the talk with the launcher, as in turns.py. A harness may be synchronous.
"use strict";

const fs = require("node:fs");
const net = require("node:net");

const answer = Buffer.alloc(4096);
let line = connect(process.env.BENCHPROOF_REFEREE);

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
