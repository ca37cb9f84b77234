"""The HTTP API, and who may use it, against a real `lorebook serve`."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlencode

import pytest
from conftest import make_repo
from jsonschema import Draft202012Validator

from lorebook.web import pages
from lorebook.web.app import MAX_BODY

GUARD = {
    "language": "python",
    "pattern": "requests.get($$$ARGS)",
    "fix": "client.get($$$ARGS)",
    "bad": "requests.get(url)",
    "good": "client.get(url)",
}
MADE_PRIVATE = {
    "file": "internal/billing/invoice.go",
    "original": "func FindInvoice(number string) (*Invoice, error) {",
    "proposed": "func findInvoice(number string) (*Invoice, error) {",
    "agent_id": "coder",
}
WRAPPED = {
    "file": "internal/billing/invoice.go",
    "original": 'return fmt.Errorf("no such invoice: %s", number)',
    "ai_edit": 'return errors.New("no such invoice")',
    "user_edit": 'return errors.Wrapf(err, "no such invoice: %s", number)',
    "agent_id": "coder",
}
SECRET = "kumquat-marmalade"


class Api:
    """Holds every reply to what /openapi.json says of it."""

    def __init__(self, server):
        self.server, self.called = server, set()
        self.document = json.loads(server.send("GET", "/openapi.json").text)
        self.operations = {
            (method.upper(), path): operation
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
        }

    def __call__(self, request, body=None, status=200, cell="default", entry="", **query):
        method, path = request.split()
        template = path if path == "/cells" else "/cells/{id}" + path
        operation = self.operations[method, template]
        address = template.format(id=cell, entry=quote(entry, safe="")) + f"?{urlencode(query)}" * bool(query)
        sent = json.dumps(body) if isinstance(body, dict) else body
        reply = self.server.send(method, address, sent, {"Content-Type": "application/json"})
        assert reply.status in (status if isinstance(status, tuple) else (status,)), (address, reply.text)
        assert reply.headers["Content-Type"] == "application/json"
        self._validate(
            json.loads(reply.text),
            operation["responses"].get(str(reply.status)) or operation["responses"]["4XX"],
        )
        if reply.status < 300:
            self.called.add((method, template))
            if body:
                self._validate(json.loads(sent), operation["requestBody"])
        return json.loads(reply.text)

    def _validate(self, value, part):
        schema = part["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": self.document["components"]}).validate(value)

    def refused(self, request, body=None, status=(400, 404, 422), **options):
        return self(request, body, status, **options)["error"]


@pytest.fixture
def api(server):
    return Api(server)


def ids(rows):
    return [each["id"] for each in rows]


def everything(repo, home):
    return repo.snapshot() | {path: path.read_bytes() for path in home.rglob("*.md")}


def fill(repo, text):
    for at in range(6):
        repo.write(f"src/part{at}.py", text)


def test_every_operation_works_and_replies_as_it_is_described(api, repo, lesson):
    fill(repo, "def load_cart(url):\n  return requests.get(url)\n")
    assert api("GET /cells") == {"cells": ["default"]}
    id = api("POST /entries", lesson | {"agent": "codex", "guards": [GUARD]}, 201)["id"]
    assert ids(api("GET /review")["drafts"]) == [id] and api("GET /recall", query="HTTP")["results"] == []
    api("PATCH /entries/{entry}", {"triggers": ["ReadTimeout"], "paths": ["src/**"]}, entry=id)
    draft = api("GET /review/{entry}", entry=id)
    assert draft["backtest"]["flagged"] == 6
    api("POST /review/{entry}/approve", {"digest": draft["digest"]}, entry=id)
    assert ids(api("GET /recall", query="HTTP timeout", limit=1)["results"]) == [id]
    assert ids(api("POST /recall", {"query": "ReadTimeout " + "trace " * 20_000})["results"]) == [id]
    assert id in api("GET /context")["text"]
    preview = api("POST /context", {"agent": "claude-code", "file": "src/part0.py", "prompt": "ReadTimeout"})
    assert id in ids(each for each in preview["choices"] if each["given"])
    assert [each["entry"] for each in api("POST /check", {"paths": ["src/part0.py"]})["findings"]] == [id]
    api("POST /entries/{entry}/comments", {"text": "Seen again 昨天"}, 201, entry=id)
    assert "Seen again 昨天" in api("GET /entries/{entry}", entry=id)["text"]
    api("POST /entries/{entry}/retire", {"reason": "Replaced"}, entry=id)
    assert ids(api("GET /entries", state="deprecated")["entries"]) == [id]
    api("POST /entries/{entry}/restore", entry=id)
    other = api("POST /entries", {"title": "金额用分保存", "body": "浮点数会丢失精度。"}, 201)["id"]
    assert ids(api("GET /entries", query="check")["entries"]) == [id]
    first, second = (api("GET /entries", offset=at, limit=1) for at in (0, 1))
    assert ids(first["entries"] + second["entries"]) == [id, other] and first["more"] and not second["more"]
    api("POST /review/{entry}/reject", {"reason": "Known"}, entry=other)
    assert repo.states() == {id: "provisional", other: "rejected"}
    api("POST /learn/edit-rejected", MADE_PRIVATE)
    api("POST /learn/edit-modified", WRAPPED)
    assert len(api("GET /learn/corrections")["corrections"]) == 2
    scanned = api("POST /learn/scan-conventions")
    assert ("indent", "2 spaces") in [(each["key"], each["value"]) for each in scanned["conventions"]]
    assert api("GET /learn/conventions") == scanned
    assert api.called == set(api.operations)


def test_a_rejected_and_a_modified_edit_teach_their_lessons_which_outlast_the_server(api, serve, repo):
    before = repo.snapshot()
    (public,) = api("POST /learn/edit-rejected", MADE_PRIVATE)["learned"]
    assert re.search("public|exported", public["sentence"]) and "private" in public["sentence"]
    (wrap,) = api("POST /learn/edit-modified", WRAPPED)["learned"]
    assert "errors.Wrapf" in wrap["sentence"] and "context" in wrap["sentence"]
    assert ids(api("POST /learn/edit-modified", WRAPPED)["learned"]) == [wrap["id"]]
    assert repo.snapshot() == before
    api = Api(serve())
    assert sorted(ids(api("GET /learn/corrections")["corrections"])) == sorted(ids([public, wrap]))
    assert public["sentence"] in api("GET /context")["text"]
    for line, broken in (
        ('errors.New("no cart")', [wrap["id"]]),
        ('errors.Wrapf(err, "no cart: %s", id)', []),
    ):
        repo.write(
            "cart.go",
            f"package shop\n\nfunc Load(id string) error {{\n\terr := read(id)\n\treturn {line}\n}}\n",
        )
        assert [each["entry"] for each in api("POST /check")["findings"]] == broken


def test_every_route_checks_the_token_the_host_and_the_origin(api, server, repo, home):
    repo.entry("note", f"# Note\n\n{SECRET}", "drafts")
    routes = [
        *api.operations,
        *((method, base + path) for method, path, _ in pages.routes() for base in ("", "/in/default")),
    ]
    routes += [
        ("GET", path)
        for path in ("/openapi.json", "/static/script.js", "/static/none.js", "/none", "/review/")
    ]
    routes += [("DELETE", "/cells"), ("OPTIONS", "/cells"), ("HEAD", "/review")]
    welcome = server.send("GET", server.link.removeprefix(server.url), headers={"Authorization": None})
    cookie, *flags = welcome.headers["Set-Cookie"].split("; ")
    assert (welcome.status, welcome.headers["Location"]) == (303, server.url + "/")
    assert {"HttpOnly", "SameSite=lax"} <= set(flags) and server.token not in cookie
    name, _, session = cookie.partition("=")
    nobody = {"Authorization": None}
    browser = nobody | {"Cookie": cookie}
    refusals = [
        (401, nobody),
        (401, nobody | {"Accept": "text/html"}),
        (401, {"Authorization": f"Bearer {server.token[:-1]}é"}),
        (401, {"Authorization": f"Bearer {session}"}),
        (401, nobody | {"Cookie": f"{name}={server.token}"}),
        (403, {"Host": "localhost.example.invalid"}),
        (403, browser | {"Host": "example.invalid", "Origin": "http://example.invalid"}),
        (403, {"Origin": "null"}),
        (403, browser | {"Origin": "http://127.0.0.1"}),
        (403, browser | {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}),
    ]

    def status(method, path, headers):
        address = re.sub("{.*?}", "note", path.replace("/cells/{id}", "/cells/default"))
        reply = server.send(method, address, headers=headers)
        policy = reply.headers["Content-Security-Policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert "Access-Control-Allow-Origin" not in reply.headers
        assert reply.status not in (401, 403) or SECRET not in reply.text
        return reply.status

    before = everything(repo, home)
    for method, path in routes:
        for wanted, headers in refusals:
            assert status(method, path, headers) == wanted, (method, path, headers)
        assert status(method, path + "?token=wrong", nobody) == 401
        if method not in ("GET", "HEAD"):
            assert status(method, path, browser) == 403
            assert status(method, f"{path}?token={server.token}", nobody) == 401
    assert everything(repo, home) == before
    for method, path in routes:
        found = status(method, path, browser | {"Origin": server.url})
        assert found < 500 and found not in (401, 403), (method, path)


def test_a_bad_body_is_refused_with_its_cause_and_changes_nothing(api, server, repo, home):
    repo.entry("note", "# Note\n\nText.", "drafts")
    before = everything(repo, home)
    for method, template in api.operations:
        if method != "GET":
            for body, cause in (
                (b'{"title": ', "Invalid JSON"),
                (b'{"text": "\xff"}', "Invalid JSON"),
                (b'{"text": "\\ud800"}', "Invalid JSON"),
                (b'{"tags": ' + b"[" * 50_000 + b"]" * 50_000 + b"}", "recursion"),
                (b"[]", "object"),
            ):
                assert cause in api.refused(
                    f"{method} {template.removeprefix('/cells/{id}')}", body, entry="note"
                )
    for request, body, cause in (
        ("POST /learn/edit-rejected", MADE_PRIVATE | {"proposed": 7}, "proposed"),
        ("POST /learn/edit-rejected", WRAPPED, "proposed"),
        ("POST /learn/edit-modified", WRAPPED | {"user_edit": None}, "user_edit"),
        ("POST /learn/edit-modified", WRAPPED | {"file": "a\0.go"}, "NUL"),
        ("POST /check", {"paths": "src"}, "paths"),
        ("POST /check", {"fix": True}, "fix"),
        ("POST /recall", {"query": "a", "limit": 0}, "limit"),
        ("POST /recall", {"query": "a", "type": "poem"}, "poem"),
        ("POST /context", {"agent": "nobody"}, "nobody"),
        ("POST /review/{entry}/approve", {"digst": "abc"}, "digst"),
        ("POST /entries/{entry}/comments", {"text": ["a"]}, "text"),
        ("POST /entries", {"body": "Text."}, "title"),
        ("POST /entries", {"title": "Title", "body": "Text.", "publish": True}, "publish"),
        ("POST /entries", {"title": "Title", "body": "word " * 300_000}, "1 MB"),
    ):
        assert cause in api.refused(request, body, entry="note"), (request, cause)
    deep = json.loads("[" * 150 + "]" * 150)
    for name in (
        "title",
        "body",
        "type",
        "tags",
        "paths",
        "guards",
        "relations",
        "confidence",
        "sources",
        "role",
    ):
        for value in ({"a": {"b": 1}}, deep):
            for request in ("POST /entries", "PATCH /entries/{entry}"):
                said = api.refused(request, {"title": "Title", "body": "Text.", name: value}, entry="note")
                assert name.removesuffix("s") in said.lower()
    assert "limit" in api.refused("GET /entries", limit="many")
    assert "sleepy" in api.refused("GET /entries", state="sleepy")
    huge = json.dumps({"title": "Title", "body": "x" * 3 * MAX_BODY}).encode()
    for body in (huge, iter([huge[:MAX_BODY], huge[MAX_BODY:]])):  # the second goes in chunks
        assert "5 MB" in api.refused("POST /entries", body, 413)
    for path, body, cause in (("/new", b"title=%ff", "UTF-8"), ("/review/note", b"verdict=maybe", "verdict")):
        reply = server.send("POST", path, body)
        assert reply.status == 400 and cause in reply.text
    assert everything(repo, home) == before


def test_no_path_leaves_the_workspace(api, server, repo, home, lesson, tmp_path):
    outside = make_repo(tmp_path / "outside")
    outside.write("code.py", f"requests.get('{SECRET}')\n")
    outside.write("note.md", f"# Note\n\n{SECRET}\n")
    (repo.root / "folder").symlink_to(outside.root)
    (repo.root / "link.py").symlink_to(outside.root / "code.py")
    ways = [
        "../outside/code.py",
        "..\\outside\\code.py",
        f"{outside.root}/code.py",
        "folder/code.py",
        "link.py",
    ]
    repo.entry("http", "# Use the client\n\nText.", guards=[GUARD], sources=ways)
    repo.entry("cites", "# Cites\n\nText.", "drafts", sources=ways).with_name("link.md").symlink_to(
        outside.root / "note.md"
    )
    repo.commit()
    before = everything(repo, home), outside.snapshot()
    for path in ways:
        assert "workspace" in api.refused("POST /learn/edit-rejected", MADE_PRIVATE | {"file": path})
        assert "workspace" in api.refused("POST /learn/edit-modified", WRAPPED | {"file": path})
        assert "workspace" in api.refused("POST /context", {"agent": "claude-code", "file": path})
        assert "workspace" in api.refused("GET /recall", query="client", path=path)
        assert "outside" in api.refused("POST /entries", lesson | {"agent": "codex", "sources": [path]})
        assert not api("POST /check", {"paths": [path]}, (200, 400, 404)).get("findings")
    assert api("POST /check")["findings"] == []
    for since in (f"--output={outside.root}/written", "-p"):
        assert since in api.refused("POST /check", {"since": since})
    for id in ("link", "../../../outside/note", f"{outside.root}/note.md", "folder/note.md", "..", "a\0b"):
        for request, body in (
            ("GET /entries/{entry}", None),
            ("PATCH /entries/{entry}", {"title": "Mine"}),
            ("POST /entries/{entry}/comments", {"text": "Mine"}),
            ("POST /entries/{entry}/retire", None),
            ("POST /review/{entry}/approve", None),
            ("POST /entries", {"title": "Mine", "body": "Mine.", "revises": id}),
        ):
            assert SECRET not in api.refused(request, body, entry=id)
        assert server.send("GET", f"/edit/{quote(id)}").status in (400, 404)
    assert "role" in api.refused(
        "POST /entries", {"title": "Mine", "body": "Mine.", "role": "../../../outside"}
    )
    for path in (
        "/entry/http",
        "/review/cites",
        "/cells/default/entries/http",
        "/cells/default/review/cites",
    ):
        reply = server.send("GET", path)
        assert reply.status == 200 and SECRET not in reply.text
    for path in ("../app.py", "%2e%2e/app.py", f"{outside.root}/note.md", "a%00b"):
        assert server.send("GET", f"/static/{path}").status == 404
    assert (everything(repo, home), outside.snapshot()) == before


def test_a_stale_digest_is_a_conflict(api, repo):
    repo.entry("note", "# Note\n\nAs it was read.", "drafts")
    stale = {"digest": api("GET /review/{entry}", entry="note")["digest"]}
    repo.entry("note", "# Note\n\nAs it is today.", "drafts")
    before = repo.snapshot()
    for digest in (stale, {"digest": ""}):
        for request, fields in (
            ("POST /review/{entry}/approve", {}),
            ("POST /review/{entry}/reject", {}),
            ("PATCH /entries/{entry}", {"title": "Other"}),
        ):
            assert "changed" in api.refused(request, digest | fields, 409, entry="note")
    assert repo.snapshot() == before
    api("POST /review/{entry}/reject", {"digest": api("GET /review")["drafts"][0]["digest"]}, entry="note")
    assert repo.states() == {"note": "rejected"}


def test_cells_are_isolated(serve, repo, tmp_path):
    other = make_repo(tmp_path / "other")
    other.run("init", "--agent", "none", "--no-model")
    fill(repo, "def load_cart(a):\n  return a\n")
    fill(other, "def load_cart(a):\n\treturn a\n")
    repo.entry("cents", "# Hold money in cents\n\nFloats drift.")
    api = Api(serve("--cell", f"two={other.root}"))
    assert api("GET /cells") == {"cells": ["default", "two"]}
    assert "default, two" in api.refused("GET /entries", status=404, cell="three")
    learned = ids(
        api("POST /learn/edit-modified", WRAPPED)["learned"]
        + api("POST /learn/edit-rejected", MADE_PRIVATE)["learned"]
    )
    draft = api("POST /entries", {"title": "Freeze the clock", "body": "Tests flake."}, 201, "two")["id"]
    assert ids(api("GET /entries", cell="two")["entries"]) == [draft] and api("GET /review")["total"] == 0
    assert api("GET /recall", cell="two", query="money errors.Wrapf private")["results"] == []
    assert api("GET /learn/corrections", cell="two")["corrections"] == []
    assert "Wrapf" not in api("GET /context", cell="two")["text"]
    for id in ("cents", *learned):
        api.refused("GET /entries/{entry}", status=404, cell="two", entry=id)
        api.refused("POST /entries/{entry}/retire", status=404, cell="two", entry=id)
        api.refused("POST /entries/{entry}/comments", {"text": "Mine"}, 404, cell="two", entry=id)
        api.refused("PATCH /entries/{entry}", {"title": "Mine"}, 404, cell="two", entry=id)
        api.server.send("POST", "/in/two/memory", f"action=forget&id={id}")
    first = api("GET /learn/corrections")
    assert sorted(ids(first["corrections"])) == sorted(learned)
    api(
        "POST /learn/edit-modified",
        WRAPPED | {"ai_edit": WRAPPED["user_edit"], "user_edit": WRAPPED["ai_edit"]},
        cell="two",
    )
    api("POST /learn/edit-rejected", MADE_PRIVATE, cell="two")
    assert api("GET /learn/corrections") == first
    assert len(api("GET /learn/corrections", cell="two")["corrections"]) == 2
    api("POST /entries/{entry}/retire", entry=learned[0])
    assert learned[0] not in ids(api("GET /entries", cell="two")["entries"])
    assert learned[0] not in other.states()
    api.refused("POST /entries/{entry}/restore", status=404, cell="two", entry=learned[0])
    other.entry(learned[1], "# The same id\n\nText.", "drafts")
    assert api("GET /entries/{entry}", cell="two", entry=learned[1])["title"] == "The same id"
    for cell, indent in (("default", "2 spaces"), ("two", "tab")):
        found = api("GET /learn/conventions", cell=cell)["conventions"]
        assert [each["value"] for each in found if each["key"] == "indent"] == [indent]


def test_clients_and_the_command_line_lose_no_write(api, repo):
    repo.entry("shared", "# Shared\n\nText.")

    def client(name):
        for turn in range(3):
            api("POST /entries/{entry}/comments", {"text": f"said-{name}{turn}"}, 201, entry="shared")
            id = api("POST /entries", {"title": f"Note {name}{turn}", "body": f"{name}{turn}"}, 201)["id"]
            api("POST /review/{entry}/approve", entry=id)
            assert id in ids(api("GET /entries")["entries"])
            assert id in ids(api("GET /recall", query=f"{name}{turn}")["results"])

    def terminal():
        for turn in range(3):
            repo.run("comment", "shared", f"said-z{turn}")

    with ThreadPoolExecutor(7) as pool:
        for job in [pool.submit(terminal), *(pool.submit(client, name) for name in "abcdef")]:
            job.result()
    said = re.findall(r"said-(\w+)", repo.read(".lorebook/base/principles/shared.md"))
    assert sorted(said) == [f"{name}{turn}" for name in "abcdefz" for turn in range(3)]
    assert len(repo.states()) == 19 and "pending" not in repo.states().values()


def test_the_token_can_be_set_and_a_bad_start_is_explained(serve, repo, monkeypatch):
    monkeypatch.setenv("LOREBOOK_TOKEN", "a+b/c=&d\n")
    server = serve()
    assert server.token == "a+b/c=&d" and server.url.startswith("http://127.0.0.1:")
    assert (
        server.send("GET", server.link.removeprefix(server.url), headers={"Authorization": None}).status
        == 303
    )
    assert "--port" in repo.run("serve", "--port", server.url.rpartition(":")[2], code=2).stderr
    assert "NAME=PATH" in repo.run("serve", "--port", 0, "--cell", "default=.", code=2).stderr
