"""What the rig must know of an agent, and how a script becomes that agent's own tool calls."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from model import Call, Json, Reply

KEY = "dummy-key"
Launch = tuple[list[str], dict[str, str]]


def merge_json(path: Path, patch: Json) -> None:
    """Adds the keys of `patch` that a JSON file lacks. A complete file is not rewritten."""

    def merged(old: Json, new: Json) -> Json:
        both = {k: merged(old[k], v) for k, v in new.items() if k in old and isinstance(v, dict)}
        return new | old | both

    text = path.read_text(encoding="utf-8") if path.exists() else ""
    old = json.loads("\n".join(x for x in text.splitlines() if not x.startswith("//")) or "{}")
    if (new := merged(old, patch)) != old:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(new, indent=2) + "\n", encoding="utf-8")


@dataclass
class Agent(ABC):
    modules: Path
    project: Path
    cwd: Path
    home: Path
    prompt: str
    resume: bool
    trust: bool
    steps: list[Json]

    def binary(self, pattern: str) -> str:
        found = sorted(self.modules.glob(pattern), key=lambda path: len(str(path)))
        if not found:
            raise SystemExit(f"rig: no {pattern} in {self.modules}")
        return str(found[0])

    def replies(self) -> list[Reply]:
        return [reply for step in self.steps if (reply := self.reply(step)) is not None]

    def reply(self, step: Json) -> Reply | None:
        match step:
            case {"say": str(text)}:
                return text
            case {"shell": str(command)}:
                return self.shell(command)
            case {"write": str(path), "content": str(content)}:
                return self.write(str(self.cwd / path), content)
            case {"mcp": str(tool), "server": str(server)}:
                return self.mcp(server, tool, step.get("args", {}))
            case {"tool": str(tool), "args": dict(args)}:
                return Call(tool, args)
            case {"find": str(server)}:
                return self.find(server)
        raise SystemExit(f"rig: not a script step: {json.dumps(step)}")

    def find(self, server: str) -> Call | None:
        """The call that shows a server's tools, where the agent does not declare them up front."""
        return None

    @abstractmethod
    def launch(self, url: str) -> Launch:
        """Prepares HOME, then gives the command line and the agent's own environment."""

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def write(self, path: str, content: str) -> Call: ...

    @abstractmethod
    def mcp(self, server: str, tool: str, args: Json) -> Call: ...
