"""The limits on files, hooks, rules and the programs that ctx starts."""

from __future__ import annotations

import fcntl
import json
import os
import threading
from collections.abc import Callable

from limit import KIB, MIB, Limit, Trial, capped, save, saved, typed, words
from scene import PAGES, Person

PAGE, STATUS = f"{PAGES}/p.md", "ctx status --offline"
PROMPT = "ctx hooks run claude UserPromptSubmit"
CAPTURED = "ctx capture show; cat ~/.local/share/ctx/projects/*/hook.log 2>/dev/null"
CAPTURE, GATE = f"{PROMPT} <in; {CAPTURED}", "ctx hooks run claude PreToolUse <in"
WIRE = "ctx mcp install --tool claude"
IMPORT = "ctx capture import --tool {0} {1}; ctx capture show"
ADAPTER = ".contexo/adapters/finch"
TRUST_ADAPTER = "ctx trust --yes >/dev/null; ctx adapter check finch"


def nested(depth: int) -> str:
    return "[" * depth + "]" * depth


def with_keys(keys: str) -> str:
    return f"---\n{keys}\n---\n# Title\n"


def prompt(text: str) -> str:
    return json.dumps({"session_id": "s", "prompt": text})


def shell_call(command: str) -> str:
    return json.dumps({"session_id": "s", "tool_name": "Bash", "tool_input": {"command": command}})


def gate(command: Callable[[int], str]) -> Trial:
    return saved("in", lambda size: shell_call(command(size)), f'echo "<$({GATE})>"')


