"""Measures secret detection on a folder of real Markdown files, through `ctx check`.

It counts the files that are flagged as they are, and lists the lines for a reader to judge. Then it
plants one password in each other file, and counts those that are found.
"""

from __future__ import annotations

import argparse
import json
import random
import string
import tempfile
from collections import Counter
from pathlib import Path

from scene import PAGES, Person

LAYOUTS = {
    "table column": "| Host | User | Password |\n|---|---|---|\n| db1 | deploy | {} |",
    "table column, code": "Account | Password | Notes\n:-- | :-- | :--\nops | `{}` | shared",
    "table row": "| Setting | Value |\n|---|---|\n| Port | 5432 |\n| **Admin password** | {} |",
    "heading": "## Password\n\n{}",
    "heading, code block": "### Staging database password\n\n```\n{}\n```",
    "list below a heading": "## Credentials\n\n- grafana: `{}`",
    "label": "- **Password:** `{}`",
    "assignment": "```sh\nexport DB_PASSWORD={}\n```",
}
WORDS = ["otter", "mango", "lantern", "granite", "velvet", "harbor", "summer", "pickle"]


def password(rng: random.Random) -> str:
    """As a generator, a password manager or a person makes one."""
    letters = string.ascii_letters + string.digits
    return rng.choice(
        [
            "".join(rng.choices(letters, k=rng.randint(12, 32))),
            "".join(rng.choices(letters + "!#%&*+-_@$", k=rng.randint(12, 24))),
            rng.randbytes(16).hex(),
            "-".join(rng.sample(WORDS, 4)),
            f"{rng.choice(WORDS).title()}{rng.randint(1, 2030)}{rng.choice(['', '!'])}",
        ]
    )


def flagged(person: Person, texts: list[str]) -> dict[int, list[int]]:
    """The lines with a secret, for each text that has one."""
    for number, text in enumerate(texts):
        (person.folder / PAGES / f"p{number}.md").write_text(text)
    lines: dict[int, list[int]] = {}
    for problem in json.loads(person.sh("ctx check --json || true"))["problems"]:
        if problem["code"] == "secret":
            lines.setdefault(int(Path(problem["file"]).stem[1:]), []).append(problem["line"])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ctx", type=Path, default=Path("target/release/ctx"))
    arguments = parser.parse_args()
    files = sorted(file for file in arguments.folder.rglob("*.md") if file.is_file())
    texts = [file.read_text(errors="replace") for file in files]
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        person = Person.create(Path(scratch), "dev", arguments.ctx.resolve())
        person.sh("git init -q && ctx init --yes --tool claude")
        found = flagged(person, texts)
        for number, lines in found.items():
            for line in lines:
                print(f"{files[number]}:{line}: {texts[number].split(chr(10))[line - 1][:160]}")
        print(f"{len(found)} of {len(texts)} files are flagged as they are")

        layouts = {n: rng.choice(list(LAYOUTS)) for n in range(len(texts)) if n not in found}
        for number, layout in layouts.items():
            paragraphs = texts[number].split("\n\n")
            planted = LAYOUTS[layout].format(password(rng))
            paragraphs.insert(rng.randint(1, len(paragraphs)), planted)
            texts[number] = "\n\n".join(paragraphs)
        found = flagged(person, texts)
    hits = Counter(layout for number, layout in layouts.items() if number in found)
    for layout, count in sorted(Counter(layouts.values()).items()):
        print(f"{layout}: {hits[layout]} of {count} planted passwords are found")
    print(f"in all: {hits.total()} of {len(layouts)}")


if __name__ == "__main__":
    main()
