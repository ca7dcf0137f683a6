#!/usr/bin/env python3
"""Counts hits and false alarms of injection on a prompt.

    ranking_prompts.py CTX [--set FILE] [--among PREFIX]

The set has pages, prompts that fit one of them, and prompts that fit none. It is tried with its
first five pages, with all, and with all among the documents of a collection (see ranking.py).
"""

import argparse
import json
from pathlib import Path
from typing import Any

from ranking import project_with, rows

DEFAULT_SET = Path(__file__).parent.parent / "tests/cases/prompts.json"


def measure(binary: Path, pages: list[Any], others: list[Any], prompts: list[Any]) -> str:
    slugs = {page["slug"] for page in pages}
    fitting = [prompt for prompt in prompts if prompt.get("fits") in slugs]
    idle = [prompt for prompt in prompts if "fits" not in prompt]
    with project_with(binary, others) as project:
        for page in pages:
            keys = f"---\ntags: {json.dumps(page['tags'])}\n---\n"
            project.add(page["slug"], f"{keys}# {page['title']}\n\n{page['body']}\n")

        def brought(prompt: Any) -> set[str]:
            tried = project.run("injections", "--try", prompt["text"])
            return {page["slug"] for page in tried["fitting"]}

        answers = [(prompt["fits"], brought(prompt)) for prompt in fitting]
        alarms = sum(bool(brought(prompt)) for prompt in idle)
    hits = sum(wanted in given for wanted, given in answers)
    extra = sum(len(given - {wanted}) for wanted, given in answers)
    size = len(pages) + len(others)
    return f"| {size} | {hits} of {len(fitting)} | {extra} | {alarms} of {len(idle)} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ctx", type=Path, help="the binary")
    parser.add_argument("--set", type=Path, default=DEFAULT_SET, dest="labelled")
    parser.add_argument("--among", metavar="PREFIX", action="append", default=[])
    arguments = parser.parse_args()
    labelled = json.loads(arguments.labelled.read_text(encoding="utf-8"))
    pages = labelled["pages"]
    projects: list[tuple[list[Any], list[Any]]] = [(pages[:5], []), (pages, [])]
    projects += [(pages, rows(f"{prefix}-docs.jsonl")) for prefix in arguments.among]
    print("| Pages | Hits | Other pages beside them | False alarms |\n|---|---|---|---|")
    for own, others in projects:
        print(measure(arguments.ctx, own, others, labelled["prompts"]), flush=True)


if __name__ == "__main__":
    main()
