"""Replays real conversations through the hooks, and measures what is kept and reminded of.

Usage: python3 bench/capture.py CTX MATERIAL [--misses] [--one-project]

MATERIAL is a folder of Claude Code transcripts and Codex rollouts with a `labels.json`:
`labelled_files` lists them, `mid_turn` has the `file` and `text` of what was typed in the middle of
a turn, and `lessons` has the `file` and `prompt` of each message that holds a lesson.
Each conversation gets a new project, unless --one-project is given.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Messages that the agent made up, for which it calls no prompt hook.
UNTYPED = re.compile(
    r"\s*(\[Request interrupted|This session is being continued|Caveat:"
    r"|<(?!command-message)[a-z-]+>)"
)
TOOLS = {"Bash", "Write", "Edit", "MultiEdit", "NotebookEdit"}


@dataclass
class Hook:
    """An event, with the number of transcript lines that exist when it fires."""

    lines: int
    event: str
    fields: Json = field(default_factory=dict)


def blocks(record: Json) -> list[Json]:
    content = record.get("message", {}).get("content", [])
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def as_typed(text: str) -> str:
    command = re.search(r"<command-name>(.*?)</", text)
    arguments = re.search(r"<command-args>(.*?)</", text, re.DOTALL)
    return f"{command[1]} {arguments[1] if arguments else ''}" if command else text


def claude_hooks(records: list[Json]) -> Iterator[Hook]:
    """No hook reports what is typed in mid-turn, and an interrupted turn has no Stop."""
    calls: dict[str, Json] = {}
    stop, key = None, None
    for number, record in enumerate(records):
        if record.get("isSidechain") or record.get("isMeta") or "message" not in record:
            continue
        if record["message"].get("model") == "<synthetic>":
            continue
        parts = blocks(record)
        text = "\n".join(part["text"] for part in parts if part["type"] == "text")
        results = [part for part in parts if part["type"] == "tool_result"]
        if record["type"] == "assistant":
            calls |= {part["id"]: part for part in parts if part["type"] == "tool_use"}
            ending = {"last_assistant_message": text, "prompt_id": key}
            stop = (
                Hook(number + 1, "Stop", ending) if parts and parts[-1]["type"] == "text" else None
            )
        elif results:
            for result in results:
                call = calls.get(result["tool_use_id"], {})
                if call.get("name") in TOOLS and not result.get("is_error"):
                    fields = {"tool_name": call["name"], "tool_input": call["input"]}
                    yield Hook(number, "PostToolUse", fields | {"prompt_id": key})
        elif text.startswith("[Request interrupted"):
            stop = None
        elif text.strip() and not UNTYPED.match(
            re.sub(r"(?s)<(ide_\w+|system-reminder)>.*?</\1>", "", text)
        ):
            yield from [stop] if stop else []
            stop, key = None, record.get("promptId")
            yield Hook(number, "UserPromptSubmit", {"prompt": as_typed(text), "prompt_id": key})
    yield from [stop] if stop else []
    yield Hook(len(records), "SessionEnd", {"prompt_id": key})


def codex_hooks(records: list[Json]) -> Iterator[Hook]:
    key = None
    for number, record in enumerate(records):
        item = record.get("payload", {})
        key = item.get("turn_id", key)
        fields = {"turn_id": key}
        if item.get("type") == "user_message":
            yield Hook(number, "UserPromptSubmit", fields | {"prompt": item["message"]})
        elif item.get("type") == "task_complete":
            yield Hook(
                number, "Stop", fields | {"last_assistant_message": item.get("last_agent_message")}
            )
        elif item.get("type") == "exec_command_end" and item.get("exit_code") == 0:
            call = {"tool_name": "Bash", "tool_input": {"command": item["command"][-1]}}
            yield Hook(number, "PostToolUse", fields | call)


class Project:
    def __init__(self, ctx: Path, folder: Path) -> None:
        self.ctx, self.root = ctx, folder / "project"
        self.env = {"HOME": str(folder), "PATH": "/usr/bin:/bin", "CONTEXO_NO_UPDATE_CHECK": "1"}
        self.root.mkdir(parents=True)
        subprocess.run(["git", "init", "-q"], cwd=self.root, env=self.env, check=True)
        self.run("init", "--yes", "--tool", "claude")

    def run(self, *arguments: str, stdin: str = "") -> str:
        command = [str(self.ctx), *arguments]
        return subprocess.run(
            command,
            cwd=self.root,
            env=self.env,
            input=stdin,
            text=True,
            capture_output=True,
            check=True,
        ).stdout

    def typed(self, *session: str) -> list[str]:
        sessions = json.loads(self.run("capture", "show", "--json", *session))["sessions"]
        return [plain(turn["user"]) for session in sessions for turn in session["turns"]]


def plain(text: str) -> str:
    return " ".join(text.split())


def parsed(line: bytes) -> Json:
    try:
        return dict(json.loads(line))
    except ValueError:
        return {}


def line_of(text: str, lines: list[bytes], records: list[Json]) -> int | None:
    """The first line in which the person says this."""
    wanted = [
        json.dumps(text[:80], ensure_ascii=escaped)[1:-1].encode() for escaped in (False, True)
    ]
    for number, record in enumerate(records):
        kind = record.get("payload", record).get("type")
        is_persons = kind in {
            "user",
            "queue-operation",
            "attachment",
            "user_message",
            "function_call_output",
        }
        if is_persons and any(words in lines[number] for words in wanted):
            return number
    return None


def heard_at(text: str, line: int | None, hooks: list[Hook]) -> int | None:
    """A message that waited in the queue until it became a prompt counts from that prompt."""
    for hook in hooks:
        if line is not None and hook.event == "UserPromptSubmit" and hook.lines >= line:
            return hook.lines if plain(text[:80]) in plain(hook.fields["prompt"]) else line
    return line


def replay(
    project: Project, agent: str, session: str, lines: list[bytes], hooks: list[Hook]
) -> list[Hook]:
    """Gives the hooks that answered with a reminder."""
    transcript, written, reminders = project.root.parent / f"{session}.jsonl", 0, []
    common = {
        "session_id": session,
        "cwd": str(project.root),
        "transcript_path": str(transcript),
    }
    for hook in hooks:
        with transcript.open("ab") as file:
            file.writelines(lines[written : hook.lines])
        written = max(written, hook.lines)
        reply = project.run(
            "hooks", "run", agent, hook.event, stdin=json.dumps(common | hook.fields)
        )
        if "ctx_write_page" in reply:
            reminders.append(hook)
    return reminders


def main(shared: Path) -> None:
    ctx, material = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    labels = json.loads((material / "labels.json").read_text())
    one = Project(ctx, shared) if "--one-project" in sys.argv else None
    kept = {"live": 0, "on import": 0}
    prompts, reminded, delays = 0, 0, []
    for name in sorted(
        {*labels["labelled_files"], *(label["file"] for label in labels["mid_turn"])}
    ):
        lines = (material / name).read_bytes().splitlines(keepends=True)
        records = [parsed(line) for line in lines]
        agent = "codex" if Path(name).name.startswith("rollout-") else "claude"
        hooks = list(codex_hooks(records) if agent == "codex" else claude_hooks(records))
        with tempfile.TemporaryDirectory() as folder:
            live = one or Project(ctx, Path(folder, "live"))
            imported = Project(ctx, Path(folder, "import"))
            session = Path(name).stem
            reminders = replay(live, agent, session, lines, hooks)
            imported.run("capture", "import", "--tool", agent, str(material / name))
            typed = {"live": live.typed(session), "on import": imported.typed()}
        for text in (label["text"] for label in labels["mid_turn"] if label["file"] == name):
            for way, texts in typed.items():
                is_kept = any(plain(text) in stored for stored in texts)
                kept[way] += is_kept
                if not is_kept and "--misses" in sys.argv:
                    print(f"not kept {way}: {name}: {text[:80]!r}")
        if name not in labels["labelled_files"]:
            continue
        starts = [hook.lines for hook in hooks if hook.event == "UserPromptSubmit"]
        prompts, reminded = prompts + len(starts), reminded + len(reminders)
        for text in (label["prompt"] for label in labels["lessons"] if label["file"] == name):
            said = heard_at(text, line_of(text, lines, records), hooks)
            given = next(
                (hook.lines for hook in reminders if said is not None and hook.lines >= said), None
            )
            delays.append(
                None if said is None or given is None else sum(said < at <= given for at in starts)
            )
    for way, count in kept.items():
        print(
            f"Typed in the middle of a turn, and kept {way}: {count} of {len(labels['mid_turn'])}"
        )
    for span, most in [
        ("in the same turn", 0),
        ("within 2 prompts", 2),
        ("within 5 prompts", 5),
        ("before the conversation ends", prompts),
    ]:
        count = sum(delay is not None and delay <= most for delay in delays)
        print(f"Lessons followed by a reminder {span}: {count} of {len(delays)}")
    print(f"Reminders: {reminded} in {prompts} prompts")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
