#!/usr/bin/env python3
"""Runs one turn of a real agent, offline, against a scripted model. See README.md."""

from __future__ import annotations

import argparse
import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from agents import AGENTS
from model import Model

HERE = Path(__file__).resolve().parent
SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"]
TIMED_OUT, SCRIPT_UNFINISHED = 124, 125


def isolate() -> None:
    """Starts this program again, with no environment, as process 1 of new namespaces.

    The network namespace has only loopback. When process 1 ends, the kernel ends every other
    process in its namespace, so nothing that the agent started outlives the run.
    """
    path = os.pathsep.join(SYSTEM_PATH)
    user = ["--map-root-user"] if os.geteuid() else []
    flags = [*user, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command = [sys.executable, "-B", str(HERE / "rig.py"), "--isolated", *sys.argv[1:]]
    os.execvpe("unshare", ["unshare", *flags, *command], {"PATH": path, "LANG": "C.UTF-8"})


def wait_for_hooks() -> None:
    """A last hook or its push may outlive the agent, and would end with the namespace."""
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline and any(map(is_hook, others())):
        time.sleep(0.05)


def others() -> list[Path]:
    return [path for path in Path("/proc").glob("[0-9]*/cmdline") if path.parent.name != "1"]


def is_hook(command_line: Path) -> bool:
    try:
        return b"hooks" in (words := command_line.read_bytes()) or b"/ctx\0" in words
    except OSError:  # It has ended.
        return False


def run(args: argparse.Namespace) -> int:
    if os.getpid() != 1 or any(name != "lo" for _, name in socket.if_nameindex()):
        raise SystemExit("rig: not in a loopback-only namespace of its own")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    (args.home / "tmp").mkdir(parents=True, exist_ok=True)
    agent = AGENTS[args.agent](
        modules=args.installed / "node_modules",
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
    if args.command:
        args.path.append(Path(argv[0]).parent)
        argv = ["sh", "-c", args.command]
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
    wait_for_hooks()
    if model.replies:
        print(f"rig: {len(model.replies)} script step(s) were never asked for", file=sys.stderr)
        return status or SCRIPT_UNFINISHED
    return status


def absolute(text: str) -> Path:
    return Path(text).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    add = parser.add_argument
    add("--installed", type=absolute, required=True, help="where npm installed the agent")
    add("--agent", choices=AGENTS, required=True)
    add("--project", type=absolute, required=True, help="the project root, a Git repository")
    add("--home", type=absolute, required=True, help="a scratch HOME")
    add("--script", type=absolute, required=True, help="a JSON list of steps")
    add("--prompt", required=True)
    add("--log", type=absolute, required=True, help="receives one JSON line per model request")
    add("--path", type=absolute, action="append", default=[], help="a directory to put on PATH")
    add("--cwd", default=".", help="start the agent in this subdirectory of the project")
    add("--command", help="run this instead, with the agent on PATH and its variables set")
    add("--resume", action="store_true", help="continue the latest session in this HOME")
    add("--no-trust", dest="trust", action="store_false", help="accept no trust prompt")
    add("--timeout", type=float, default=90, help="seconds (default 90)")
    args = parser.parse_args()
    if not args.isolated:
        if args.home == Path.home().resolve():
            parser.error("--home must be a scratch directory, not your own HOME")
        isolate()
    return run(args)


if __name__ == "__main__":
    sys.exit(main())
