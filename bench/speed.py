#!/usr/bin/env python3
"""Times a release `ctx` as a whole process, in turns with a baseline, and prints a Markdown table.

Needs git, rg, jq and GNU time. Everything happens in a scratch folder.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from scene import PAGES, Person, Prose
from timing import HEADER, Job, Row, mcp_session


class Bench:
    def __init__(self, scratch: Path, ctx: Path, scale: float) -> None:
        self.scratch, self.ctx, self.scale, self.prose = scratch, ctx, scale, Prose()
        self.dev = self.member("dev", "ours.git")
        self.plain = self.member("plain", "plain.git", init=False)
        self.prose.write_pages(self.dev.folder / PAGES, self.sized(10_000))
        for module in range(500):
            (self.dev.folder / f"src/m{module}").mkdir(parents=True)
            (self.dev.folder / f"src/m{module}/lib.rs").write_text("// code\n")
        self.dev.sh("git add -A && git commit -qm code && ctx push --yes --json")
        self.plain.sh(f"cp -r {self.dev.folder}/.contexo/wiki . && git add -A")
        self.plain.sh("git commit -qm pages && git push -qu origin main")
        self.transcript = scratch / "long.jsonl"
        self.turns = self.prose.write_transcript(
            self.transcript, self.dev.folder, self.sized(10**8)
        )
        self.question = " ".join(self.prose.vocabulary[rank] for rank in (30, 300, 3000))
        self.dev.sh(f"ctx search {self.question}")
        os.sync()

    def sized(self, count: int) -> int:
        return round(count * self.scale)

    def member(self, name: str, remote: str, init: bool = True) -> Person:
        person = Person.create(self.scratch, name, self.ctx)
        bare = self.scratch / remote
        person.sh(f"git init -q --bare {bare} && git clone -q file://{bare} .")
        if init:
            person.sh("ctx init --yes --tool claude")
        return person

    def hooks(self) -> Iterator[Row]:
        dev, empty = self.dev, Job(self.dev, "/bin/true")
        title = (dev.folder / PAGES / "p7.md").read_text().split("# ")[1].splitlines()[0]
        rare = sorted(title.split(), key=self.prose.vocabulary.index)

        numbers = itertools.count()

        def hook(name: str, event: str, target: float, expect: str = "", **fields: object) -> Row:
            def payload(_: int) -> str:
                run = next(numbers)
                turn = {"prompt_id": f"{name}{run}", "transcript_path": str(self.transcript)}
                session = "long" if event == "Stop" else f"{name}{run}"
                if event == "Stop":
                    prompt = dev.payload("UserPromptSubmit", session, prompt="go ahead", **turn)
                    dev.sh(dev.wired_hook("UserPromptSubmit"), prompt)
                return dev.payload(event, session, **turn, **fields)

            job = Job(dev, dev.wired_hook(event), payload, expect)
            return Row(name, job, empty, "`/bin/true`", target, runs=200)

        def shell_call(name: str, command: str, expect: str = "") -> Row:
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            return hook(f"pre-tool hook, {name}", "PreToolUse", 3, expect, **call)

        yield (
            command_row := shell_call("a command", "cd web && npm test -- --watch=false | tail -5")
        )
        yield shell_call("a blocked command", "npm task0", "deny")
        edit = {"file_path": str(dev.folder / "src/m1/lib.rs"), "content": "x"}
        yield hook("pre-tool hook, an edit", "PreToolUse", 3, tool_name="Write", tool_input=edit)
        yield (
            turn_end := hook(
                "turn-end hook", "Stop", 5, last_assistant_message=self.prose.words(120)
            )
        )
        prompt = f"Why did we settle on {' '.join(rare)}?"
        prompt_row = hook(
            "prompt hook, with its search", "UserPromptSubmit", 12, "p7", prompt=prompt
        )
        yield prompt_row
        start = Job(dev, dev.wired_hook("SessionStart"), expect="team-notes")
        start.prepare = lambda run: dev.payload("SessionStart", f"s{run}", source="startup")
        yield Row("start hook", start, empty, "`/bin/true`", runs=50)
        for row in (command_row, prompt_row):
            yield self.after_a_new_page(row)
        # The shell's own `true` starts no program, so nothing that starts one comes close to it.
        for job, name in [
            (empty, "`/bin/true`"),
            (command_row.ours, "pre-tool hook"),
            (turn_end.ours, "turn-end hook"),
        ]:
            yield Row(name, job, Job(dev, "true"), "built-in `true`", runs=200)

    def after_a_new_page(self, row: Row) -> Row:
        """The first hook after a change that no command saw has to compile what it reads."""
        page = self.dev.folder / PAGES / "added.md"

        def add_page(run: int) -> object:
            self.dev.sh(f"rm -f {page} && ctx reindex")
            # The last prompt's look at the pages, which runs in the background, ends meanwhile.
            time.sleep(self.scale / 2)
            page.write_text(f"# Added {run}\n")
            return row.ours.prepare(run)

        name = f"{row.name.split(',')[0]}, first after a page was added by hand"
        return Row(name, replace(row.ours, prepare=add_page), runs=3)

    def reading(self) -> Iterator[Row]:
        dev, word = self.dev, self.question.split()[1]
        search = Job(dev, f"ctx search {self.question}", expect="p")
        yield Row("`search`", search, Job(self.plain, f"rg -il {word} wiki"), "`rg -il`", 0.5, 21)
        git_status = Job(self.plain, "git status")
        for line in ("status --offline", "status --offline --json"):
            yield Row(f"`{line}`", Job(dev, f"ctx {line}"), git_status, "`git status`", 2, 21)
        dev.sh("mv src moved")
        name = "`status --offline`, no glob matches"
        yield Row(
            name,
            Job(dev, "ctx status --offline", expect="stale"),
            git_status,
            "`git status`",
            2,
            21,
        )
        dev.sh("mv moved src")
        for line in ("brief --focus src/m5", "check", "render"):
            yield Row(f"`{line.split()[0]}`", Job(dev, f"ctx {line}"), runs=5)
        session = mcp_session({"method": "tools/list"})
        yield Row("MCP start and `tools/list`", Job(dev, "ctx mcp", lambda _: session, "ctx_push"))

    def importing(self) -> Iterator[Row]:
        reader = self.member("reader", "reader.git")
        chat = self.scratch / "chat.jsonl"
        chat_turns = self.prose.write_transcript(chat, reader.folder, self.sized(10**8), tools=0)
        for name, file, turns, target in [
            ("`capture import`", self.transcript, self.turns, 0.2),
            ("`capture import`, nothing but messages", chat, chat_turns, None),
        ]:
            line = f"ctx capture import --json --tool claude {file}"
            ours = Job(
                reader, line, lambda _: reader.sh("rm -f ~/.local/share/ctx/*/*/journal.db*")
            )
            ours.expect = str(turns)
            yield Row(name, ours, Job(reader, f"jq -c .type {file}"), "`jq -c .type`", target, 3)

    def syncing(self) -> Iterator[Row]:
        mate, plain_mate = self.member("mate", "ours.git"), self.member("other", "plain.git", False)
        edited = self.sized(1000)

        def edit(folder: Path, mark: str, then: Job | None = None) -> None:
            for number in range(edited):
                with (folder / f"p{number}.md").open("a") as page:
                    page.write(f"\n{mark}\n")
            if then:
                then.seconds(0)
            os.sync()

        ours, theirs = self.dev.folder / PAGES, self.plain.folder / "wiki/concepts"
        push = "ctx push --yes --no-distill --json"
        git_push = "git add -A && git commit -qm edit && git push -q"
        yield Row(
            f"`push` of {edited:,} edited pages",
            Job(self.dev, push, lambda run: edit(ours, f"push {run}"), f"p{edited - 1}.md"),
            Job(self.plain, git_push, lambda run: edit(theirs, f"push {run}")),
            "`git add`, `commit`, `push`",
            1.5,
            runs=5,
        )
        yield Row(
            "`pull` of them",
            Job(
                mate,
                "ctx pull --json",
                lambda run: edit(ours, f"pull {run}", Job(self.dev, push)),
                "update",
            ),
            Job(
                plain_mate,
                "git pull -q",
                lambda run: edit(theirs, f"pull {run}", Job(self.plain, git_push)),
            ),
            "`git pull`",
            1.5,
            runs=5,
        )
        joiner = self.member("joiner", "ours.git", init=False)
        init = Job(joiner, "ctx init --yes --tool claude")
        init.prepare = lambda _: joiner.sh("rm -rf .contexo .claude .mcp.json ~/.local/share/ctx")
        yield Row("`init`, pulling every page", init, runs=1)

    def history(self) -> Iterator[Row]:
        commits, bare = self.sized(10_000), self.scratch / "long.git"
        stream = ""
        for number in range(commits):
            text = f"# Page\n\n## Part\n\nVersion {number}\n"
            stream += (
                f"commit refs/heads/contexo-pages\ncommitter dev <dev@example.com> {number} +0000\n"
                f"data 4\nedit\nM 100644 inline wiki/concepts/p{number % 200}.md\n"
                f"data {len(text)}\n{text}\n"
            )
        self.dev.sh(f"git init -q --bare {bare} && git -C {bare} fast-import --quiet", stream)
        person = self.member("historian", "long.git")
        log = Job(person, "git log origin/contexo-pages -- wiki/concepts/p7.md")
        yield Row(
            f"`history`, {commits:,} commits", Job(person, "ctx history p7"), log, "`git log`"
        )
        yield Row(f"`status`, {commits:,} commits", Job(person, "ctx status"))

    def graph(self) -> Iterator[Row]:
        """A ring of sessions, each with one of a hundred topics."""
        nodes, person = self.sized(100_000), self.member("walker", "walker.git")
        person.sh("ctx graph stats")
        with sqlite3.connect(person.private() / "journal.db") as journal:
            add, link = (
                "INSERT INTO graph_nodes VALUES (?,?,?,?)",
                "INSERT INTO graph_edges VALUES (?,?,?,?,?,'{}')",
            )
            for n in range(1, nodes + 1):
                journal.execute(
                    add, (n, "Session", f"#{n}", json.dumps({"title": self.prose.words(5)}))
                )
                journal.execute(
                    link, ("Session", f"#{n}", "CONTINUES", "Session", f"#{n % nodes + 1}")
                )
                journal.execute(link, ("Session", f"#{n}", "HAS_TOPIC", "Topic", f"t{n % 100}"))
            for n in range(100):
                journal.execute(add, (None, "Topic", f"t{n}", json.dumps({"name": f"t{n}"})))
        journal.close()
        for name, line in [
            ("two hops", "walk Session:1 'HAS_TOPIC/~HAS_TOPIC'"),
            ("eight hops of `*`", "walk Session:1 '*/*/*/*/*/*/*/*'"),
            (
                "around the ring",
                f"path Session:1 Session:{nodes // 2} --via CONTINUES --depth {nodes}",
            ),
        ]:
            row = f"`graph {line.split()[0]}`, {name}, {nodes:,} nodes"
            yield Row(row, Job(person, f"ctx graph {line}", expect="Session:"), runs=3)


def main() -> None:
    groups = ["hooks", "reading", "importing", "syncing", "history", "graph"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ctx", type=Path, default=Path("target/release/ctx"))
    parser.add_argument("--scale", type=float, default=1, help="1 is 10,000 pages and 100 MB")
    parser.add_argument("--only", choices=groups, action="append")
    parser.add_argument("--keep", type=Path, help="work in this new folder and leave it")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="ctx-bench-") as scratch:
        bench = Bench(Path(args.keep or scratch).resolve(), args.ctx.resolve(), args.scale)
        print(HEADER)
        for group in args.only or groups:
            for row in getattr(bench, group)():
                print(row.measure(), flush=True)


if __name__ == "__main__":
    main()
