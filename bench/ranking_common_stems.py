#!/usr/bin/env python3
"""Prints core/knowledge/src/search/common_stems.txt from the Markdown files of several projects.

A stem's frequency is its median over the projects, so that no project's own subject counts as
common. Its weight is the BM25 weight that it would have among texts of 150 words. Needs PyStemmer.
"""

import argparse
import math
import re
import statistics
from collections import Counter
from pathlib import Path

import Stemmer  # type: ignore[import-not-found]

WORDS_PER_TEXT = 150
HEAVIEST = 6
ROOT = Path(__file__).parent.parent
STOP_WORDS = ROOT / "core/knowledge/src/search/stop_words.txt"


def frequencies(project: Path) -> dict[str, float]:
    text = "\n".join(file.read_text(errors="replace") for file in project.rglob("*.md"))
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]
    # The core names no agent.
    agents = {file.parent.name for file in ROOT.glob("adapters/*/adapter.toml")} - {"continue"}
    skipped = set(STOP_WORDS.read_text().split()) | agents
    kept = [word for word in words if len(word) > 1 and word not in skipped]
    stems = Counter(Stemmer.Stemmer("english").stemWords(kept))
    return {stem: count / len(words) for stem, count in stems.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+", metavar="FOLDER")
    tables = [frequencies(project) for project in parser.parse_args().projects]
    lines: list[list[str]] = [[] for _ in range(HEAVIEST)]
    for stem in sorted({stem for table in tables for stem in table}):
        share = WORDS_PER_TEXT * statistics.median(table.get(stem, 0) for table in tables)
        if share and (weight := max(1, round(-math.log(share)))) <= HEAVIEST:
            lines[weight - 1].append(stem)
    print("\n".join(" ".join(line) for line in lines))


if __name__ == "__main__":
    main()
