"""What `limits.py` tries, and the caps that it runs under."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from scene import Person

KIB, MIB = 1 << 10, 1 << 20
MEMORY_CAP_KIB, TIME_CAP_SECONDS = 1 << 20, 20

# Does the work at a size, in a fresh project, and gives all that was printed.
Trial = Callable[[Person, int], str]


@dataclass
class Limit:
    name: str
    within: int
    past: int
    trial: Trial
    # What the output holds on each side. The side within must not hold `refused`.
    accepted: str
    refused: str


def with_memory_cap(line: str) -> str:
    return f"ulimit -d {MEMORY_CAP_KIB}; {line}"


def capped(person: Person, line: str) -> str:
    timed = f"timeout {TIME_CAP_SECONDS} sh -c {shlex.quote(line)} 2>&1"
    return person.sh(with_memory_cap(f"{timed}; [ $? != 124 ] || echo OUT OF TIME"))


def save(person: Person, file: str, text: str) -> None:
    path = person.folder / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def saved(file: str, content: Callable[[int], str], line: str) -> Trial:
    """Saves the content for a size, then runs the line."""

    def trial(person: Person, size: int) -> str:
        save(person, file, content(size))
        return capped(person, line)

    return trial


def typed(line: Callable[[int], str]) -> Trial:
    return lambda person, size: capped(person, line(size))


def words(size: int) -> str:
    return ("some plain words\n" * (size // 17 + 1))[:size]
