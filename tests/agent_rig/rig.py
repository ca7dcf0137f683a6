#!/usr/bin/env python3
"""Runs one turn of a real agent CLI, offline, against a scripted model. See README.md."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

from agents import AGENTS
from model import Model

HERE = Path(__file__).resolve().parent
SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"]
TIMED_OUT, SCRIPT_UNFINISHED = 124, 125


def install(directory: Path) -> int:
    directory.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "package.json", directory)
    command = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
    return subprocess.call(command, cwd=directory, timeout=900)


def isolate() -> None:
    """Starts this program again, with no environment, as process 1 of new namespaces.

    The network namespace has only loopback. When process 1 ends, the kernel ends every other
    process in its namespace, so nothing that the agent started outlives the run.
    """
    node = shutil.which("node")
    path = os.pathsep.join(([str(Path(node).parent)] if node else []) + SYSTEM_PATH)
    user = ["--map-root-user"] if os.geteuid() else []
    flags = [*user, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command = [sys.executable, "-B", str(HERE / "rig.py"), "--isolated", *sys.argv[1:]]
    os.execvpe("unshare", ["unshare", *flags, *command], {"PATH": path, "LANG": "C.UTF-8"})


def run(args: argparse.Namespace) -> int:
    if os.getpid() != 1 or any(name != "lo" for _, name in socket.if_nameindex()):
        raise SystemExit("rig: not in a loopback-only namespace of its own")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    (args.home / "tmp").mkdir(parents=True, exist_ok=True)
    agent = AGENTS[args.agent](
        modules=args.agents / "node_modules",
        project=args.project,
        cwd=args.project / args.cwd,
        home=args.home,
        prompt=args.prompt,
        resume=args.resume,
        trust=args.trust,
        steps=json.loads(args.script.read_text(encoding="utf-8")),
    )
    model = Model(agent.replies(), args.log)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    argv, agent_env = agent.launch(model.url)
    env = {
        "HOME": str(args.home),
        "TMPDIR": str(args.home / "tmp"),
        "PATH": os.pathsep.join([*map(str, args.path), os.environ["PATH"]]),
        "PWD": str(agent.cwd),
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "NO_COLOR": "1",
        "DO_NOT_TRACK": "1",
        **agent_env,
    }
    try:
        status = subprocess.call(
            argv, cwd=agent.cwd, env=env, stdin=subprocess.DEVNULL, timeout=args.timeout
        )
    except subprocess.TimeoutExpired:
        print(f"rig: {args.agent} was still running after {args.timeout} s", file=sys.stderr)
        return TIMED_OUT
    if model.replies:
        print(f"rig: {len(model.replies)} script step(s) were never asked for", file=sys.stderr)
        return status or SCRIPT_UNFINISHED
    return status


def absolute(text: str) -> Path:
    return Path(text).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("install", help="install the pinned CLIs").add_argument(
        "dir", type=absolute
    )
    add = commands.add_parser("run", help="run one turn").add_argument
    add("--agents", type=absolute, required=True, help="the directory given to `install`")
    add("--agent", choices=AGENTS, required=True)
    add("--project", type=absolute, required=True, help="the project root, a Git repository")
    add("--home", type=absolute, required=True, help="a scratch HOME")
    add("--script", type=absolute, required=True, help="a JSON list of steps")
    add("--prompt", required=True)
    add("--log", type=absolute, required=True, help="receives one JSON line per model request")
    add("--path", type=absolute, action="append", default=[], help="a directory to put on PATH")
    add("--cwd", default=".", help="start the agent in this subdirectory of the project")
    add("--resume", action="store_true", help="continue the latest session in this HOME")
    add("--no-trust", dest="trust", action="store_false", help="accept no trust prompt")
    add("--timeout", type=float, default=90, help="seconds (default 90)")
    args = parser.parse_args()
    if args.command == "install":
        return install(args.dir)
    if not args.isolated:
        if args.home == Path.home().resolve():
            parser.error("--home must be a scratch directory, not your own HOME")
        isolate()
    return run(args)


if __name__ == "__main__":
    sys.exit(main())
