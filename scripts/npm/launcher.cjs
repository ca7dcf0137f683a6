#!/usr/bin/env node
// What a package manager installs as the `ctx` command. Node takes far longer to start than a whole
// hook, so this runs only once: it puts the real program in its own place, and hands the call over.
"use strict";

const { spawnSync } = require("node:child_process");
const { constants } = require("node:os");
const { findProgram, replaceLauncher } = require("./program.cjs");

/** An agent starts its MCP server and its first hook together. */
const GRACE_MS = 500;

function main() {
  const program = findProgram();
  try {
    replaceLauncher(program, GRACE_MS);
  } catch (error) {
    // An agent would show this after every tool call.
    if (process.stderr.isTTY) {
      console.error(
        `ctx: the command still starts through Node, which slows every hook (${error}).\n` +
          "To end that, run `ctx version` once as the user who installed it.",
      );
    }
  }
  const { status, signal, error } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
  if (error) throw error;
  return signal ? 128 + constants.signals[signal] : Number(status);
}

try {
  process.exitCode = main();
} catch (error) {
  console.error(`ctx: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
