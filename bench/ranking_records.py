#!/usr/bin/env python3
"""Counts how often a prompt brings the commit or the conversation that holds its answer.

Each FILE describes one project:
    {"git_dir": "…", "head": "SHA", "conversations": "talk.jsonl" or null,
     "cases": [{"prompt": "…", "expect": ["SHA or conversation id"], "must_contain": "…"}]}
A case that expects [] needs nothing. A line of the conversations is
    {"id": "…", "turns": [{"at": "2026-01-12T15:08:38Z", "user": "…", "assistant": "…"}]}
Each project is also given the other projects' reports, and any long texts of --unrelated, which
has one JSON string a line. Nothing in its history bears on those.

The baseline is plain BM25 (FTS5, porter), without stop words and with identifiers counted twice. It
gives its best three records when the best scores 2.2 times the fifth best.
"""

import argparse
import json
import re
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from ranking import Project, project_with, rows

MARGIN = 2.2
STOP_WORDS = Path(__file__).parent.parent / "core/knowledge/src/search/stop_words.txt"


def add_history(project: Project, material: Any, folder: Path) -> None:
    """The history is borrowed from `git_dir`, and no file is checked out."""
    subprocess.run(["git", "init", "-q", project.root], check=True)
    (project.root / ".git/objects/info/alternates").write_text(f"{material['git_dir']}/objects\n")
    (project.root / ".git/HEAD").write_text(f"{material['head']}\n")
    if not material["conversations"]:
        return
    transcripts = []
    for talk in rows(folder / material["conversations"]):
        transcripts.append(project.root / f"{talk['id']}.jsonl")
        with transcripts[-1].open("w", encoding="utf-8") as lines:
            for number, turn in enumerate(talk["turns"]):
                for role in ("user", "assistant"):
                    message = {"role": role, "content": [{"type": "text", "text": turn[role]}]}
                    line = {"type": role, "sessionId": talk["id"], "timestamp": turn["at"]}
                    line["uuid"] = f"{talk['id']}-{number}-{role}"
                    print(json.dumps(line | {"message": message}), file=lines)
    project.run("capture", "import", "--tool", "claude", *map(str, transcripts))


def measure(binary: Path, file: Path, unrelated: list[str]) -> Counter[str]:
    material = json.loads(file.read_text(encoding="utf-8"))
    counts: Counter[str] = Counter()
    with project_with(binary, []) as project:
        add_history(project, material, file.parent)

        def brought(prompt: str) -> Any:
            return project.run("injections", "--try", prompt)["records"]

        for case in material["cases"]:
            given = brought(case["prompt"])
            if not case["expect"]:
                counts.update(idle=1, alarms=int(bool(given)))
                continue
            is_right = any(record["path"].split("/")[1] in case["expect"] for record in given)
            text = " ".join(word for record in given for word in record["text"].split())
            is_whole = is_right and " ".join(case["must_contain"].split()) in text
            counts.update(asked=1, right=int(is_right), whole=int(is_whole))
            counts.update(wrong=int(bool(given) and not is_right))
        counts.update(unrelated=len(unrelated), noise=sum(bool(brought(p)) for p in unrelated))
    return counts


def measure_baseline(file: Path) -> Counter[str]:
    material = json.loads(file.read_text(encoding="utf-8"))
    line = [
        "git",
        "--git-dir",
        material["git_dir"],
        "log",
        "-z",
        "--format=%H %B",
        material["head"],
    ]
    log = subprocess.check_output(line, encoding="utf-8", errors="replace")
    records = [commit.split(" ", 1) for commit in log.split("\0") if commit]
    for talk in rows(file.parent / material["conversations"]) if material["conversations"] else []:
        records += [[talk["id"], f"{turn['user']}\n{turn['assistant']}"] for turn in talk["turns"]]
    skipped = set(STOP_WORDS.read_text(encoding="utf-8").split())
    counts: Counter[str] = Counter()
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE r USING fts5(id UNINDEXED, text, tokenize=porter)")
        database.executemany("INSERT INTO r VALUES (?, ?)", records)
        select = "SELECT id, max(-rank) FROM r WHERE r MATCH ? GROUP BY id ORDER BY 2 DESC LIMIT 5"
        for case in material["cases"]:
            words = [w for w in set(re.findall(r"\w+", case["prompt"])) if w.lower() not in skipped]
            words += [word for word in words if re.search(r"[a-z][A-Z_]", word)]
            best = database.execute(select, [" OR ".join(f'"{word}"' for word in words)]).fetchall()
            if best and best[0][1] >= MARGIN * best[-1][1]:
                counts["baseline right"] += any(key in case["expect"] for key, _ in best[:3])
                counts["baseline alarms"] += not case["expect"]
    return counts


def reports(file: Path) -> list[str]:
    cases = json.loads(file.read_text(encoding="utf-8"))["cases"]
    return [case["prompt"] for case in cases if case["expect"]]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ctx", type=Path, help="the binary")
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--unrelated", metavar="FILE")
    arguments = parser.parse_args()
    long_texts = rows(arguments.unrelated) if arguments.unrelated else []
    table = {}
    for file in arguments.files:
        others = [text for other in arguments.files if other != file for text in reports(other)]
        table[file.stem] = measure(arguments.ctx, file, others + long_texts)
        table[file.stem].update(measure_baseline(file))
    print(
        "| Project | Right source | With its passage | Only others | False alarms | Unrelated "
        "| Baseline: right source | Baseline: false alarms |\n|---" + "|--:" * 7 + "|"
    )
    for name, row in (table | {"All": sum(table.values(), Counter())}).items():
        print(
            f"| {name} | {row['right']} of {row['asked']} | {row['whole']} | {row['wrong']} "
            f"| {row['alarms']} of {row['idle']} | {row['noise']} of {row['unrelated']} "
            f"| {row['baseline right']} | {row['baseline alarms']} |"
        )


if __name__ == "__main__":
    main()
