"""Every test gets a scratch home, a fixed git identity and, if it asks, a real repository."""

import http.client
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from lorebook import Lorebook
from lorebook.library.config import DEFAULT_MODEL

REAL_ENVIRONMENT = dict(os.environ)

settings.register_profile("quick", max_examples=150, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    for path in filter(None, map(shutil.which, ("git", "sh", "node"))):
        (folder / Path(path).name).symlink_to(path)
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, tools):
    for name in [name for name in os.environ if name.startswith(("GIT_", "LOREBOOK_", "XDG_"))]:
        monkeypatch.delenv(name)
    for name in ("EDITOR", "VISUAL", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    scratch = tmp_path / "home"
    scratch.mkdir()
    (scratch / ".gitconfig").write_text(
        "[user]\nname = Reviewer\nemail = reviewer@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.setenv("HF_HOME", str(scratch / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    # Without the folders in which a coding agent may be installed, since `init` would find it.
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), str(tools)]))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("LOREBOOK_HOME", str(scratch / "lorebook"))
    return scratch / "lorebook"


class Repo:
    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def entry(self, id, body, folder="base/principles", **fields):
        """An entry as a person would write it by hand."""
        header = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items())
        return self.write(
            f".lorebook/{folder}/{id}.md", f"---\n{header}---\n{body}\n" if header else body + "\n"
        )

    def git(self, *args):
        return subprocess.run(
            ["git", *args], cwd=self.root, check=True, capture_output=True, text=True
        ).stdout

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")

    def start(self, *args, **options):
        command = [sys.executable, "-m", "lorebook", *map(str, args)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, **{"cwd": self.root, "encoding": "utf-8"} | pipes | options)

    def run(self, *args, code=0, stdin="", **options):
        process = self.start(*args, **options)
        out, err = process.communicate(stdin, timeout=120)
        assert process.returncode == code, err or out
        return subprocess.CompletedProcess(args, code, out, err)

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def recall(self, query, **options):
        with Lorebook.open(self.root) as book:
            return [hit.id for hit in book.recall(query, **options)]

    def states(self):
        with Lorebook.open(self.root) as book:
            return {row.id: row.state for row in book.list()}

    def snapshot(self):
        paths = (path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path: path.read_bytes() for path in paths}


def make_repo(root):
    root.mkdir()
    repo = Repo(root.resolve())
    repo.git("init", "-q")
    return repo


@pytest.fixture
def bare(tmp_path):
    """A repository with no library yet."""
    return make_repo(tmp_path / "my project")


@pytest.fixture
def repo(bare):
    with Lorebook.open(bare.root) as book:
        book.init()
    return bare


@pytest.fixture
def book(repo):
    with Lorebook.open(repo.root) as book:
        yield book


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class Server:
    def __init__(self, url, link, token):
        self.url, self.link, self.token = url, link, token

    def send(self, method, path, body=None, headers=None):
        """The path goes as it is written, and a header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=120)
        with closing(connection):
            connection.request(method, path, body, {name: text for name, text in headers.items() if text})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())


@pytest.fixture
def serve(repo, tmp_path):
    """Starts a real `lorebook serve`. A traceback in its log fails the test."""
    log, processes = tmp_path / "server.log", []

    def start(*args):
        with log.open("a") as errors:
            processes.append(repo.start("serve", "--port", 0, "--json", *args, stderr=errors))
        said = ""
        for line in processes[-1].stdout:
            said += line
            if line.rstrip().endswith("}"):
                return Server(**json.loads(said))
        pytest.fail(log.read_text())

    yield start
    for process in processes:
        process.terminate()
        process.communicate(timeout=60)
    assert not processes or "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def lesson(repo):
    """A proposal that meets all that is asked of an agent."""
    repo.write(
        "src/net/client.py", "class Client:\n    def get(self, url):\n        return fetch(url, timeout=5)\n"
    )
    return {
        "title": "Send HTTP through net.client",
        "when": "Calling another service",
        "do": "Use client.get",
        "dont": "Call requests directly",
        "why": "A bare call has no timeout",
        "body": "A call made straight through requests waits for ever once the other side stalls, which left "
        "each checkout worker blocked on one slow service until somebody restarted them all.",
        "sources": ["src/net/client.py#Client"],
    }


@pytest.fixture(scope="session")
def downloaded():
    """The default model's files, fetched once into the hub cache of whoever runs the tests."""
    script = (
        "from huggingface_hub import hf_hub_download as get\n"
        f"for file in ('onnx/model_quantized.onnx', 'tokenizer.json'): print(get({DEFAULT_MODEL!r}, file))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], env=REAL_ENVIRONMENT, capture_output=True, text=True
    )
    if done.returncode and not os.environ.get("CI"):
        pytest.skip("the sentence model cannot be downloaded")
    assert done.returncode == 0, done.stderr
    return [Path(line) for line in done.stdout.splitlines()]


@pytest.fixture
def hub(downloaded, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(downloaded[1].parents[3]))


@pytest.fixture(scope="session")
def model_folder(downloaded, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    for source, name in zip(downloaded, ("model.onnx", "tokenizer.json"), strict=True):
        shutil.copy(source, folder / name)
    return folder


@pytest.fixture
def model(book, model_folder):
    book.model(str(model_folder))
