"""Libraries that earlier releases wrote must open whole. Never change one: freeze another beside it.

FREEZE=format-2 pytest -n0 tests/test_frozen.py
"""

import json
import os
import shutil
import zlib
from pathlib import Path

import pytest
from conftest import Repo

from lorebook import Lorebook
from lorebook.results import plain

FROZEN = Path(__file__).with_name("frozen")
# Where each part is kept, and where it is used. The rest of the state in .git/ is only a cache.
PARTS = {
    "library": "project/.lorebook",
    "src": "project/src",
    "home": "home/lorebook",
    "organisation": "organisation",
    "usage.db": "project/.git/lorebook/usage.db",
    "worktree.toml": "project/.git/lorebook/config.toml",
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    repo = Repo(tmp_path.resolve() / "project")
    repo.git("init", "-q")
    return repo


def of_this_machine(repo):
    """The folder and the clone's key, which the frozen files hold as placeholders."""
    key = f"project-{zlib.crc32(os.fsencode(repo.root)):08x}"
    return {"@TOP@": repo.root.parent.as_posix(), "@KEY@": key}


def copy(source, target, replacements):
    for path in [source] if source.is_file() else source.rglob("*"):
        if path.is_file() and path.name != "write.lock":
            data, to = path.read_bytes(), target / path.relative_to(source)
            for old, new in replacements.items():
                data = data.replace(old.encode(), new.encode())
            to.parent.mkdir(parents=True, exist_ok=True)
            to.write_bytes(data)


def picked(value, *names):
    return {name: getattr(value, name) for name in names}


def observe(repo):
    with Lorebook.open(repo.root) as book:
        entries = {}
        for id in [each.id for each in (*book.list(), *book.profiles())]:
            shown = book.show(id, count_use=False)
            entries[id] = picked(shown, "type", "state", "path", "role", "library", "label") | {
                **picked(shown.entry, "title", "fields", "body", "comments"),
                "evidence": {source: each.state for source, each in shown.evidence.items()},
                "uses": book.usage(id)["used"],
            }
        seen = {
            "entries": entries,
            "roles": [picked(each, "name", "active", "about", "lens") for each in book.roles()],
            "questions": {each.id: each.solved_by for each in book.questions()},
            "corrections": [picked(each, "id", "applies_here", "guards") for each in book.corrections()],
            "mounts": [picked(each, "name", "entries", "everywhere", "problem") for each in book.mounts()],
            "settings": picked(book.project.config, "roles", "model", "unknown"),
            "budget": book.project.config.budgets["prompt"],
            "first": {word: book.recall(word)[0].id for word in ("超时", "failover", "sign releases")},
            "raw": [(hit.id, hit.entry.text("grade")) for hit in book.recall("queues", raw=True)],
            "findings": [picked(each, "entry", "file", "line") for each in book.check().findings],
            "dismissed": book.dream().dismissed,
            "problems": book.problems(),
        }
    text = json.dumps(plain(seen), indent=1, ensure_ascii=False) + "\n"
    for placeholder, value in of_this_machine(repo).items():
        text = text.replace(value, placeholder)
    return text


@pytest.mark.parametrize("frozen", sorted(FROZEN.glob("format-*")), ids=lambda path: path.name)
def test_a_frozen_library_opens_whole_and_can_be_worked_on(project, frozen):
    for part, place in PARTS.items():
        copy(frozen / part, project.root.parent / place, of_this_machine(project))
    before = project.snapshot()
    assert json.loads(observe(project)) == json.loads((frozen / "expected.json").read_bytes())
    assert project.snapshot() == before
    assert project.json("approve", "--all")["held"] == []
    assert project.json("restore", "deploy-on-fridays")["path"].startswith(".lorebook/base/principles/")
    assert "five seconds" in project.read(".lorebook/base/principles/http-client.md")


@pytest.mark.skipif("FREEZE" not in os.environ, reason="run once for each new format")
def test_freeze(project, home):
    target, top = FROZEN / os.environ["FREEZE"], project.root.parent
    target.mkdir()
    try:
        fill(project, home)
        (target / "expected.json").write_bytes(observe(project).encode())
        for part, place in PARTS.items():
            copy(
                top / place, target / part, {value: name for name, value in of_this_machine(project).items()}
            )
    except BaseException:
        shutil.rmtree(target)
        raise


def fill(repo, home):
    """Every kind of file that a user stores, written by the commands."""

    def add(title, *options, body="It has held so far."):
        return repo.json("add", title, "--body", body, *options)["id"]

    repo.write("src/net.py", "class Client:\n    def get(self, url):\n        return requests.get(url)\n")
    repo.write("src/pool.py", "def size():\n    return 4\n\n\ndef show(pool):\n    print(pool)\n")
    repo.write("src/shop.py", "import requests\n\nprices = requests.get(PRICES)\n")
    repo.commit()
    repo.run("init", "--no-model", "--agent", "none")
    guard = {"language": "python", "pattern": "requests.get($A)", "fix": "client.get($A)"}
    guard |= {"bad": "requests.get(u)", "good": "client.get(u)"}
    with Lorebook.open(repo.root) as book:
        book.add(
            "Use the client", "It adds timeouts.", publish=True, guards=[guard], sources=["src/net.py#Client"]
        )
    repo.run("move", "use-the-client", "http-client")
    repo.run("comment", "http-client", "Led to @请求必须设置超时")
    add(
        "请求必须设置超时",
        "--publish",
        "--triggers",
        "请求超时",
        "--paths",
        "src/**",
        body="否则会一直等待。",
    )
    add("The pool holds four", "--publish", "--type", "concept", "--sources", "src/pool.py#size")
    repo.write("src/pool.py", repo.read("src/pool.py").replace("4", "8"))
    add("The March outage", "--publish", "--type", "experience", body="See [the graph](lost.md).")
    add("Retry for ever", "--publish")
    add(
        "Retry three times",
        "--publish",
        "--set",
        "relations.supersedes=retry-for-ever",
        "--set",
        "load=always",
    )
    repo.run("retire", add("Deploy on Fridays", "--publish"), "--reason", "Nobody is there on Saturday")
    repo.run("reject", add("Rewrite it all"), "--reason", "Too costly")
    add("Batch the invoices", "--type", "code-pattern", "--role", "ops")
    repo.run(
        "role", "create", "ops", "--about", "Runs production", "--lens", "Could an alert have caught it?"
    )
    repo.run("role", "create", "web")
    repo.run("role", "use", "ops")
    repo.write(
        ".lorebook/drafts/failover/SKILL.md",
        "\ufeff---\r\nrole: ops\r\nmine: kept\r\n---\r\n# Failover\r\n\r\nRun go.sh.\r\n",
    )
    repo.write(".lorebook/drafts/failover/go.sh", "echo failing over\n")
    repo.run("approve", "failover")
    add("Use the client", "--revises", "http-client", body="It adds timeouts of five seconds.")
    for question in ("Is the cache shared?", "Who owns the queue?"):
        repo.run("question", "open", question)
    repo.run("question", "close", "is-the-cache-shared", "--answer", "Each worker has its own cache.")
    for profile in (["team"], ["project"], ["user"], ["goal", "Halve the latency", "--keywords", "pool"]):
        repo.run("profile", *profile, "--body", "Small changes, often.")
    repo.run(
        "capture",
        "-",
        "--grade",
        "A",
        "--url",
        "https://example.invalid/q",
        stdin="# On queues\n\nBound them.\n",
    )
    versions = {
        "before": "def load(path):\n    print(path)\n",
        "after": "def load(path):\n    logger.info(path)\n",
    }
    repo.run(
        "learn",
        "--file",
        "src/x.py",
        *(f"--{name}={repo.write(f'../{name}', text)}" for name, text in versions.items()),
    )
    repo.run("learn", "Answer briefly")
    repo.run("learn", "Ask before deleting")
    repo.run("corrections", "--forget", "ask-before-deleting")
    (home / "config.toml").write_text('model = "none"\n\n[budgets]\nprompt = 500\n')
    repo.write("../organisation/base/principles/sign.md", "# Sign all releases\n\nWith the shared key.\n")
    repo.run("mount", "../organisation")
    for _ in range(3):
        repo.run("show", "retry-three-times")
    broken = next(each for each in repo.json("dream", code=1)["findings"] if "lost.md" in each["message"])
    repo.run("dream", "--dismiss", broken["key"], "--reason", "It is on the wiki")
