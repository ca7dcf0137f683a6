#!/usr/bin/env python3
"""Times a release `ctx` in a large codebase whose pages have globs as people write them.

Needs git and GNU time. Everything happens in a scratch folder.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import shlex
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from scene import PAGES, Json, Person, Prose
from timing import HEADER, Job, Row, mcp_session

LAYERS = ["api", "ui", "model", "util", "db", "jobs"]
ENDINGS = [".ts", ".ts", ".tsx", ".test.ts", ".json", ".css"]


class Monorepo:
    def __init__(self, scratch: Path, ctx: Path, scale: float, clone: Path | None) -> None:
        self.scratch, self.scale, self.prose = scratch, scale, Prose()
        self.dev = dev = Person.create(scratch, "dev", ctx)
        if clone:
            dev.sh(f"git clone -q {shlex.quote(str(clone))} . && git remote remove origin")
        else:
            dev.sh("git init -q && git fast-import --quiet && git reset -q --hard", self.history())
        self.files = [name for name in dev.sh("git ls-files -z").split("\0") if name.count("/") > 1]
        self.file = PurePosixPath(self.files[len(self.files) // 2])
        self.question = " ".join(self.prose.vocabulary[300:306])
        remote = scratch / "pages.git"
        dev.sh(f"git init -q --bare {remote} && git remote add origin file://{remote}")
        dev.sh("ctx init --yes --tool claude")
        for number in range(self.sized(3000)):
            (dev.folder / PAGES / f"p{number}.md").write_text(self.page(number))
        dev.sh("ctx push --yes --no-distill --json")
        dev.sh(f"ctx capture import --tool claude {self.write_conversations()} && ctx reindex")
        os.sync()

    def sized(self, count: int) -> int:
        return round(count * self.scale)

    def history(self) -> str:
        """For `git fast-import`: a commit of all files, then commits of a few neighbours each."""
        pick, words = self.prose.random.choice, self.prose.vocabulary
        parts = [["src"], words[100 : 100 + self.sized(200)], LAYERS, words[:5], words[:9000]]
        names = ("/".join(map(pick, parts)) + pick(ENDINGS) for _ in range(self.sized(60_000)))
        files, commits, stream = sorted(set(names)), self.sized(20_000), []
        for number in range(commits):
            message = f"{self.prose.words(6)}\n\n{self.prose.words(50)}"
            when = int(time.time()) - (commits - number) * 1800
            stream.append(f"commit refs/heads/main\ncommitter dev <dev@example.com> {when} +0000\n")
            stream.append(f"data {len(message)}\n{message}\n")
            first = self.prose.random.randrange(len(files))
            for file in files[first : first + pick([1, 1, 2, 3, 5, 12])] if number else files:
                stream.append(f"M 644 inline {file}\ndata {len(str(number))}\n{number}\n")
        return "".join(stream)

    def page(self, number: int) -> str:
        """Every tenth page has lost its code, and every tenth has a rule."""
        pick = self.prose.random.choice
        file = PurePosixPath(pick(self.files))
        top, name = file.parts[0], file.name.split(".")[0] or file.name
        near = "/".join(file.parent.parts[:3])
        third = pick(
            [str(file), f"{top}/*/**/{name[:4]}*.{{ts,tsx,{file.suffix[1:]}}}", f"**/{name}*"]
        )
        paths = [f"{near}/**", f"{top}/**/{name}*", third]
        keys: Json = {"author": "dev", "created": "2026-01-01T00:00:00Z"}
        keys["kind"] = pick(["decision", "failure"])
        keys["paths"] = paths if number % 10 else [f"{top}/**/gone{name}*.ts", f"old{name}/**"]
        if number % 10 == 1:
            keys["rules"] = [{"path": f"{top}/**/{name}*", "action": "warn"}]
        head = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
        return f"---\n{head}---\n# {self.prose.words(5)}\n\n{self.prose.words(240)}\n"

    def write_conversations(self) -> Path:
        """Conversations of ten turns, each of which edits a file."""
        transcript = self.scratch / "past.jsonl"
        with transcript.open("w") as out:
            for turn in range(self.sized(50_000)):
                file = str(self.dev.folder / self.prose.random.choice(self.files))
                call = {"type": "tool_use", "id": f"t{turn}", "name": "Edit"}
                contents: list[tuple[str, Any]] = [
                    ("user", self.prose.words(25)),
                    ("assistant", [{**call, "input": {"file_path": file}}]),
                    ("user", [{"type": "tool_result", "tool_use_id": call["id"], "content": "ok"}]),
                    ("assistant", [{"type": "text", "text": self.prose.words(150)}]),
                ]
                for step, (role, content) in enumerate(contents):
                    record = {
                        "type": role,
                        "message": {"role": role, "content": content},
                        "uuid": f"{turn}-{step}",
                        "timestamp": "2026-01-01T00:00:00.000Z",
                        "cwd": str(self.dev.folder),
                        "sessionId": f"c{turn // 10}",
                    }
                    print(json.dumps(record), file=out)
        return transcript

    def hooks(self) -> Iterator[Row]:
        dev, sessions = self.dev, itertools.count()

        def hook(name: str, event: str, target: float | None, expect: str, **fields: object) -> Row:
            job = Job(dev, dev.wired_hook(event), expect=expect)
            job.prepare = lambda _: dev.payload(event, f"s{next(sessions)}", **fields)
            return Row(name, job, Job(dev, "/bin/true"), "`/bin/true`", target, runs=50)

        edit = {"tool_name": "Edit", "tool_input": {"file_path": str(dev.folder / self.file)}}
        package = "/".join(self.file.parts[:2])
        removal = {"tool_name": "Bash", "tool_input": {"command": f"rm -rf {package}"}}
        yield hook("hook before an edit", "PreToolUse", 4, "", **edit)
        yield hook("hook before `rm -rf` of a package", "PreToolUse", 12, "", **removal)
        yield hook("hook after an edit", "PostToolUse", None, "", **edit)
        yield hook("turn-end hook", "Stop", None, "", last_assistant_message="Done.")
        yield hook("prompt hook", "UserPromptSubmit", 12, "", prompt=self.question)
        report = dev.sh("git log -1 --format=%B HEAD~9") + self.prose.words(60)
        yield hook("prompt hook, a long report", "UserPromptSubmit", 12, "From", prompt=report)
        yield hook("start hook", "SessionStart", 8, "team-notes", source="startup")

    def reading(self) -> Iterator[Row]:
        for name, arguments, target, expect in [
            ("status --offline", "", 1.5, "stale"),
            ("brief", shlex.quote(str(self.file)), 1, "ctx"),
            ("check", "", 4, "matches no file"),
            ("graph search", self.question, 4, '" ('),
        ]:
            job = Job(self.dev, f"ctx {name} {arguments}", expect=expect, may_fail=name == "check")
            yield Row(f"`{name}`", job, Job(self.dev, "git status"), "`git status`", target, runs=5)

    def commands(self) -> Iterator[Row]:
        """The other commands. `$N` is the number of the run, so that each changes another page."""
        file, folder = shlex.quote(str(self.file)), shlex.quote(str(self.file.parent))
        for line in [
            "status",
            f"search {self.question}",
            "brief",
            f"brief {folder}",
            "list",
            "read p1",
            f"why {file}",
            f"why {folder}",
            "drift --base HEAD~50",
            "precheck --command 'npm install'",
            "precheck --command 'rm -rf *'",
            "review",
            "stats",
            "doctor",
            "render --dry-run",
            "import",
            "generate --dry-run",
            "injections",
            "capture status",
            "graph stats",
            "graph walk Page:p1 GOVERNS",
            "log",
            "history p1",
            "write new$N --paths '**/*.json' --body '# A new page'",
            "confirm p2$N",
            "mv p3$N moved$N",
            "rm p4$N --yes",
            "purge p5$N --yes",
            "confirm p6$N && ctx push --yes --no-distill",
            "pull",
            "reindex",
        ]:
            job = Job(self.dev, f"read N; ctx {line}", lambda run: f"{run}\n")
            job.may_fail = line in ("doctor", "import") or line.startswith("precheck")
            yield Row(f"`{line}`", job, runs=1)

    def tools(self) -> Iterator[Row]:
        """Each with the start of the MCP server."""
        calls: list[tuple[str, Json]] = [
            ("ctx_brief", {"focus": [str(self.file)], "task": self.question}),
            ("ctx_search", {"query": self.question}),
            ("ctx_read", {}),
            ("ctx_why", {"path": str(self.file)}),
            ("ctx_precheck", {"path": str(self.file)}),
            ("ctx_graph", {"args": ["search", self.question]}),
            ("ctx_generate", {}),
            ("ctx_status", {}),
            ("ctx_history", {"slug": "p1"}),
            ("ctx_evolution", {"slug": "p1"}),
            ("ctx_capture_session", {}),
            ("ctx_write_page", {"slug": "written", "type": "concept", "body": "# Written"}),
            ("ctx_confirm", {"slug": "p1"}),
            ("ctx_push", {}),
            ("ctx_diff", {"slug": "p1"}),
            ("ctx_pull", {}),
        ]
        for name, arguments in calls:
            call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
            job = Job(self.dev, "ctx mcp", expect='"content"')
            job.prepare = {run: mcp_session(call) for run in range(3)}.get
            yield Row(f"`{name}`", job, runs=1)


def main() -> None:
    groups = ["hooks", "reading", "commands", "tools"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ctx", type=Path, default=Path("target/release/ctx"))
    parser.add_argument("--scale", type=float, default=1, help="1 is 60,000 files and 3,000 pages")
    parser.add_argument("--clone", type=Path, help="take the code from this repository")
    parser.add_argument("--only", choices=groups, action="append", help="default: the first two")
    parser.add_argument("--keep", type=Path, help="work in this new folder and leave it")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="ctx-bench-") as scratch:
        folder, clone = Path(args.keep or scratch).resolve(), args.clone and args.clone.resolve()
        bench = Monorepo(folder, args.ctx.resolve(), args.scale, clone)
        print(HEADER)
        for group in args.only or groups[:2]:
            for row in getattr(bench, group)():
                print(row.measure(), flush=True)


if __name__ == "__main__":
    main()