def transcript_line(size: int) -> str:
    message = {"role": "user", "content": "opening " + "a " * (size // 2)}
    return json.dumps({"type": "user", "sessionId": "s", "uuid": "1", "message": message}) + "\n"


def transcript_document(size: int) -> str:
    messages = [{"id": "1", "type": "user", "content": "opening"}]
    return json.dumps({"sessionId": "s", "messages": messages, "rest": "a" * size}, indent=1)


def slow_payload(seconds: int) -> str:
    """A payload that is never silent for long, and is whole after that time."""
    drip = f"for _ in $(seq {seconds * 4}); do printf ' '; sleep 0.25; done"
    return f"(printf '{{'; {drip}; echo '{prompt('plain words')[1:]}') | {PROMPT}; {CAPTURED}"


def many_notes(person: Person, count: int) -> str:
    for number in range(count):
        save(
            person, f"notes/n{number}.md", f"# Note {number}\n\nWhat was found in case {number}.\n"
        )
    return capped(person, "ctx import --yes notes")


def wildcards(person: Person, count: int) -> str:
    save(person, "db/one.sql", "")
    return gate(lambda n: f"rm {' '.join(f'no{i}/*' for i in range(n - 1))} db/*")(person, count)


def wildcard_files(person: Person, count: int) -> str:
    """The protected file is in the folder that the system lists last."""
    for number in range(count - 1):
        (person.folder / f"db/n{number}").mkdir(parents=True)
    save(person, f"db/{os.listdir(person.folder / 'db')[-1]}/one.sql", "")
    return gate(lambda _: "rm db/*/*")(person, count)


def source(script: Callable[[int], str]) -> Trial:
    def trial(person: Person, size: int) -> str:
        config = person.folder / ".contexo/config.json"
        sources = {"sources": {"other": {"command": ["sh", "-c", script(size)]}}}
        config.write_text(json.dumps(json.loads(config.read_text()) | sources))
        return capped(person, "ctx trust --yes >/dev/null; ctx search rule")

    return trial


def reader(script: Callable[[int], str], line: str) -> Trial:
    """An external reader that runs a script and then answers with one turn."""

    def trial(person: Person, size: int) -> str:
        manifest = (
            'name = "Finch"\n[[wiring.hooks]]\nproject = "finch.json"\n'
            '[[events]]\nname = "done"\nis = "turn_end"\n'
            '[payload]\nsession = "session"\ntranscript = "log"\n'
            '[transcripts]\nexecutable = ["sh", "reader.sh"]\n'
        )
        turns = [{"id": "1", "user": "opening", "assistant": "answer"}]
        answer = json.dumps({"protocol": 1, "result": {"turns": turns}})
        save(person, f"{ADAPTER}/adapter.toml", manifest)
        save(person, f"{ADAPTER}/reader.sh", f"{script(size)}; echo '{answer}'")
        save(person, "in", json.dumps({"session": "s", "log": str(person.folder / "in")}))
        return capped(person, f"ctx trust --yes >/dev/null; {line}")

    return trial


def adapter_files(person: Person, count: int) -> str:
    save(person, f"{ADAPTER}/adapter.toml", 'name = "Finch"\n')
    for number in range(count - 1):
        save(person, f"{ADAPTER}/f{number}", "")
    return capped(person, f"{TRUST_ADAPTER}; ctx adapter list")


def adapter_file(person: Person, size: int) -> str:
    save(person, f"{ADAPTER}/large", "")
    os.truncate(person.folder / ADAPTER / "large", size)
    return adapter_files(person, 1)


def locked_sync(person: Person, seconds: int) -> str:
    person.sh("git init -q --bare ../pages.git && ctx remote set ../pages.git && ctx pull")
    with (person.folder / ".contexo/.sync/lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        release = threading.Timer(seconds, fcntl.flock, [lock, fcntl.LOCK_UN])
        release.start()
        printed = capped(person, "ctx push --json")
        release.cancel()
    return printed


def slow_remote(line: str) -> Trial:
    def trial(person: Person, seconds: int) -> str:
        person.sh(
            "git init -q && git init -q --bare ../pages.git && git remote add origin ../pages.git"
            " && ctx remote set origin && ctx push --yes"
            f" && git config remote.origin.uploadpack 'sleep {seconds}; git-upload-pack'"
        )
        return capped(person, line)

    return trial


def merged_section(person: Person, lines: int) -> str:
    """Two people edit opposite ends of one section."""
    save(person, PAGE, "## Section\nfirst\n" + "same\n" * (lines - 3) + "last\n")
    person.sh(
        "git init -q --bare ../pages.git && ctx remote set ../pages.git && ctx push --yes"
        " && git clone -q -b contexo-pages ../pages.git ../other && cd ../other"
        " && sed -i s/first/theirs/ wiki/concepts/p.md && git commit -qam Edit && git push -q"
    )
    return capped(person, f"sed -i s/last/ours/ {PAGE}; ctx pull --merge; head -n 2 {PAGE}")


def spaces(size: int) -> str:
    return f"head -c {size} /dev/zero | tr '\\0' ' '"


# fmt: off
LIMITS = [
    Limit("page", 4 * MIB, 4 * MIB + 1, saved(PAGE, words, f"{STATUS}; ctx search plain"),
          "(wiki/concepts/p.md)", "limit of 4 MiB"),
    Limit("page: levels", 31, 32, saved(PAGE, lambda n: with_keys(f"x: {nested(n)}"), STATUS),
          "2 new", "32 levels"),
    Limit("page: values", 49_990, 50_001,
          saved(PAGE, lambda n: with_keys(f"x: [{'a,' * n}]"), STATUS), "2 new", "50000 values"),
    Limit("page: values in one text", 50_000, 50_001,
          saved(PAGE, lambda n: with_keys(f"tags: {'a,' * n}"), STATUS), "2 new", "50000 values"),
    Limit("page: slug", 200, 201, typed(lambda n: f"ctx write {'a' * n} --body x"),
          "Created", "at most 200"),
    Limit("page: glob", 2000, 2001,
          saved(PAGE, lambda n: with_keys(f"paths: ['{'{src/*,'.ljust(n - 1, 'a')}}}']"),
                "mkdir src; touch src/a; ctx why src/a"), "Title", "No page"),
    Limit("page: verify output", 64 * MIB, 64 * MIB + 1,
          saved(PAGE, lambda n: with_keys(f"verify: head -c {n} /dev/zero"),
                "ctx trust --yes >/dev/null; ctx verify --json"), "passed", "printed more than"),
    Limit("graph: value", 64 * KIB, 64 * KIB + 1,
          typed(lambda n: f"ctx graph add Session title={'a' * n}"), "Session:1", "64 KiB"),
    Limit("graph: path", 32, 33, typed(lambda n: f"ctx graph walk Page:rule '{'/'.join('*' * n)}'"),
          "No nodes", "32 hops"),

    Limit("import: file", 4 * MIB - KIB, 4 * MIB + 1,
          saved("notes.md", words, "ctx import --yes notes.md"), "Imported 1", "limit"),
    Limit("import: files", 20_000, 20_001, many_notes, "Imported 20000", "more than 20000"),
    Limit("import: front matter", 63 * KIB, 65 * KIB,
          saved("notes.md", lambda n: with_keys(f"tags: [found]\nx: {'a' * n}"),
                "ctx import --yes notes.md >/dev/null; ctx search --tag found"),
          "Title", "Nothing"),
    Limit("render: instruction file", 4 * MIB - 8 * KIB, 4 * MIB + 1,
          saved("AGENTS.md", words, "ctx render; tail -n 3 AGENTS.md"), "contexo:end", "limit"),

    Limit("config", 63 * MIB, 65 * MIB,
          saved(".mcp.json", lambda n: json.dumps({"x": words(n * 17 // 18)}), WIRE),
          "edited", "limit"),
    Limit("config: JSON values", 490_000, 510_000,
          saved(".mcp.json", lambda n: json.dumps({"x": [1] * n}), WIRE), "edited", "limit"),
    Limit("config: YAML values", 490_000, 510_000,
          saved("../home/.config/goose/config.yaml", lambda n: "x:\n" + "- 1\n" * n,
                "ctx mcp install --user --tool goose"), "edited", "limit"),
    Limit("config: TOML values", 490_000, 510_000,
          saved("../home/.codex/config.toml", lambda n: "".join(f"k{i} = 1\n" for i in range(n)),
                "ctx mcp install --user --tool codex"), "edited", "limit"),
    Limit("config: JSON levels", 500, 520,
          saved(".mcp.json", lambda n: f'{{"x": {nested(n)}}}', WIRE), "edited", "nest"),
    Limit("config: YAML levels", 120, 130,
          saved("../home/.config/goose/config.yaml", lambda n: f"x: {nested(n)}\n",
                "ctx mcp install --user --tool goose"), "edited", "nest"),

    Limit("capture: prompt", 32 * KIB, 33 * KIB, saved("in", lambda n: prompt(words(n)), CAPTURE),
          "plain words", "bytes cut"),
    Limit("capture: payload", 63 * MIB, 65 * MIB,
          saved("in", lambda n: prompt(words(n * 17 // 18)), CAPTURE), "plain words", "64 MiB"),
    Limit("capture: silent stdin", 500, 2000,
          typed(lambda n: f"(sleep {n / 1000}; echo '{prompt('plain')}') | {PROMPT}; {CAPTURED}"),
          "plain", "No "),
    Limit("capture: slow stdin", 3, 5, typed(slow_payload), "plain words", "No "),
    Limit("capture: transcript line", 63 * MIB, 65 * MIB,
          saved("t.jsonl", transcript_line, IMPORT.format("claude", "t.jsonl")), "opening", "No "),
    Limit("capture: transcript document", 255 * MIB, 257 * MIB,
          saved("t.json", transcript_document, IMPORT.format("gemini", "t.json")),
          "opening", "256 MiB"),

    Limit("gate: command", MIB - KIB, MIB + KIB, gate(lambda n: f"echo '{words(n)}'; npm i"),
          "deny", "additionalContext"),
    Limit("gate: levels", 20, 200, gate(lambda n: f"{'echo $(' * n}npm i{')' * n}"),
          "deny", "additionalContext"),
    Limit("gate: steps", 10_000, 51_000, gate(lambda n: f"{'true;' * n}npm i"),
          "deny", "additionalContext"),
    Limit("gate: path", 3000, 4097, gate(lambda n: f"touch {'a/' * (n // 2)}x.sql"),
          "deny", "additionalContext"),
    Limit("gate: braces", 250, 260, gate(lambda n: f"touch {{{'a,' * n}x.sql}}"), "deny", "<>"),
    Limit("gate: wildcards", 32, 33, wildcards, "deny", "<>"),
    Limit("gate: wildcard's files", 20_000, 20_001, wildcard_files, "deny", "<>"),
    Limit("gate: rule", 2000, 2001,
          saved(PAGE, lambda n: with_keys(f"rules: [{{command: {'a' * n}, action: block}}]"),
                "ctx precheck --command \"$(grep -o 'aaa*' " + PAGE + ")\""), "block", "too long"),
    Limit("gate: snooze", 30, 31, typed(lambda n: f"ctx snooze rule --for {n}d"), "until", "30d"),

    Limit("search: bytes", 4000, 4001, typed(lambda n: f"ctx search '{'rule'.center(n, '.')}'"),
          "Rule", "Nothing"),
    Limit("search: words", 127, 128,
          typed(lambda n: f"ctx search '{'zinc ' * 64}rule{' zinc' * (n - 64)}'"),
          "Rule", "Nothing"),
    Limit("source: time", 1, 3, source(lambda n: f"sleep {n}; echo found"), "found", "within"),
    Limit("source: answer", 2000, 2001, source(lambda n: f"echo {'z' * n}"), "zzz", "bytes cut"),
    Limit("source: output", 4 * MIB, 4 * MIB + 1, source(lambda n: f"yes found | head -c {n}"),
          "found", "printed more than"),

    Limit("adapter: id", 64, 65, typed(lambda n: f"ctx adapter new {'a' * n}"),
          "toml", "cannot name"),
    Limit("adapter: manifest", MIB, MIB + 1,
          saved(f"{ADAPTER}/adapter.toml", lambda n: 'name = "Finch"\n'.ljust(n, "#"),
                TRUST_ADAPTER), "passes", "limit"),
    Limit("adapter: files", 1000, 1001, adapter_files, "Finch", "more than 1000"),
    Limit("adapter: file", 256 * MIB, 256 * MIB + 1, adapter_file, "Finch", "limit"),
    Limit("adapter: response", 32 * MIB - KIB, 32 * MIB,
          reader(spaces, IMPORT.format("finch", "in")), "opening", "printed more than"),
    Limit("adapter: time", 4, 6, reader(lambda n: f"sleep {n}", IMPORT.format("finch", "in")),
          "opening", "within 5s"),
    Limit("adapter: time in a hook", 1, 3,
          reader(lambda n: f"sleep {n}", f"ctx hooks run finch done <in; {CAPTURED}"),
          "opening", "within 2s"),

    Limit("sync: merged section", 20_000, 20_001, merged_section, "theirs", "first"),
    Limit("sync: lock", 8, 12, locked_sync, "new_head", "busy"),
    Limit("sync: reading", 13, 17, slow_remote("ctx status --json"), "counts", "did not answer"),
    Limit("sync: CONTEXO_GIT_TIMEOUT", 1, 3, slow_remote("CONTEXO_GIT_TIMEOUT=2 ctx pull --json"),
          "written", "did not answer"),
]
# fmt: on
