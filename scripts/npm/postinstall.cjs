// Does at installation what the launcher would otherwise do at its first run.
"use strict";

const { findProgram, replaceLauncher } = require("./program.cjs");

try {
  replaceLauncher(findProgram());
} catch (error) {
  // A project that depends on ctx must still install on a system that has no build of it.
  console.error(`ctx: ${error instanceof Error ? error.message : error}`);
}
