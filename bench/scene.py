"""Builds the scratch projects that the speed benchmark and the soak test run in."""

from __future__ import annotations

import itertools
import json
import os
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PAGES = Path(".contexo/wiki/concepts")
PROGRAMS = ["npm", "git", "cargo", "docker", "kubectl", "terraform", "make", "psql"]


@dataclass(frozen=True)
class Person:
    """A sealed HOME and a folder to work in, with the `ctx` under test first on PATH."""

    folder: Path
    env: dict[str, str]

    @staticmethod
    def create(scratch: Path, name: str, ctx: Path) -> Person:
        home, folder = scratch / name / "home", scratch / name / "shop"
        home.mkdir(parents=True)
        folder.mkdir()
        identity = f"[user]\nname = {name}\nemail = {name}@example.com\n"
        (home / ".gitconfig").write_text(
            f"{identity}[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
        )
        env = {
            "HOME": str(home),
            "PATH": f"{ctx.parent}{os.pathsep}{os.environ['PATH']}",
            "GIT_CONFIG_NOSYSTEM": "1",
            "CONTEXO_AUTO_PULL": "0",
        }
        return Person(folder, env)

    def sh(self, line: str, stdin: str = "") -> str:
        done = subprocess.run(
            ["sh", "-c", line],
            cwd=self.folder,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"`{line}` exited with {done.returncode}: {done.stderr}")
        return done.stdout

    def private(self) -> Path:
        """The project's private folder, which holds the journal."""
        return Path(json.loads(self.sh("ctx status --offline --json"))["private_dir"])

    def wired_hook(self, event: str) -> str:
        """The command line that `ctx init` gave Claude Code for an event."""
        for name in ("settings.json", "settings.local.json"):
            file = self.folder / ".claude" / name
            if file.exists() and (
                groups := json.loads(file.read_text()).get("hooks", {}).get(event)
            ):
                return str(groups[0]["hooks"][0]["command"])
        raise RuntimeError(f"no {event} hook is wired")

    def payload(self, event: str, session: str, **fields: Any) -> str:
        common = {"hook_event_name": event, "session_id": session, "cwd": str(self.folder)}
        return json.dumps({**common, **fields})


class Prose:
    """Seeded text whose words are as unevenly common as a language's."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
        spelled = {"".join(self.random.choices(syllables, k=3)) for _ in range(30_000)}
        self.vocabulary = sorted(spelled)
        self.random.shuffle(self.vocabulary)
        ranks = range(1, len(self.vocabulary) + 1)
        self.weights = list(itertools.accumulate(1 / rank for rank in ranks))

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(self.vocabulary, cum_weights=self.weights, k=count))

    def page(self, number: int) -> str:
        """About 2 KB. Every tenth page has a rule, and every fifth governs some code."""
        keys = (
            f"author: dev\ncreated: 2026-01-01T00:00:00Z\nkind: decision\ntags: [t{number % 50}]\n"
        )
        if number % 10 == 0:
            program = PROGRAMS[number // 20 % len(PROGRAMS)]
            command, path = f'command: "{program} task{number}"', f'path: "gen/m{number}/**"'
            keys += f"rules: [{{{path if number % 20 else command}, action: block}}]\n"
        if number % 5 == 0:
            keys += f'paths: ["src/m{number % 500}/**"]\n'
        sections = "".join(f"\n## {name}\n\n{self.words(90)}.\n" for name in ("What", "Why", "Not"))
        return f"---\n{keys}---\n# {self.words(6)}\n{sections}"

    def write_pages(self, folder: Path, count: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(count):
            (folder / f"p{number}.md").write_text(self.page(number))

    def write_transcript(self, file: Path, project: Path, size: int, tools: int = 10) -> int:
        """A Claude Code conversation. As in real ones, tool output is most of the bytes."""
        outputs = [self.words(600).replace(" ba", "\n") for _ in range(50)]
        turns = 0
        with file.open("w") as out:
            while out.tell() < size:
                turns += 1
                contents: list[tuple[str, Any]] = [("user", self.words(25))]
                for step in range(tools):
                    call = {"type": "tool_use", "id": f"t{turns}-{step}", "name": "Bash"}
                    result = {"type": "tool_result", "tool_use_id": call["id"]}
                    contents += [
                        ("assistant", [{**call, "input": {"command": "make test"}}]),
                        ("user", [{**result, "content": self.random.choice(outputs)}]),
                    ]
                contents.append(("assistant", [{"type": "text", "text": self.words(120)}]))
                for step, (role, content) in enumerate(contents):
                    record: Json = {
                        "isSidechain": False,
                        "type": role,
                        "message": {"role": role, "content": content},
                        "uuid": f"{turns}-{step}",
                        "timestamp": "2026-01-01T00:00:00.000Z",
                        "cwd": str(project),
                        "sessionId": "long",
                    }
                    if role == "user" and step:
                        record["toolUseResult"] = {"stdout": content[0]["content"]}
                    out.write(json.dumps(record, separators=(",", ":")) + "\n")
        return turns
