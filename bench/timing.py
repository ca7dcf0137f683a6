"""Times whole processes in turns with a baseline, for the rows of a Markdown table."""

from __future__ import annotations

import contextlib
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from scene import Json, Person

HEADER = "| Work | ms | MB | Baseline | ms | Ratio | Target |\n|---|--:|--:|---|--:|--:|--:|"


@dataclass
class Job:
    person: Person
    line: str
    # Untimed work before each run. It gets the run's number and gives the standard input.
    prepare: Callable[[int], object] = field(default=lambda _: "")
    # Text that the output must hold, so that a run which does nothing cannot look fast.
    expect: str = ""
    # A check that finds problems has still done its work.
    may_fail: bool = False

    def seconds(self, run: int, wrapper: tuple[str, ...] = ()) -> float:
        stdin = self.prepare(run)
        reader, writer = os.pipe()
        os.write(writer, stdin.encode() if isinstance(stdin, str) else b"")
        os.close(writer)
        argv = [*wrapper, "/bin/sh", "-c", self.line]
        with tempfile.TemporaryFile() as output, contextlib.chdir(self.person.folder):
            streams = [(reader, 0), (output.fileno(), 1), (output.fileno(), 2)]
            actions = [(os.POSIX_SPAWN_DUP2, source, target) for source, target in streams]
            started = time.perf_counter()
            child = os.posix_spawn(argv[0], argv, self.person.env, file_actions=actions)
            _, status = os.waitpid(child, 0)
            elapsed = time.perf_counter() - started
            output.seek(0)
            printed = output.read().decode(errors="replace")
        os.close(reader)
        if (status and not self.may_fail) or self.expect not in printed:
            raise RuntimeError(f"`{self.line}` gave status {status}: {printed[-2000:]}")
        return elapsed

    def peak_megabytes(self, run: int) -> float:
        with tempfile.NamedTemporaryFile("r") as report:
            self.seconds(run, ("/usr/bin/time", "-q", "-f", "%M", "-o", report.name))
            return int(report.read()) / 1024


@dataclass
class Row:
    name: str
    ours: Job
    baseline: Job | None = None
    baseline_name: str = ""
    target: float | None = None
    runs: int = 9

    def measure(self) -> str:
        jobs = [self.ours] + ([self.baseline] if self.baseline else [])
        rounds = [[job.seconds(run) for job in jobs] for run in range(self.runs + 1)][1:]
        ours, *baseline = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
        memory = self.ours.peak_megabytes(self.runs + 1)
        cells = [self.name, f"{ours:.1f}", f"{memory:.0f}", self.baseline_name]
        cells += [f"{baseline[0]:.1f}", f"{ours / baseline[0]:.2f}"] if baseline else ["", ""]
        return "| " + " | ".join([*cells, f"{self.target:g}" if self.target else ""]) + " |"


def mcp_session(request: Json) -> str:
    """What a client sends to start the server and make one request."""
    client = {"name": "bench", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, **request},
    ]
    return "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
