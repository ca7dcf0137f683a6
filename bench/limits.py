#!/usr/bin/env python3
"""Tries the limits of docs/limits.md from both sides, under a cap on memory and time."""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from pathlib import Path

import limits_local
import limits_network
from limit import Limit, save
from scene import PAGES, Person

RULES = "[{command: npm install, action: block}, {path: '**/*.sql', action: block}]"


def attempt(ctx: Path, limit: Limit, is_within: bool) -> tuple[bool, str]:
    with tempfile.TemporaryDirectory(prefix="ctx-limits-") as scratch:
        person = Person.create(Path(scratch), "dev", ctx)
        person.sh("ctx init --yes --no-hooks --no-mcp")
        save(person, f"{PAGES}/rule.md", f"---\nrules: {RULES}\n---\n# Rule\n")
        started = time.perf_counter()
        printed = limit.trial(person, limit.within if is_within else limit.past)
        seconds = time.perf_counter() - started
    is_refused = limit.refused in printed
    is_right = limit.accepted in printed and not is_refused if is_within else is_refused
    if not is_right or "OUT OF TIME" in printed:
        return False, f"FAILED: {printed[:200]!r} … {printed[200:][-200:]!r} "
    return True, f"{seconds:.2f} s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ctx", type=Path, default=Path("target/release/ctx"))
    parser.add_argument("only", nargs="*", help="parts of the names of the limits to try")
    options = parser.parse_args()
    all_held = True
    for limit in limits_local.LIMITS + limits_network.LIMITS:
        if options.only and not any(part in limit.name for part in options.only):
            continue
        accepted, below = attempt(options.ctx.resolve(), limit, is_within=True)
        refused, above = attempt(options.ctx.resolve(), limit, is_within=False)
        print(f"{limit.name:30}within: {below:10}past: {above}", flush=True)
        all_held &= accepted and refused
    return 0 if all_held else 1


if __name__ == "__main__":
    sys.exit(main())
