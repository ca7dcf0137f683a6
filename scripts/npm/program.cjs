// Finds the program in this platform's package, and makes the `ctx` command start it directly.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const IS_WINDOWS = process.platform === "win32";
const LAUNCHER = path.join(__dirname, "launcher.cjs");
/** Lies beside the program and holds the package's name, so that `ctx update` can point to npm. */
const MARKER = "ctx.npm";
const MAX_SHIM_BYTES = 16384;

/** @type {{ name: string, version: string }} */
const { name, version } = JSON.parse(fs.readFileSync(path.join(__dirname, "package.json"), "utf8"));

function findProgram() {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}-${platform}/bin/${IS_WINDOWS ? "ctx.exe" : "ctx"}`);
  } catch {
    throw new Error(
      `the package ${name}-${platform}@${version} is not installed. Install ${name} again with its ` +
        "optional dependencies, or build ctx from source if this platform has no package.",
    );
  }
}

/**
 * A package manager makes a command in one of two ways: as a link to the launcher (npm, Yarn and Bun
 * on Unix), or as a shim, a script that runs it with Node (pnpm, and npm on Windows).
 * @param {string} program
 * @param {number} graceMs How long the launcher stays, for other Node processes that are about to read it.
 */
function replaceLauncher(program, graceMs = 0) {
  const commands = commandFolders().map((folder) => path.join(folder, IS_WINDOWS ? "ctx.cmd" : "ctx"));
  for (const command of commands) {
    if (isShim(command)) {
      if (IS_WINDOWS) copyBesideShims(program, path.dirname(command));
      else link(program, command);
    } else if (!IS_WINDOWS && realPath(command) === LAUNCHER) {
      // The link itself stays, since npm would refuse to update a command that it does not recognise.
      link(program, LAUNCHER, graceMs);
    }
  }
}

/** The PATH, and where npm puts the commands of a project, and the global ones on each system. */
function commandFolders() {
  const modules = path.resolve(__dirname, ...name.split("/").map(() => ".."));
  const beside = [".bin", IS_WINDOWS ? ".." : "../../bin"].map((to) => path.join(modules, to));
  const onPath = (process.env.PATH ?? "").split(path.delimiter);
  return [path.dirname(process.argv[1]), ...beside, ...onPath].filter(path.isAbsolute);
}

/**
 * Whether a file is a shim of this very launcher, and not of another installation's.
 * @param {string} file
 */
function isShim(file) {
  if (realPath(file) === undefined) return false;
  const stats = fs.lstatSync(file);
  if (!stats.isFile() || stats.size > MAX_SHIM_BYTES) return false;
  const target = /"(?:\$basedir|%dp0%|%~dp0)[\\/]([^"]*launcher\.cjs)"/.exec(fs.readFileSync(file, "utf8"));
  return target !== null && realPath(path.join(path.dirname(file), target[1])) === LAUNCHER;
}

/**
 * One rename, since a hook may start at any moment.
 * @param {string} program
 * @param {string} file
 */
function link(program, file, graceMs = 0) {
  const draft = `${file}.${process.pid}`;
  fs.symlinkSync(path.relative(fs.realpathSync(path.dirname(file)), program), draft);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, graceMs);
  fs.renameSync(draft, file);
}

/**
 * An agent that starts its MCP server without a shell finds only a `ctx.exe`. cmd prefers that to
 * `ctx.cmd`, but PowerShell and Git Bash prefer their own shims, so those go. An update brings them
 * back, and with them this function.
 * @param {string} program
 * @param {string} folder
 */
function copyBesideShims(program, folder) {
  const copy = path.join(folder, "ctx.exe");
  const marker = path.join(folder, MARKER);
  if (fs.existsSync(copy) && !fs.existsSync(marker)) throw new Error(`${copy} did not come from npm`);
  fs.copyFileSync(path.join(path.dirname(program), MARKER), marker);
  const draft = `${copy}.${process.pid}`;
  fs.copyFileSync(program, draft);
  // A program that an agent is running can be renamed, but neither replaced nor deleted.
  if (fs.existsSync(copy)) fs.renameSync(copy, `${draft}.old`);
  fs.renameSync(draft, copy);
  for (const shim of ["ctx", "ctx.ps1"]) fs.rmSync(path.join(folder, shim), { force: true });
  for (const old of fs.readdirSync(folder).filter((file) => /^ctx\.exe\.\d+\.old$/.test(file))) {
    fs.unlink(path.join(folder, old), () => {});
  }
}

/** @param {string} file */
function realPath(file) {
  return fs.existsSync(file) ? fs.realpathSync(file) : undefined;
}

module.exports = { findProgram, replaceLauncher };
