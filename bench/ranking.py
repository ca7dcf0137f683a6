#!/usr/bin/env python3
"""Compares `ctx search` with plain BM25 (FTS5, porter, terms joined by OR) on any collection.

A collection PREFIX is two files of JSON lines:
    PREFIX-docs.jsonl     {"id": "7", "title": "…", "text": "…"}
    PREFIX-queries.jsonl  {"query": "…", "relevant": ["7"]}
Documents become the pages of a scratch project, and each query is one run of the binary.
"""

import argparse
import json
import math
import os
import re
import sqlite3
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

DEPTH = 10


class Project:
    """A scratch project with a HOME of its own."""

    def __init__(self, binary: Path, root: Path) -> None:
        self.binary, self.root = binary, root
        self.pages = root / ".contexo/wiki/concepts"
        self.pages.mkdir(parents=True)
        (root / ".contexo/config.json").write_text("{}")

    def add(self, slug: str, text: str) -> None:
        (self.pages / f"{slug}.md").write_text(text, encoding="utf-8")

    def run(self, *arguments: str) -> Any:
        line = [str(self.binary), "--root", str(self.root), "--json", *arguments]
        environment = {"HOME": str(self.root / "home"), "PATH": os.environ["PATH"]}
        return json.loads(subprocess.check_output(line, env=environment))


@contextmanager
def project_with(binary: Path, documents: list[Any]) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(binary.resolve(), Path(folder))
        for number, document in enumerate(documents):
            project.add(slug_of(number), f"# {document.get('title', '')}\n\n{document['text']}\n")
        yield project


def slug_of(number: int) -> str:
    """Letters only, so that a number in a query does not find a page by its name."""
    return "zz" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


def rows(path: str | Path) -> list[Any]:
    with open(path, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def ndcg(found: list[str], relevant: set[str]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(DEPTH)]
    gained = sum(gain for gain, key in zip(gains, found, strict=False) if key in relevant)
    return gained / sum(gains[: len(relevant)])


def plain_bm25(documents: list[Any], queries: list[Any]) -> list[list[str]]:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE d USING fts5(id UNINDEXED, t, b, tokenize=porter)")
        values = [(str(d["id"]), d.get("title", ""), d["text"]) for d in documents]
        database.executemany("INSERT INTO d VALUES (?, ?, ?)", values)
        select = f"SELECT id FROM d WHERE d MATCH ? ORDER BY rank LIMIT {DEPTH}"
        asked = [" OR ".join(f'"{w}"' for w in re.findall(r"\w+", q["query"])) for q in queries]
        return [[key for (key,) in database.execute(select, [terms or '""'])] for terms in asked]


def ctx_search(binary: Path, documents: list[Any], queries: list[Any]) -> list[list[str]]:
    keys = {slug_of(number): str(document["id"]) for number, document in enumerate(documents)}
    with project_with(binary, documents) as project:
        found = [project.run("search", "--limit", str(DEPTH), "--", q["query"]) for q in queries]
    return [[keys[hit["slug"]] for hit in answer["hits"]] for answer in found]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ctx", type=Path, help="the binary")
    parser.add_argument("prefixes", nargs="+", metavar="PREFIX")
    arguments = parser.parse_args()
    print("| Collection | Documents | Queries | BM25 | ctx | Gain, 95% interval |")
    print("|---|---|---|---|---|---|")
    for prefix in arguments.prefixes:
        documents = rows(f"{prefix}-docs.jsonl")
        queries = [query for query in rows(f"{prefix}-queries.jsonl") if query["relevant"]]
        judged = [{str(key) for key in query["relevant"]} for query in queries]
        plain = list(map(ndcg, plain_bm25(documents, queries), judged))
        ours = list(map(ndcg, ctx_search(arguments.ctx, documents, queries), judged))
        base = statistics.mean(plain)
        gains = [(new - old) / base for new, old in zip(ours, plain, strict=True)]
        margin = 1.96 * statistics.stdev(gains) / math.sqrt(len(gains))
        print(
            f"| {Path(prefix).name} | {len(documents)} | {len(queries)} | {base:.3f} "
            f"| {statistics.mean(ours):.3f} | {statistics.mean(gains):+.1%} ± {margin:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
