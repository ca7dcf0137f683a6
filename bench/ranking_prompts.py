#!/usr/bin/env python3
"""Counts how often a prompt brings the page that it needs, and how often it brings one for nothing.

Each FOLDER is one team's:
    pages/*.md     its pages
    prompts.json   {"cases": [{"prompt": "…", "expect": ["a.md"]}]}, where [] means no page
    when.json      {"a.md": ["a phrase", …]}
The pages are tried without and with their `when` phrases.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from ranking import project_with, slug_of


def as_page(file: Path, when: list[str]) -> str:
    """Keeps the title and the tags of the file's own front matter, which may be any tool's."""
    text = file.read_text(encoding="utf-8")
    front = re.match(r"---\n(.*?)\n---\n", text, re.DOTALL)
    own, body = (front[1], text[front.end() :]) if front else ("", text)
    title = re.search(r"^title: *(.+)", own, re.MULTILINE) or re.search(r"^#+ (.+)", body, re.M)
    tags = re.search(r"^tags:(.*(\n *- .*)*)", own, re.MULTILINE)
    keys = {
        "title": title[1].strip("'\"") if title else file.stem,
        "tags": re.findall(r"\w[\w-]*", tags[1]) if tags else [],
        "when": when,
    }
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
    return f"---\n{lines}---\n{body}"


def measure(binary: Path, folder: Path, with_when: bool) -> Counter[str]:
    when = json.loads((folder / "when.json").read_text(encoding="utf-8")) if with_when else {}
    files = {slug_of(n): file for n, file in enumerate(sorted((folder / "pages").glob("*.md")))}
    counts: Counter[str] = Counter()
    with project_with(binary, []) as project:
        for slug, file in files.items():
            project.add(slug, as_page(file, when.get(file.name, [])))
        for case in json.loads((folder / "prompts.json").read_text(encoding="utf-8"))["cases"]:
            tried = project.run("injections", "--try", case["prompt"])
            given = {files[page["slug"]].name for page in tried["fitting"]}
            expected = set(case["expect"])
            if expected:
                counts.update(
                    asked=1, hits=int(bool(given & expected)), others=len(given - expected)
                )
            else:
                counts.update(idle=1, alarms=int(bool(given)))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ctx", type=Path, help="the binary")
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    arguments = parser.parse_args()
    print("| Team | `when` | Hits | Other pages given | False alarms |\n|---|---|--:|--:|--:|")
    for with_when in (False, True):
        rows = {team.name: measure(arguments.ctx, team, with_when) for team in arguments.folders}
        for name, row in (rows | {"All": sum(rows.values(), Counter())}).items():
            print(
                f"| {name} | {'yes' if with_when else 'no'} | {row['hits']} of {row['asked']} "
                f"| {row['others']} | {row['alarms']} of {row['idle']} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
