"""Latency of each page and API call, the server's memory, and 20 clients writing beside the command line."""

import argparse
import http.client
import json
import os
import re
import subprocess
import textwrap
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from harness import LOREBOOK, PYTHON, make_library, median, run, sample_queries, scratch

from lorebook import Lorebook
from lorebook.entry import document

API = "/cells/default"
CLIENTS = 20


class Client:
    def __init__(self, server: dict) -> None:
        self.connection = http.client.HTTPConnection(server["url"].removeprefix("http://"), timeout=300)
        self.headers = {"Authorization": f"Bearer {server['token']}"}

    def ask(self, method: str, path: str, **given: object) -> str:
        if method == "GET":
            path, body = f"{path}?{urlencode(given)}", None
        else:
            body = json.dumps(given) if path.startswith(API) else urlencode(given)
        self.connection.request(method, path, body, self.headers)
        reply = self.connection.getresponse()
        text = reply.read().decode()
        assert reply.status < 400, f"{method} {path}: {reply.status} {text[-300:]}"
        return text


@contextmanager
def serving(root: Path) -> Iterator[dict]:
    command = [LOREBOOK, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            said = b""
            while not said.endswith(b"}\n"):
                said += process.stdout.readline()
            yield json.loads(said) | {"pid": process.pid}
        finally:
            process.terminate()


def furnish(root: Path, size: int, queries: list[str]) -> None:
    """Drafts, relations, a guard and some code, so that no page is empty."""
    (root / "app.py").write_text(Path(textwrap.__file__).read_text("utf-8"))
    guard = {"language": "python", "pattern": "re.compile($$$A)", "bad": "re.compile(x)"}
    for number, text in enumerate(queries):
        fields = {"sources": ["app.py#TextWrapper"], "guards": [guard] if number % 4 == 0 else None}
        draft = document.render(f"Draft {number}: {' '.join(text.split()[:8])}", f"    {text!r}", fields)
        (root / f".lorebook/drafts/draft-{number}.md").write_text(draft, "utf-8")
    for number in range(size // 20):
        fields = {"relations": {"distilled_from": [f"entry-{number * 4 + each}" for each in range(4)]}}
        text = document.render(f"Insight {number}", "What these four have in common.", fields)
        (root / f".lorebook/base/insights/insight-{number}.md").write_text(text)


def calls(client: Client, queries: list[str], size: int) -> dict[str, Callable[[int], object]]:
    ask = client.ask

    def words(n: int) -> str:
        return " ".join(queries[n].split()[:3])[:100]

    def edit(n: int) -> dict[str, str]:
        before, after = (f"def f{n}(x):\n    return {call}{n}(x, 1)\n" for call in ("old.load", "new.fetch"))
        return {"file": "app.py", "original": "", "ai_edit": before, "user_edit": after}

    def approve(n: int) -> Callable[[], object]:
        digest = re.search(r'name="digest" value="(\w+)"', ask("GET", f"/review/draft-{n}"))[1]
        return lambda: ask("POST", f"/review/draft-{n}", verdict="approve", digest=digest)

    return {
        "page: review queue": lambda n: ask("GET", "/review"),
        "page: a draft": lambda n: ask("GET", f"/review/draft-{n}"),
        "page: library": lambda n: ask("GET", "/library", page=n % 5 + 1),
        "page: search": lambda n: ask("GET", "/library", query=words(n)),
        "page: an entry": lambda n: ask("GET", f"/entry/entry-{n % size}"),
        "page: editor": lambda n: ask("GET", f"/edit/entry-{n % size}"),
        "page: graph": lambda n: ask("GET", "/graph"),
        "page: what the agent sees": lambda n: ask(
            "POST", "/agent", prompt=queries[n], file="src/area7/a.py"
        ),
        "page: memory centre": lambda n: ask("GET", "/memory"),
        "API: entries": lambda n: ask("GET", f"{API}/entries", offset=n),
        "API: an entry": lambda n: ask("GET", f"{API}/entries/entry-{n % size}"),
        "API: review": lambda n: ask("GET", f"{API}/review"),
        "API: a draft": lambda n: ask("GET", f"{API}/review/draft-{n}"),
        "API: recall": lambda n: ask("POST", f"{API}/recall", query=queries[n]),
        "API: context": lambda n: ask("GET", f"{API}/context"),
        "API: check": lambda n: ask("POST", f"{API}/check", paths=["app.py"]),
        "API: conventions": lambda n: ask("GET", f"{API}/learn/conventions"),
        "API: edit-modified": lambda n: ask("POST", f"{API}/learn/edit-modified", **edit(n)),
        "API: corrections": lambda n: ask("GET", f"{API}/learn/corrections"),
        "API: add": lambda n: ask("POST", f"{API}/entries", title=f"Lesson {n}", body=f"    {words(n)!r}"),
        "API: edit": lambda n: ask("PATCH", f"{API}/entries/entry-{n % size}", why=f"Reason {n}"),
        "form: approve": approve,
        # Last, since dream goes on in the background.
        "page: health": lambda n: ask("GET", "/health"),
    }


def latencies(client: Client, root: Path, queries: list[str], size: int) -> None:
    python = median([run(PYTHON, root) for _ in range(21)]).wall
    print(f"{'':28}  first  median    95th  95th / `python -c pass`")
    for name, call in calls(client, queries, size).items():
        times = []
        for number in range(len(queries)):
            start = time.perf_counter()
            if callable(timed := call(number)):  # the call had first to be prepared
                start = time.perf_counter()
                timed()
            times.append(time.perf_counter() - start)
        middle, slow = (sorted(times)[int(len(times) * share)] for share in (0.5, 0.95))
        print(
            f"{name:28} {times[0] * 1e3:6.0f} {middle * 1e3:7.0f} {slow * 1e3:7.0f} ms {slow / python:5.1f}x"
        )


def crowd(server: dict, root: Path, queries: list[str], seconds: float) -> None:
    deadline = time.monotonic() + seconds

    def work(worker: int) -> list[str]:
        client, written = Client(server), []
        while time.monotonic() < deadline:
            mark = f"mark-{worker}-{len(written)}."
            if worker == CLIENTS:
                subprocess.run(
                    [LOREBOOK, "comment", "entry-1", mark], cwd=root, check=True, capture_output=True
                )
            else:
                client.ask("POST", f"{API}/entries/entry-1/comments", text=mark)
                client.ask("POST", f"{API}/recall", query=queries[(worker + len(written)) % len(queries)])
                client.ask("GET", "/review")
            written.append(mark)
        return written

    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        written = [mark for marks in pool.map(work, range(CLIENTS + 1)) for mark in marks]
    with Lorebook.open(root) as book:
        kept = [comment.text for comment in book.show("entry-1").entry.comments]
    print(
        f"{CLIENTS} clients and the CLI: {len(written)} writes, {len(set(written) - set(kept))} lost,", end=""
    )
    print(f" {len(kept) - len(set(kept))} doubled, no error")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with corpus.jsonl and queries.jsonl")
    parser.add_argument("--entries", type=int, default=2000)
    parser.add_argument("--requests", type=int, default=60, help="of each kind")
    parser.add_argument("--seconds", type=float, default=20, help="of writing all at once")
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--models", type=Path, help="a folder in which the model and its vectors are kept")
    args = parser.parse_args()
    queries = sample_queries(args.data, args.requests)
    with scratch(args.models) as folder:
        root = make_library(folder / "repo", args.data, args.entries)
        furnish(root, args.entries, queries)
        run([LOREBOOK, "init", "--agent", "codex", *["--no-model"] * args.no_model], root)
        with serving(root) as server:
            latencies(Client(server), root, queries, args.entries)
            if args.seconds:
                crowd(server, root, queries, args.seconds)
            if os.path.exists(status := f"/proc/{server['pid']}/status"):
                peak = int(re.search(r"VmHWM:\s*(\d+)", Path(status).read_text())[1])
                print(f"the server's peak memory: {peak / 1000:.0f} MB")


if __name__ == "__main__":
    main()
