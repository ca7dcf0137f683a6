"""The limits of the team server and of `ctx update`. Every server here is its own, on loopback."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import tarfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from limit import KIB, MIB, Limit, Trial, capped, save, saved, typed, with_memory_cap, words
from scene import PAGES, Person

CURL = "curl -s --noproxy '*' -w ' status %{http_code}\\n'"
SIGNED_IN = f'{CURL} -H "Authorization: Bearer $TOKEN"'
# Too few to spell anything that looks like a secret.
LETTERS = b"bcdfgjlmnqrvz  \n" * 16


def on_server(trial: Trial) -> Trial:
    """Runs a trial as the owner of `shop`, with $URL and $TOKEN. The server is capped too."""

    def served(person: Person, size: int) -> str:
        line = with_memory_cap("exec ctx serve --json --data ../data --listen 127.0.0.1:0")
        with subprocess.Popen(
            ["sh", "-c", line],
            cwd=person.folder,
            env=person.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as server:
            try:
                assert server.stdout
                url = json.loads(server.stdout.readline())["url"]
                token = person.sh("ctx serve token --data ../data --email dev@example.com").strip()
                owner = Person(person.folder, person.env | {"URL": url, "TOKEN": token})
                owner.sh("ctx login --server $URL --token $TOKEN --repo shop && ctx push --yes")
                printed = trial(owner, size)
                return printed if server.poll() is None else "the server died"
            finally:
                server.terminate()

    return served


def large_push(person: Person, mebibytes: int) -> str:
    """Uncompressed, so that a push is as large as its pages."""
    person.sh("git config --global core.compression 0 && git config --global pack.window 0")
    for number in range(mebibytes):
        text = os.urandom(MIB).translate(LETTERS).decode()
        save(person, f"{PAGES}/p{number}.md", f"# Page\n\n{text}")
    return capped(person, f"ctx push --json && {SIGNED_IN} -o /dev/null $URL/repos/shop")


def plain_git_push(person: Person, size: int) -> str:
    git = 'git -c "http.extraHeader=Authorization: Bearer $TOKEN"'
    person.sh(f"{git} clone -q $URL/git/shop.git plain")
    save(person, "plain/wiki/concepts/p.md", words(size))
    return capped(person, f"cd plain && git add -A && git commit -qm Add && {git} push && echo in")


def linked_pages(person: Person, count: int) -> str:
    for number in range(count - 1):
        save(person, f"{PAGES}/p{number}.md", "# Page\n\n[[rule]]\n")
    return capped(person, f"ctx push --yes && {SIGNED_IN} $URL/repos/shop/map")


def repeated(call: str) -> Trial:
    return typed(lambda count: f"for _ in $(seq {count}); do {CURL} {call}; done | tail -n 1")


def fetch_request(size: int) -> str:
    return "0000".ljust(size)


class Releases(SimpleHTTPRequestHandler):
    """Serves a folder. Each `/again` at the start of a path costs one redirect."""

    def do_GET(self) -> None:
        if not self.path.startswith("/again/"):
            return super().do_GET()
        self.send_response(302)
        self.send_header("Location", self.path.removeprefix("/again"))
        self.end_headers()

    def copyfile(self, source: Any, outputfile: Any) -> None:
        # A client that refuses a download hangs up.
        with suppress(ConnectionError):
            super().copyfile(source, outputfile)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving(person: Person) -> Iterator[str]:
    handler = partial(Releases, directory=str(person.folder / "dist"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def update(person: Person, archive: int = 0, checksums: int = 0, redirects: int = 0) -> str:
    """Updates a copy of ctx to a stand-in, from files that are padded to these sizes."""
    target = json.loads(person.sh("ctx version --json"))["target"]
    save(person, "dist/ctx", "#!/bin/sh\necho 99.0.0\n")
    save(person, "dist/padding", "")
    dist = person.folder / "dist"
    os.truncate(dist / "padding", archive)
    file = dist / f"ctx-99.0.0-{target}.tar.gz"
    with tarfile.open(file, "w:gz", compresslevel=0) as packed:
        for name in ("ctx", "padding"):
            packed.add(dist / name, name)
    with file.open("rb") as packed_bytes:
        line = f"{hashlib.file_digest(packed_bytes, 'sha256').hexdigest()}  {file.name}\n"
    save(person, "dist/checksums.txt", line.rjust(checksums, "\n"))
    with serving(person) as url:
        address = url + "/again" * redirects
        return capped(person, f'cp "$(command -v ctx)" . && CTX_RELEASE_URL={address} ./ctx update')


def call(line: Callable[[int], str]) -> Trial:
    return on_server(typed(line))


# fmt: off
LIMITS = [
    Limit("server: push", 63, 65, on_server(large_push), "status 200", "too_large"),
    Limit("server: page", 4 * MIB, 4 * MIB + 1, on_server(plain_git_push), "\nin\n", "larger than"),
    Limit("server: fetch request", 4 * MIB, 4 * MIB + 1,
          on_server(saved("in", fetch_request,
                          f"{SIGNED_IN} -H 'Content-Type: application/x-git-upload-pack-request' "
                          "--data-binary @in $URL/git/shop.git/git-upload-pack")),
          "status 200", "status 413"),
    Limit("server: form", 64 * KIB, 64 * KIB + 1,
          on_server(saved("in", words, f"{CURL} --data-binary @in $URL/api/v1/logins")),
          "status 200", "status 413"),
    Limit("server: wrong tokens", 20, 21,
          on_server(repeated("-H 'Authorization: Bearer wrong' $URL/api/v1/me")),
          "status 401", "status 429"),
    Limit("server: waiting logins", 20, 21, on_server(repeated("-X POST $URL/api/v1/logins")),
          "status 200", "status 429"),
    Limit("server: repository id", 100, 101,
          call(lambda n: f"ctx remote set-repo {'a' * n} && ctx push --json"),
          "new_head", "at most 100"),
    Limit("server: invite", 90, 91, call(lambda n: f"ctx invite mint --expires {n}d"),
          "ctxi_", "90 days"),
    Limit("server: email address", 254, 255,
          typed(lambda n: f"ctx serve token --data d --email {'@example.com'.rjust(n, 'a')}"),
          "ctxp_", "not an email"),
    Limit("server: label", 100, 101,
          call(lambda n: f"ctx invite mint --json --label {'z' * n}"), "zzz", "z…"),
    Limit("server: map", 60, 61, on_server(linked_pages), "<circle", "most linked of"),

    Limit("update: checksums", 4 * MIB, 4 * MIB + 1,
          lambda person, n: update(person, checksums=n), "Updated", "larger than"),
    Limit("update: archive", 511 * MIB, 512 * MIB,
          lambda person, n: update(person, archive=n), "Updated", "ctx is still"),
    Limit("update: redirects", 10, 11,
          lambda person, n: update(person, redirects=n), "Updated", "too many redirects"),
]
# fmt: on
