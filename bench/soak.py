"""Many agents at once in one project, with random kills. Fails if anything that was acknowledged
is lost, or if a hook or a command that was not killed fails.

    python3 bench/soak.py --ctx target/release/ctx [--seconds 600] [--agents 32] [--seed 1]

The seed fixes each actor's choices. How they interleave is up to the system.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from scene import PAGES, Json, Person, Prose

FIRST_PAGES = 200
KILL_SHARE = 0.1
HANG_SECONDS = 60
# A rule of the first pages forbids it.
BLOCKED_COMMAND = "npm task0"
# `busy` and `stale` tell a caller to try again, which the next round does.
RETRY_CODES = ('"code":"busy"', '"code":"stale"')


class Ledger:
    """What was acknowledged, and what went wrong."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []
        self.prompts: list[str] = []
        self.answers: dict[str, str] = {}
        # For each page, the last saved mark and those of later writes that were cut short.
        self.marks: dict[str, list[str]] = {}

    def count(self, what: str) -> None:
        with self.lock:
            self.counts[what] += 1


class Actor:
    """One thread's processes. Each has a process group of its own, so a kill also ends its git."""

    def __init__(self, name: str, person: Person, ledger: Ledger, seed: int, end: float) -> None:
        self.name, self.person, self.ledger, self.end = name, person, ledger, end
        self.random = random.Random(f"{seed} {name}")
        self.usual_seconds: dict[str, float] = {}

    def rounds(self, pause: float) -> Iterator[int]:
        for number in itertools.count():
            time.sleep(max(0, min(self.random.uniform(0, 2 * pause), self.end - time.monotonic())))
            if time.monotonic() >= self.end:
                return
            yield number

    def start(self, line: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            ["sh", "-c", line],
            cwd=self.person.folder,
            env=self.person.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    @contextlib.contextmanager
    def at_risk(self, what: str, process: subprocess.Popen[str]) -> Iterator[threading.Event]:
        """Kills some of the work at any moment of its usual time, and all work that hangs."""
        killed, began = threading.Event(), time.monotonic()
        is_doomed = self.random.random() < KILL_SHARE
        moment = self.random.random() * self.usual_seconds.get(what, 0.02)

        def kill() -> None:
            if not is_doomed:
                self.ledger.faults.append(f"{self.name}: {what} hung")
            killed.set()
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(moment if is_doomed else HANG_SECONDS, kill)
        timer.start()
        yield killed
        timer.cancel()
        timer.join()
        if not killed.is_set():
            self.usual_seconds[what] = time.monotonic() - began

    def run(self, what: str, line: str, stdin: str = "") -> str | None:
        """What a command printed, if it succeeded."""
        process = self.start(line)
        with self.at_risk(what, process) as killed:
            stdout, stderr = process.communicate(stdin)
        if process.returncode == 0 and not stderr:
            self.ledger.count(what)
            return stdout
        if killed.is_set():
            self.ledger.count("kills")
        elif any(code in stderr for code in RETRY_CODES):
            self.ledger.count("told to try again")
        else:
            self.ledger.faults.append(f"{self.name}: {what}: exit {process.returncode}: {stderr}")
        return None

    def hook(self, event: str, **fields: Any) -> str | None:
        payload = self.person.payload(event, self.name, **fields)
        return self.run(f"{event} hooks", self.person.wired_hook(event), payload)


def converse(actor: Actor, prose: Prose) -> None:
    for number in actor.rounds(pause=2):
        if number % 20 == 0:
            actor.hook("SessionStart", source="startup")
        turn = f"{actor.name}-{number}"
        topic = " ".join(actor.random.choices(prose.vocabulary[:2000], k=6))
        prompt, answer = f"{turn}: {topic}", f"answer to {turn}"
        was_prompted = actor.hook("UserPromptSubmit", prompt_id=turn, prompt=prompt) is not None
        if was_prompted:
            actor.ledger.prompts.append(prompt)
        verdict = actor.hook(
            "PreToolUse", tool_name="Bash", tool_input={"command": BLOCKED_COMMAND}
        )
        if verdict is not None and '"deny"' not in verdict:
            actor.ledger.faults.append(f"{turn}: the gate let `{BLOCKED_COMMAND}` through")
        edit = {"file_path": str(actor.person.folder / f"src/m{number % 500}/lib.rs")}
        actor.hook("PostToolUse", prompt_id=turn, tool_name="Edit", tool_input=edit)
        if actor.hook("Stop", prompt_id=turn, last_assistant_message=answer) is not None:
            actor.ledger.answers[answer] = prompt if was_prompted else ""


def request(server: subprocess.Popen[str], method: str, params: Json) -> Json | None:
    """The reply, or None if the server is gone."""
    assert server.stdin and server.stdout
    message = {"jsonrpc": "2.0", "id": time.monotonic_ns(), "method": method, "params": params}
    with contextlib.suppress(BrokenPipeError):
        os.write(server.stdin.fileno(), f"{json.dumps(message)}\n".encode())
    line = server.stdout.readline()
    return json.loads(line) if line.endswith("\n") else None


def use_mcp(actor: Actor) -> None:
    client = {"name": "soak", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    server = None
    for number in actor.rounds(pause=4):
        if server is None:
            server = actor.start("exec ctx mcp")
            request(server, "initialize", hello)
        slug, mark = f"{actor.name}-{number % 3}", f"Version {number}."
        tool, arguments = actor.random.choice(
            [
                ("ctx_write_page", {"slug": slug, "body": f"# {slug}\n\n{mark}"}),
                ("ctx_search", {"query": "version"}),
            ]
        )
        is_write = tool == "ctx_write_page"
        if is_write and slug in actor.ledger.marks:
            actor.ledger.marks[slug].append(mark)
        with actor.at_risk(tool, server) as killed:
            reply = request(server, "tools/call", {"name": tool, "arguments": arguments})
        if reply and "result" in reply and not reply["result"].get("isError"):
            actor.ledger.count(f"{tool} calls")
            if is_write:
                actor.ledger.marks[slug] = [mark]
        elif reply or not killed.is_set():
            actor.ledger.faults.append(f"{actor.name}: {tool}: {reply or 'the server ended'}")
        if killed.is_set() or reply is None:
            actor.ledger.count("kills")
            server.communicate()
            server = None
    if server:
        server.communicate()


def edit_by_hand(actor: Actor) -> None:
    """Saves in place, as many editors do, so that others meet empty and half-written files."""
    for number in actor.rounds(pause=0.5):
        slug, mark = f"{actor.name}-{number % 10}", f"Version {number}."
        (actor.person.folder / PAGES / f"{slug}.md").write_text(f"# {slug}\n\n{mark}\n")
        actor.ledger.marks[slug] = [mark]
        actor.ledger.count("hand edits")


def edit_and_push(actor: Actor) -> None:
    """The teammate's work. Every fifth round touches a page that the developer edits too."""
    for number in actor.rounds(pause=2):
        slug, mark = f"{actor.name}-{number % 10}", f"Version {number}."
        (actor.person.folder / PAGES / f"{slug}.md").write_text(f"# {slug}\n\n{mark}\n")
        actor.ledger.marks[slug] = [mark]
        if number % 5 == 4:
            (actor.person.folder / PAGES / "hand-0.md").write_text(f"# Theirs {number}\n")
        actor.run("pushes", "ctx --json push --yes")


def repeat(actor: Actor, what: str, line: str, pause: float) -> None:
    for _ in actor.rounds(pause):
        actor.run(what, line)


def set_up(scratch: Path, ctx: Path, prose: Prose) -> tuple[Person, Person]:
    teammate, dev = (Person.create(scratch, name, ctx) for name in ("teammate", "dev"))
    teammate.sh(f"git init -q --bare '{scratch}/shop.git'")
    for person in (teammate, dev):
        person.sh(f"git clone -q '{scratch}/shop.git' . && ctx init --yes --tool claude")
        if person is teammate:
            prose.write_pages(person.folder / PAGES, FIRST_PAGES)
            person.sh("ctx push --yes")
    return dev, teammate


def losses(dev: Person, teammate: Person, ledger: Ledger) -> Iterator[str]:
    sessions = json.loads(dev.sh("ctx --json capture show"))["sessions"]
    turns = [turn for session in sessions for turn in session["turns"]]
    prompts = Counter(turn["user"] for turn in turns)
    answered = {turn["assistant"]: turn["user"] for turn in turns}
    for prompt in ledger.prompts:
        if prompts[prompt] != 1:
            yield f"`{prompt}` is in the journal {prompts[prompt]} times"
    for answer, prompt in ledger.answers.items():
        if answer not in answered or (prompt and answered[answer] != prompt):
            yield f"`{answer}` is lost, or stands with another prompt"

    teammate.sh("ctx push --yes")
    dev.sh("ctx pull")
    for slug, marks in ledger.marks.items():
        file = dev.folder / PAGES / f"{slug}.md"
        if not file.exists() or not file.read_text().rstrip().endswith(tuple(marks)):
            yield f"the page {slug} lost `{marks[0]}`"
        elif f"{slug}.md" not in dev.sh(f"ctx --json search '\"{slug}\"' --limit 50"):
            yield f"search does not find the page {slug}"
    for number in range(FIRST_PAGES):
        page = PAGES / f"p{number}.md"
        if (dev.folder / page).read_bytes() != (teammate.folder / page).read_bytes():
            yield f"{page} changed"

    private = dev.private()
    for log in private.glob("hook.log"):
        yield from (f"hook log: {line}" for line in log.read_text().splitlines())
    yield from (f"{file.name} was set aside" for file in private.glob("*.damaged-*"))
    with contextlib.closing(sqlite3.connect(private / "journal.db")) as journal:
        if (verdict := journal.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
            yield f"journal: {verdict}"


def soak(scratch: Path, ctx: Path, seconds: float, agents: int, seed: int) -> Ledger:
    prose, ledger = Prose(), Ledger()
    dev, teammate = set_up(scratch, ctx, prose)
    end = time.monotonic() + seconds

    def actor(name: str, person: Person = dev) -> Actor:
        return Actor(name, person, ledger, seed, end)

    commands = {
        "searches": (f"ctx --json search {prose.vocabulary[50]} answer", 0.5),
        "pulls": ("ctx --json pull", 1),
        "statuses": ("ctx --json status --offline", 2),
    }
    with ThreadPoolExecutor(2 * agents + len(commands) + 2) as pool:
        work = [
            *(pool.submit(converse, actor(f"agent{n}"), prose) for n in range(agents)),
            *(pool.submit(use_mcp, actor(f"mcp{n}")) for n in range(agents)),
            *(pool.submit(repeat, actor(what), what, *how) for what, how in commands.items()),
            pool.submit(edit_by_hand, actor("hand")),
            pool.submit(edit_and_push, actor("teammate", teammate)),
        ]
        for job in work:
            job.result()
    try:
        ledger.faults.extend(losses(dev, teammate, ledger))
    except (RuntimeError, OSError) as error:
        ledger.faults.append(f"the last check stopped: {error}")
    return ledger


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--ctx", type=Path, default=Path("target/release/ctx"))
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--agents", type=int, default=32)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        ctx = options.ctx.resolve(strict=True)
        ledger = soak(Path(scratch).resolve(), ctx, options.seconds, options.agents, options.seed)
    checked = {
        "prompts checked": len(ledger.prompts),
        "answers checked": len(ledger.answers),
        "pages checked": len(ledger.marks) + FIRST_PAGES,
        "faults": len(ledger.faults),
    }
    for what, count in [*sorted(ledger.counts.items()), *checked.items()]:
        print(f"{count:8} {what}")
    for fault in ledger.faults[:50]:
        print(fault.strip(), file=sys.stderr)
    return 1 if ledger.faults else 0


if __name__ == "__main__":
    sys.exit(main())
